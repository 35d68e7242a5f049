//! Sorting an installed folder's files by their names and metadata, before any is read.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fs_err as fs;
use skillpkg_index_format::{Digest, RECEIPT_FILE, SkillPath};

use super::is_our_node_modules;
use super::receipt::Receipt;
use super::status::Status;
use super::unlocked::{is_bytecode, is_code, is_in_pycache};
use crate::skill::leave_out::{self, Excluded, IGNORE_FILES, Rules, is_venv};
use crate::system::platform;
use crate::system::text::{MAX_BYTES, read_bytes, read_start};

pub(super) struct Walk {
    /// All but which files are edited.
    pub status: Status,
    /// The receipt's files that are there, each with its spelling on disk.
    pub present: Vec<(SkillPath, PathBuf)>,
    /// When a file last changed.
    pub newest: SystemTime,
}

/// A folder that has yet to be read.
struct Folder {
    /// Its path in the skill.
    path: PathBuf,
    rules: Rules,
    kind: FolderKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FolderKind {
    /// It may hold files of the release.
    Ordinary,
    /// No release could have a folder of this name, so all that is in it was added.
    Added,
    /// It is listed as private as a whole, so what is in it only goes into the fingerprint.
    Private,
}

struct Walker<'a> {
    top: &'a Path,
    receipt: &'a Receipt,
    walk: Walk,
    pending: Vec<Folder>,
    /// A line for each file, from which the fingerprint is made.
    marks: Vec<String>,
}

impl Walk {
    pub(super) fn of(top: &Path, receipt: &Receipt) -> io::Result<Self> {
        let first = Folder {
            path: PathBuf::new(),
            rules: Rules::default(),
            kind: FolderKind::Ordinary,
        };
        let mut walker = Walker {
            top,
            receipt,
            walk: Self {
                status: Status::default(),
                present: Vec::new(),
                newest: SystemTime::UNIX_EPOCH,
            },
            pending: vec![first],
            marks: vec![receipt.tree_on_disk().to_string()],
        };
        while let Some(folder) = walker.pending.pop() {
            walker.read_folder(folder)?;
        }
        Ok(walker.finish())
    }
}

impl Walker<'_> {
    fn read_folder(&mut self, mut folder: Folder) -> io::Result<()> {
        self.add_ignore_files(&mut folder);
        let children = fs::read_dir(self.top.join(&folder.path))?;
        let children: Vec<fs::DirEntry> = children.collect::<io::Result<_>>()?;
        if children.is_empty() && folder.kind != FolderKind::Private && !is_top(&folder.path) {
            self.walk.status.generated.push(folder.path.clone());
        }
        let names: Vec<OsString> = children.iter().map(fs::DirEntry::file_name).collect();
        for (child, name) in children.iter().zip(&names) {
            let path = folder.path.join(name);
            let key = match folder.kind {
                FolderKind::Ordinary => key_of(&path).filter(|key| !is_twin(key, name, &names)),
                FolderKind::Added | FolderKind::Private => None,
            };
            match key {
                Some(key)
                    if self.receipt.files.contains_key(&key) && child.file_type()?.is_file() =>
                {
                    self.add_release_file(key, path, &platform::metadata_of(child)?);
                }
                _ if name == RECEIPT_FILE && is_top(&folder.path) => {}
                key => self.add_other(&folder, child, path, key)?,
            }
        }
        Ok(())
    }

    /// Only the release's own rules count, or an edit could hide added files.
    fn add_ignore_files(&self, folder: &mut Folder) {
        for name in IGNORE_FILES {
            let path = folder.path.join(name);
            if let Some(record) = key_of(&path).and_then(|key| self.receipt.files.get(&key))
                && let Ok(bytes) = read_bytes(&self.top.join(&path), MAX_BYTES)
                && Digest::of(&bytes) == record.sha256
            {
                // Without these rules, what they ignore counts as added, and so is never lost.
                folder
                    .rules
                    .add(&self.top.join(&folder.path), name, &bytes)
                    .ok();
            }
        }
    }

    fn add_release_file(&mut self, key: SkillPath, path: PathBuf, metadata: &Metadata) {
        let expected = self.receipt.files[&key].executable;
        if platform::is_executable(metadata).is_some_and(|bit| bit != expected) {
            self.walk.status.modes.push(key.clone());
        }
        self.mark(&path, metadata);
        self.walk.present.push((key, path));
    }

    /// Takes in a folder, or a file that is not the release's.
    ///
    /// | it is | it is listed as | a folder is entered |
    /// |---|---|---|
    /// | a folder with files of the release | nothing | yes |
    /// | in a private folder | hidden code, if it may be loaded | yes |
    /// | generated | generated | only `__pycache__` |
    /// | otherwise left out by packing | private, and perhaps hidden code | unless it is a repository or a venv |
    /// | anything else | added, if it is a file | yes |
    fn add_other(
        &mut self,
        parent: &Folder,
        child: &fs::DirEntry,
        path: PathBuf,
        key: Option<SkillPath>,
    ) -> io::Result<()> {
        let is_folder = child.file_type()?.is_dir();
        let in_private = parent.kind == FolderKind::Private;
        let in_release = is_folder && key.as_ref().is_some_and(|key| self.has_files_in(key));
        if is_folder && !in_private && !in_release && child.file_name() == "__pycache__" {
            return self.add_pycache(path);
        }
        let excluded = if in_private || in_release {
            None
        } else {
            left_out(child, is_folder, &parent.rules)
        };
        let status = &mut self.walk.status;
        match excluded {
            Some(Excluded::Generated) => {
                let is_own = is_folder && !is_our_node_modules(&child.path());
                status.generated.push(path.clone());
                if is_own {
                    status.has_own_folders = true;
                    self.mark(&path, &platform::metadata_of(child)?);
                }
                return Ok(());
            }
            Some(Excluded::Private) => status.private.push(path.clone()),
            None if !is_folder && !in_private => status.added.push(path.clone()),
            None => {}
        }
        // A repository or a venv is too large to watch.
        let is_too_large = is_folder
            && excluded.is_some()
            && (child.file_name() == ".git" || is_venv(&child.path()));
        let is_private = in_private || excluded.is_some();
        if is_private && may_be_loaded(child, &path, is_too_large)? {
            status.hidden_code.push(path.clone());
        }
        if !is_folder || is_too_large {
            self.mark(&path, &platform::metadata_of(child)?);
            return Ok(());
        }
        let kind = if is_private {
            FolderKind::Private
        } else if key.is_none() {
            FolderKind::Added
        } else {
            FolderKind::Ordinary
        };
        self.pending.push(Folder {
            path,
            rules: parent.rules.clone(),
            kind,
        });
        Ok(())
    }

    /// Python's own bytecode is generated. Anything else in its folder is someone's work.
    fn add_pycache(&mut self, folder: PathBuf) -> io::Result<()> {
        for child in fs::read_dir(self.top.join(&folder))? {
            let child = child?;
            let path = folder.join(child.file_name());
            if is_bytecode(&path) && is_checked_by_python(&child) {
                continue;
            }
            // A Python that is running renames its files here, and another `run` deletes them.
            let metadata = match platform::metadata_of(&child) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                metadata => metadata?,
            };
            self.mark(&path, &metadata);
            if is_bytecode(&path) {
                self.walk.status.added.push(path);
            } else {
                self.walk.status.private.push(path);
            }
        }
        self.walk.status.generated.push(folder);
        Ok(())
    }

    /// Whether the release has any file under `folder`.
    fn has_files_in(&self, folder: &SkillPath) -> bool {
        let prefix = format!("{folder}/");
        let from_prefix = (Bound::Included(prefix.as_str()), Bound::Unbounded);
        let next = self.receipt.files.range::<str, _>(from_prefix).next();
        next.is_some_and(|(path, _)| path.as_str().starts_with(&prefix))
    }

    fn mark(&mut self, path: &Path, metadata: &Metadata) {
        let (changed, inode) = platform::change_mark(metadata);
        let nanos = changed
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos();
        self.walk.newest = self.walk.newest.max(changed);
        self.marks.push(format!(
            "{} {} {nanos} {inode}",
            path.display(),
            metadata.len()
        ));
    }

    fn finish(mut self) -> Walk {
        let present: BTreeSet<&SkillPath> = self.walk.present.iter().map(|(key, _)| key).collect();
        let status = &mut self.walk.status;
        status.missing = self
            .receipt
            .files
            .keys()
            .filter(|key| !present.contains(key))
            .cloned()
            .collect();
        status.added.sort();
        self.marks.sort();
        status.fingerprint = Digest::of(self.marks.join("\n")).to_string();
        self.walk
    }
}

