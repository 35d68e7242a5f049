//! The files of an installed skill that may be shown.

use std::path::Path;

use ignore::DirEntry;

use crate::skill::leave_out;
use crate::system::Diagnostics;
use crate::system::paths::with_slashes;

/// A skill's regular files, without its environments and settings. No link is followed.
pub(crate) fn shown_files(skill: &Path, diagnostics: &mut Diagnostics) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(skill);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    let mut files = Vec::new();
    for entry in walk.filter_entry(is_shown).build() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                diagnostics.warn(std::io::Error::other(error));
                continue;
            }
        };
        if entry.file_type().is_some_and(|kind| kind.is_file())
            && let Ok(inside) = entry.path().strip_prefix(skill)
        {
            files.push(with_slashes(inside));
        }
    }
    files
}

fn is_shown(entry: &DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    let is_venv = is_folder && leave_out::is_venv(entry.path());
    !is_venv && leave_out::by_name(&entry.file_name().to_string_lossy(), is_folder).is_none()
}
