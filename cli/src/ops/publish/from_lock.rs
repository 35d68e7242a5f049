//! `publish --from-lock`: making each pin of a project into a release that is complete in itself.

use skillpkg_index_format::{Name, Origin, SkillPath, Version, archive};

use super::candidate::{Candidate, Provenance, Upstream};
use super::origin::Origins;
use crate::installed::scan::Installed;
use crate::ops::errors::{MirrorError, MirrorNote};
use crate::project::Project;
use crate::project::lockfile::{Pin, reachable};
use crate::project::package_locks::PackageLocks;
use crate::skill::file_set::{self, File, FileSet};
use crate::skill::imports::Imports;
use crate::skill::license::{self, LicenseFiles, is_license_file};
use crate::skill::packages::{Added, PackageLock, carried};
use crate::skill::{self, Skill};
use crate::sources::packing::{Selection, refuse_secrets};
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::sources::{Package, Sources};
use crate::sync::resolve::check_lockfile;
use crate::sync::{confirmed_files, published_files};
use crate::system::text::decode;
use crate::system::{Diagnostics, Error, Result, Subject};
use crate::trust::{Refreshed, Trust, facts_of};

/// Packs every selected pin. Each that cannot be packed, or may not be used, adds its reason to
/// `problems`.
pub(super) fn pack_locked(
    project: &Project,
    registries: &Registries,
    target: &ConfiguredRegistry,
    selection: &Selection,
    problems: &mut Vec<Error>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Candidate>> {
    let client = project.context.client;
    let mut sources = Sources::new(project.context);
    check_lockfile(project, &mut sources)?;
    let locks = PackageLocks::of(project.context.scope);
    locks.check_listed()?;
    let pins = select(project, registries, target, selection, &locks, diagnostics)?;

    let mut refreshed = Refreshed::default();
    for registry in registries.iter() {
        let names = registry.names_of(pins.iter().copied());
        refreshed
            .refresh(client, registry, &names)
            .map_err(|error| registry.error(error))?;
    }
    let facts = facts_of(project, pins.iter().copied(), &mut sources);
    let trust = Trust::new(project, registries).with_facts(&facts);
    let mut allowed = Vec::new();
    for pin in pins {
        match trust
            .pin(pin, refreshed.freshness_of(pin))
            .require(diagnostics)
        {
            Ok(()) => allowed.push(pin),
            Err(error) => problems.push(error),
        }
    }

    sources.prefetch_pins(allowed.iter().copied());
    let mut packer = Packer {
        target,
        project,
        registries,
        selection,
        locks,
        sources,
        origins: Origins::default(),
    };
    let mut candidates = Vec::new();
    for pin in allowed {
        let packed = packer.pack(pin, diagnostics);
        client.checkpoint()?;
        match packed {
            Ok(candidate) => candidates.push(candidate),
            Err(error) => problems.push(error),
        }
    }
    Ok(candidates)
}

/// The named pins with all that they need, or else every pin. A release of the target itself is left
/// out, unless the project changes it. An old one would otherwise be published again as the newest.
fn select<'p>(
    project: &'p Project,
    registries: &Registries,
    target: &ConfiguredRegistry,
    selection: &Selection,
    locks: &PackageLocks,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<&'p Pin>> {
    let mut typed = Vec::new();
    for text in &selection.skills {
        let name: Name = text.parse().map_err(MirrorError::BadName)?;
        typed.push(&project.pin(&name)?.name);
    }
    let named = reachable(&project.lockfile.pins, typed, |_| true);
    let is_there_already = |pin: &&Pin| {
        is_from(target, registries, pin)
            && pin.installed_tree.is_none()
            && project
                .manifest
                .added
                .get(&pin.name)
                .is_none_or(Added::is_empty)
            && !locks.names().contains(&pin.name)
    };
    let pins = project.lockfile.pins.values();
    let (own, pins): (Vec<&Pin>, Vec<&Pin>) = pins
        .filter(|pin| named.is_empty() || named.contains(&pin.name))
        .partition(is_there_already);
    if !own.is_empty() {
        diagnostics.note(MirrorNote::FromTarget {
            names: own.iter().map(|pin| pin.name.clone()).collect(),
            registry: target.name().to_owned(),
        });
    }
    Ok(pins)
}

