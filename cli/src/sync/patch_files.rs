//! Writing and deleting patch files, as part of a commit.

use std::io::Write;

use fs_err as fs;
use skillpkg_registry::disk;

use super::Prepared;
use super::journal::Journal;
use super::warnings::SyncWarning;
use crate::installed::backup::{Backup, Extent};
use crate::project::manifest::Manifest;
use crate::project::patches::PatchFile;
use crate::system::paths::real;
use crate::system::{Diagnostics, Result, platform};

/// Puts each new patch in place. It must come before the folders change, since a patch may be the
/// only other copy of the user's edits.
pub(super) fn write(prepared: &Prepared, journal: &mut Journal) -> Result<()> {
    for (file, patch) in prepared.attempt.patches.to_write.values() {
        let place = real(&file.path);
        let slot = prepared.staging.slot(&place)?;
        let mut staged = platform::create(&slot, false)?;
        staged.write_all(patch.text().as_bytes())?;
        platform::sync_file(staged.file())?;
        drop(staged);
        file.check_unchanged()?;
        if file.exists() {
            journal.exchange(&slot, &place)?;
        } else {
            fs::create_dir_all(place.with_file_name(""))?;
            journal.rename(&slot, &place)?;
        }
    }
    Ok(())
}

/// The files that `manifest` no longer names, or of which nothing is left. They may never have been
/// committed, so each gets a backup, and so does one that a settled conflict has changed.
pub(super) fn save_dropped(
    prepared: &Prepared,
    manifest: &Manifest,
    backups: &mut Vec<Backup>,
) -> Result<Vec<PatchFile>> {
    let (project, patches) = (prepared.request.project, &prepared.attempt.patches);
    let mut dropped = Vec::from_iter(patches.emptied.values().cloned());
    for (name, path) in &project.manifest.settings.patches {
        if manifest.settings.patches.contains_key(name) || patches.emptied.contains_key(name) {
            continue;
        }
        // One that is outside the project, or is no file, is left alone.
        if let Ok(file) = PatchFile::read(project.context.scope, name, path)
            && file.exists()
        {
            dropped.push(file);
        }
    }
    let settled = patches.settled.iter();
    let changed = settled.filter_map(|name| Some(&patches.to_write.get(name)?.0));
    for PatchFile { path, .. } in dropped.iter().chain(changed) {
        backups.push(Backup::save(
            project.context.machine,
            path,
            path,
            Extent::Whole,
        )?);
    }
    Ok(dropped)
}

/// Deletes the files, and a folder that held only those.
pub(super) fn delete(dropped: &[PatchFile]) -> Result<()> {
    for file in dropped {
        file.check_unchanged()?;
        disk::remove(&file.path)?;
        std::fs::remove_dir(file.path.with_file_name("")).ok();
    }
    Ok(())
}

/// Says what has become of the patches.
pub(super) fn report(prepared: &Prepared, diagnostics: &mut Diagnostics) {
    let (patches, options) = (&prepared.attempt.patches, &prepared.request.options);
    let pin = |name| prepared.pins()[name].clone();
    let dry_run = options.dry_run;
    for (name, file) in &patches.emptied {
        diagnostics.note(SyncWarning::PatchEmptied {
            pin: pin(name),
            path: file.path.clone(),
            is_adopted: !patches.settled.contains(name),
            dry_run,
        });
    }
    for (name, (file, patch)) in &patches.to_write {
        let path = file.path.clone();
        if patch.text().contains('\r') {
            diagnostics.warn(SyncWarning::PatchHasCr { path: path.clone() });
        }
        if !options.new_patches.contains_key(name) {
            let pin = pin(name);
            diagnostics.note(SyncWarning::PatchCarried { pin, path, dry_run });
        }
    }
    if !options.only_switches {
        for error in patches.pinned.values().filter_map(|it| it.as_ref().err()) {
            diagnostics.warn(error.clone());
        }
    }
}
