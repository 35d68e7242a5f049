//! Finding the skills in a source.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use skillpkg_index_format::RECEIPT_FILE;
use skillpkg_index_format::archive::entry_file;

use super::errors::{Skipped, SourceError};
use super::tree::{Node, SourceTree, follow, join};
use crate::skill::leave_out;
use crate::system::Diagnostics;
use crate::system::paths::real;

/// The folders at or under `start` that are skills. A skill inside a skill is part of it, and a
/// folder that several links lead to is found once.
pub(super) fn skill_folders(
    tree: &dyn SourceTree,
    start: &str,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<String>, SourceError> {
    let Some((start, Node::Folder)) = follow(tree, start, "") else {
        return Err(SourceError::NoFolderInSource(start.to_owned()));
    };
    let children = tree.list(&start)?;
    if is_skill(&children) {
        return Ok(vec![start]);
    }
    let mut search = Search {
        tree,
        diagnostics,
        seen: BTreeSet::new(),
        folders: VecDeque::new(),
        links: VecDeque::new(),
        skills: Vec::new(),
    };
    search.mark_seen(&start);
    search.queue_children(&start, children);
    while let Some(folder) = search.next_folder() {
        search.visit(folder);
    }
    search.skills.sort();
    Ok(search.skills)
}

fn is_skill(children: &[(String, Node)]) -> bool {
    let files = children.iter().filter(|(_, node)| *node != Node::Folder);
    entry_file(files.map(|(name, _)| name.as_str())).is_some()
}

struct Search<'a> {
    tree: &'a dyn SourceTree,
    diagnostics: &'a mut Diagnostics,
    seen: BTreeSet<PathBuf>,
    folders: VecDeque<String>,
    links: VecDeque<String>,
    skills: Vec<String>,
}

impl Search<'_> {
    /// Links go last, so a skill is found under its real path if it has one here.
    fn next_folder(&mut self) -> Option<String> {
        self.folders.pop_front().or_else(|| self.links.pop_front())
    }

    /// Marks a folder as seen, and says whether it had not been.
    fn mark_seen(&mut self, folder: &str) -> bool {
        self.seen.insert(match self.tree.on_disk(folder) {
            Some(path) => real(&path),
            None => PathBuf::from(folder),
        })
    }

    fn visit(&mut self, folder: String) {
        if !self.mark_seen(&folder) {
            return;
        }
        let children = match self.tree.list(&folder) {
            Ok(children) => children,
            Err(cause) => return self.diagnostics.note(Skipped::Unreadable(cause)),
        };
        if !is_skill(&children) {
            return self.queue_children(&folder, children);
        }
        // An installed copy that the user did not name is someone else's skill.
        let has_receipt = children.iter().any(|(name, _)| name == RECEIPT_FILE);
        if has_receipt && self.tree.on_disk(&folder).is_some() {
            self.diagnostics.note(Skipped::InstalledCopy(folder));
        } else {
            self.skills.push(folder);
        }
    }

    fn queue_children(&mut self, folder: &str, children: Vec<(String, Node)>) {
        for (name, node) in children {
            if leave_out::by_name(&name, true).is_some() {
                continue;
            }
            let path = join(folder, &name);
            match node {
                Node::Folder if !self.is_venv(&path) => self.folders.push_back(path),
                Node::Link => self.queue_link(path),
                Node::Folder | Node::File { .. } | Node::Special(_) => {}
            }
        }
    }

    fn is_venv(&self, folder: &str) -> bool {
        let on_disk = self.tree.on_disk(folder);
        on_disk.is_some_and(|path| leave_out::is_venv(&path))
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
        match follow(self.tree, &link, "") {
            Some((target, Node::Folder)) => self.links.push_back(target),
            Some(_) => {}
            None => self.diagnostics.note(Skipped::DeadLink(link)),
        }
    }
}

fn is_skill_or_root(path: &Path) -> bool {
    let has_entry_file = |folder: &Path| {
        let names = ["SKILL.md", "skill.md", "skill.py"];
        names.iter().any(|name| folder.join(name).exists())
    };
    let mut children = std::fs::read_dir(path).into_iter().flatten().flatten();
    has_entry_file(path) || children.any(|child| has_entry_file(&child.path()))
}
