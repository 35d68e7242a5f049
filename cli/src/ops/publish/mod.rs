//! `publish`: add releases to a registry, all in one push.

mod origin;
mod version;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use skillpkg_index_format::{Digest, Name, Range, Release, Status, Version};
use skillpkg_registry::ErrorKind;
pub use skillpkg_registry::publish::Outcome;
use skillpkg_registry::publish::{Upload, judge};

pub use version::Bump;

use self::origin::Origins;
use super::errors::{PublishError, PublishWarning};
use crate::project::{Context, DryRun, Project};
use crate::sources::PackError;
use crate::sources::packing::{PackedSkill, Selection, pack_selected};
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::system::{Batch, Diagnostics, Error, Result};
use crate::trust::sign;

/// How much of a description goes into the index.
const DESCRIPTION_CHARACTERS: usize = 4096;

pub struct Publish {
    pub selection: Selection,
    pub registry: Option<String>,
    pub bump: Option<Bump>,
    /// An SSH key, or the public half of one that is in the agent.
    pub sign: Option<PathBuf>,
    pub keep_going: bool,
    pub dry_run: DryRun,
}

#[derive(Serialize)]
pub struct PublishReport {
    pub dry_run: bool,
    pub registry: String,
    pub releases: Vec<Published>,
}

#[derive(Serialize)]
pub struct Published {
    pub name: Name,
    pub version: Version,
    pub outcome: Outcome,
    pub sha256: Digest,
    pub size: u64,
    pub tree: Digest,
    pub left_out: Vec<String>,
}

pub fn publish(
    context: Context,
    request: &Publish,
    diagnostics: &mut Diagnostics,
) -> Result<PublishReport> {
    let project = Project::load(context, diagnostics)?;
    let mut registries = Registries::with_users(&project)?;
    let target = registries.choose_for_writing(request.registry.as_deref(), diagnostics)?;
    let target = registries.named(&target)?;
    target.registry.require_writable()?;

    let mut uploads = Uploads::default();
    let skills = pack_selected(
        context,
        &request.selection,
        &mut uploads.problems,
        diagnostics,
    )?;
    target.refresh(&[])?;
    // The index has times in whole seconds.
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
    for skill in skills {
        uploads.add(skill, target, request.bump, now, diagnostics)?;
    }
    uploads.drop_unsatisfied(&registries)?;
    uploads.settle_problems(request.keep_going, diagnostics)?;

    if let Some(key) = &request.sign {
        sign(context, key, &mut uploads.ready)?;
    } else if target.entry.signers.is_some() {
        let registry = target.name().to_owned();
        diagnostics.warn(PublishWarning::Unsigned { registry });
    }
    let outcomes = match request.dry_run {
        DryRun::No => target.registry.publish(&uploads.ready)?,
        DryRun::Yes => predict(target, &uploads.ready)?,
    };
    Ok(PublishReport {
        dry_run: request.dry_run == DryRun::Yes,
        registry: target.registry.address().to_string(),
        releases: uploads.report(outcomes),
    })
}

fn predict(target: &ConfiguredRegistry, uploads: &[Upload]) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for Upload { release, .. } in uploads {
        outcomes.push(judge(&target.registry.index(&release.name)?, release)?);
    }
    Ok(outcomes)
}

/// The releases to push, and why the other skills have none.
#[derive(Default)]
struct Uploads {
    ready: Vec<Upload>,
    problems: Vec<Error>,
    left_out: BTreeMap<Name, Vec<String>>,
    origins: Origins,
}

impl Uploads {
    fn add(
        &mut self,
        skill: PackedSkill,
        target: &ConfiguredRegistry,
        bump: Option<Bump>,
        now: Timestamp,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let index = target.registry.index(&skill.name)?;
        let tree = skill.archive.files.tree();
        let version = match bump {
            Some(bump) => Some(version::bumped(&index, &tree, skill.version.as_ref(), bump)),
            None => skill.version.clone(),
        };
        let Some(version) = version else {
            let (place, flags) = (skill.package.place(), "`--version` or `--bump patch`");
            self.problems
                .push(PackError::NoVersion { place, flags }.into());
            return Ok(());
        };
        let mut release = self.release_of(&skill, version, now);
        let same = index.get(&release.version).filter(|old| old.tree == tree);
        if let Err(error) = judge(&index, &release) {
            // A pipeline must not fail for ever on a skill that nobody has changed since.
            if error.kind() == ErrorKind::Revoked && bump.is_some() && same.is_some() {
                let Release { name, version, .. } = release;
                diagnostics.warn(PublishWarning::StillRevoked { name, version });
            } else {
                self.problems.push(skill.package.error(error));
            }
            return Ok(());
        }
        // A signature that is added later must be over the archive that is already there.
        if let Some(old) = same {
            release = old.clone();
            release.signatures.clear();
        }
        self.left_out.insert(skill.name, skill.left_out);
        let archive = skill.archive.bytes;
        self.ready.push(Upload { release, archive });
        Ok(())
    }

    fn release_of(&mut self, packed: &PackedSkill, version: Version, now: Timestamp) -> Release {
        let skill = &packed.package.skill;
        let head = skill.head.clone();
        let mut release = Release::new(packed.name.clone(), version, &packed.archive, now);
        release.description = skill
            .description
            .chars()
            .take(DESCRIPTION_CHARACTERS)
            .collect();
        release.dependencies = head.dependencies.unwrap_or_default();
        release.tags = head.tags;
        release.license = head.license;
        release.requires = head.requires;
        release.origin = self.origins.of(&packed.package);
        release
    }

    /// Takes out each upload that needs a skill which neither the others nor any registry has.
    fn drop_unsatisfied(&mut self, registries: &Registries) -> Result<()> {
        let mut position = 0;
        while let Some(Upload { release, .. }) = self.ready.get(position) {
            let mut unmet = Vec::new();
            for (name, range) in &release.dependencies {
                if !self.is_met(registries, name, range)? {
                    unmet.push((name.clone(), range.clone()));
                }
            }
            if unmet.is_empty() {
                position += 1;
                continue;
            }
            let Release { name, version, .. } = self.ready.remove(position).release;
            self.problems.push(
                PublishError::UnmetDependencies {
                    name,
                    version,
                    unmet,
                }
                .into(),
            );
            // An earlier one may have counted on it.
            position = 0;
        }
        Ok(())
    }

    fn is_met(&self, registries: &Registries, name: &Name, range: &Range) -> Result<bool> {
        let fits = |release: &Release| {
            release.name == *name
                && release.status == Status::Active
                && range.matches(&release.version)
        };
        if self.ready.iter().any(|upload| fits(&upload.release)) {
            return Ok(true);
        }
        for registry in registries.iter() {
            if registry.current(name)?.releases.iter().any(fits) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Fails if there are problems, unless the user asked to keep going and there is something to
    /// go on with.
    fn settle_problems(&mut self, keep_going: bool, diagnostics: &mut Diagnostics) -> Result<()> {
        let problems = std::mem::take(&mut self.problems);
        if self.ready.is_empty() {
            return Batch::check("published", problems);
        }
        if !keep_going && !problems.is_empty() {
            return Err(PublishError::OthersHeldBack(Batch::of("published", problems)).into());
        }
        for problem in problems {
            diagnostics.problem(problem);
        }
        Ok(())
    }

    fn report(mut self, outcomes: Vec<Outcome>) -> Vec<Published> {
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
