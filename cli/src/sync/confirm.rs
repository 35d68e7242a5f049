//! Checking against a release's archive what no signature covers: that it is a bundle, and what a
//! patch or an alias makes of it.

use super::errors::{ArchivePart, SyncError};
use super::fetch::published_files;
use crate::project::Project;
use crate::project::lockfile::Pin;
use crate::project::patches::patch_in_manifest;
use crate::skill::alias;
use crate::skill::file_set::{self, FileSet};
use crate::skill::patch::Patch;
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::system::{Diagnostics, Result};

/// Reports each pin of the lockfile that its archive contradicts. Folders that came with a clone
/// have been compared with nothing but the lockfile.
pub(crate) fn confirm_pins(
    project: &Project,
    registries: &Registries,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) {
    for pin in project.lockfile.pins.values() {
        // A registry's index says which of its releases are bundles.
        let is_bundle_of_source = pin.is_bundle && pin.source().is_some();
        if pin.installed_tree.is_none() && !is_bundle_of_source {
            continue;
        }
        let published = published_files(project.context, registries, sources, pin);
        if let Err(error) = published.and_then(|files| confirmed_files(project, pin, files)) {
            diagnostics.problem(error);
        }
    }
}

/// The `published` files of `pin` as they are installed, unless they contradict it.
pub(crate) fn confirmed_files(project: &Project, pin: &Pin, published: FileSet) -> Result<FileSet> {
    if pin.is_bundle {
        check_bundle(pin, &published)?;
    }
    let mut patch = None;
    if pin.patch.is_some() {
        patch = Some(pinned_patch(project, pin)?);
    }
    let files = as_installed(pin, patch.as_ref(), published)?;
    if file_set::list(&files).tree() != pin.tree_on_disk() {
        return Err(SyncError::WrongInstalledTree { pin: pin.clone() }.into());
    }
    Ok(files)
}

/// A bundle is never staged, so nothing else compares it with its archive.
pub(super) fn check_bundle(pin: &Pin, published: &FileSet) -> Result<()> {
    let head = file_set::frontmatter(published).unwrap_or_default();
    if !head.bundle || head.dependencies.as_ref() != Ok(&pin.dependencies) {
        let (pin, part) = (pin.clone(), ArchivePart::Bundle);
        return Err(SyncError::WrongArchive { pin, part }.into());
    }
    Ok(())
}

/// The patch that the manifest names, if it is the one that `pin` has.
pub(super) fn pinned_patch(project: &Project, pin: &Pin) -> Result<Patch> {
    if let Some(patch) = patch_in_manifest(project, &pin.name)?
        && Some(patch.digest) == pin.patch
    {
        return Ok(patch);
    }
    let (path, names) = (
        project.context.scope.lockfile_path(),
        vec![pin.name.clone()],
    );
    Err(SyncError::LockfileOutdated { path, names }.into())
}

/// The published `files` of `pin`, with its `patch` and its alias.
pub(super) fn as_installed(
    pin: &Pin,
    patch: Option<&Patch>,
    mut files: FileSet,
) -> Result<FileSet> {
    if let Some(patch) = patch {
        let wrong = |_| SyncError::WrongInstalledTree { pin: pin.clone() };
        files = patch.apply(&files).map_err(wrong)?;
    }
    if pin.alias_of.is_some() {
        alias::rename(&mut files, &pin.name)?;
    }
    Ok(files)
}
