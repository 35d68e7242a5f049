//! Putting staged folders in place. Each skill changes by one atomic rename, so an agent sees it
//! wholly old or wholly new, and a failure undoes the renames made so far.

use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_registry::disk::Pending;

use super::Backup;
use super::plan::{Action, Plan};
use super::staging::ASIDE;
use crate::installed::survey::Ours;
use crate::installed::{backup, status::Walk};
use crate::system::paths::real;
use crate::system::platform;
use crate::{Error, Result, Workspace};

enum Step {
    Rename,
    Exchange,
}

/// The renames made so far, which are undone unless the journal is closed.
#[derive(Default)]
struct Journal(Vec<(PathBuf, PathBuf, Step)>);

impl Journal {
    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)?;
        self.0.push((from.to_owned(), to.to_owned(), Step::Rename));
        Ok(())
    }

    /// Leaves what was at `slot` at `live`, and the reverse.
    fn exchange(&mut self, slot: &Path, live: &Path) -> io::Result<()> {
        if platform::exchange(slot, live)? {
            self.0.push((slot.to_owned(), live.to_owned(), Step::Exchange));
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
        for (from, to, step) in self.0.drain(..).rev() {
            // Each folder is whole either way, so a step that cannot be undone is left done.
            match step {
                Step::Exchange => drop(platform::exchange(&from, &to)),
                Step::Rename if from.symlink_metadata().is_ok() => {}
                Step::Rename => drop(fs::rename(&to, &from)),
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
