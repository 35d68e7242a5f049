//! Where new copies are built and old ones are dropped: outside every root, on the root's file
//! system.
//!
//! A folder that has been in a root may hold a file that was saved at the last moment. So unless
//! the commit that moved it here has finished, it is looked at before it is deleted.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fs_err as fs;
use tempfile::TempDir;

use super::errors::SyncError;
use super::warnings::SyncWarning;
use crate::installed::backup::{Backup, Extent};
use crate::installed::receipt::Receipt;
use crate::installed::status::Status;
use crate::project::roots::Root;
use crate::project::{Context, DryRun, Scope};
use crate::system::copy::{discard, is_folder};
use crate::system::paths::real;
use crate::system::{Diagnostics, Machine, Result, platform};

/// The extension of a folder that was moved out of a root and may not have been replaced yet.
pub(super) const ASIDE: &str = "aside";
/// The extension of a slot that is exchanged with something that is not ours.
pub(super) const EVICTED: &str = "evicted";

/// The staging folders of one run. They are removed when it is closed or dropped.
pub(super) struct Staging<'a> {
    context: Context<'a>,
    dry_run: DryRun,
    /// A dry run stages in the cache, to try merges.
    scratch: OnceCell<TempDir>,
    /// For each root that has needed one, its staging folder.
    folders: RefCell<BTreeMap<PathBuf, PathBuf>>,
    slots_taken: Cell<usize>,
    /// Whether a commit has begun to move folders, and has not finished.
    pub is_swapping: Cell<bool>,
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
        if dry_run == DryRun::No {
            let mut folders = vec![scope.private_path("staging")?];
            folders.extend(targets.iter().map(|root| beside(&root.real, scope)));
            for folder in folders {
                rescue(context.machine, &folder, diagnostics)?;
                discard(&folder)?;
            }
        }
        Ok(Self {
            context,
            dry_run,
            scratch: OnceCell::new(),
            folders: RefCell::default(),
            slots_taken: Cell::new(0),
            is_swapping: Cell::new(false),
        })
    }

    /// A free path from which something can be renamed to `folder`.
    pub(super) fn slot(&self, folder: &Path) -> Result<PathBuf> {
        let name = self
            .slots_taken
            .replace(self.slots_taken.get() + 1)
            .to_string();
        if self.dry_run == DryRun::Yes {
            return Ok(self.scratch()?.join(name));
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

    fn scratch(&self) -> Result<&Path> {
        if let Some(scratch) = self.scratch.get() {
            return Ok(scratch.path());
        }
        let scratch = self.context.client.cache().scratch()?;
        Ok(self.scratch.get_or_init(|| scratch).path())
    }

    fn folder_for(&self, root: &Path) -> Result<PathBuf> {
        let scope = self.context.scope;
        let target = real(root);
        let existing = nearest_existing(&target);
        if platform::same_file_system(&scope.private, existing)? {
            return Ok(scope.private.join("staging"));
        }
        if *existing == *target && !platform::same_file_system(&target, &target.join(".."))? {
            return Err(SyncError::MountPoint {
                root: root.to_owned(),
            }
            .into());
        }
        Ok(beside(&target, scope))
    }

    /// Removes the folders. What cannot be saved or removed now is left for the next run.
    pub(super) fn close(&self, diagnostics: &mut Diagnostics) {
        for folder in self.folders.take().into_values() {
            if self.is_swapping.get()
                && let Err(cause) = rescue(self.context.machine, &folder, diagnostics)
            {
                diagnostics.warn(SyncWarning::LeftInStaging { folder, cause });
            } else {
                discard(&folder).ok();
            }
        }
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        self.close(&mut Diagnostics::default());
    }
}

/// Whether the folder `from` can be moved to `to` by a rename.
pub(super) fn can_rename(from: &Path, to: &Path) -> std::io::Result<bool> {
    let root = real(&to.with_file_name(""));
    platform::same_file_system(from, nearest_existing(&root))
}

fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|it| it.exists()).unwrap_or(path)
}

/// Where a root on another file system is staged. Each scope has its own, under its own lock.
fn beside(real_root: &Path, scope: &Scope) -> PathBuf {
    real_root.with_file_name(format!(".skillpkg-staging-{}", scope.id()))
}

/// Makes a backup of each slot that may be the only copy of something.
///
/// | the slot | it is saved if |
/// |---|---|
/// | has a receipt | it holds the user's work, or cannot be read |
/// | has none, and may have come out of a root without one | always |
/// | has none otherwise, since it is half built or half deleted | never |
fn rescue(machine: &Machine, staging: &Path, diagnostics: &mut Diagnostics) -> Result<()> {
    if !is_folder(staging) {
        return Ok(());
    }
    for entry in fs::read_dir(staging)? {
        let slot = entry?.path();
        let is_foreign = slot
            .extension()
            .is_some_and(|it| it == ASIDE || it == EVICTED);
        let (of, extent) = match Receipt::of_any_folder(&slot) {
            Ok(Some(receipt)) if is_folder(&slot) => {
                if Status::of(&slot, &receipt, None).is_ok_and(|status| !status.holds_work()) {
                    continue;
                }
                (slot.with_file_name(receipt.name.as_str()), Extent::Skill)
            }
            _ if is_foreign => (slot.clone(), Extent::Whole),
            _ => continue,
        };
        let path = Backup::save(machine, &of, &slot, extent)?.path;
        diagnostics.warn(SyncWarning::Recovered { path });
    }
    Ok(())
}
