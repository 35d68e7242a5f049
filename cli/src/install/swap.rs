//! Putting staged folders in place. Each skill changes by one atomic rename, so an agent sees it
//! wholly old or wholly new, and a failure undoes the renames made so far.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fs_err as fs;
use skillpkg_registry::disk::{self, Pending};

use super::Backup;
use super::plan::{Action, Plan};
use super::survey::Ours;
use crate::edits::{Walk, backup};
use crate::machine::real;
use crate::roots::Root;
use crate::{Code, Error, Note, Result, Workspace, platform};

/// Ends the name of a folder that was moved out of a root and may not have been replaced yet.
const ASIDE: &str = "aside";

/// The folders in which new copies are built and old ones die. They are removed when dropped.
pub(super) struct Staging<'a> {
    workspace: &'a Workspace<'a>,
    /// A dry run stages in the cache, to try merges.
    scratch: Option<tempfile::TempDir>,
    /// For each root that has needed one, its staging folder.
    made: Mutex<Vec<(PathBuf, PathBuf)>>,
}

impl<'a> Staging<'a> {
    /// Clears away what a killed run left.
    pub(super) fn new(workspace: &'a Workspace, targets: &[Root], dry_run: bool) -> Result<Self> {
        let scratch = dry_run.then(|| workspace.client.cache().scratch()).transpose()?;
        let this = Self { workspace, scratch, made: Mutex::default() };
        if !dry_run {
            this.clear(&workspace.scope.private_path("staging")?)?;
            targets.iter().try_for_each(|root| this.clear(&this.beside(&root.path)))?;
        }
        Ok(this)
    }

    /// Where a root on another file system is staged. Each scope has its own, under its own lock.
    fn beside(&self, root: &Path) -> PathBuf {
        let scope = skillpkg_index_format::Digest::of(
            self.workspace.scope.folder.as_os_str().as_encoded_bytes(),
        );
        real(root).with_file_name(format!(".skillpkg-staging-{}", scope.short()))
    }

    fn clear(&self, folder: &Path) -> Result<()> {
        let Workspace { context, .. } = self.workspace;
        let real_folder = folder.symlink_metadata().is_ok_and(|found| found.is_dir());
        for left in
            std::fs::read_dir(folder).into_iter().flatten().flatten().filter(|_| real_folder)
        {
            if left.path().extension().is_some_and(|end| end == ASIDE) {
                let saved =
                    backup::save(context.machine, &left.path(), "recovered".as_ref(), false)?;
                let text = format!(
                    "an interrupted run left a folder, now in {}",
                    context.machine.show(&saved)
                );
                context.client.note(Note::plain(text));
            }
        }
        Ok(disk::remove(folder)?)
    }

    /// A free path on the file system of `folder`'s root, outside that root.
    pub(super) fn slot(&self, folder: &Path, index: usize) -> Result<PathBuf> {
        let root = folder.parent().unwrap_or(folder);
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            made.iter().find(|(known, _)| known == root).map(|(_, staging)| staging.as_path());
        if let Some(staging) = known.or(self.scratch.as_ref().map(|scratch| scratch.path())) {
            return Ok(staging.join(index.to_string()));
        }
        let target = real(root);
        let existing = target.ancestors().find(|path| path.exists()).unwrap_or(&target);
        let private = &self.workspace.scope.private;
        let staging = if platform::same_file_system(private, existing)? {
            private.join("staging")
        } else if existing != target || platform::same_file_system(&target, &target.join(".."))? {
            self.beside(root)
        } else {
            let message = format!(
                "{} is a mount point, so nothing can be moved into it whole",
                root.display()
            );
            return Err(Error::new(Code::Io, message).hint("mount the folder above it instead"));
        };
        fs::create_dir_all(&staging)?;
        made.push((root.to_owned(), staging.clone()));
        Ok(staging.join(index.to_string()))
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        let made = std::mem::take(self.made.get_mut().unwrap_or_else(PoisonError::into_inner));
        for (_, staging) in made {
            // What cannot be cleared now is cleared by the next run.
            self.clear(&staging).ok();
        }
    }
}

/// The renames made so far, which are undone unless the journal is closed.
#[derive(Default)]
struct Journal(Vec<(PathBuf, PathBuf, bool)>);

impl Journal {
    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)?;
        self.0.push((from.to_owned(), to.to_owned(), false));
        Ok(())
    }

    /// Leaves what was at `slot` at `live`, and the reverse.
    fn exchange(&mut self, slot: &Path, live: &Path) -> io::Result<()> {
        if platform::exchange(slot, live)? {
            self.0.push((slot.to_owned(), live.to_owned(), true));
            return Ok(());
        }
        let aside = slot.with_extension(ASIDE);
        self.rename(live, &aside)?;
        self.rename(slot, live)?;
        self.rename(&aside, slot)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        for (from, to, exchanged) in self.0.drain(..).rev() {
            // Each folder is whole either way, so a step that cannot be undone is left done.
            match exchanged {
                true => drop(platform::exchange(&from, &to)),
                false if from.symlink_metadata().is_ok() => {}
                false => drop(fs::rename(&to, &from)),
            }
        }
    }
}

/// Carries out the plan, then puts `files` (the lockfile, then the manifest) in place.
pub(super) fn swap(
    workspace: &Workspace,
    plan: &Plan,
    slots: &[PathBuf],
    files: Vec<Pending>,
) -> Result<Vec<Backup>> {
    let save = |from: &Path, of: &Path, lean| {
        let path = backup::save(workspace.machine, from, of.file_name().unwrap_or_default(), lean)?;
        Ok::<_, Error>(Backup { of: of.to_owned(), path })
    };
    let mut backups = Vec::new();
    for action in &plan.actions {
        if let Action::Write { to, evict: true, .. } = action {
            backups.push(save(to, to, false)?);
        }
        if let Action::Write { old: Some(old), discard: true, .. }
        | Action::Remove { old, backup: true } = action
        {
            backups.push(save(&old.path, &old.path, true)?);
        }
    }
    workspace.client.checkpoint()?;

    let mut journal = Journal::default();
    let mut retired: Vec<(&Ours, &Path)> = Vec::new();
    let mut steps: Vec<_> = plan.actions.iter().zip(slots).collect();
    steps.sort_by_key(|(action, _)| matches!(action, Action::Write { .. }));
    for (action, slot) in steps {
        match action {
            Action::Remove { old, .. } => {
                journal.rename(&old.path, slot)?;
                retired.push((old, slot));
            }
            Action::Write { to, old: None, evict: true, .. } => journal.exchange(slot, to)?,
            Action::Write { to, old: None, .. } => {
                if let Some(root) = to.parent().filter(|root| !root.exists()) {
                    fs::create_dir_all(real(root))?;
                }
                journal.rename(slot, to)?;
            }
            Action::Write { to, old: Some(old), evict, .. } => {
                if *evict {
                    journal.rename(to, &slot.with_extension("evicted"))?;
                }
                // The new copy takes the old one's name first, so there are never two or none.
                journal.exchange(slot, &old.path)?;
                if old.path != *to {
                    journal.rename(&old.path, to)?;
                }
                retired.push((old, slot));
            }
        }
    }
    // Someone may have saved a file since the survey.
    for (old, now) in retired {
        if !Walk::of(now, &old.receipt)
            .is_ok_and(|walk| walk.status.fingerprint == old.status.fingerprint)
        {
            backups.push(save(now, &old.path, true)?);
        }
    }
    for file in files {
        file.commit()?;
        // With the lockfile in place the roots match it, and running again finishes the rest.
        journal.0.clear();
    }
    journal.0.clear();
    Ok(backups)
}
