//! `patch`: save the edits of an installed skill for the whole team, or give them up.

mod edits;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use skillpkg_index_format::{Name, SkillPath};

use super::errors::{PatchError, PatchWarning};
use crate::installed::survey::{ManagedCopy, Survey};
use crate::project::lockfile::Pin;
use crate::project::manifest::{Manifest, PatchPath};
use crate::project::patches::PatchFile;
use crate::project::placement::Placer;
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project};
use crate::skill::compare::FileChange;
use crate::skill::file_set::{self, FileSet};
use crate::skill::patch::Patch;
use crate::skill::secrets;
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::sync::resolve::Preferences;
use crate::sync::{self, OnBlocked, Options, Request, SetupHint, SyncReport, published_files};
use crate::system::paths::{looks_like_path, real};
use crate::system::{Diagnostics, Result};

#[derive(Serialize)]
pub struct PatchReport {
    pub name: Name,
    /// The patch's file, or `None` if the skill is left without a patch.
    #[serde(serialize_with = "crate::system::json::optional_path")]
    pub patch: Option<PathBuf>,
    /// What the patch does to the published files.
    pub files: Vec<PatchedFile>,
    #[serde(flatten)]
    pub sync: SyncReport,
}

#[derive(Serialize)]
pub struct PatchedFile {
    pub path: SkillPath,
    pub change: FileChange,
}

