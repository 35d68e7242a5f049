//! Reading the skills in a root, whoever put them there. Nothing found here is an error.

use std::fs::DirEntry;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::frontmatter::HEAD_BYTES;
use skillpkg_index_format::{Digest, RECEIPT_FILE, Version};

use crate::installed::receipt::Receipt;
use crate::skill::{Files, Skill, SkillFolder};
use crate::sources::Package;
use crate::system::text::read_start;

/// Enough for the frontmatter of nearly every skill.
const FIRST_READ: usize = 16 << 10;

/// One copy of a skill on disk.
pub(crate) struct Installed {
    pub name: String,
    pub version: Option<Version>,
    pub path: PathBuf,
    /// The names at the top of its folder.
    pub files: Vec<String>,
    pub skill: Skill,
    pub receipt: Option<Receipt>,
    /// Whether its path is a link, so that another path may lead to the same folder.
    pub linked: bool,
}

#[derive(Default)]
pub(crate) struct Scanned {
    pub path: PathBuf,
    pub exists: bool,
    /// In the order of their folders' names.
    pub skills: Vec<Installed>,
    /// Children that are no skill.
    pub strays: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// Whether a root with these children is itself a skill. One named `skills` only has a stray file.
pub(crate) fn is_a_skill(root: &Path, children: &[std::ffi::OsString]) -> bool {
    !root.ends_with("skills")
        && entry_file(children.iter().filter_map(|name| name.to_str())).is_some()
}

pub(crate) fn scan(root: &Path) -> Scanned {
    let mut scanned = Scanned { path: root.to_owned(), exists: true, ..Scanned::default() };
    let mut children: Vec<DirEntry> = match std::fs::read_dir(root) {
        Ok(children) => children.flatten().collect(),
        Err(error) => {
            scanned.exists = error.kind() != io::ErrorKind::NotFound;
            scanned.notes.extend(scanned.exists.then(|| format!("it cannot be read: {error}")));
            return scanned;
        }
    };
    children.sort_by_cached_key(DirEntry::file_name);
    let names: Vec<_> = children.iter().map(DirEntry::file_name).collect();
    if is_a_skill(root, &names)
        && let Ok(Some(itself)) = Installed::read(root)
    {
        scanned.skills.push(itself);
        return scanned;
    }
    let read = |child: &DirEntry| {
        let linked = child.file_type().is_ok_and(|kind| kind.is_symlink());
        Installed::read(&child.path()).map(|found| found.map(|found| Installed { linked, ..found }))
    };
    let results: Vec<_> = children.par_iter().with_min_len(4).map(read).collect();
    for (child, result) in children.iter().zip(results) {
        match result {
            Ok(Some(skill)) => scanned.skills.push(skill),
            Ok(None) => scanned.strays.push(child.path()),
            Err(error) => {
                let dead = error.kind() == io::ErrorKind::NotFound;
                let why = if dead {
                    "is a dead link".to_owned()
                } else {
                    format!("cannot be read: {error}")
                };
                scanned.notes.push(format!("`{}` {why}", child.file_name().display()));
                scanned.strays.push(child.path());
            }
        }
    }
    scanned
}

impl Installed {
    /// The skill in `folder`, if there is one.
    pub(crate) fn read(folder: &Path) -> io::Result<Option<Self>> {
        let children: Vec<DirEntry> = match std::fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => return Ok(None),
            children => children?.flatten().collect(),
        };
        let files: Vec<String> =
            children.iter().map(|c| c.file_name().to_string_lossy().into_owned()).collect();
        let position = |name: &str| files.iter().position(|file| file == name);
        let mut notes = Vec::new();
        let receipt = position(RECEIPT_FILE).and_then(|_| {
            Receipt::read(folder).unwrap_or_else(|error| {
                notes.push(error.said().text);
                None
            })
        });
        let entry = entry_file(files.iter().map(String::as_str));
        notes.extend(entry.is_none().then(|| "its entry file is missing".to_owned()));
        let Some(entry) = entry.or(receipt.as_ref().map(|_| "SKILL.md")) else { return Ok(None) };
        let mut read = |name: &str, head: bool| {
            let child = &children[position(name)?];
            let bytes = match child.file_type() {
                Ok(kind) if head && kind.is_file() => read_head(&child.path()),
                _ => read_start(&child.path(), HEAD_BYTES),
            };
            bytes.map_err(|error| notes.push(format!("{name} cannot be read: {error}"))).ok()
        };
        let markdown = if entry == "skill.py" { None } else { read(entry, true) };
        let (python, meta) = (read("skill.py", false), read("_meta.json", false));
        let own = folder.file_name().unwrap_or_default().to_string_lossy();
        let mut skill = Skill::describe(&Files {
            folder: receipt.as_ref().map_or(&own, |receipt| receipt.name.as_str()),
            markdown: markdown.as_deref(),
            python: python.as_deref(),
            meta: meta.as_deref(),
        });
        skill.notes.extend(notes);
        let (name, version) = match &receipt {
            Some(receipt) => (Some(&receipt.name), Some(receipt.version.clone())),
            None => (skill.name.as_ref(), skill.version.clone()),
        };
        let name = name.map_or_else(|| own.to_string(), ToString::to_string);
        Ok(Some(Self {
            name,
            version,
            path: folder.to_owned(),
            files,
            skill,
            receipt,
            linked: false,
        }))
    }

    pub(crate) fn folder(&self) -> SkillFolder<'_> {
        SkillFolder { path: &self.path, name: &self.name, skill: &self.skill, files: &self.files }
    }

    pub(crate) fn folder_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.replace('_', "-") == name.replace('_', "-")
    }

    /// The digest of what is in the folder now.
    pub(crate) fn tree(&self) -> Option<Digest> {
        Package::at(&self.path).ok()?.tree().ok()
    }
}

/// The start of an entry file: one read, unless the frontmatter goes on past it.
fn read_head(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (std::fs::File::open(path)?, vec![0; FIRST_READ]);
    let count = file.read(&mut bytes)?;
    bytes.truncate(count);
    let closed =
        bytes.starts_with(b"---") && bytes.windows(5).any(|w| w == b"\n---\n" || w == b"\n---\r");
    if !closed {
        file.take(HEAD_BYTES - count as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
