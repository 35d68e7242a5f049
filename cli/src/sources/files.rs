//! Files that were downloaded one by one, as a tree.

use std::collections::BTreeMap;
use std::io::{self, Read};

use super::archive::add_entry;
use super::errors::ArchiveFault;
use super::tree::{Listing, Node, SourceTree};

const FILE: Node = Node::File { executable: false };

#[derive(Default)]
pub(super) struct Files {
    name: String,
    listing: Listing,
    contents: BTreeMap<String, Vec<u8>>,
}

impl Files {
    /// A skill that is only its `SKILL.md`, in a folder called `name`.
    pub(super) fn of_markdown(name: &str, bytes: Vec<u8>) -> Self {
        let mut listing = Listing::default();
        listing.add("SKILL.md", FILE);
        Self {
            name: name.to_owned(),
            listing,
            contents: BTreeMap::from([("SKILL.md".to_owned(), bytes)]),
        }
    }

    /// Checks the path as an archive's would be, before its file is asked for.
    pub(super) fn reserve(&mut self, path: &str) -> Result<String, ArchiveFault> {
        add_entry(&mut self.listing, path, FILE)
    }

    pub(super) fn fill(&mut self, path: String, bytes: Vec<u8>) {
        self.contents.insert(path, bytes);
    }

    fn bytes(&self, file: &str) -> io::Result<&[u8]> {
        Ok(self.contents.get(file).ok_or(io::ErrorKind::NotFound)?)
    }
}

impl SourceTree for Files {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        Ok(self.listing.list(folder))
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        Ok(self.bytes(file)?.len() as u64)
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.bytes(file)?))
    }
}
