//! `skillpkg-locks/`, beside the manifest: one folder for each skill whose packages are locked.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::Name;
use skillpkg_registry::disk::Pending;

use super::Scope;
use crate::skill::packages::PackageLock;
use crate::skill::scripts::split;
use crate::system::text::TextFile;
use crate::system::{Code, Result};

const FOLDER: &str = "skillpkg-locks";

/// One scope's package locks.
pub(crate) struct PackageLocks {
    scope: Scope,
    names: BTreeSet<Name>,
}

impl PackageLocks {
    pub(crate) fn of(scope: &Scope) -> Self {
        let entries = std::fs::read_dir(scope.folder.join(FOLDER));
        let mut names = BTreeSet::new();
        for entry in entries.into_iter().flatten().flatten() {
            if let Ok(name) = entry.file_name().to_string_lossy().parse::<Name>()
                && !files_in(&entry.path()).is_empty()
            {
                names.insert(name);
            }
        }
        let scope = scope.clone();
        Self { scope, names }
    }

    /// The skills that had a lock when this was read.
    pub(crate) fn names(&self) -> &BTreeSet<Name> {
        &self.names
    }

    pub(crate) fn folder(&self, name: &Name) -> PathBuf {
        let spelled = self.names.get(name).unwrap_or(name);
        self.scope.folder.join(FOLDER).join(spelled.as_str())
    }

    /// A file that cannot be read as text is left out, so the lock is out of date.
    pub(crate) fn read(&self, name: &Name) -> Option<PackageLock> {
        self.names.get(name)?;
        let folder = self.folder(name);
        let mut lock = PackageLock::default();
        for path in files_in(&folder) {
            if let Ok(file) = TextFile::read(&folder.join(&path), Code::BadLockfile)
                && file.conflict_line().is_none()
            {
                lock.files.insert(path, file.text.unwrap_or_default());
            }
        }
        Some(lock)
    }

    /// Writes beside their places those of a lock's files that change.
    pub(crate) fn prepare(&self, name: &Name, lock: &PackageLock) -> Result<Vec<Pending>> {
        let old = self.read(name).unwrap_or_default();
        let mut pending = Vec::new();
        for (path, text) in &lock.files {
            let file = self.folder(name).join(path);
            self.scope.confine(&file)?;
            if old.files.get(path) != Some(text) {
                pending.push(Pending::new(&file, text.as_bytes(), true)?);
            }
        }
        Ok(pending)
    }

    /// Deletes the files of a skill's lock that `kept` does not have. Any file of another name is
    /// the user's, and stays.
    pub(crate) fn remove_others(&self, name: &Name, kept: &PackageLock) -> Result<()> {
        let folder = self.folder(name);
        for path in files_in(&folder) {
            let file = folder.join(&path);
            if !kept.files.contains_key(&path) {
                self.scope.confine(&file.with_file_name(""))?;
                fs::remove_file(&file)?;
                remove_empty_folders(&file, &self.scope.folder)?;
            }
        }
        Ok(())
    }
}

/// The paths of the files in `folder` that may be a lock's.
fn files_in(folder: &Path) -> Vec<String> {
    let top = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let top: Vec<String> = top
        .filter_map(|it| it.file_name().into_string().ok())
        .collect();
    let mut files = crate::skill::scripts::all_files(folder, &top);
    files.retain(|path| PackageLock::is_file_name(split(path).1));
    files
}

/// Removes the folders above `file` and below `top` that hold nothing.
fn remove_empty_folders(file: &Path, top: &Path) -> io::Result<()> {
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != top) {
        if folder.is_symlink() || fs::read_dir(folder)?.next().is_some() {
            break;
        }
        fs::remove_dir(folder)?;
    }
    Ok(())
}
