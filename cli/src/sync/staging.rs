//! Where new copies are built and old ones are dropped: outside every root, on the root's file
//! system.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;
use tempfile::TempDir;

use super::errors::{SyncError, SyncWarning};
use crate::project::roots::Root;
use crate::project::{Context, DryRun, Scope};
use crate::system::copy::{discard, is_folder};
use crate::system::paths::real;
use crate::system::{Diagnostics, Result, platform};

/// The extension of a folder that was moved out of a root and may not have been replaced yet.
pub(super) const ASIDE: &str = "aside";

/// The staging folders of one run. They are removed when it is closed or dropped.
pub(super) struct Staging<'a> {
    scope: &'a Scope,
    /// A dry run stages in the cache, to try merges.
    scratch: Option<TempDir>,
    /// For each root that has needed one, its staging folder.
    folders: RefCell<BTreeMap<PathBuf, PathBuf>>,
    slots_taken: Cell<usize>,
}

impl<'a> Staging<'a> {
    /// Clears away what a killed run left.
    pub(super) fn new(
        context: Context<'a>,
        targets: &[Root],
        dry_run: DryRun,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let scope = context.scope;
        let mut scratch = None;
        if dry_run == DryRun::Yes {
            scratch = Some(context.client.cache().scratch()?);
        } else {
            clear(&scope.private_path("staging")?, diagnostics)?;
            for root in targets {
                clear(&beside(&root.real, scope), diagnostics)?;
            }
        }
        Ok(Self {
            scope,
            scratch,
            folders: RefCell::default(),
            slots_taken: Cell::new(0),
        })
    }

    /// A free path from which something can be renamed to `folder`.
    pub(super) fn slot(&self, folder: &Path) -> Result<PathBuf> {
        let name = self
            .slots_taken
            .replace(self.slots_taken.get() + 1)
            .to_string();
        if let Some(scratch) = &self.scratch {
            return Ok(scratch.path().join(name));
        }
        let root = folder.parent().unwrap_or(folder);
        let mut folders = self.folders.borrow_mut();
        if !folders.contains_key(root) {
            let staging = self.folder_for(root)?;
            fs::create_dir_all(&staging)?;
            folders.insert(root.to_owned(), staging);
        }
        Ok(folders[root].join(name))
    }

    fn folder_for(&self, root: &Path) -> Result<PathBuf> {
        let target = real(root);
        let existing = target
            .ancestors()
            .find(|path| path.exists())
            .unwrap_or(&target);
        if platform::same_file_system(&self.scope.private, existing)? {
            return Ok(self.scope.private.join("staging"));
        }
        if existing == target && !platform::same_file_system(&target, &target.join(".."))? {
            return Err(SyncError::MountPoint {
                root: root.to_owned(),
            }
            .into());
        }
        Ok(beside(&target, self.scope))
    }

    /// Removes the folders, and says where anything went that could not be put back in its root.
    pub(super) fn close(&self, diagnostics: &mut Diagnostics) {
        for folder in self.folders.take().into_values() {
            // What cannot be cleared now is cleared by the next run.
            clear(&folder, diagnostics).ok();
        }
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        self.close(&mut Diagnostics::default());
    }
}

/// Where a root on another file system is staged. Each scope has its own, under its own lock.
fn beside(real_root: &Path, scope: &Scope) -> PathBuf {
    real_root.with_file_name(format!(".skillpkg-staging-{}", scope.id()))
}

/// Removes a staging folder. A copy that was set aside may be the only one, so it is kept.
fn clear(folder: &Path, diagnostics: &mut Diagnostics) -> io::Result<()> {
    if is_folder(folder) {
        for entry in fs::read_dir(folder)? {
            let left = entry?.path();
            if left.extension().is_some_and(|extension| extension == ASIDE) {
                let now = jiff::Timestamp::now().as_nanosecond();
                let path = folder.with_file_name(format!("recovered-{now}"));
                fs::rename(left, &path)?;
                diagnostics.note(SyncWarning::Recovered { path });
            }
        }
    }
    discard(folder)
}
