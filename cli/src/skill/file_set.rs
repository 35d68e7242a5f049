//! All of a skill's files, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use fs_err as fs;
use skillpkg_index_format::archive::{self, Archive, Compression, Packed, entry_file};
use skillpkg_index_format::frontmatter::{self, Frontmatter};
use skillpkg_index_format::{Digest, FileList, FileRecord, SkillPath};
use skillpkg_registry::VerifiedArchive;

use crate::system::{Result, platform};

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
    read(archive.open()?)
}

pub(crate) fn read(mut archive: Archive) -> Result<FileSet> {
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

pub(crate) fn pack(files: &FileSet) -> Result<Packed> {
    let source = |(path, file): (&SkillPath, &File)| archive::Source {
        path: path.clone(),
        size: file.bytes.len() as u64,
        executable: file.executable,
    };
    let sources: Vec<_> = files.iter().map(source).collect();
    let open = |path: &SkillPath| Ok(&files[path].bytes[..]);
    Ok(archive::pack(&sources, Compression::Deflate, open)?)
}

/// Writes the files into a new folder.
pub(crate) fn write(files: &FileSet, into: &Path) -> io::Result<()> {
    fs::create_dir(into)?;
    for (path, file) in files {
        let path = into.join(path.as_str());
        fs::create_dir_all(path.parent().unwrap_or(into))?;
        platform::create(&path, file.executable)?.write_all(&file.bytes)?;
    }
    Ok(())
}

pub(crate) fn list(files: &FileSet) -> FileList {
    let record = |(path, file): (&SkillPath, &File)| {
        let (sha256, executable) = (Digest::of(&*file.bytes), file.executable);
        (path.clone(), FileRecord { sha256, executable })
    };
    files.iter().map(record).collect()
}

/// The paths at which two sets differ.
pub(crate) fn differing<'a>(a: &'a FileSet, b: &'a FileSet) -> BTreeSet<&'a SkillPath> {
    let paths = a.keys().chain(b.keys());
    paths.filter(|path| a.get(*path) != b.get(*path)).collect()
}

/// The path of `SKILL.md`, however it is spelled. A skill of Agent Code's may have none.
pub(crate) fn markdown_entry(files: &FileSet) -> Option<SkillPath> {
    let entry = entry_file(files.keys().map(SkillPath::as_str))?;
    if entry == "skill.py" {
        return None;
    }
    entry.parse().ok()
}

pub(crate) fn frontmatter(files: &FileSet) -> Result<Frontmatter, frontmatter::Error> {
    match markdown_entry(files) {
        Some(entry) => Frontmatter::parse(&files[&entry].bytes),
        None => Ok(Frontmatter::default()),
    }
}
