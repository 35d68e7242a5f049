//! Which of the changes in an installed folder belong in a patch.

use skillpkg_index_format::SkillPath;

use crate::installed::original::before_alias;
use crate::installed::survey::ManagedCopy;
use crate::ops::errors::{PatchError, PatchWarning};
use crate::project::Project;
use crate::skill::alias::with_original_name;
use crate::skill::compare::TEXT_BYTES;
use crate::skill::compare::merge::{MergedFiles, saved_like};
use crate::skill::file_set::{self, File, FileSet};
use crate::sources::Package;
use crate::sources::registries::Registries;
use crate::system::paths::{is_real, portable, real};
use crate::system::text::read_bytes;
use crate::system::{Diagnostics, Result};

/// The `patched` files with the edits of `copies`, all of which must agree.
///
/// The edits are merged in, since a copy may have been installed with an older patch, and a
/// teammate's part of the new one must not be undone.
pub(super) fn add_to(
    patched: FileSet,
    copies: &[&ManagedCopy],
    project: &Project,
    registries: &Registries,
    diagnostics: &mut Diagnostics,
) -> Result<FileSet> {
    let mut found: Option<(&ManagedCopy, FileSet)> = None;
    for copy in copies {
        if !copy.status.is_modified() && copy.status.modes.is_empty() {
            continue;
        }
        let (name, folder) = (copy.receipt.name.clone(), copy.path.clone());
        let base = before_alias(
            project.context,
            &project.lockfile.pins,
            registries,
            &copy.receipt,
        );
        let Some(base) = base else {
            return Err(PatchError::NoOriginal { name, folder }.into());
        };
        let merged = MergedFiles::of(&base, &with_edits(&base, copy, diagnostics)?, &patched);
        if !merged.conflicts.is_empty() {
            return Err(PatchError::CopyOutOfDate { name, folder }.into());
        }
        match &found {
            _ if merged.files == patched => {}
            Some((first, files)) if *files != merged.files => {
                let folders = [first.path.clone(), folder];
                return Err(PatchError::CopiesDiffer { name, folders }.into());
            }
            _ => found = Some((copy, merged.files)),
        }
    }
    Ok(found.map_or(patched, |(_, files)| files))
}

/// The files that a copy was installed with, as the user has changed them. What an editor does to
/// the ends of lines is no change, and neither is the name of an alias.
fn with_edits(
    base: &FileSet,
    copy: &ManagedCopy,
    diagnostics: &mut Diagnostics,
) -> Result<FileSet> {
    let status = &copy.status;
    let entry = file_set::markdown_entry(base);
    let mut files = base.clone();
    files.retain(|path, _| !status.missing.contains(path));
    for (path, file) in &mut files {
        file.executable ^= status.modes.contains(path);
        let Some(on_disk) = status.spellings.get(path) else {
            continue;
        };
        let edited = read_bytes(&copy.path.join(on_disk), TEXT_BYTES)?;
        let mut edited = saved_like(&file.bytes, &edited).into_owned();
        if copy.receipt.alias_of.is_some() && entry.as_ref() == Some(path) {
            edited = with_original_name(&edited, &file.bytes);
        }
        file.bytes = edited.into();
    }
    if !status.added.is_empty() {
        files.extend(added_files(copy, diagnostics)?);
    }
    Ok(files)
}

/// The added files that packing would take. No link is followed, since it may lead to anything.
fn added_files(copy: &ManagedCopy, diagnostics: &mut Diagnostics) -> Result<FileSet> {
    let packed = Package::at(&copy.path)?.file_names()?;
    let top = real(&copy.path);
    let (mut files, mut left_out) = (FileSet::new(), Vec::new());
    for added in &copy.status.added {
        let on_disk = top.join(added);
        match portable(added)
            .parse::<SkillPath>()
            .ok()
            .and_then(|path| packed.get_key_value(&path))
        {
            Some((path, packed)) if is_real(&on_disk) => {
                let bytes = read_bytes(&on_disk, TEXT_BYTES)?;
                let executable = packed.executable || bytes.starts_with(b"#!/");
                files.insert(path.clone(), File::new(bytes, executable));
            }
            _ => left_out.push(added.clone()),
        }
    }
    if !left_out.is_empty() {
        let folder = copy.path.clone();
        diagnostics.warn(PatchWarning::LeftOut { folder, left_out });
    }
    Ok(files)
}
