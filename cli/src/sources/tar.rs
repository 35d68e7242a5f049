//! A tarball, as a tree. It has no table of contents, so it is inflated into one scratch file, and
//! its files are read from their places in that. Nothing is unpacked by the paths that it names.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use flate2::bufread::GzDecoder;
use fs_err::File;
use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::limits;
use tar::EntryType;
use tempfile::TempDir;

use super::archive::add_entry;
use super::errors::ArchiveFault;
use super::tree::{Listing, Node, SourceTree, Special};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const BLOCK_BYTES: u64 = 512;
/// Headers and long names are held in memory, so all of them together have a limit.
const HEADER_BYTES: u64 = 32 << 20;

pub(super) struct Tar {
    name: String,
    file: PathBuf,
    listing: Listing,
    files: BTreeMap<String, Extent>,
    links: BTreeMap<String, String>,
    _scratch: TempDir,
}

/// Where a file's bytes are.
#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    size: u64,
    executable: bool,
}

pub(super) fn is_tarball(bytes: &[u8]) -> bool {
    bytes.starts_with(GZIP_MAGIC) || is_plain(bytes)
}

/// Whether it is a tarball that is not compressed, in the POSIX format or in GNU's.
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    let magic = bytes.get(257..).unwrap_or_default();
    magic.starts_with(b"ustar\0") || magic.starts_with(b"ustar  \0")
}

impl Tar {
    pub(super) fn open(bytes: &[u8], name: &str, scratch: TempDir) -> Result<Self, ArchiveFault> {
        let mut tar = Self {
            name: name.to_owned(),
            file: scratch.path().join("inflated.tar"),
            listing: Listing::default(),
            files: BTreeMap::new(),
            links: BTreeMap::new(),
            _scratch: scratch,
        };
        let length = inflate(bytes, &mut File::create(&tar.file)?)?;
        let mut archive = tar::Archive::new(Headers {
            file: File::open(&tar.file)?,
            allowance: HEADER_BYTES,
        });
        let mut end = 0;
        for entry in archive.entries_with_seek()? {
            let entry = entry?;
            end = entry.raw_file_position().saturating_add(entry.size());
            tar.add(&entry)?;
        }
        // A hard link unpacks to as much as the file that it names.
        let sizes = tar.files.values().map(|extent| extent.size);
        if sizes.fold(0, u64::saturating_add) > length.max(limits::UNPACKED_BYTES) {
            return Err(ArchiveFault::Rule(Problem::TooLargeUnpacked));
        }
        // A whole tarball ends with empty blocks.
        if length < end.saturating_add(BLOCK_BYTES) {
            return Err(io::Error::other("it is cut short").into());
        }
        Ok(tar)
    }

    fn add(&mut self, entry: &tar::Entry<Headers>) -> Result<(), ArchiveFault> {
        let raw_path = entry.path_bytes();
        let path = String::from_utf8_lossy(&raw_path);
        let target = entry.link_name_bytes().unwrap_or_default();
        let target = String::from_utf8_lossy(&target).into_owned();
        let extent = match entry.header().entry_type() {
            EntryType::Directory | EntryType::XGlobalHeader => return Ok(()),
            _ if path.ends_with('/') => return Ok(()),
            _ if str::from_utf8(&raw_path).is_err() => {
                return self.add_special(&path, Special::NameNotUtf8);
            }
            EntryType::Symlink => {
                let path = add_entry(&mut self.listing, &path, Node::Link)?;
                self.links.insert(path, target);
                return Ok(());
            }
            // A hard link is a second name for an earlier file.
            EntryType::Link => match self.files.get(target.trim_start_matches("./")) {
                Some(extent) => *extent,
                None => return Err(ArchiveFault::LeadsOut(target)),
            },
            EntryType::Regular if !is_sparse(&path) => Extent {
                start: entry.raw_file_position(),
                size: entry.size(),
                executable: entry.header().mode()? & 0o100 != 0,
            },
            _ => return self.add_special(&path, Special::Other),
        };
        let executable = extent.executable;
        let path = add_entry(&mut self.listing, &path, Node::File { executable })?;
        self.files.insert(path, extent);
        Ok(())
    }

    fn add_special(&mut self, path: &str, kind: Special) -> Result<(), ArchiveFault> {
        add_entry(&mut self.listing, path, Node::Special(kind)).map(drop)
    }

    fn extent(&self, file: &str) -> io::Result<Extent> {
        Ok(*self.files.get(file).ok_or(io::ErrorKind::NotFound)?)
    }
}

/// In the pax format, a file with holes is a regular entry under such a name, with a map in its bytes.
fn is_sparse(path: &str) -> bool {
    path.split('/').any(|it| it.starts_with("GNUSparseFile."))
}

/// Gives the number of bytes written.
fn inflate(mut bytes: &[u8], to: &mut File) -> Result<u64, ArchiveFault> {
    if !bytes.starts_with(GZIP_MAGIC) {
        return Ok(io::copy(&mut bytes, to)?);
    }
    let limit = limits::UNPACKED_BYTES + HEADER_BYTES;
    let mut to = io::BufWriter::with_capacity(1 << 20, to);
    let mut length = 0;
    // A gzip file may have several members, and some programs pad it with zeros.
    while bytes.starts_with(GZIP_MAGIC) {
        length += io::copy(
            &mut GzDecoder::new(&mut bytes).take(limit + 1 - length),
            &mut to,
        )?;
        if length > limit {
            return Err(ArchiveFault::Rule(Problem::TooLargeUnpacked));
        }
    }
    io::Write::flush(&mut to)?;
    Ok(length)
}

/// The tarball, for a reader that seeks past the files, and so reads only headers.
struct Headers {
    file: File,
    allowance: u64,
}

impl Read for Headers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.allowance = self.allowance.checked_sub(count as u64).ok_or_else(|| {
            let limit = HEADER_BYTES >> 20;
            io::Error::other(format!("its headers are over the limit of {limit} MiB"))
        })?;
        Ok(count)
    }
}

impl Seek for Headers {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

impl SourceTree for Tar {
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
        Ok(self.extent(file)?.size)
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        let Extent { start, size, .. } = self.extent(file)?;
        let mut file = File::open(&self.file)?;
        file.seek(SeekFrom::Start(start))?;
        Ok(Box::new(file.take(size)))
    }

    fn target(&self, link: &str) -> io::Result<String> {
        Ok(self.links.get(link).ok_or(io::ErrorKind::NotFound)?.clone())
    }
}
