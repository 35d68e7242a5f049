//! Reading the skills in a root, whoever put them there. Nothing found here is an error.

use std::ffi::OsString;
use std::fs::DirEntry;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::frontmatter::HEAD_BYTES;
use skillpkg_index_format::{Digest, RECEIPT_FILE, Version};

use super::receipt::{Receipt, ReceiptError};
use super::status::{Status, StatusCache};
use crate::skill::{Files, Skill, SkillFolder};
use crate::sources::Package;
use crate::system::paths::file_name;
use crate::system::text::read_start;
use crate::system::words::fold;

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
    pub is_link: bool,
    pub notes: Vec<ScanNote>,
}

/// Something that could not be read.
#[derive(Debug)]
pub(crate) enum ScanNote {
    UnreadableRoot(io::Error),
    Unreadable { name: String, cause: io::Error },
    DeadLink { name: String },
    Receipt(ReceiptError),
    NoEntryFile,
    TooManyFolders,
}

#[derive(Default)]
pub(crate) struct ScannedRoot {
    pub path: PathBuf,
    pub exists: bool,
    /// In the order of their folders' names.
    pub skills: Vec<Installed>,
    /// Children that are no skill.
    pub strays: Vec<PathBuf>,
    pub notes: Vec<ScanNote>,
}

/// Whether a root with these children is itself a skill. One named `skills` only has a stray file.
pub(crate) fn is_a_skill(root: &Path, children: &[OsString]) -> bool {
    let names = children.iter().filter_map(|name| name.to_str());
    !root.ends_with("skills") && entry_file(names).is_some()
}

