//! Carrying the user's changes from an installed folder into the staged folder of another release.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::{Digest, FileList, SkillPath};
use skillpkg_registry::{VerifiedArchive, disk};

use super::survey::ManagedCopy;
use super::unlocked::Provenance;
use crate::skill::compare::{TEXT_BYTES, lines};
use crate::system::copy::{CopyMode, copy, create_like, is_folder, is_occupied};
use crate::system::platform;

/// A file on which the user and the new release disagree.
#[derive(Debug, Clone)]
pub(crate) struct FileConflict {
    /// Its path in the skill.
    pub file: PathBuf,
    pub kind: ConflictKind,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ConflictKind {
    BothEdited,
    BothAdded,
    DeletedHere,
    DeletedInRelease,
    /// The old release, which is the base of a merge, is not available.
    NoBase,
    TooLarge,
}

/// One folder's changes on their way. No conflict marker is ever written.
pub(crate) struct Merge<'a> {
    from: &'a ManagedCopy,
    to: &'a Path,
    /// The files of the release in `to`.
    files: &'a FileList,
    /// The paths that are not carried.
    dropped: BTreeSet<PathBuf>,
    pub conflicts: Vec<FileConflict>,
}

impl<'a> Merge<'a> {
    pub(crate) fn new(from: &'a ManagedCopy, to: &'a Path, files: &'a FileList) -> Self {
        Self {
            from,
            to,
            files,
            dropped: BTreeSet::new(),
            conflicts: Vec::new(),
        }
    }

    /// Carries deleted, edited and added files. `base` fetches the old release, if it is needed.
    pub(crate) fn carry_edits(
        &mut self,
        base: impl FnOnce() -> Option<VerifiedArchive>,
    ) -> io::Result<()> {
        let status = &self.from.status;
        for path in &status.missing {
            self.carry_deletion(path)?;
        }
        let base = LazyCell::new(base);
        for path in &status.edited {
            self.carry_edit(path, || read_file((*base).as_ref()?, path))?;
        }
        for path in &status.modes {
            self.carry_mode(path)?;
        }
        for path in &status.added {
            self.carry_addition(path)?;
        }
        Ok(())
    }

    /// Carries what is no modification: `.env`, environments, and permissions that keep other
    /// users out. `generated` says how files that programs made are copied. Code whose provenance
    /// is `dropped` or worse stays behind.
    pub(crate) fn carry_extras(
        &mut self,
        generated: CopyMode,
        dropped: Provenance,
    ) -> io::Result<()> {
        let ManagedCopy {
            path: from, status, ..
        } = self.from;
        self.dropped = self.from.code_from(dropped).into_iter().collect();
        for path in &status.private {
            self.carry_addition(path)?;
        }
        for path in &status.generated {
            let is_dropped = path.ends_with("__pycache__") || self.dropped.contains(path);
            if !is_dropped && self.make_room(path)? {
                copy(&from.join(path), &self.to.join(path), generated)?;
            }
        }
        let paths = self
            .files
            .keys()
            .flat_map(|path| Path::new(path.as_str()).ancestors());
        for path in paths.collect::<BTreeSet<_>>() {
            platform::narrow_like(&from.join(path), &self.to.join(path))?;
        }
        Ok(())
    }

    fn conflict(&mut self, file: impl Into<PathBuf>, kind: ConflictKind) {
        self.conflicts.push(FileConflict {
            file: file.into(),
            kind,
        });
    }

    fn old_digest(&self, path: &SkillPath) -> Digest {
        self.from.receipt.files[path].sha256
    }

    fn carry_deletion(&mut self, path: &SkillPath) -> io::Result<()> {
        match self.files.get(path) {
            None => {}
            Some(new) if new.sha256 == self.old_digest(path) => {
                fs::remove_file(self.to.join(path.as_str()))?;
            }
            Some(_) => self.conflict(path.as_str(), ConflictKind::DeletedHere),
        }
        Ok(())
    }

    fn carry_edit(
        &mut self,
        path: &SkillPath,
        base: impl FnOnce() -> Option<Vec<u8>>,
    ) -> io::Result<()> {
        let Some(new) = self.files.get(path) else {
            self.conflict(path.as_str(), ConflictKind::DeletedInRelease);
            return Ok(());
        };
        let staged = self.to.join(path.as_str());
        let edited = self.from.path.join(&self.from.status.spellings[path]);
        let old = self.old_digest(path);
        if new.sha256 == old || new.sha256 == digest_of(&edited)? {
            return rewrite(&staged, fs::File::open(edited)?, new.executable);
        }
        if fs::metadata(&edited)?
            .len()
            .max(fs::metadata(&staged)?.len())
            > TEXT_BYTES
        {
            self.conflict(path.as_str(), ConflictKind::TooLarge);
            return Ok(());
        }
        let (ours, theirs) = (fs::read(&edited)?, fs::read(&staged)?);
        let Some(base) = base().filter(|bytes| Digest::of(bytes) == old) else {
            self.conflict(path.as_str(), ConflictKind::NoBase);
            return Ok(());
        };
        match merge_text(&base, &ours, &theirs) {
            Some(merged) => rewrite(&staged, &merged[..], new.executable)?,
            None => self.conflict(path.as_str(), ConflictKind::BothEdited),
        }
        Ok(())
    }