/// Whether Python uses a file of bytecode only while its source has a certain time, which a clone
/// cannot foresee. An import writes no other kind. The second word has the flags (PEP 552).
fn is_checked_by_python(file: &fs::DirEntry) -> bool {
    match read_start(&file.path(), 8) {
        Ok(head) => head.iter().skip(4).all(|flags| *flags == 0),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// Whether an interpreter may load something private. A folder that `is_too_large` to enter is
/// judged as a whole.
fn may_be_loaded(child: &fs::DirEntry, path: &Path, is_too_large: bool) -> io::Result<bool> {
    if is_hidden(path) {
        return Ok(false);
    }
    if is_too_large {
        return has_code_at_top(&child.path());
    }
    let follows_its_source = is_in_pycache(path) && is_checked_by_python(child);
    Ok(!child.file_type()?.is_dir() && !follows_its_source && is_code(&child.path()))
}

/// Whether a folder could be imported as a package.
fn has_code_at_top(folder: &Path) -> io::Result<bool> {
    for child in fs::read_dir(folder)? {
        let path = child?.path();
        if is_code(&path) && path.is_file() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// No import finds what has a name that starts with a dot, unless it spells that name out.
fn is_hidden(path: &Path) -> bool {
    path.iter()
        .any(|part| part.as_encoded_bytes().starts_with(b"."))
}

/// Whether packing would leave `child` out, and as what.
fn left_out(child: &fs::DirEntry, is_folder: bool, rules: &Rules) -> Option<Excluded> {
    // Python makes neither, and would load both.
    if !is_folder && (is_bytecode(&child.path()) || child.file_name() == "__pycache__") {
        return None;
    }
    if let Some(excluded) = leave_out::by_name(&child.file_name().to_string_lossy(), is_folder) {
        return Some(excluded);
    }
    let path = child.path();
    let is_private = (is_folder && is_venv(&path)) || rules.ignoring(&path, is_folder).is_some();
    is_private.then_some(Excluded::Private)
}

fn is_top(path: &Path) -> bool {
    path.as_os_str().is_empty()
}

/// How a receipt would spell a path on disk.
fn key_of(path: &Path) -> Option<SkillPath> {
    path.to_str()?
        .replace(std::path::MAIN_SEPARATOR, "/")
        .parse()
        .ok()
}

/// Where both spellings of an accent exist, only the receipt's own is the release's file.
fn is_twin(key: &SkillPath, name: &OsStr, siblings: &[OsString]) -> bool {
    let exact = Path::new(key.as_str()).file_name().unwrap_or_default();
    exact != name && siblings.iter().any(|sibling| sibling == exact)
}
