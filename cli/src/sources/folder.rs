//! A folder on this machine, as a tree.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use fs_err as fs;

use super::errors::SourceError;
use super::tree::{Node, SourceTree, Special};
use crate::system::paths::file_name;
use crate::system::platform;

pub(super) struct Folder(PathBuf);

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, SourceError> {
        if !path.is_dir() {
            return Err(SourceError::NoFolder(path.to_owned()));
        }
        Ok(Self(path.to_owned()))
    }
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
        let executable = platform::is_executable(&entry.metadata()?) == Some(true);
        Node::File { executable }
    } else {
        Node::Special(Special::Other)
    })
}

impl SourceTree for Folder {
    fn name(&self) -> String {
        file_name(&self.0)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        let mut children = Vec::new();
        for entry in fs::read_dir(self.0.join(folder))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            children.push((name, node_of(&entry)?));
        }
        children.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(children)
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        Ok(fs::metadata(self.0.join(file))?.len())
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(fs::File::open(self.0.join(file))?))
    }

    fn target(&self, link: &str) -> io::Result<String> {
        Ok(fs::read_link(self.0.join(link))?
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/"))
    }

    fn on_disk(&self, path: &str) -> Option<PathBuf> {
        Some(if path.is_empty() {
            self.0.clone()
        } else {
            self.0.join(path)
        })
    }
}
