//! Carrying the user's changes from an installed folder into the staged folder of another release.

use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::{FileList, SkillPath};
use skillpkg_registry::{VerifiedArchive, disk};

use super::status::Status;
use crate::Result;
use crate::installed::receipt::Receipt;
use crate::system::copy::{CopyMode, copy, create_like};
use crate::system::platform;

pub(crate) struct Carry<'a> {
    pub from: &'a Path,
    pub receipt: &'a Receipt,
    pub status: &'a Status,
    pub to: &'a Path,
    /// The files of the release in `to`.
    pub files: &'a FileList,
}

impl Carry<'_> {
    /// Carries what is no modification: `.env`, environments and the like. It gives the files of
    /// the user's whose place the new release takes.
    pub(crate) fn extras(&self, generated: CopyMode) -> Result<Vec<String>> {
        let mut conflicts = Vec::new();
        for path in &self.status.private {
            self.add(path, &mut conflicts)?;
        }
        for path in self.status.generated.iter().filter(|path| !path.ends_with("__pycache__")) {
            if self.make_room(path)? {
                copy(&self.from.join(path), &self.to.join(path), generated)?;
            }
        }
        Ok(conflicts)
    }

    /// Carries added, deleted and edited files, merging each edit three ways with the old release
    /// as the base. It gives the files that conflict; no conflict mark is ever written.
    pub(crate) fn edits(&self, base: &dyn Fn() -> Option<VerifiedArchive>) -> Result<Vec<String>> {
        let mut conflicts = Vec::new();
        let old = |path: &SkillPath| self.receipt.files.get(path).map(|file| file.sha256);
        let new = |path: &SkillPath| self.files.get(path).map(|file| file.sha256);
        for path in self.status.missing.iter().filter(|path| new(path).is_some()) {
            match new(path) == old(path) {
                true => fs::remove_file(self.to.join(path.as_str()))?,
                false => conflicts.push(format!("{path} (deleted here, changed in the release)")),
            }
        }
        let archive = std::cell::OnceCell::new();
        for path in &self.status.edited {
            let Some(record) = self.files.get(path) else {
                conflicts.push(format!("{path} (edited here, deleted in the release)"));
                continue;
            };
            let staged = self.to.join(path.as_str());
            let (ours, theirs) =
                (fs::read(self.from.join(&self.status.spellings[path]))?, fs::read(&staged)?);
            let merged = if new(path) == old(path) || ours == theirs {
                ours
            } else {
                let read =
                    |archive: &VerifiedArchive| archive.open().ok()?.read(path.as_str()).ok()?;
                let base = archive.get_or_init(base).as_ref().and_then(read);
                let Some(base) =
                    base.filter(|base| Some(skillpkg_index_format::Digest::of(base)) == old(path))
                else {
                    conflicts.push(format!("{path} (the old release cannot be had to merge with)"));
                    continue;
                };
                let is_text = [&base, &ours, &theirs].iter().all(|bytes| !bytes.contains(&0));
                let Some(Ok(merged)) = is_text.then(|| diffy::merge_bytes(&base, &ours, &theirs))
                else {
                    conflicts.push(path.to_string());
                    continue;
                };
                merged
            };
            self.rewrite(&staged, &merged, record.executable)?;
        }
        for path in self.status.modes.iter().filter(|path| self.files.contains_key(*path)) {
            let staged = self.to.join(path.as_str());
            // Only a bit that the user set is kept: a lost one is mended by the new release.
            if !self.receipt.files[path].executable && staged.is_file() {
                self.rewrite(&staged, &fs::read(&staged)?, true)?;
            }
        }
        for path in &self.status.added {
            self.add(path, &mut conflicts)?;
        }
        Ok(conflicts)
    }

    /// Keeps other users out of whatever the user had kept them out of.
    pub(crate) fn privacy(&self) -> Result<()> {
        let paths = self.files.keys().flat_map(|path| Path::new(path.as_str()).ancestors());
        for path in paths.collect::<std::collections::BTreeSet<_>>() {
            platform::narrow_like(&self.from.join(path), &self.to.join(path))?;
        }
        Ok(())
    }

    fn rewrite(&self, staged: &Path, bytes: &[u8], executable: bool) -> Result<()> {
        disk::remove(staged)?;
        let mut file = platform::create(staged, executable)?;
        file.write_all(bytes)?;
        Ok(file.sync_all()?)
    }

    /// Makes the folders above `path`, and says whether its place is free.
    fn make_room(&self, path: &Path) -> Result<bool> {
        let mut above = PathBuf::from(self.to);
        for part in path.parent().into_iter().flatten() {
            above.push(part);
            match above.symlink_metadata() {
                Ok(found) if found.is_dir() => {}
                Ok(_) => return Ok(false),
                Err(_) => create_like(
                    &self.from.join(above.strip_prefix(self.to).unwrap_or(path)),
                    &above,
                )?,
            }
        }
        Ok(self.to.join(path).symlink_metadata().is_err())
    }

    fn add(&self, path: &Path, conflicts: &mut Vec<String>) -> Result<()> {
        let (from, to) = (self.from.join(path), self.to.join(path));
        let is = |path: &Path, test: fn(&std::fs::Metadata) -> bool| {
            path.symlink_metadata().is_ok_and(|m| test(&m))
        };
        let both = |test| is(&from, test) && is(&to, test);
        // A folder that held only files which the user deleted is no obstacle.
        if !is(&from, std::fs::Metadata::is_dir) {
            std::fs::remove_dir(&to).ok();
        }
        if self.make_room(path)? {
            copy(&from, &to, CopyMode::Synced)?;
        } else if both(std::fs::Metadata::is_dir) {
            for child in fs::read_dir(&from)? {
                self.add(&path.join(child?.file_name()), conflicts)?;
            }
        } else if !both(std::fs::Metadata::is_file) || fs::read(&from)? != fs::read(&to)? {
            conflicts.push(format!("{} (added here, and in the release)", path.display()));
        }
        Ok(())
    }
}
