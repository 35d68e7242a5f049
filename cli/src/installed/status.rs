//! How an installed folder differs from its receipt.
//!
//! Hashing every file on every run would be the main cost of an install with nothing to do. So a
//! folder that was found clean is remembered by a fingerprint of its files' sizes, inodes and
//! change times, which no program can set back. Windows has no such time, so there nothing is
//! remembered.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use fs_err as fs;
use skillpkg_index_format::{Digest, SkillPath};
use skillpkg_registry::disk;

use super::receipt::Receipt;
use super::unlocked::has_name_of_code;
use super::walk::Walk;
use crate::project::Scope;
use crate::system::Machine;
use crate::system::platform::has_settled;
use crate::system::words::some_of;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Status {
    pub edited: Vec<SkillPath>,
    /// Where each edited file is, since the disk may spell its accents another way.
    pub spellings: BTreeMap<SkillPath, PathBuf>,
    pub missing: Vec<SkillPath>,
    pub added: Vec<PathBuf>,
    /// What packing would leave out and may be the user's, such as `.env`. It is no modification.
    pub private: Vec<PathBuf>,
    /// What programs made, such as `node_modules`, and empty folders.
    pub generated: Vec<PathBuf>,
    /// Whether one of those is a folder that may hold the user's files, such as a `node_modules`
    /// that `setup` did not make.
    pub has_own_folders: bool,
    /// The files at or under the private paths that an interpreter may load.
    pub hidden_code: Vec<PathBuf>,
    /// Files whose executable bit is not the release's.
    pub modes: Vec<SkillPath>,
    /// Changes when anything does, except deep inside a repository, a venv or a generated folder.
    pub fingerprint: String,
}

impl Status {
    /// Compares `folder` with its receipt. With no cache, every file is hashed.
    pub(crate) fn of(
        folder: &Path,
        receipt: &Receipt,
        cache: Option<&StatusCache>,
    ) -> io::Result<Self> {
        let started = SystemTime::now();
        let Walk {
            mut status,
            present,
            newest,
        } = Walk::of(folder, receipt)?;
        if !cache.is_some_and(|cache| cache.known.contains(&status.fingerprint)) {
            status.find_edits(folder, receipt, present)?;
        }
        if let Some(cache) = cache
            && has_settled(newest, started)
            && !status.is_modified()
        {
            cache.remember(&status.fingerprint);
        }
        Ok(status)
    }

    /// Like [`Status::of`], but takes the files that no interpreter would load to be unedited.
    pub(super) fn of_code(folder: &Path, receipt: &Receipt) -> io::Result<Self> {
        let mut walk = Walk::of(folder, receipt)?;
        walk.present
            .retain(|(path, on_disk)| receipt.files[path].executable || has_name_of_code(on_disk));
        walk.status.find_edits(folder, receipt, walk.present)?;
        Ok(walk.status)
    }

    fn find_edits(
        &mut self,
        folder: &Path,
        receipt: &Receipt,
        files: Vec<(SkillPath, PathBuf)>,
    ) -> io::Result<()> {
        for (path, on_disk) in files {
            let file = fs::File::open(folder.join(&on_disk))?;
            let (sha256, _) = Digest::of_copy(file, io::sink())?;
            if sha256 != receipt.files[&path].sha256 {
                self.spellings.insert(path.clone(), on_disk);
                self.edited.push(path);
            }
        }
        self.edited.sort();
        Ok(())
    }

    /// Whether the folder, which may have been moved to `folder` since, is still as it was found.
    pub(crate) fn still_holds(&self, folder: &Path, receipt: &Receipt) -> bool {
        Walk::of(folder, receipt).is_ok_and(|walk| walk.status.fingerprint == self.fingerprint)
    }

    pub(crate) fn is_modified(&self) -> bool {
        !self.edited.is_empty() || !self.missing.is_empty() || !self.added.is_empty()
    }

    /// Whether deleting the folder would lose something that the user wrote.
    pub(crate) fn holds_work(&self) -> bool {
        !self.edited.is_empty()
            || !self.added.is_empty()
            || !self.private.is_empty()
            || self.has_own_folders
    }

    pub(crate) fn bytecode_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.generated
            .iter()
            .filter(|it| it.ends_with("__pycache__"))
    }

    /// Such as "SKILL.md edited, notes.md added".
    pub(crate) fn summary(&self) -> String {
        let edited = self.edited.iter().map(|path| format!("{path} edited"));
        let missing = self.missing.iter().map(|path| format!("{path} missing"));
        let added = self
            .added
            .iter()
            .map(|path| format!("{} added", path.display()));
        some_of(edited.chain(missing).chain(added))
    }
}

/// The fingerprints of one scope's folders that are known to be clean.
pub(crate) struct StatusCache {
    path: PathBuf,
    known: BTreeSet<String>,
    /// Those that this run found clean.
    clean: Mutex<BTreeSet<String>>,
}

impl StatusCache {
    pub(crate) fn load(machine: &Machine, scope: &Scope) -> Self {
        let path = machine.cache_dir.join("status").join(scope.id());
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        Self {
            path,
            known: text.lines().map(str::to_owned).collect(),
            clean: Mutex::default(),
        }
    }

    fn remember(&self, fingerprint: &str) {
        let mut clean = self.clean.lock().unwrap_or_else(PoisonError::into_inner);
        clean.insert(fingerprint.to_owned());
    }

    /// A cache that cannot be written costs only time.
    pub(crate) fn save(self) {
        let clean = self
            .clean
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        if clean != self.known {
            disk::replace(&self.path, Vec::from_iter(clean).join("\n").as_bytes()).ok();
        }
    }
}
