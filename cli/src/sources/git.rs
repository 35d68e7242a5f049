//! A commit of a git repository, as a tree.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use jiff::Timestamp;
use skillpkg_registry::{Address, Client, Result, Snapshot, SnapshotEntry};

use super::tree::{Listing, Node, SourceTree, Special};

pub(super) struct Repository {
    name: String,
    snapshot: Snapshot,
    listing: Listing,
    entries: BTreeMap<String, SnapshotEntry>,
}

impl Repository {
    pub(super) fn fetch(
        client: &Client,
        address: &Address,
        revision: Option<&str>,
    ) -> Result<Self> {
        let snapshot = Snapshot::fetch(client, address, revision)?;
        let mut listing = Listing::default();
        let mut entries = BTreeMap::new();
        for entry in snapshot.entries()? {
            let node = if entry.submodule {
                Node::Special(Special::Submodule)
            } else if entry.link {
                Node::Link
            } else {
                Node::File {
                    executable: entry.executable,
                }
            };
            listing.add(&entry.path, node);
            entries.insert(entry.path.clone(), entry);
        }
        Ok(Self {
            name: address.stem(),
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

impl SourceTree for Repository {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        Ok(self.listing.list(folder))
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

    fn commit(&self) -> Option<String> {
        Some(self.snapshot.commit())
    }

    fn commit_time(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.snapshot.time()?).ok()
    }

    fn heeds_gitignore(&self) -> bool {
        false
    }
}
