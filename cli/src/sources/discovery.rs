//! Finding the folders of a source that have an entry file. Only names and links are looked at, so
//! no file is downloaded.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use skillpkg_index_format::RECEIPT_FILE;
use skillpkg_index_format::archive::entry_file;

use super::errors::Skipped;
use super::symlinks::{self, Target};
use super::tree::{Node, SourceTree, follow, join};
use crate::skill::leave_out::{self, CLAWHUB_IGNORE_FILES, SKILLIGNORE};
use crate::system::Diagnostics;
use crate::system::paths::real;

/// Those at or under the folder `start`, sorted. One that several links lead to is found once.
pub(super) fn skill_folders(
    tree: &dyn SourceTree,
    start: &str,
    diagnostics: &mut Diagnostics,
) -> io::Result<Vec<String>> {
    let mut search = Search {
        tree,
        seen: BTreeSet::new(),
        folders: VecDeque::new(),
        links: VecDeque::new(),
        skills: Vec::new(),
        installed: Vec::new(),
        dead_links: Vec::new(),
    };
    search.mark_seen(start);
    search.take_in(start, tree.list(start)?, Within::Source);
    while let Some((folder, within)) = search.next_folder() {
        match search.visit(folder, within) {
            // If that is in a skill, packing the skill says so.
            Err(cause) if within == Within::Source => diagnostics.warn(Skipped::Unreadable(cause)),
            _ => {}
        }
    }
    if !search.installed.is_empty() {
        diagnostics.note(Skipped::InstalledCopies(search.installed));
    }
    if !search.dead_links.is_empty() {
        diagnostics.note(Skipped::DeadLinks(search.dead_links));
    }
    search.skills.sort();
    Ok(search.skills)
}

/// The name of the entry file among a folder's children.
pub(super) fn entry_among(children: &[(String, Node)]) -> Option<&str> {
    let files = children.iter().filter(|(_, node)| *node != Node::Folder);
    entry_file(files.map(|(name, _)| name.as_str()))
}

pub(super) fn is_skill(tree: &dyn SourceTree, folder: &str) -> bool {
    let children = tree.list(folder).unwrap_or_default();
    entry_among(&children).is_some_and(|entry| !is_dead_link(tree, folder, entry))
}

fn is_dead_link(tree: &dyn SourceTree, folder: &str, name: &str) -> bool {
    let target = || symlinks::resolve(tree, folder, &join(folder, name), Node::Link);
    tree.child(folder, name) == Some(Node::Link) && matches!(target(), Ok(Target::Dead))
}

/// The files under `folder` that are not left out by name, or `None` if there are over `limit`.
pub(super) fn files_under(
    tree: &dyn SourceTree,
    folder: &str,
    limit: usize,
) -> Option<Vec<String>> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        for (name, node) in tree.list(&folder).unwrap_or_default() {
            match node {
                _ if leave_out::by_name(&name, node == Node::Folder).is_some() => {}
                Node::Folder => folders.push(join(&folder, &name)),
                Node::File { .. } => files.push(join(&folder, &name)),
                Node::Link | Node::Special(_) => {}
            }
        }
        if files.len() > limit {
            return None;
        }
    }
    Some(files)
}

/// The files of the skill in `folder`, if their names alone show which are packed, and there are no
/// more than `limit`. Otherwise there are none.
pub(super) fn certain_files(tree: &dyn SourceTree, folder: &str, limit: usize) -> Vec<String> {
    let has_ignore_file = |name: &&str| tree.child(folder, name).is_some();
    if [SKILLIGNORE]
        .iter()
        .chain(&CLAWHUB_IGNORE_FILES)
        .any(has_ignore_file)
    {
        return Vec::new();
    }
    files_under(tree, folder, limit).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Source,
    /// A link here is one of the skill's files, and is not followed.
    Skill,
}

struct Search<'a> {
    tree: &'a dyn SourceTree,
    seen: BTreeSet<PathBuf>,
    folders: VecDeque<(String, Within)>,
    links: VecDeque<String>,
    skills: Vec<String>,
    installed: Vec<String>,
    dead_links: Vec<String>,
}

impl Search<'_> {
    /// Links go last, so a skill is found under its real path if it has one here.
    fn next_folder(&mut self) -> Option<(String, Within)> {
        let folder = self.folders.pop_front();
        folder.or_else(|| Some((self.links.pop_front()?, Within::Source)))
    }

    /// Marks a folder as seen, and says whether it had not been.
    fn mark_seen(&mut self, folder: &str) -> bool {
        self.seen.insert(match self.tree.on_disk(folder) {
            Some(path) => real(&path).into_path(),
            None => PathBuf::from(folder),
        })
    }

    fn visit(&mut self, folder: String, within: Within) -> io::Result<()> {
        if !self.mark_seen(&folder) {
            return Ok(());
        }
        let children = self.tree.list(&folder)?;
        let has = |file| children.iter().any(|(name, _)| name == file);
        if has(leave_out::VENV_MARKER) {
            return Ok(());
        }
        // An installed copy that the user did not name is someone else's skill.
        if has(RECEIPT_FILE) && self.tree.on_disk(&folder).is_some() {
            self.installed.push(folder);
        } else {
            self.take_in(&folder, children, within);
        }
        Ok(())
    }

    fn take_in(&mut self, folder: &str, children: Vec<(String, Node)>, mut within: Within) {
        match entry_among(&children) {
            Some(entry) if !is_dead_link(self.tree, folder, entry) => {
                self.skills.push(folder.to_owned());
                if entry == "SKILL.md" {
                    within = Within::Skill;
                }
            }
            // A dead link is reported below, like any other.
            _ => {}
        }
        for (name, node) in children {
            if leave_out::by_name(&name, true).is_some() {
                continue;
            }
            let path = join(folder, &name);
            match node {
                Node::Folder => self.folders.push_back((path, within)),
                Node::Link if within == Within::Source => self.queue_link(path),
                Node::Link | Node::File { .. } | Node::Special(_) => {}
            }
        }
    }

    fn queue_link(&mut self, link: String) {
        if let Some(path) = self.tree.on_disk(&link)
            && path.exists()
        {
            // A link may lead out of the source, but not to a whole disk.
            if is_skill_or_root(&path) {
                self.links.push_back(link);
            }
            return;
        }
        match follow(self.tree, &link) {
            Ok((target, Node::Folder)) => self.links.push_back(target),
            Ok(_) => {}
            Err(_) => self.dead_links.push(link),
        }
    }
}

/// Whether a folder on this machine has an entry file.
pub(super) fn has_entry_file(folder: &Path) -> bool {
    let mut children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    children.any(|child| entry_file(child.file_name().to_str()).is_some() && child.path().is_file())
}

fn is_skill_or_root(path: &Path) -> bool {
    let mut children = std::fs::read_dir(path).into_iter().flatten().flatten();
    has_entry_file(path) || children.any(|child| has_entry_file(&child.path()))
}
