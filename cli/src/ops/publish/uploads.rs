//! Turning packed skills into releases, and finding those that may not be published.

use std::collections::BTreeMap;

use jiff::Timestamp;
use skillpkg_index_format::{IndexFile, Name, Range, Release, Status, Version};
use skillpkg_registry::publish::{Outcome, RevokedContent, Upload, judge};
use skillpkg_registry::{Client, ErrorKind};

use super::candidate::{Candidate, Provenance};
use super::origin::Origins;
use super::{Publish, Published, history, notes, version};
use crate::ops::errors::{MirrorNote, PublishError, PublishWarning};
use crate::sources::PackError;
use crate::sources::registries::{ConfiguredRegistry, Registries, RegistryFlag};
use crate::sync::resolve::has_usable;
use crate::system::{Batch, Diagnostics, Error, Result};
use crate::trust::NoRevocationNews;

/// How much of a description goes into the index.
const DESCRIPTION_CHARACTERS: usize = 4096;

/// The releases to push, and why the other skills have none.
pub(super) struct Uploads<'a> {
    client: &'a Client,
    registries: &'a Registries<'a>,
    target: &'a ConfiguredRegistry<'a>,
    request: &'a Publish<'a>,
    revoked: RevokedContent,
    now: Timestamp,
    origins: Origins,
    pub ready: Vec<Upload>,
    problems: Vec<Error>,
    left_out: BTreeMap<Name, Vec<String>>,
    to_confirm: BTreeMap<Name, Vec<PublishWarning>>,
}

impl<'a> Uploads<'a> {
    /// `problems` are those of the skills that could not be packed.
    pub(super) fn new(
        client: &'a Client,
        registries: &'a Registries,
        target: &'a ConfiguredRegistry,
        request: &'a Publish,
        problems: Vec<Error>,
    ) -> Result<Self> {
        Ok(Self {
            client,
            registries,
            target,
            request,
            revoked: target.registry.revoked_content()?,
            // The index has times in whole seconds.
            now: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
            origins: Origins::default(),
            ready: Vec::new(),
            problems,
            left_out: BTreeMap::new(),
            to_confirm: BTreeMap::new(),
        })
    }

    pub(super) fn add_all(
        &mut self,
        skills: Vec<Candidate>,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let mut indexed = Vec::new();
        for skill in skills {
            match self.target.registry.index(&skill.name) {
                Ok(index) => indexed.push((skill, index)),
                Err(error) => self.problems.push(error.into()),
            }
        }
        let mut to_compare = Vec::new();
        for (skill, index) in &indexed {
            let current = version::current(index).into_iter();
            to_compare.extend(current.filter(|old| history::may_differ_in_modes(old, skill)));
        }
        // This only saves requests. An archive that is missing is asked for again, and reported.
        self.target.registry.download(&to_compare).ok();
        let names = Vec::from_iter(indexed.iter().map(|(skill, _)| skill.name.clone()));
        self.refresh_others(&names, diagnostics);
        for (skill, index) in indexed {
            self.client.checkpoint()?;
            self.add(skill, &index, diagnostics)?;
        }
        Ok(())
    }