/// The manifest and `--registry` may spell one address in two ways.
fn is_from(target: &ConfiguredRegistry, registries: &Registries, pin: &Pin) -> bool {
    registries.of_pin(pin).is_some_and(|own| {
        own.registry.address().canonical() == target.registry.address().canonical()
    })
}

struct Packer<'a> {
    target: &'a ConfiguredRegistry<'a>,
    project: &'a Project<'a>,
    registries: &'a Registries<'a>,
    selection: &'a Selection,
    locks: PackageLocks,
    sources: Sources<'a>,
    origins: Origins,
}

impl Packer<'_> {
    fn pack(&mut self, pin: &Pin, diagnostics: &mut Diagnostics) -> Result<Candidate> {
        let about = |error: Error| error.about(Subject::Skill(pin.name.to_string()));
        let context = self.project.context;
        let published = published_files(context, self.registries, &mut self.sources, pin);
        let mut files = confirmed_files(self.project, pin, published.map_err(about)?)?;
        let mut skill = describe(&pin.name, &files);
        if let Some(cause) = skill.frontmatter_error() {
            return Err(about(MirrorError::Frontmatter(cause.clone()).into()));
        }
        let upstream = self
            .upstream(pin, &skill, &mut files, diagnostics)
            .map_err(about)?;
        for program in self
            .add_packages(&pin.name, &mut files)
            .map_err(about)?
            .bins
        {
            if !skill.head.requires.bins.contains(&program.0) {
                skill.head.requires.bins.push(program.0);
            }
        }
        self.add_lock(&pin.name, &mut files)?;
        if !self.selection.allow_secrets {
            let contents = files
                .iter()
                .map(|(path, file)| Ok((path, file.bytes.to_vec())));
            refuse_secrets(format!("`{}`", pin.name), contents)?;
        }
        let archive = file_set::pack(&files).map_err(about)?;
        let mut version = self.selection.version.clone();
        if version.is_none() && pin.version != Version::of_tree(&pin.tree) {
            version = Some(pin.version.clone());
        }
        Ok(Candidate {
            name: pin.name.clone(),
            version,
            skill,
            tree: archive.files.tree(),
            archive,
            left_out: Vec::new(),
            from: Provenance::Locked(Box::new(upstream)),
        })
    }

    /// It adds the repository's licence to `files`, where that is the skill's.
    fn upstream(
        &mut self,
        pin: &Pin,
        skill: &Skill,
        files: &mut FileSet,
        diagnostics: &mut Diagnostics,
    ) -> Result<Upstream> {
        let stated = license::stated(&skill.head);
        let mut upstream = Upstream {
            version: pin.version.clone(),
            is_target: pin.alias_of.is_none() && is_from(self.target, self.registries, pin),
            scope: self.project.context.scope.kind,
            origin: None,
            license: None,
            notes: None,
        };
        if let Some(registry) = pin.registry() {
            let registry = &self.registries.named(registry)?.registry;
            let index = registry.index(pin.published_name())?;
            if let Some(release) = index.get(&pin.version).cloned() {
                (upstream.origin, upstream.notes) = (release.origin, release.notes);
                upstream.license = release.spdx;
            }
            if upstream.origin.is_none() && registry.is_remote() {
                let origin = upstream.origin.insert(Origin::default());
                origin.url = Some(registry.address().to_string());
            }
        } else {
            let package = self.sources.pinned(pin)?;
            let client = self.project.context.client;
            upstream.origin = self.origins.of(client, &package, diagnostics)?;
            add_license(&pin.name, &package, stated, files, diagnostics)?;
        }
        let own = license_files(files);
        if stated.is_some() || !own.is_empty() {
            upstream.license = license::identify(stated, &own);
        }
        if upstream.license.is_none() && !pin.is_bundle {
            diagnostics.note(MirrorNote::UnknownLicense(pin.name.clone()));
        }
        Ok(upstream)
    }

    /// Gives all that is added, by this project and by any mirror before it.
    fn add_packages(&self, name: &Name, files: &mut FileSet) -> Result<Added> {
        let mut added = Added::default();
        if let Some(file) = files.get(carried::ADDED_FILE) {
            added = carried::parse_added(&decode(&file.bytes)).map_err(MirrorError::Packages)?;
        }
        if let Some(own) = self.project.manifest.added.get(name)
            && !own.is_empty()
        {
            added = added.overridden_by(own);
            add_file(
                files,
                carried::ADDED_FILE,
                carried::render_added(&added).into(),
            )?;
        }
        Ok(added)
    }

    /// Fails if the lock that the release would have does not pin what that needs.
    fn add_lock(&self, name: &Name, files: &mut FileSet) -> Result<()> {
        let mut own = self.locks.read(name);
        if own.is_none() && self.project.lockfile.package_locks().contains(name) {
            own = Some(PackageLock::default());
        }
        let Some(lock) = own.clone().or_else(|| carried::lock_in(files)) else {
            return Ok(());
        };
        let scratch = self.project.context.client.cache().scratch()?;
        let folder = scratch.path().join(name.as_str());
        file_set::write(files, &folder)?;
        let outdated = || MirrorError::LockOutOfDate(name.clone());
        let copy = Installed::at(&folder).ok_or_else(outdated)?;
        let declared = Imports::read(copy.folder(), None).declared(&Added::default());
        lock.pin(&folder, &declared).ok_or_else(outdated)?;
        if own.is_some() {
            files.retain(|path, _| !path.as_str().starts_with(carried::LOCK_FOLDER));
            for (path, text) in lock.current_part(&folder, &declared).files {
                add_file(
                    files,
                    &format!("{}{path}", carried::LOCK_FOLDER),
                    text.into(),
                )?;
            }
        }
        Ok(())
    }
}