/// `typed` is a skill's name, or the folder of the copy whose edits count.
pub fn save(
    context: Context,
    typed: &str,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<PatchReport> {
    let _lock = context.lock_if_needed(dry_run)?;
    let project = Project::load(context, diagnostics)?;
    let registries = Registries::of_scope(&project)?;
    let targets = Roots::of(&project).targets(diagnostics)?;
    let survey = Survey::take(&project, &Placer::of(&project, &targets)?, None)?;
    let (pin, copies) = copies_meant(&project, &survey, typed)?;
    let name = &pin.name;
    if project.choices.wanted.links.contains_key(name) {
        return Err(PatchError::Linked { name: name.clone() }.into());
    }

    let listed = project.manifest.settings.patches.get(name);
    let path = listed.cloned().unwrap_or(PatchPath::default_for(name));
    let file = PatchFile::read(context.scope, name, &path)?;
    let old = current_patch(&file, listed.is_some(), pin, &copies)?;
    let published = published_files(context, &registries, &mut Sources::new(context), pin)?;
    let mut files = published.clone();
    if let Some(patch) = &old {
        files = patch
            .apply(&published)
            .map_err(|it| file.unusable(&pin.version, it))?;
    }
    let files = edits::add_to(files, &copies, &project, &registries, diagnostics)?;
    let new = Patch::between(&published, &files, old.as_ref());
    let new = new.map_err(|fault| PatchError::CannotSave {
        name: name.clone(),
        fault,
    })?;

    let mut manifest = project.manifest.clone();
    let mut new_patches = BTreeMap::new();
    match new {
        None if old.is_none() => return Err(PatchError::NoEdits { name: name.clone() }.into()),
        None => manifest.remove_patch(name)?,
        Some(new) if old.is_none() && file.exists() && !file.holds(&new) => {
            return Err(PatchError::FileInTheWay { path: file.path }.into());
        }
        Some(new) => {
            warn_of_secrets(&file, &published, &files, diagnostics);
            manifest.set_patch(name, &path)?;
            new_patches.insert(name.clone(), (file.clone(), new));
        }
    }
    let options = Options {
        dry_run,
        new_patches,
        ..Options::default()
    };
    Ok(PatchReport {
        name: name.clone(),
        patch: options.new_patches.contains_key(name).then_some(file.path),
        files: changed_files(&published, &files),
        sync: install(&project, &registries, &manifest, name, options, diagnostics)?,
    })
}

pub fn remove(
    context: Context,
    typed: &str,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<PatchReport> {
    let _lock = context.lock_if_needed(dry_run)?;
    let project = Project::load(context, diagnostics)?;
    let name = &typed.parse().map_err(PatchError::InvalidName)?;
    let mut manifest = project.manifest.clone();
    if !manifest.settings.patches.contains_key(name) && project.pin(name)?.patch.is_none() {
        return Err(PatchError::NoPatch { name: name.clone() }.into());
    }
    manifest.remove_patch(name)?;
    let registries = Registries::of_scope(&project)?;
    let options = Options {
        dry_run,
        ..Options::default()
    };
    Ok(PatchReport {
        name: name.clone(),
        patch: None,
        files: Vec::new(),
        sync: install(&project, &registries, &manifest, name, options, diagnostics)?,
    })
}

/// Brings the lockfile and the roots in line with the patches of `manifest`. If the user's other
/// edits conflict, the patch changes all the same, and `update --continue` then finishes.
fn install(
    project: &Project,
    registries: &Registries,
    manifest: &Manifest,
    name: &Name,
    options: Options,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let request = Request {
        project,
        registries,
        skills: manifest.skills.clone(),
        settings: manifest.settings.clone(),
        options: Options {
            on_blocked: OnBlocked::Report,
            named: [name.clone()].into(),
            ..options
        },
    };
    let preferences = Preferences::keeping_sources(manifest, &project.lockfile.pins);
    let mut sources = Sources::new(project.context);
    let prepared = sync::prepare(request, preferences, &mut sources, diagnostics)?;
    prepared.commit(manifest, SetupHint::Show, &mut sources, diagnostics)
}

/// A skill with all of its copies, or with the one whose folder was typed. There is at least one.
fn copies_meant<'a>(
    project: &'a Project,
    survey: &'a Survey,
    typed: &str,
) -> Result<(&'a Pin, Vec<&'a ManagedCopy>)> {
    let machine = project.context.machine;
    let mut copies = survey
        .targets()
        .flat_map(|root| root.copies())
        .map(|copy| &**copy);
    let name = match typed.parse::<Name>() {
        Ok(name) => name,
        Err(_) if looks_like_path(typed) || typed.contains('/') => {
            let folder = machine.expand(typed, &machine.cwd);
            let Some(copy) = copies.find(|copy| real(&copy.path) == real(&folder)) else {
                return Err(PatchError::NotACopy { folder }.into());
            };
            return Ok((project.pin(&copy.receipt.name)?, vec![copy]));
        }
        Err(error) => return Err(PatchError::InvalidName(error).into()),
    };
    let pin = project.pin(&name)?;
    let mut unreadable = survey.targets().flat_map(|root| &root.unreadable);
    if let Some((_, error)) = unreadable.find(|(it, _)| *it == name) {
        return Err(error.clone());
    }
    let copies: Vec<_> = copies.filter(|copy| copy.receipt.name == name).collect();
    if copies.is_empty() {
        return Err(PatchError::NoCopy {
            pin: Box::new(pin.clone()),
        }
        .into());
    }
    Ok((pin, copies))
}

/// The patch that the edits are added to. A command that was stopped may have written the file and
/// the folders, and not the manifest.
fn current_patch(
    file: &PatchFile,
    is_listed: bool,
    pin: &Pin,
    copies: &[&ManagedCopy],
) -> Result<Option<Patch>> {
    if is_listed && (file.exists() || pin.patch.is_some()) {
        return file.patch().map(Some);
    }
    let mut installed = copies.iter().filter_map(|copy| copy.receipt.patch.as_ref());
    Ok(installed.find(|patch| file.holds(patch)).cloned())
}

fn changed_files(published: &FileSet, patched: &FileSet) -> Vec<PatchedFile> {
    let describe = |path: &SkillPath| PatchedFile {
        path: path.clone(),
        change: FileChange::between(published.get(path), patched.get(path)),
    };
    file_set::differing(published, patched)
        .into_iter()
        .map(describe)
        .collect()
}

/// Warns of each file that has more secrets than it had as published.
fn warn_of_secrets(
    patch: &PatchFile,
    published: &FileSet,
    patched: &FileSet,
    diagnostics: &mut Diagnostics,
) {
    for path in file_set::differing(published, patched) {
        let found_in = |files: &FileSet| files.get(path).map(|it| secrets::find(&it.bytes));
        let [old, new] = [published, patched].map(|it| found_in(it).unwrap_or_default());
        if let Some(secret) = new.into_iter().nth(old.len()) {
            diagnostics.warn(PatchWarning::Secret {
                patch: patch.path.clone(),
                file: path.clone(),
                kind: secret.kind,
            });
        }
    }
}
