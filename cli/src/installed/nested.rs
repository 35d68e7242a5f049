//! The skills below a root's children, for the agents that look there.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::scan::{Installed, ScanNote, ScannedRoot};
use crate::agents::Search;
use crate::system::paths::{file_name, real};

/// A link can lead to a whole disk.
pub(super) const MAX_FOLDERS: usize = 20_000;

/// Makes `root`, which has its children, hold the skills that `search` finds.
pub(super) fn apply(search: Search, root: &mut ScannedRoot) {
    let is_entered = |path: &Path| *path == root.path || search.enters(&file_name(path));
    root.skills.retain(|skill| is_entered(&skill.path));
    if search.depth == 1 {
        return;
    }
    let mut folders: Vec<&PathBuf> = root.strays.iter().filter(|it| is_entered(it)).collect();
    if search.enters_skills {
        folders.extend(root.skills.iter().map(|skill| &skill.path));
    }
    let mut queue: VecDeque<(PathBuf, usize)> =
        folders.iter().map(|it| ((*it).clone(), 1)).collect();
    // Links back to these would go round for ever.
    let mut linked = BTreeSet::from([real(&root.path)]);
    let mut visited = 0;
    while let Some((folder, depth)) = queue.pop_front() {
        visited += 1;
        if visited > MAX_FOLDERS {
            root.notes.push(ScanNote::TooManyFolders);
            break;
        }
        let is_link = folder.is_symlink();
        if is_link && !linked.insert(real(&folder)) {
            continue;
        }
        let (has_entry_file, subfolders) = look_into(&folder, search);
        if depth > 1
            && has_entry_file
            && let Some(skill) = Installed::at(&folder)
        {
            root.skills.push(skill);
        }
        if depth < search.depth && (search.enters_skills || !has_entry_file) {
            queue.extend(subfolders.into_iter().map(|path| (path, depth + 1)));
        }
    }
    root.skills.sort_by(|a, b| a.path.cmp(&b.path));
}

/// Whether it has a `SKILL.md`, and the folders in it. What cannot be read, the agent cannot load.
fn look_into(folder: &Path, search: Search) -> (bool, Vec<PathBuf>) {
    let mut has_entry_file = false;
    let mut subfolders = Vec::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if name == "SKILL.md" {
            has_entry_file = true;
        } else if !is_file && search.enters(&name.to_string_lossy()) {
            subfolders.push(entry.path());
        }
    }
    subfolders.sort();
    (has_entry_file, subfolders)
}