fn describe(name: &Name, files: &FileSet) -> Skill {
    let bytes = |path: &str| files.get(path).map(|file| &file.bytes[..]);
    Skill::describe(&skill::Files {
        folder: name.as_str(),
        markdown: file_set::markdown_entry(files).and_then(|entry| bytes(entry.as_str())),
        python: bytes("skill.py"),
        meta: bytes("_meta.json"),
    })
}

fn license_files(files: &FileSet) -> LicenseFiles {
    let licenses = files
        .iter()
        .filter(|(path, _)| is_license_file(path.as_str()));
    licenses
        .map(|(path, file)| (path.to_string(), file.bytes.to_vec()))
        .collect()
}

/// A skill with no licence file gets its repository's, unless its frontmatter names other terms.
fn add_license(
    name: &Name,
    package: &Package,
    stated: Option<&str>,
    files: &mut FileSet,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    if !license_files(files).is_empty() {
        return Ok(());
    }
    let terms = package.outer_terms()?;
    if stated.is_some_and(|words| !license::may_be_text_of(words, &terms.licenses)) {
        if !terms.licenses.is_empty() {
            diagnostics.note(MirrorNote::LicenseLeftOut(name.clone()));
        }
        return Ok(());
    }
    for (name, bytes) in terms.licenses.iter().chain(&terms.notices) {
        if !files
            .keys()
            .any(|path| path.as_str().eq_ignore_ascii_case(name))
        {
            add_file(files, name, bytes.clone())?;
        }
    }
    Ok(())
}

fn add_file(files: &mut FileSet, path: &str, bytes: Vec<u8>) -> Result<()> {
    let path = path.parse::<SkillPath>();
    let path = path.map_err(|error| archive::Error::from(archive::Problem::from(error)))?;
    files.insert(path, File::new(bytes, false));
    Ok(())
}
