//! A tree of files, whatever holds it.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use skillpkg_registry::Client;

use super::errors::SourceError;
use crate::system::Diagnostics;
use crate::system::paths::{RealPath, portable, real};
use crate::system::text::{MAX_BYTES, decode, too_large};

/// How many parts of paths are looked at before a link is taken to loop.
const MAX_STEPS: usize = 1000;
/// No system has a link with a longer target.
pub(super) const TARGET_BYTES: u64 = 4096;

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

/// Which skills of a site to download.
#[derive(Clone, Copy)]
pub(super) enum Needed<'a> {
    /// All, if there are no names.
    Named(&'a [String]),
    /// The same, but tried even if the index has an unknown schema or type, because the pin checks
    /// what arrives.
    Locked(&'a [String]),
}

impl<'a> Needed<'a> {
    pub(super) fn names(self) -> &'a [String] {
        let (Self::Named(names) | Self::Locked(names)) = self;
        names
    }
}

/// Why a path leads nowhere.
pub(super) enum Unresolved {
    /// There is nothing at this path, which is on its way.
    Missing(String),
    LeavesOrLoops,
}

/// Paths are `/`-separated and relative, and the top is the empty path.
pub(super) trait SourceTree: Send + Sync {
    /// The name that the top would have as a folder.
    fn name(&self) -> String;

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>>;

    /// What is in `folder` under exactly that name.
    fn child(&self, folder: &str, name: &str) -> Option<Node> {
        let mut children = self.list(folder).ok()?.into_iter();
        children.find(|(it, _)| it == name).map(|(_, node)| node)
    }

    /// Downloads files in one request, if they are on a server. It must come before `size` and `read`.
    fn fetch(&self, _files: &[String]) -> skillpkg_registry::Result<()> {
        Ok(())
    }

    /// What it is stored as, which is quick to tell.
    fn size(&self, file: &str) -> io::Result<u64>;

    /// How much `read` gives, if that is less.
    fn smaller_size(&self, _file: &str) -> io::Result<Option<u64>> {
        Ok(None)
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>>;

    /// What a link says.
    fn target(&self, link: &str) -> io::Result<String> {
        let mut target = String::new();
        self.read(link)?
            .take(TARGET_BYTES)
            .read_to_string(&mut target)?;
        Ok(target)
    }

    /// Where a path is on this machine, if it is.
    fn on_disk(&self, _path: &str) -> Option<PathBuf> {
        None
    }

    /// Git's id for a folder, or for a submodule's commit.
    fn object_id(&self, _path: &str) -> Option<String> {
        None
    }

    /// The commit that it is, if it is one.
    fn commit(&self) -> Option<String> {
        None
    }

    /// When that commit was made.
    fn commit_time(&self) -> Option<Timestamp> {
        None
    }

    /// For a tree that only lists skills, one that holds those that are needed.
    fn download(
        &self,
        _: &Client,
        _: Needed,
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

/// The text of a file that the source need not have.
pub(super) fn read_text_if_present(
    tree: &dyn SourceTree,
    path: &str,
) -> Result<Option<String>, SourceError> {
    let Ok((file, Node::File { .. })) = follow(tree, path) else {
        return Ok(None);
    };
    tree.fetch(std::slice::from_ref(&file))?;
    Ok(Some(
        decode(&read_all(tree, &file, MAX_BYTES)?).into_owned(),
    ))
}

pub(super) fn last_part(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `None` for the top.
pub(super) fn parent(path: &str) -> Option<&str> {
    if path.is_empty() {
        return None;
    }
    Some(path.rsplit_once('/').map_or("", |(folder, _)| folder))
}

/// The folders above `path`, the nearest first.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(parent(path), |above| parent(above))
}

/// Whether `path` is `folder` or lies in it.
pub(super) fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Where `path` finally leads, and what is there.
pub(super) fn follow(tree: &dyn SourceTree, path: &str) -> Result<(String, Node), Unresolved> {
    let mut remaining: VecDeque<String> = path.split('/').map(str::to_owned).collect();
    let mut at = String::new();
    let mut node = Node::Folder;
    for _ in 0..MAX_STEPS {
        let Some(name) = remaining.pop_front() else {
            return Ok((at, node));
        };
        match name.as_str() {
            "" | "." => {}
            ".." => {
                at = parent(&at).ok_or(Unresolved::LeavesOrLoops)?.to_owned();
                node = Node::Folder;
            }
            name => {
                let path = join(&at, name);
                let Some(child) = tree.child(&at, name) else {
                    return Err(Unresolved::Missing(path));
                };
                if child != Node::Link {
                    (at, node) = (path, child);
                    continue;
                }
                let mut target = tree.target(&path).or(Err(Unresolved::LeavesOrLoops))?;
                if Path::new(&target).has_root() {
                    target = absolute_target(tree, &path).ok_or(Unresolved::LeavesOrLoops)?;
                    at.clear();
                }
                for part in target.rsplit('/') {
                    remaining.push_front(part.to_owned());
                }
            }
        }
    }
    Err(Unresolved::LeavesOrLoops)
}

/// The path in the tree that a link with an absolute target leads to, if it stays in the tree.
fn absolute_target(tree: &dyn SourceTree, link: &str) -> Option<String> {
    let top = real(&tree.on_disk("")?);
    let target = RealPath::of_existing(tree.on_disk(link)?).ok()?;
    target.strip_prefix(top).ok().map(portable)
}

/// The folders of a tree that has only a flat list of paths.
#[derive(Default)]
pub(super) struct Listing {
    folders: BTreeMap<String, BTreeMap<String, Node>>,
    /// The length of all its folders' paths together.
    pub folder_bytes: usize,
}

impl Listing {
    /// Returns `false` if something is at that path already, or a file is in its way.
    pub(super) fn add(&mut self, path: &str, node: Node) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let has_folder = folder.is_empty()
            || self.folders.contains_key(folder)
            || self.add(folder, Node::Folder);
        if node == Node::Folder {
            self.folder_bytes += path.len();
        }
        let children = self.folders.entry(folder.to_owned()).or_default();
        let earlier = children.insert(name.to_owned(), node);
        has_folder && earlier.is_none()
    }

    pub(super) fn child(&self, folder: &str, name: &str) -> Option<Node> {
        self.folders.get(folder)?.get(name).copied()
    }

    pub(super) fn list(&self, folder: &str) -> Vec<(String, Node)> {
        let children = self.folders.get(folder).into_iter().flatten();
        children.map(|(name, node)| (name.clone(), *node)).collect()
    }
}