pub(crate) fn scan(root: &Path) -> ScannedRoot {
    let mut scanned = ScannedRoot {
        path: root.to_owned(),
        exists: true,
        ..ScannedRoot::default()
    };
    match std::fs::read_dir(root) {
        Ok(children) => scanned.read_children(children.flatten().collect()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => scanned.exists = false,
        Err(error) => scanned.notes.push(ScanNote::UnreadableRoot(error)),
    }
    scanned
}

impl ScannedRoot {
    fn read_children(&mut self, mut children: Vec<DirEntry>) {
        children.sort_by_cached_key(DirEntry::file_name);
        let names: Vec<OsString> = children.iter().map(DirEntry::file_name).collect();
        if is_a_skill(&self.path, &names)
            && let Ok(Some(itself)) = Installed::read(&self.path)
        {
            self.skills.push(itself);
            return;
        }
        let read = |child: &DirEntry| Installed::read(&child.path());
        let results: Vec<_> = children.par_iter().with_min_len(4).map(read).collect();
        for (child, result) in children.iter().zip(results) {
            match result {
                Ok(Some(mut skill)) => {
                    skill.is_link = child.file_type().is_ok_and(|kind| kind.is_symlink());
                    self.skills.push(skill);
                }
                Ok(None) => self.strays.push(child.path()),
                Err(cause) => {
                    let name = file_name(&child.path());
                    self.notes.push(match cause.kind() {
                        io::ErrorKind::NotFound => ScanNote::DeadLink { name },
                        _ => ScanNote::Unreadable { name, cause },
                    });
                    self.strays.push(child.path());
                }
            }
        }
    }
}

/// The top of a folder that may be a skill.
struct Listing {
    children: Vec<DirEntry>,
    names: Vec<String>,
    notes: Vec<ScanNote>,
}

impl Listing {
    fn get(&self, name: &str) -> Option<&DirEntry> {
        let index = self.names.iter().position(|found| found == name)?;
        Some(&self.children[index])
    }

    fn receipt(&mut self, folder: &Path) -> Option<Receipt> {
        self.get(RECEIPT_FILE)?;
        Receipt::read(folder).unwrap_or_else(|error| {
            self.notes.push(ScanNote::Receipt(error));
            None
        })
    }

    fn read(&mut self, name: &str, read: fn(&DirEntry) -> io::Result<Vec<u8>>) -> Option<Vec<u8>> {
        match read(self.get(name)?) {
            Ok(bytes) => Some(bytes),
            Err(cause) => {
                self.notes.push(ScanNote::Unreadable {
                    name: name.to_owned(),
                    cause,
                });
                None
            }
        }
    }
}

impl Installed {
    /// The skill in `folder`, if there is one.
    pub(crate) fn read(folder: &Path) -> io::Result<Option<Self>> {
        let children: Vec<DirEntry> = match std::fs::read_dir(folder) {
            Ok(children) => children.flatten().collect(),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => return Ok(None),
            Err(error) => return Err(error),
        };
        let names = children
            .iter()
            .map(|child| child.file_name().to_string_lossy().into_owned());
        let mut listing = Listing {
            names: names.collect(),
            children,
            notes: Vec::new(),
        };
        // A copy of a working folder is no release, and is read as that folder would be.
        let receipt = listing.receipt(folder).filter(|it| !it.linked);
        let entry = entry_file(listing.names.iter().map(String::as_str)).map(str::to_owned);
        let markdown = match entry.as_deref() {
            None if receipt.is_none() => return Ok(None),
            None => {
                listing.notes.push(ScanNote::NoEntryFile);
                None
            }
            Some("skill.py") => None,
            Some(entry) => listing.read(entry, read_frontmatter),
        };
        let python = listing.read("skill.py", read_head);
        let meta = listing.read("_meta.json", read_head);

        let own_name = receipt
            .as_ref()
            .map_or_else(|| file_name(folder), |it| it.name.to_string());
        let skill = Skill::describe(&Files {
            folder: &own_name,
            markdown: markdown.as_deref(),
            python: python.as_deref(),
            meta: meta.as_deref(),
        });
        let (name, version) = match (&receipt, &skill.name) {
            (Some(receipt), _) => (own_name, Some(receipt.version.clone())),
            (None, Some(name)) => (name.to_string(), skill.version.clone()),
            (None, None) => (own_name, skill.version.clone()),
        };
        Ok(Some(Self {
            name,
            version,
            path: folder.to_owned(),
            files: listing.names,
            skill,
            receipt,
            is_link: false,
            notes: listing.notes,
        }))
    }

    /// The skill in `folder`, if there is one and it can be read.
    pub(crate) fn at(folder: &Path) -> Option<Self> {
        Self::read(folder).ok()?
    }

    pub(crate) fn folder(&self) -> SkillFolder<'_> {
        SkillFolder {
            path: &self.path,
            name: &self.name,
            skill: &self.skill,
            files: &self.files,
        }
    }

    /// Why its receipt cannot be read, if it has one that cannot.
    pub(crate) fn receipt_error(&self) -> Option<&ReceiptError> {
        self.notes.iter().find_map(|note| match note {
            ScanNote::Receipt(error) => Some(error),
            _ => None,
        })
    }

    /// Whether nothing says that skillpkg installed it.
    pub(crate) fn is_hand_made(&self) -> bool {
        self.receipt.is_none() && self.receipt_error().is_none()
    }

    pub(crate) fn folder_name(&self) -> String {
        file_name(&self.path)
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        fold(&self.name) == fold(name)
    }

    /// The digest of what is in the folder now, if it could be packed.
    pub(crate) fn tree(&self) -> Option<Digest> {
        Package::at(&self.path).ok()?.tree().ok()
    }

    /// The digest of what skillpkg installed, if the folder still has just that. With a cache,
    /// this reads no file that is known to be clean.
    pub(crate) fn untouched_tree(&self, cache: Option<&StatusCache>) -> Option<Digest> {
        let receipt = self.receipt.as_ref()?;
        let status = Status::of(&self.path, receipt, cache).ok()?;
        let is_untouched = !status.is_modified() && status.modes.is_empty();
        is_untouched.then(|| receipt.tree_on_disk())
    }
}

fn read_head(file: &DirEntry) -> io::Result<Vec<u8>> {
    read_start(&file.path(), crate::skill::READ_BYTES)
}

/// The start of an entry file: one read, unless the frontmatter goes on past it.
fn read_frontmatter(entry: &DirEntry) -> io::Result<Vec<u8>> {
    if !entry.file_type()?.is_file() {
        return read_head(entry);
    }
    let mut file = std::fs::File::open(entry.path())?;
    let mut bytes = vec![0; FIRST_READ];
    let count = file.read(&mut bytes)?;
    bytes.truncate(count);
    let is_closing = |window: &[u8]| window == b"\n---\n" || window == b"\n---\r";
    if !bytes.starts_with(b"---") || !bytes.windows(5).any(is_closing) {
        file.take(HEAD_BYTES - count as u64)
            .read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
