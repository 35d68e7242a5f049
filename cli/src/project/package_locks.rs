//! `skillpkg-locks/`, beside the manifest: one folder for each skill whose packages are locked.
//!
//! skillpkg replaces and deletes files there, so it follows no link inside it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::Name;
use skillpkg_registry::disk::Pending;

use super::{ProjectError, Scope};
use crate::skill::packages::{PackageLock, carried};
use crate::system::paths::real;
use crate::system::text::{Side, TextFile};
use crate::system::{Code, Error, Result, ScopeKind};

const FOLDER: &str = "skillpkg-locks";

/// One scope's package locks.
pub(crate) struct PackageLocks {
    top: PathBuf,
    names: BTreeSet<Name>,
    /// Why `names` may lack some.
    failure: Option<Error>,
}

impl PackageLocks {
    pub(crate) fn of(scope: &Scope) -> Self {
        let mut top = scope.folder.join(FOLDER);
        // The user may keep their own among their dotfiles.
        if scope.kind == ScopeKind::User && top.is_symlink() {
            top = real(&top).into_path();
        }
        let mut locks = Self {
            top,
            names: BTreeSet::new(),
            failure: None,
        };
        match children(&locks.top) {
            Ok(folders) => locks.add_names(folders),
            Err(error) => locks.failure = Some(error.into()),
        }
        locks
    }

    fn add_names(&mut self, folders: Vec<(String, PathBuf)>) {
        for (name, folder) in folders {
            let Ok(name) = name.parse::<Name>() else {
                continue;
            };
            match files_in(&folder) {
                Ok(files) if files.is_empty() => {}
                Ok(_) => {
                    self.names.insert(name);
                }
                Err(error) => self.failure = Some(error.into()),
            }
        }
    }

    /// Fails if some folder could not be listed, so that a lock in it is not taken for deleted.
    pub(crate) fn check_listed(&self) -> Result<()> {
        match &self.failure {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// The skills that had a lock when this was read.
    pub(crate) fn names(&self) -> &BTreeSet<Name> {
        &self.names
    }

    pub(crate) fn folder(&self, name: &Name) -> PathBuf {
        self.top.join(self.names.get(name).unwrap_or(name).as_str())
    }

    pub(crate) fn read(&self, name: &Name) -> Option<PackageLock> {
        self.names.get(name)?;
        Some(read_lock(&self.folder(name)))
    }

    /// Fails if a link or a file is where `folder`, or one above it, has to be.
    pub(crate) fn check_folder(&self, folder: &Path) -> Result<(), ProjectError> {
        let mut folders = folder
            .ancestors()
            .take_while(|it| it.starts_with(&self.top));
        match folders.find(|it| it.symlink_metadata().is_ok_and(|found| !found.is_dir())) {
            Some(path) => Err(ProjectError::NoFolderForLocks {
                path: path.to_owned(),
            }),
            None => Ok(()),
        }
    }

    /// Writes beside their places those of a lock's files that change.
    pub(crate) fn prepare(&self, name: &Name, lock: &PackageLock) -> Result<Vec<Pending>> {
        self.check_listed()?;
        let old = self.read(name).unwrap_or_default();
        let mut pending = Vec::new();
        for (path, text) in &lock.files {
            let file = self.folder(name).join(path);
            self.check_folder(&file.with_file_name(""))?;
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
        self.check_folder(&folder)?;
        for path in files_in(&folder)? {
            if !kept.files.contains_key(&path) {
                let file = folder.join(&path);
                fs::remove_file(&file)?;
                self.remove_empty_folders(&file)?;
            }
        }
        Ok(())
    }

    /// Removes the folders above `file` that hold nothing.
    fn remove_empty_folders(&self, file: &Path) -> io::Result<()> {
        for folder in file.ancestors().skip(1) {
            if !folder.starts_with(&self.top) || fs::read_dir(folder)?.next().is_some() {
                break;
            }
            fs::remove_dir(folder)?;
        }
        Ok(())
    }
}

/// The package lock that an installed skill has brought with it.
pub(crate) fn carried_by(skill: &Path) -> Option<PackageLock> {
    let folder = skill.join(carried::LOCK_FOLDER.trim_end_matches('/'));
    if !folder.is_dir() || files_in(&folder).is_ok_and(|files| files.is_empty()) {
        return None;
    }
    Some(read_lock(&folder))
}

/// A file that cannot be listed, or read as text, is left out, so the lock is out of date.
fn read_lock(folder: &Path) -> PackageLock {
    let mut lock = PackageLock::default();
    for path in files_in(folder).unwrap_or_default() {
        if let Ok(file) = TextFile::read(&folder.join(&path), Code::BadLockfile) {
            if file.conflict_line().is_some() {
                let side = |side| file.one_side(side).text.unwrap_or_default();
                lock.conflicts
                    .insert(path, [Side::Ours, Side::Theirs].map(side));
            } else {
                lock.files.insert(path, file.text.unwrap_or_default());
            }
        }
    }
    lock
}

/// The name and the path of all that is in a folder. A link to a folder has nothing.
fn children(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    match fs::symlink_metadata(folder) {
        Ok(found) if found.is_dir() => {}
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => return Ok(Vec::new()),
    }
    let mut children = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Ok(name) = entry.file_name().into_string() {
            children.push((name, entry.path()));
        }
    }
    Ok(children)
}

/// The paths of the files in `folder` that may be a lock's.
fn files_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for (name, path) in children(folder)? {
        if PackageLock::is_file_name(&name) && !path.is_symlink() {
            files.push(name);
        } else if name != "node_modules" && name != ".venv" {
            // Those two are what installing a lock by hand leaves there.
            files.extend(files_in(&path)?.iter().map(|file| format!("{name}/{file}")));
        }
    }
    Ok(files)
}
