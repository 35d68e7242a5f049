//! A tree of files, whatever holds it, and how skills are found in one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use skillpkg_index_format::RECEIPT_FILE;
use skillpkg_index_format::archive::entry_file;

use crate::skill::leave_out;
use crate::{Client, Code, Error, Result};

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Node {
    File {
        executable: bool,
    },
    Folder,
    Link,
    /// What it is instead, such as "a git submodule".
    Other(&'static str),
}

/// Paths are `/`-separated and relative, and the top is the empty path.
pub(crate) trait SourceTree: Send + Sync {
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

    /// For a volume that only lists skills, one that holds those of `names`, or all if none.
    fn download(&self, _client: &Client, _names: &[String]) -> Result<Option<Arc<dyn SourceTree>>> {
        Ok(None)
    }
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

/// Where `link` finally leads and what is there, if that is inside `within`.
pub(super) fn follow(volume: &dyn SourceTree, link: &str, within: &str) -> Option<(String, Node)> {
    let (mut rest, mut at, mut node) = (
        link.split('/').map(str::to_owned).collect::<VecDeque<_>>(),
        String::new(),
        Node::Folder,
    );
    for _ in 0..1000 {
        match rest.pop_front().as_deref() {
            None => {
                let inside = within.is_empty() || at.starts_with(&format!("{within}/"));
                return inside.then_some((at, node));
            }
            Some("" | ".") => {}
            Some("..") if at.is_empty() => return None,
            Some("..") => at.truncate(at.rfind('/').unwrap_or(0)),
            Some(name) => {
                let path = join(&at, name);
                match volume
                    .list(&at)
                    .ok()?
                    .into_iter()
                    .find(|(found, _)| found == name)?
                    .1
                {
                    Node::Link => {
                        let mut target = volume.target(&path).ok()?;
                        if std::path::Path::new(&target).has_root() {
                            let top = volume.on_disk("")?.canonicalize().ok()?;
                            let real = volume.on_disk(&path)?.canonicalize().ok()?;
                            target = real.strip_prefix(top).ok()?.to_str()?.to_owned();
                            at.clear();
                        }
                        target
                            .rsplit('/')
                            .for_each(|part| rest.push_front(part.to_owned()));
                    }
                    found => (at, node) = (path, found),
                }
            }
        }
    }
    None
}

/// The folders at or under `start` that are skills, and notes on what was passed over. A skill
/// inside a skill is part of it, and a folder that several links lead to is found once.
pub(super) fn discover(volume: &dyn SourceTree, start: &str) -> Result<(Vec<String>, Vec<String>)> {
    let parts: Vec<&str> = start
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let start = match follow(volume, &parts.join("/"), "") {
        Some((start, Node::Folder)) => start,
        _ => {
            return Err(Error::new(
                Code::NotFound,
                format!("the source has no folder `{start}`"),
            )
            .hint("check the path, and the branch"));
        }
    };
    let (mut skills, mut notes, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    let (mut queue, mut links) = (VecDeque::from([start]), VecDeque::new());
    // Links go last, so a skill is found under its real path if it has one here.
    while let Some(folder) = queue.pop_front().or_else(|| links.pop_front()) {
        let real = volume
            .on_disk(&folder)
            .and_then(|path| path.canonicalize().ok());
        if !seen.insert(real.unwrap_or_else(|| PathBuf::from(&folder))) {
            continue;
        }
        let children = match volume.list(&folder) {
            Ok(children) => children,
            Err(error) if seen.len() == 1 => return Err(error.into()),
            Err(error) => {
                notes.push(error.to_string());
                continue;
            }
        };
        let files = children.iter().filter(|(_, node)| *node != Node::Folder);
        if entry_file(files.map(|(name, _)| name.as_str())).is_some() {
            // An installed copy that is only come across is someone else's skill.
            match seen.len() > 1
                && volume.on_disk("").is_some()
                && children.iter().any(|(name, _)| name == RECEIPT_FILE)
            {
                true => notes.push(format!(
                    "`{folder}` is an installed copy, and was passed over"
                )),
                false => skills.push(folder),
            }
            continue;
        }
        for (name, node) in children {
            let path = join(&folder, &name);
            match (node, volume.on_disk(&path)) {
                _ if leave_out::by_name(&name, true).is_some() => {}
                (Node::Folder, disk)
                    if !disk.as_ref().is_some_and(|d| d.join("pyvenv.cfg").exists()) =>
                {
                    queue.push_back(path);
                }
                (Node::Link, Some(disk)) if disk.exists() => {
                    // Only a link to a skill or a root is followed out, not one to a whole disk.
                    let near = |dir: &std::path::Path| {
                        ["SKILL.md", "skill.md", "skill.py"]
                            .iter()
                            .any(|f| dir.join(f).exists())
                    };
                    let mut inside = std::fs::read_dir(&disk).into_iter().flatten().flatten();
                    if near(&disk) || inside.any(|child| near(&child.path())) {
                        links.push_back(path);
                    }
                }
                (Node::Link, _) => match follow(volume, &path, "") {
                    Some((target, Node::Folder)) => links.push_back(target),
                    Some(_) => {}
                    None => notes.push(format!("`{path}` is a dead link")),
                },
                _ => {}
            }
        }
    }
    skills.sort();
    Ok((skills, notes))
}

/// The folders of a volume that has only a flat list of paths.
#[derive(Default)]
pub(super) struct Listing(BTreeMap<String, BTreeMap<String, Node>>);

impl Listing {
    /// It gives `false` if something is at that path already, or a file is in its way.
    pub(super) fn add(&mut self, path: &str, node: Node) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let placed =
            folder.is_empty() || self.0.contains_key(folder) || self.add(folder, Node::Folder);
        self.0
            .entry(folder.to_owned())
            .or_default()
            .insert(name.to_owned(), node)
            .is_none()
            && placed
    }

    pub(super) fn list(&self, folder: &str) -> Vec<(String, Node)> {
        self.0
            .get(folder)
            .cloned()
            .unwrap_or_default()
            .into_iter()
            .collect()
    }
}
