//! A commit of a git repository, as a tree.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use jiff::Timestamp;
use skillpkg_registry::{EntryKind, Remote, Result, Snapshot, SnapshotEntry};

use super::tree::{Listing, Node, SourceTree, Special};

pub(super) struct Repository {
    name: String,
    snapshot: Snapshot,
    listing: Listing,
    entries: BTreeMap<String, SnapshotEntry>,
}

impl Repository {
    /// Fetches the folders, and what each link says. Without that, no path could be followed.
    pub(super) fn open(remote: Remote, name: String, revision: Option<&str>) -> Result<Self> {
        let snapshot = Snapshot::fetch(remote, revision)?;
        let mut listing = Listing::default();
        let mut entries = BTreeMap::new();
        for entry in snapshot.entries()? {
            if let Some(node) = node_of(entry.kind) {
                listing.add(&entry.path, node);
            }
            entries.insert(entry.path.clone(), entry);
        }
        let links = entries.values().filter(|it| it.kind == EntryKind::Link);
        snapshot.fetch_files(&Vec::from_iter(links))?;
        Ok(Self {
            name,
            snapshot,
            listing,
            entries,
        })
    }

    fn entry(&self, file: &str) -> io::Result<&SnapshotEntry> {
        self.entries
            .get(file)
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// A listing makes the folders from the paths in them.
fn node_of(kind: EntryKind) -> Option<Node> {
    match kind {
        EntryKind::File => Some(Node::File { executable: false }),
        EntryKind::Executable => Some(Node::File { executable: true }),
        EntryKind::Link => Some(Node::Link),
        EntryKind::Submodule => Some(Node::Special(Special::Submodule)),
        EntryKind::Folder => None,
    }
}

impl SourceTree for Repository {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        Ok(self.listing.list(folder))
    }

    fn child(&self, folder: &str, name: &str) -> Option<Node> {
        self.listing.child(folder, name)
    }

    fn fetch(&self, files: &[String]) -> Result<()> {
        let entries = files.iter().filter_map(|file| self.entries.get(file));
        self.snapshot.fetch_files(&Vec::from_iter(entries))
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        self.snapshot
            .size(self.entry(file)?)
            .map_err(io::Error::other)
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        let bytes = self.snapshot.read(self.entry(file)?);
        Ok(Box::new(Cursor::new(bytes.map_err(io::Error::other)?)))
    }

    fn object_id(&self, path: &str) -> Option<String> {
        self.entries.get(path).map(SnapshotEntry::id)
    }

    fn commit(&self) -> Option<String> {
        Some(self.snapshot.commit())
    }

    fn commit_time(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.snapshot.time()?).ok()
    }
}