    fn other_registries(&self) -> impl Iterator<Item = &ConfiguredRegistry<'a>> {
        let all = self.registries.iter();
        all.filter(|other| other.name() != self.target.name())
    }

    /// Another registry may have revoked the content since this machine last asked it.
    fn refresh_others(&self, names: &[Name], diagnostics: &mut Diagnostics) {
        if names.is_empty() {
            return;
        }
        for other in self.other_registries() {
            if let Err(error) = other.refresh(names) {
                diagnostics.warn(NoRevocationNews(error));
            }
        }
    }

    fn add(
        &mut self,
        skill: Candidate,
        index: &IndexFile,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let Some(version) = self.version_of(&skill, index, diagnostics) else {
            let (place, flags) = (skill.place(), "`--version` or `--bump patch`");
            self.problems
                .push(PackError::NoVersion { place, flags }.into());
            return Ok(());
        };
        let release = self.release_of(&skill, version);
        let same = index
            .get(&release.version)
            .filter(|old| old.tree == skill.tree);
        let allowed =
            judge(index, &release).and_then(|_| self.refuse_revoked(&release, diagnostics));
        if let Err(error) = allowed {
            // A pipeline must not fail for ever on a skill that nobody has changed since.
            if error.kind() == ErrorKind::Revoked && self.request.bump.is_some() && same.is_some() {
                let Release { name, version, .. } = release;
                diagnostics.warn(PublishWarning::StillRevoked { name, version });
            } else {
                self.problems.push(skill.error(error));
            }
            return Ok(());
        }
        if let Some(old) = same {
            self.add_unchanged(skill, old, diagnostics);
            return Ok(());
        }
        self.add_new(skill, index, release, diagnostics)
    }

    /// `old` is published already, with the skill's version and content.
    fn add_unchanged(&mut self, skill: Candidate, old: &Release, diagnostics: &mut Diagnostics) {
        if self.request.bump.is_none() {
            if self.differs_in_modes(old, &skill, diagnostics) {
                let (name, version) = (old.name.clone(), old.version.clone());
                diagnostics.warn(PublishWarning::OnlyModesDiffer { name, version });
            }
            let typed = self.request.notes.as_deref().and_then(notes::tidy);
            if typed.is_some() && typed != old.notes {
                let (name, version) = (old.name.clone(), old.version.clone());
                diagnostics.warn(PublishWarning::NotesUnchanged { name, version });
            }
        }
        // A signature that is added later must be over the archive that is already there.
        let mut release = old.clone();
        release.signatures.clear();
        self.push(skill, release);
    }

    fn add_new(
        &mut self,
        skill: Candidate,
        index: &IndexFile,
        mut release: Release,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        if !self.request.force
            && let Some(error) = history::outdated_copy(index, &skill, &release)
        {
            self.problems.push(error.into());
            return Ok(());
        }
        self.add_details(&skill, index, &mut release, diagnostics)?;
        self.find_what_to_confirm(&skill, index, &release)?;
        if release.description != skill.skill.description {
            let (name, limit) = (skill.name.clone(), DESCRIPTION_CHARACTERS);
            diagnostics.note(PublishWarning::LongDescription { name, limit });
        }
        if skill.has_template_description() {
            diagnostics.warn(PublishWarning::TemplateDescription(skill.name.clone()));
        }
        self.push(skill, release);
        Ok(())
    }

    fn push(&mut self, skill: Candidate, release: Release) {
        self.left_out.insert(skill.name, skill.left_out);
        let archive = skill.archive.bytes;
        self.ready.push(Upload { release, archive });
    }

    /// Fills in what is only worth finding out for a release that is new.
    fn add_details(
        &mut self,
        skill: &Candidate,
        index: &IndexFile,
        release: &mut Release,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        release.origin = match &skill.from {
            Provenance::Typed(package) => self.origins.of(self.client, package, diagnostics)?,
            Provenance::Locked(upstream) => upstream.origin.clone(),
        };
        let license = skill.license().map_err(|error| skill.error(error))?;
        if license != release.license {
            release.spdx = license;
        }
        release.notes = match &self.request.notes {
            Some(typed) => notes::tidy(typed),
            None => notes::of_author(skill, index, &release.version, diagnostics)?,
        };
        if index.deprecation().is_some() {
            diagnostics.warn(PublishWarning::StillDeprecated {
                name: release.name.clone(),
                registry: RegistryFlag::of(self.target),
            });
        }
        Ok(())
    }

    fn find_what_to_confirm(
        &mut self,
        skill: &Candidate,
        index: &IndexFile,
        new: &Release,
    ) -> Result<()> {
        let mut found = history::warnings_to_confirm(index, skill, new);
        if let Some((latest, commit)) = history::last_commit(index, new)
            && let Some(package) = skill.typed()
            && self.origins.lacks(self.client, package, commit)?
        {
            found.push(PublishWarning::CheckoutBehind {
                name: new.name.clone(),
                latest: latest.clone(),
                commit: commit.to_owned(),
            });
        }
        self.to_confirm.insert(new.name.clone(), found);
        Ok(())
    }

    fn version_of(
        &self,
        skill: &Candidate,
        index: &IndexFile,
        diagnostics: &mut Diagnostics,
    ) -> Option<Version> {
        let Some(bump) = self.request.bump else {
            return skill.version.clone();
        };
        let is_same = |old: &Release| {
            old.tree == skill.tree && !self.differs_in_modes(old, skill, diagnostics)
        };
        Some(version::bumped(
            index,
            is_same,
            skill.version.as_ref(),
            bump,
        ))
    }

    fn differs_in_modes(
        &self,
        old: &Release,
        skill: &Candidate,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        history::differs_in_modes(self.target, old, skill).unwrap_or_else(|cause| {
            let name = skill.name.clone();
            diagnostics.warn(PublishWarning::ModesUnknown { name, cause });
            false
        })
    }

    /// A copy from another registry must not escape its revocation there by being published here.
    fn refuse_revoked(
        &self,
        release: &Release,
        diagnostics: &mut Diagnostics,
    ) -> skillpkg_registry::Result<()> {
        self.revoked.refuse(release)?;
        for other in self.other_registries() {
            match other.registry.index(&release.name) {
                Ok(index) => RevokedContent::of([&index]).refuse(release)?,
                Err(error) => diagnostics.warn(NoRevocationNews(other.error(error))),
            }
        }
        Ok(())
    }

    fn release_of(&self, packed: &Candidate, version: Version) -> Release {
        let skill = &packed.skill;
        let head = skill.head.clone();
        let mut release = Release::new(packed.name.clone(), version, &packed.archive, self.now);
        release.description = skill
            .description
            .chars()
            .take(DESCRIPTION_CHARACTERS)
            .collect();
        release.dependencies = head.dependencies.unwrap_or_default();
        release.bundle = head.bundle;
        release.tags = head.tags;
        release.license = head.license;
        release.requires = head.requires;
        release
    }

    /// Takes out each upload that needs a skill which neither the others nor any registry has.
    pub(super) fn drop_unsatisfied(&mut self) -> Result<()> {
        // One that is taken out may have been what another counted on.
        loop {
            let mut uploaded: BTreeMap<Name, Vec<Version>> = BTreeMap::new();
            for Upload { release, .. } in &self.ready {
                if release.status == Status::Active {
                    let versions = uploaded.entry(release.name.clone()).or_default();
                    versions.push(release.version.clone());
                }
            }
            let earlier_problems = self.problems.len();
            for upload in std::mem::take(&mut self.ready) {
                let unmet = self.unmet(&upload.release, &uploaded)?;
                if unmet.is_empty() {
                    self.ready.push(upload);
                    continue;
                }
                let Release { name, version, .. } = upload.release;
                let error = PublishError::UnmetDependencies {
                    name,
                    version,
                    unmet,
                    is_mirror: self.request.is_from_lock(),
                };
                self.problems.push(error.into());
            }
            if self.problems.len() == earlier_problems {
                return Ok(());
            }
        }
    }

    fn unmet(
        &self,
        release: &Release,
        uploaded: &BTreeMap<Name, Vec<Version>>,
    ) -> Result<Vec<(Name, Range)>> {
        let mut unmet = Vec::new();
        for (name, range) in &release.dependencies {
            let mut versions = uploaded.get(name).into_iter().flatten();
            if !versions.any(|it| range.matches(it)) && !self.is_published(name, range)? {
                unmet.push((name.clone(), range.clone()));
            }
        }
        Ok(unmet)
    }

    fn is_published(&self, name: &Name, range: &Range) -> Result<bool> {
        for registry in self.registries.iter() {
            // Those who use a mirror do not have its upstream registries.
            if self.request.is_from_lock() && registry.name() != self.target.name() {
                continue;
            }
            let index = registry.current(name)?;
            if has_usable(&index, range) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A mirror numbers a changed skill by itself, and its dependants' ranges are the author's.
    pub(super) fn warn_of_other_dependencies(&self, diagnostics: &mut Diagnostics) {
        let releases = || self.ready.iter().map(|upload| &upload.release);
        let versions: BTreeMap<_, _> = releases().map(|it| (&it.name, &it.version)).collect();
        for release in releases() {
            for (dependency, range) in &release.dependencies {
                if let Some(&version) = versions.get(dependency)
                    && !range.matches(version)
                {
                    diagnostics.warn(MirrorNote::OtherDependency {
                        name: release.name.clone(),
                        dependency: dependency.clone(),
                        range: range.clone(),
                        version: version.clone(),
                    });
                }
            }
        }
    }

    /// What the new releases would do that the user may not mean.
    pub(super) fn take_to_confirm(&mut self) -> Vec<PublishWarning> {
        let names = self.ready.iter().map(|upload| &upload.release.name);
        let found = names.filter_map(|name| self.to_confirm.remove(name));
        found.flatten().collect()
    }

    /// Fails if there are problems, unless the user asked to keep going and there is something to
    /// go on with.
    pub(super) fn settle_problems(&mut self, diagnostics: &mut Diagnostics) -> Result<()> {
        let problems = std::mem::take(&mut self.problems);
        if self.ready.is_empty() {
            return Batch::check("published", problems);
        }
        if !self.request.keep_going && !problems.is_empty() {
            return Err(PublishError::OthersHeldBack(Batch::of("published", problems)).into());
        }
        for problem in problems {
            diagnostics.problem(problem);
        }
        Ok(())
    }

    pub(super) fn report(mut self, outcomes: Vec<Outcome>) -> Vec<Published> {
        let published = |(Upload { release, .. }, outcome)| Published {
            left_out: self.left_out.remove(&release.name).unwrap_or_default(),
            name: release.name,
            version: release.version,
            outcome,
            sha256: release.sha256,
            size: release.size,
            tree: release.tree,
        };
        self.ready
            .into_iter()
            .zip(outcomes)
            .map(published)
            .collect()
    }
}
