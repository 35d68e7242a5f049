//! A commit of a git repository, as a volume.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use skillpkg_registry::{Address, Snapshot, SnapshotEntry};

use super::tree::{Listing, Node, SourceTree};
use crate::{Client, Result};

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
        let (mut listing, mut entries) = (Listing::default(), BTreeMap::new());
        for entry in snapshot.entries()? {
            let node = match entry {
                SnapshotEntry {
                    submodule: true, ..
                } => Node::Other("a git submodule"),
                SnapshotEntry { link: true, .. } => Node::Link,
                SnapshotEntry { executable, .. } => Node::File { executable },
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

    pub(super) fn commit(&self) -> String {
        self.snapshot.commit()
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
        Ok(Box::new(Cursor::new(
            self.snapshot
                .read(self.entry(file)?)
                .map_err(io::Error::other)?,
        )))
    }

    fn heeds_gitignore(&self) -> bool {
        false
    }
}
