//! A folder on this machine, as a volume.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::archive::entry_file;

use super::tree::{Node, SourceTree};
use crate::system::platform;
use crate::{Code, Error, Result};

pub(super) struct Folder(PathBuf);

/// The folder that a typed path means: a skill's entry file stands for the skill.
pub(super) fn meant(path: &Path) -> &Path {
    let is_entry = entry_file(path.file_name().and_then(|name| name.to_str())).is_some();
    path.parent()
        .filter(|_| is_entry && path.is_file())
        .unwrap_or(path)
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Err(Error::new(
                Code::NotFound,
                format!("there is no folder {}", path.display()),
            )
            .hint("give a skill's folder, a folder of skills, or a .zip"));
        }
        Ok(Self(path.to_owned()))
    }
}

impl SourceTree for Folder {
    fn name(&self) -> String {
        self.0
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        let child = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let node = match name.to_str() {
                None => Node::Other("named in an encoding other than UTF-8"),
                _ if kind.is_dir() => Node::Folder,
                _ if kind.is_symlink() => Node::Link,
                _ if kind.is_file() => Node::File {
                    executable: platform::is_executable(&entry.metadata()?) == Some(true),
                },
                _ => Node::Other("a special file"),
            };
            Ok((name.to_string_lossy().into_owned(), node))
        };
        let mut children = fs::read_dir(self.0.join(folder))?
            .map(child)
            .collect::<io::Result<Vec<_>>>()?;
        children.sort_by(|a, b| a.0.cmp(&b.0));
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
