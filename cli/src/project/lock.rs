//! Taking turns to change a scope.

use std::path::{Path, PathBuf};

use skillpkg_registry::Client;
use skillpkg_registry::disk::{self, Lock};

use super::Scope;
use crate::system::copy::is_occupied;
use crate::system::{Result, ScopeKind};

const GITIGNORE: &str = ".gitignore";
const LOCK: &str = "lock";

/// No other process changes the scope while this is held.
pub(crate) struct ScopeLock {
    /// It is `None` only while this is being dropped.
    lock: Option<Lock>,
    /// A project's private folder, if it was made for this lock.
    new_folder: Option<PathBuf>,
}

impl Scope {
    /// Waits until no other process is changing this scope.
    pub(crate) fn lock(&self, client: &Client) -> Result<ScopeLock> {
        let mut new_folder = None;
        if self.kind == ScopeKind::Project && !is_occupied(&self.private) {
            new_folder = Some(self.private.clone());
        }
        let what = self.manifest_path().display().to_string();
        let lock = ScopeLock {
            lock: Some(Lock::acquire(client, &self.private_path(LOCK)?, &what)?),
            new_folder,
        };
        self.confine(&self.manifest_path())?;
        self.confine(&self.lockfile_path())?;
        let gitignore = self.private.join(GITIGNORE);
        if self.kind == ScopeKind::Project && !is_occupied(&gitignore) {
            disk::replace(&gitignore, b"*\n")?;
        }
        remove_temporary_files(&self.folder);
        remove_temporary_files(&self.private);
        Ok(lock)
    }
}

impl Drop for ScopeLock {
    /// A command that stored nothing leaves no folder. One that stays does no harm.
    fn drop(&mut self) {
        if let Some(lock) = self.lock.take()
            && let Some(folder) = &self.new_folder
            && holds_only_the_lock(folder)
        {
            std::fs::remove_file(folder.join(GITIGNORE)).ok();
            lock.delete().ok();
            std::fs::remove_dir(folder).ok();
        }
    }
}

fn holds_only_the_lock(folder: &Path) -> bool {
    let is_ours =
        |entry: std::fs::DirEntry| [GITIGNORE, LOCK].iter().any(|it| entry.file_name() == *it);
    std::fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_ours)))
}

/// Removes what a killed run was about to put in place. A file that stays does no harm.
fn remove_temporary_files(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(".skillpkg-tmp-")
        {
            std::fs::remove_file(entry.path()).ok();
        }
    }
}