    /// Only an executable bit that the user set is kept. The new release restores a lost one.
    fn carry_mode(&self, path: &SkillPath) -> io::Result<()> {
        let staged = self.to.join(path.as_str());
        let was_set_by_user = !self.from.receipt.files[path].executable;
        if was_set_by_user && self.files.contains_key(path) && staged.is_file() {
            rewrite(&staged, fs::File::open(&staged)?, true)?;
        }
        Ok(())
    }

    fn carry_addition(&mut self, path: &Path) -> io::Result<()> {
        let from = self.from.path.join(path);
        let to = self.to.join(path);
        // In a set of paths, what is inside a folder comes right after it.
        match self.dropped.range(path.to_owned()..).next() {
            Some(next) if next == path => return Ok(()),
            Some(next) if next.starts_with(path) && self.make_room(path)? => {
                create_like(&from, &to)?
            }
            _ => {}
        }
        if !is_folder(&from) {
            // A folder that held only files which the user deleted is no obstacle.
            std::fs::remove_dir(&to).ok();
        }
        if self.make_room(path)? {
            copy(&from, &to, CopyMode::Synced)?;
        } else if is_folder(&from) && is_folder(&to) {
            for child in fs::read_dir(&from)? {
                self.carry_addition(&path.join(child?.file_name()))?;
            }
        } else if !is_same_file(&from, &to)? {
            self.conflict(path, ConflictKind::BothAdded);
        }
        Ok(())
    }

    /// Makes the folders above `path`, and says whether its place is free.
    fn make_room(&self, path: &Path) -> io::Result<bool> {
        let mut above = PathBuf::new();
        for part in path.parent().into_iter().flatten() {
            above.push(part);
            let folder = self.to.join(&above);
            if !is_occupied(&folder) {
                create_like(&self.from.path.join(&above), &folder)?;
            } else if !is_folder(&folder) {
                return Ok(false);
            }
        }
        Ok(!is_occupied(&self.to.join(path)))
    }
}

fn read_file(archive: &VerifiedArchive, path: &SkillPath) -> Option<Vec<u8>> {
    archive.open().ok()?.read(path.as_str()).ok()?
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The three-way merge, unless it conflicts or a side is binary.
fn merge_text(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if [base, ours, theirs].iter().any(|bytes| bytes.contains(&0)) {
        return None;
    }
    // An editor on Windows may have added a byte order mark or changed the end of every line, which
    // is no edit of those lines.
    if let Some(ours) = ours.strip_prefix(BYTE_ORDER_MARK)
        && ![base, ours, theirs]
            .iter()
            .any(|it| it.starts_with(BYTE_ORDER_MARK))
    {
        return Some([BYTE_ORDER_MARK, &merge_text(base, ours, theirs)?].concat());
    }
    if !base.contains(&b'\r') && !theirs.contains(&b'\r') && has_only_crlf(ours) {
        return lines::merge(&with_crlf(base), ours, &with_crlf(theirs));
    }
    lines::merge(base, ours, theirs)
}

fn has_only_crlf(text: &[u8]) -> bool {
    let count = |end: &str| memchr::memmem::find_iter(text, end).count();
    text.contains(&b'\n') && count("\n") == count("\r\n")
}

fn with_crlf(text: &[u8]) -> Vec<u8> {
    let lines: Vec<&[u8]> = text.split(|byte| *byte == b'\n').collect();
    lines.join(&b"\r\n"[..])
}

/// Whether both are regular files with the same bytes.
fn is_same_file(a: &Path, b: &Path) -> io::Result<bool> {
    let is_file = |path: &Path| {
        path.symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file())
    };
    Ok(is_file(a) && is_file(b) && digest_of(a)? == digest_of(b)?)
}

fn digest_of(file: &Path) -> io::Result<Digest> {
    Ok(Digest::of_copy(fs::File::open(file)?, io::sink())?.0)
}

fn rewrite(staged: &Path, mut bytes: impl Read, executable: bool) -> io::Result<()> {
    disk::remove(staged)?;
    let mut file = platform::create(staged, executable)?;
    io::copy(&mut bytes, &mut file)?;
    platform::sync_file(file.file())
}
