//! A zip as people make them, as a tree: flat or wrapped, from Finder or from Windows.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;
use std::thread::JoinHandle;

use skillpkg_index_format::archive::Problem;
use zip::ZipArchive;
use zip::result::ZipError;

use super::archive::add_entry;
use super::errors::ArchiveFault;
use super::tree::{Listing, Node, SourceTree, Special};

/// A larger file is streamed.
const IN_MEMORY_BYTES: u64 = 4 << 20;

/// The bits of a Unix mode that give a file's type, and their values.
const TYPE_BITS: u32 = 0o170_000;
const REGULAR_FILE: u32 = 0o100_000;
const LINK: u32 = 0o120_000;

type Archive = ZipArchive<Cursor<Arc<[u8]>>>;

pub(super) struct Zip {
    name: String,
    archive: Archive,
    listing: Listing,
    entries: BTreeMap<String, Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    index: usize,
    size: u64,
}

impl From<ZipError> for ArchiveFault {
    fn from(error: ZipError) -> Self {
        Self::Rule(Problem::Zip(error.to_string()))
    }
}

impl Zip {
    pub(super) fn open(bytes: Vec<u8>, name: &str) -> Result<Self, ArchiveFault> {
        let mut archive = ZipArchive::new(Cursor::new(Arc::from(bytes)))?;
        if archive.has_duplicate_names() || archive.has_overlapping_files()? {
            let problem = Problem::Zip("entries repeat or overlap".to_owned());
            return Err(ArchiveFault::Rule(problem));
        }
        let mut listing = Listing::default();
        let mut entries = BTreeMap::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index)?;
            // Finder writes UTF-8 without saying so.
            let path = match str::from_utf8(entry.name_raw()) {
                Ok(name) => name.replace('\\', "/"),
                Err(_) => entry.name()?.replace('\\', "/"),
            };
            if path.is_empty() || path.ends_with('/') {
                continue;
            }
            let node = node_of(entry.unix_mode().unwrap_or(0));
            let path = add_entry(&mut listing, &path, node)?;
            let size = entry.size();
            entries.insert(path, Entry { index, size });
        }
        Ok(Self {
            name: name.to_owned(),
            archive,
            listing,
            entries,
        })
    }

    fn entry(&self, file: &str) -> io::Result<Entry> {
        let entry = self.entries.get(file).ok_or(io::ErrorKind::NotFound)?;
        Ok(*entry)
    }
}

fn node_of(mode: u32) -> Node {
    match mode & TYPE_BITS {
        0 | REGULAR_FILE => Node::File {
            executable: mode & 0o100 != 0,
        },
        LINK => Node::Link,
        _ => Node::Special(Special::Other),
    }
}

impl SourceTree for Zip {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        Ok(self.listing.list(folder))
    }

    fn child(&self, folder: &str, name: &str) -> Option<Node> {
        self.listing.child(folder, name)
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        Ok(self.entry(file)?.size)
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        let entry = self.entry(file)?;
        let archive = self.archive.clone();
        if entry.size < IN_MEMORY_BYTES {
            let mut bytes = Vec::new();
            inflate(archive, file, entry, &mut bytes)?;
            return Ok(Box::new(Cursor::new(bytes)));
        }
        // An entry borrows its archive, so a large one is streamed from a thread that owns both.
        let (reader, writer) = io::pipe()?;
        let file = file.to_owned();
        let thread = std::thread::spawn(move || inflate(archive, &file, entry, writer));
        Ok(Box::new(reader.chain(ThreadResult(Some(thread)))))
    }
}

fn inflate(mut archive: Archive, file: &str, entry: Entry, mut to: impl Write) -> io::Result<()> {
    let reader = archive.by_index(entry.index).map_err(|error| {
        io::Error::other(format!("`{file}` in the zip cannot be read: {error}"))
    })?;
    match io::copy(&mut reader.take(entry.size.saturating_add(1)), &mut to) {
        Ok(size) if size == entry.size => Ok(()),
        _ => Err(io::Error::other(format!(
            "`{file}` in the zip differs from the size or checksum in its header"
        ))),
    }
}

/// Reads as empty if its thread succeeded, and otherwise fails as it did.
struct ThreadResult(Option<JoinHandle<io::Result<()>>>);

impl Read for ThreadResult {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        if let Some(thread) = self.0.take() {
            thread.join().map_err(|_| io::ErrorKind::InvalidData)??;
        }
        Ok(0)
    }
}
