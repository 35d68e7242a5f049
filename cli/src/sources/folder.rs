//! A folder on this machine, as a tree.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_registry::{EntryKind, checkout};

use super::errors::SourceError;
use super::tree::{Node, SourceTree, Special, TARGET_BYTES};
use crate::system::paths::{RealPath, file_name, native, portable, real};
use crate::system::platform;
use crate::system::text::read_text;

/// How many plain files that stand for links are followed in a row.
const MAX_LINKS: usize = 40;

pub(super) struct Folder {
    path: PathBuf,
    line_endings: LineEndings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineEndings {
    AsOnDisk,
    /// In a git checkout, as a teammate on any other system has them.
    AsCommitted,
}

impl Folder {
    pub(super) fn open(path: &Path, line_endings: LineEndings) -> Result<Self, SourceError> {
        if !path.is_dir() {
            return Err(SourceError::NoFolder(path.to_owned()));
        }
        let path = path.to_owned();
        Ok(Self { path, line_endings })
    }

    /// The file's bytes, if they are to be read with other line endings than they have.
    fn converted(&self, file: &str) -> io::Result<Option<Vec<u8>>> {
        if self.line_endings == LineEndings::AsOnDisk {
            return Ok(None);
        }
        checkout::with_committed_line_endings(&self.path.join(file)).map_err(io::Error::other)
    }
}

/// What the regular file at `path` is. Where the system cannot say, the checkout around it does.
pub(super) fn node_of_file(path: &Path, metadata: &std::fs::Metadata) -> io::Result<Node> {
    if let Some(executable) = platform::is_executable(metadata) {
        return Ok(Node::File { executable });
    }
    Ok(
        match checkout::kind_of(&real(path)).map_err(io::Error::other)? {
            Some(EntryKind::Link) => Node::Link,
            kind => Node::File {
                executable: kind == Some(EntryKind::Executable),
            },
        },
    )
}

fn node_of(entry: &fs::DirEntry) -> io::Result<Node> {
    let kind = entry.file_type()?;
    Ok(if entry.file_name().to_str().is_none() {
        Node::Special(Special::NameNotUtf8)
    } else if kind.is_dir() {
        Node::Folder
    } else if kind.is_symlink() {
        Node::Link
    } else if kind.is_file() {
        node_of_file(&entry.path(), &entry.metadata()?)?
    } else {
        Node::Special(Special::Other)
    })
}

/// The target of a link, or of the plain file that git has written for one.
fn target_of(link: &Path) -> io::Result<PathBuf> {
    if link.is_symlink() {
        return fs::read_link(link);
    }
    Ok(read_text(link, TARGET_BYTES)?.into())
}

/// Where a [`Node::Link`] finally leads.
pub(super) fn destination(link: &Path) -> io::Result<RealPath> {
    let mut path = RealPath::of_existing(link)?;
    for _ in 0..MAX_LINKS {
        let metadata = fs::metadata(&*path)?;
        if !metadata.is_file() || node_of_file(&path, &metadata)? != Node::Link {
            return Ok(path);
        }
        path = RealPath::of_existing(path.with_file_name(target_of(&path)?))?;
    }
    Err(io::Error::other("the links loop"))
}

impl SourceTree for Folder {
    fn name(&self) -> String {
        file_name(&self.path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        let mut children = Vec::new();
        for entry in fs::read_dir(self.path.join(folder))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            children.push((name, node_of(&entry)?));
        }
        children.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(children)
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        Ok(fs::metadata(self.path.join(file))?.len())
    }

    fn smaller_size(&self, file: &str) -> io::Result<Option<u64>> {
        Ok(self.converted(file)?.map(|bytes| bytes.len() as u64))
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self.converted(file)? {
            Some(bytes) => Box::new(Cursor::new(bytes)),
            None => Box::new(fs::File::open(self.path.join(file))?),
        })
    }

    fn target(&self, link: &str) -> io::Result<String> {
        Ok(portable(&target_of(&self.path.join(link))?))
    }

    fn on_disk(&self, path: &str) -> Option<PathBuf> {
        Some(if path.is_empty() {
            self.path.clone()
        } else {
            self.path.join(native(Path::new(path)))
        })
    }
}
