//! All of a skill's files, in memory.

use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

use skillpkg_index_format::SkillPath;
use skillpkg_registry::VerifiedArchive;

use crate::system::Result;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct File {
    pub bytes: Rc<Vec<u8>>,
    pub executable: bool,
}

impl File {
    pub(crate) fn new(bytes: Vec<u8>, executable: bool) -> Self {
        Self {
            bytes: Rc::new(bytes),
            executable,
        }
    }
}

pub(crate) type FileSet = BTreeMap<SkillPath, File>;

pub(crate) fn unpack(archive: &VerifiedArchive) -> Result<FileSet> {
    let mut archive = archive.open()?;
    let mut contents = Vec::new();
    for (path, _) in archive.paths() {
        contents.push((path.clone(), Vec::new()));
    }
    // The files are unpacked in the same order.
    let mut buffers = contents.iter_mut().map(|(_, bytes)| bytes);
    let records = archive.unpack(|_, _| buffers.next().ok_or(io::ErrorKind::NotFound.into()))?;
    let mut files = FileSet::new();
    for (path, bytes) in contents {
        let file = File::new(bytes, records[&path].executable);
        files.insert(path, file);
    }
    Ok(files)
}
