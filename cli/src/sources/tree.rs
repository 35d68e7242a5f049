//! A tree of files, whatever holds it.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use skillpkg_registry::Client;

use super::errors::SourceError;
use crate::system::Diagnostics;
use crate::system::paths::real;
use crate::system::text::too_large;

/// How many parts of paths are looked at before a link is taken to loop.
const MAX_STEPS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Node {
    File { executable: bool },
    Folder,
    Link,
    Special(Special),
}

/// What cannot be packed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Special {
    Submodule,
    NameNotUtf8,
    /// A pipe, socket or device.
    Other,
}

/// Paths are `/`-separated and relative, and the top is the empty path.
pub(super) trait SourceTree: Send + Sync {
    /// The name that the top would have as a folder.
    fn name(&self) -> String;

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>>;

    fn size(&self, file: &str) -> io::Result<u64>;

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>>;

    /// What a link says.
    fn target(&self, link: &str) -> io::Result<String> {
        let mut target = String::new();
        self.read(link)?.take(4096).read_to_string(&mut target)?;
        Ok(target)
    }

    /// Where a path is on this machine, if it is.
    fn on_disk(&self, _path: &str) -> Option<PathBuf> {
        None
    }

    /// Whether ignore files have yet to be applied. In a commit, git has applied its own.
    fn heeds_gitignore(&self) -> bool {
        true
    }

    /// The commit that it is, if it is one.
    fn commit(&self) -> Option<String> {
        None
    }

    /// When that commit was made.
    fn commit_time(&self) -> Option<Timestamp> {
        None
    }

    /// For a tree that only lists skills, one that holds those of `names`, or all if none.
    fn download(
        &self,
        _: &Client,
        _names: &[String],
        _: &mut Diagnostics,
    ) -> Result<Option<Arc<dyn SourceTree>>, SourceError> {
        Ok(None)
    }
}

/// A file of more than `limit` bytes is refused.
pub(super) fn read_all(tree: &dyn SourceTree, file: &str, limit: u64) -> io::Result<Vec<u8>> {
    let size = tree.size(file)?;
    let mut bytes = Vec::new();
    if size <= limit {
        tree.read(file)?.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(too_large(Path::new(file), limit));
    }
    Ok(bytes)
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

/// Where `path` finally leads and what is there, if that is inside the folder `within`.
pub(super) fn follow(tree: &dyn SourceTree, path: &str, within: &str) -> Option<(String, Node)> {
    let mut remaining: VecDeque<String> = path.split('/').map(str::to_owned).collect();
    let mut at = String::new();
    let mut node = Node::Folder;
    for _ in 0..MAX_STEPS {
        let Some(name) = remaining.pop_front() else {
            if within.is_empty() || at.starts_with(&format!("{within}/")) {
                return Some((at, node));
            }
            return None;
        };
        match name.as_str() {
            "" | "." => {}
            ".." if at.is_empty() => return None,
            ".." => at.truncate(at.rfind('/').unwrap_or(0)),
            name => {
                let children = tree.list(&at).ok()?;
                let (_, child) = children.iter().find(|(found, _)| found == name)?;
                let path = join(&at, name);
                if *child != Node::Link {
                    (at, node) = (path, *child);
                    continue;
                }
                let mut target = tree.target(&path).ok()?;
                if Path::new(&target).has_root() {
                    target = absolute_target(tree, &path)?;
                    at.clear();
                }
                for part in target.rsplit('/') {
                    remaining.push_front(part.to_owned());
                }
            }
        }
    }
    None
}

/// The path in the tree that a link with an absolute target leads to, if it stays in the tree.
fn absolute_target(tree: &dyn SourceTree, link: &str) -> Option<String> {
    let top = real(&tree.on_disk("")?);
    let target = dunce::canonicalize(tree.on_disk(link)?).ok()?;
    Some(target.strip_prefix(top).ok()?.to_str()?.to_owned())
}

/// The folders of a tree that has only a flat list of paths.
#[derive(Default)]
pub(super) struct Listing(BTreeMap<String, BTreeMap<String, Node>>);

impl Listing {
    /// Returns `false` if something is at that path already, or a file is in its way.
    pub(super) fn add(&mut self, path: &str, node: Node) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let has_folder =
            folder.is_empty() || self.0.contains_key(folder) || self.add(folder, Node::Folder);
        let children = self.0.entry(folder.to_owned()).or_default();
        let earlier = children.insert(name.to_owned(), node);
        has_folder && earlier.is_none()
    }

    pub(super) fn list(&self, folder: &str) -> Vec<(String, Node)> {
        let children = self.0.get(folder).into_iter().flatten();
        children.map(|(name, node)| (name.clone(), *node)).collect()
    }
}
