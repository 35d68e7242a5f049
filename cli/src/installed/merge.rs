//! Carrying the user's changes from an installed folder into the staged folder of another release.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fs_err as fs;
use skillpkg_index_format::{Digest, FileList, SkillPath};
use skillpkg_registry::disk;

use super::survey::ManagedCopy;
use super::unlocked::Provenance;
use crate::skill::compare::TEXT_BYTES;
use crate::skill::compare::conflict::{ConflictKind, FileConflict, Settlement, Sides};
use crate::skill::compare::merge::{merge_text, saved_like};
use crate::skill::file_set::FileSet;
use crate::system::copy::{CopyMode, copy, create_like, is_folder, is_occupied};
use crate::system::platform;
use crate::system::text::read_bytes;

/// One folder's changes on their way. No conflict marker is ever written into it.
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
    pub(crate) fn carry_edits(&mut self, base: impl FnOnce() -> Option<FileSet>) -> io::Result<()> {
        let status = &self.from.status;
        for path in &status.missing {
            self.carry_deletion(path)?;
        }
        let base = LazyCell::new(base);
        for path in &status.edited {
            self.carry_edit(path, || Some((*base).as_ref()?.get(path)?.bytes.to_vec()))?;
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

    /// Puts what the user has decided on in place of a file that conflicts.
    pub(crate) fn settle(&self, file: &Path, settlement: &Settlement) -> io::Result<()> {
        let (own, staged) = (self.from.path.join(file), self.to.join(file));
        let Settlement::Contents(bytes) = settlement else {
            return disk::remove(&staged);
        };
        let is_executable = |path: &Path| {
            let metadata = path.symlink_metadata();
            metadata.is_ok_and(|it| platform::is_executable(&it) == Some(true))
        };
        self.make_room(file)?;
        rewrite(
            &staged,
            &bytes[..],
            is_executable(&own) || is_executable(&staged),
        )?;
        platform::narrow_like(&own, &staged)
    }

    /// Records a conflict between the user's file at `own`, if they have one, and the release's.
    fn conflict(
        &mut self,
        file: &Path,
        own: Option<&Path>,
        base: Option<Vec<u8>>,
        kind: ConflictKind,
    ) {
        let sides = self.sides(file, own, base).ok().map(Arc::new);
        let file = file.to_owned();
        self.conflicts.push(FileConflict { file, kind, sides });
    }

    /// It fails unless each side is a regular file within the limit, or has been deleted.
    fn sides(&self, file: &Path, own: Option<&Path>, base: Option<Vec<u8>>) -> io::Result<Sides> {
        let read = |path: &Path| {
            if path.is_symlink() {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            read_bytes(path, TEXT_BYTES)
        };
        let theirs = match read(&self.to.join(file)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            other => Some(other?),
        };
        let ours = own.map(read).transpose()?;
        Ok(Sides { base, ours, theirs })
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
            Some(_) => self.conflict(
                path.as_str().as_ref(),
                None,
                None,
                ConflictKind::DeletedHere,
            ),
        }
        Ok(())
    }

    fn carry_edit(
        &mut self,
        path: &SkillPath,
        base: impl FnOnce() -> Option<Vec<u8>>,
    ) -> io::Result<()> {
        let file = Path::new(path.as_str());
        let edited = self.from.path.join(&self.from.status.spellings[path]);
        let Some(new) = self.files.get(path) else {
            self.conflict(file, Some(&edited), None, ConflictKind::DeletedInRelease);
            return Ok(());
        };
        let staged = self.to.join(file);
        let old = self.old_digest(path);
        if new.sha256 == old || new.sha256 == digest_of(&edited)? {
            return rewrite(&staged, fs::File::open(edited)?, new.executable);
        }
        if fs::metadata(&edited)?
            .len()
            .max(fs::metadata(&staged)?.len())
            > TEXT_BYTES
        {
            self.conflict(file, Some(&edited), None, ConflictKind::TooLarge);
            return Ok(());
        }
        let (ours, theirs) = (fs::read(&edited)?, fs::read(&staged)?);
        if *saved_like(&theirs, &ours) == *theirs {
            return Ok(());
        }
        let Some(base) = base().filter(|bytes| Digest::of(bytes) == old) else {
            self.conflict(file, Some(&edited), None, ConflictKind::NoBase);
            return Ok(());
        };
        match merge_text(&base, &ours, &theirs) {
            Some(merged) => rewrite(&staged, &merged[..], new.executable)?,
            None => self.conflict(file, Some(&edited), Some(base), ConflictKind::BothEdited),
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
            self.conflict(path, Some(&from), None, ConflictKind::BothAdded);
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
