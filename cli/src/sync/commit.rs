//! Putting staged folders in place. Each skill changes by one atomic rename, so an agent sees it
//! wholly old or wholly new, and a failure undoes the renames made so far.
//!
//! The change is made once the lockfile is replaced, or for a switch the user's choices. From there
//! on, running the command again finishes whatever is left.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::{Digest, Name, RECEIPT_FILE};

use super::errors::SyncError;
use super::journal::Journal;
use super::plan::{Action, NewLink};
use super::warnings::SyncWarning;
use super::{Attempt, LockMode, Prepared, conflicts, patch_files};
use crate::environments;
use crate::installed::backup::{Backup, Extent};
use crate::installed::ignoring;
use crate::installed::survey::{ManagedCopy, OurLink};
use crate::project::manifest::Manifest;
use crate::project::package_locks::PackageLocks;
use crate::project::state::CheckoutState;
use crate::skill::packages::PackageLock;
use crate::system::copy::{fingerprint, is_occupied};
use crate::system::paths::real;
use crate::system::text::Replacement;
use crate::system::{Diagnostics, Result};

/// Changes the roots, the lockfile, the manifest and the checkout's state, and returns the backups.
pub(super) fn commit(
    prepared: &Prepared,
    manifest: &Manifest,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Backup>> {
    let project = prepared.request.project;
    let context = project.context;
    let actions = &prepared.attempt.plan.actions;
    let locks = PackageLocks::of(context.scope);
    let mut files = shared_files(prepared, manifest, &locks)?;
    let mut choices = project.choices.prepare(context.scope)?;
    let has_changes = !actions.is_empty() || files.lockfile.is_some() || files.manifest.is_some();
    if has_changes {
        project.check_unchanged()?;
    }
    // Until all is done, the state names the old roots and the new.
    let saved = CheckoutState::load(context.scope)?;
    let mut state = saved.clone();
    record(prepared, &mut state);
    state.save(context.scope, &saved)?;

    let evicted = fingerprints_of_evicted(actions)?;
    let mut backups = Vec::new();
    for (folder, extent) in actions.iter().filter_map(Action::backup) {
        backups.push(Backup::save(context.machine, folder, folder, extent)?);
    }
    let dropped_patches = patch_files::save_dropped(prepared, manifest, &mut backups)?;
    let _commit = context.client.settings.interrupt.begin_commit();
    context.client.checkpoint()?;

    prepared.staging.is_swapping.set(true);
    let mut journal = Journal::default();
    patch_files::write(prepared, &mut journal)?;
    let retired = swap(prepared, &mut journal)?;
    let late = save_late_changes(prepared, &retired, &evicted)?;
    if has_changes {
        project.check_unchanged()?;
    }
    // Once the first of these is in place, nothing is undone.
    let first = files.lockfile.or_else(|| files.manifest.take());
    if let Some(first) = first.or_else(|| choices.take()) {
        first.commit()?;
    }
    journal.keep();
    prepared.staging.is_swapping.set(false);

    for Backup { of, path } in &late {
        let (folder, backup) = (of.clone(), path.clone());
        diagnostics.warn(SyncWarning::SavedMeanwhile { folder, backup });
    }
    backups.extend(late);
    if let Some(Err(error)) = files.manifest.map(Replacement::commit) {
        diagnostics.problem(SyncError::ManifestNotWritten(error));
    } else if let Err(error) = patch_files::delete(&dropped_patches) {
        diagnostics.warn(SyncWarning::NotCleanedUp(error));
    }
    for cleaned in [
        choices.map_or(Ok(()), Replacement::commit),
        settle_state(prepared, &state),
        drop_environments(prepared),
        drop_package_locks(prepared, manifest, &locks),
        conflicts::clear_finished(prepared, &mut backups),
        ignoring::update(project, manifest, diagnostics),
    ] {
        if let Err(error) = cleaned {
            diagnostics.warn(SyncWarning::NotCleanedUp(error));
        }
    }
    // This can take a while, and Ctrl-C must not cost the user the report of what was done.
    prepared.staging.close(diagnostics);
    Ok(backups)
}

fn fingerprints_of_evicted(actions: &[Action]) -> Result<Vec<(&Path, Digest)>> {
    let mut found = Vec::new();
    for action in actions {
        if let Action::Evict { folder, .. } = action {
            found.push((folder.as_path(), fingerprint(folder)?));
        }
    }
    Ok(found)
}

/// Makes a backup of each folder that has left its root, and had changed since it was read.
fn save_late_changes(
    prepared: &Prepared,
    retired: &[(&ManagedCopy, PathBuf)],
    evicted: &[(&Path, Digest)],
) -> Result<Vec<Backup>> {
    let machine = prepared.request.project.context.machine;
    let mut backups = Vec::new();
    for (copy, slot) in retired {
        if !copy.status.still_holds(slot, &copy.receipt) {
            backups.push(Backup::save(machine, &copy.path, slot, Extent::Skill)?);
        }
    }
    for (folder, before) in evicted {
        let slot = &prepared.attempt.staged[*folder].slot;
        if fingerprint(slot)? != *before {
            backups.push(Backup::save(machine, folder, slot, Extent::Whole)?);
        }
    }
    Ok(backups)
}

/// Each one that changes, written beside its place.
#[derive(Default)]
struct SharedFiles {
    lockfile: Option<Replacement>,
    manifest: Option<Replacement>,
}

fn shared_files(
    prepared: &Prepared,
    manifest: &Manifest,
    locks: &PackageLocks,
) -> Result<SharedFiles> {
    let lockfile = &prepared.request.project.lockfile;
    let pins = prepared.pins();
    let is_empty = pins.is_empty() && !manifest.exists() && !lockfile.exists();
    if is_empty || prepared.request.options.only_switches {
        return Ok(SharedFiles::default());
    }
    locks.check_listed()?;
    let mut files = SharedFiles::default();
    if prepared.request.options.lockfile == LockMode::Update {
        files.lockfile = lockfile.prepare(pins, manifest, locks.names().clone())?;
    }
    files.manifest = manifest.prepare()?;
    Ok(files)
}

/// Carries out the actions, removals first. It returns each of our copies that left its root, with
/// where it is now.
fn swap<'a>(
    prepared: &'a Prepared,
    journal: &mut Journal,
) -> Result<Vec<(&'a ManagedCopy, PathBuf)>> {
    let Attempt { plan, staged, .. } = &prepared.attempt;
    let mut actions: Vec<&Action> = plan.actions.iter().collect();
    actions.sort_by_key(|action| !action.vacates());
    let mut retired = Vec::new();
    for action in actions {
        match action {
            Action::Remove { copy, .. } => {
                let slot = prepared.staging.slot(&copy.path)?;
                journal.rename(&copy.path, &slot)?;
                retired.push((&**copy, slot));
            }
            Action::Move { copy, folder, .. } => {
                create_root_of(folder)?;
                let Some(copied) = staged.get(folder) else {
                    journal.rename(&copy.path, folder)?;
                    continue;
                };
                let slot = prepared.staging.slot(&copy.path)?;
                journal.rename(&copied.slot, folder)?;
                journal.rename(&copy.path, &slot)?;
                retired.push((&**copy, slot));
            }
            Action::Unlink { folder, link } => {
                let slot = prepared.staging.slot(folder)?;
                journal.rename(folder, &slot)?;
                if let OurLink::Copy(copy) = link {
                    retired.push((&**copy, slot));
                }
            }
            Action::Create { folder, .. } | Action::Link(NewLink { folder, .. }) => {
                create_root_of(folder)?;
                journal.rename(&staged[folder].slot, folder)?;
            }
            Action::Replace { folder, old, .. } => {
                let slot = &staged[folder].slot;
                // The new copy takes the old one's name first, so there are never two or none.
                journal.exchange(slot, &old.copy.path)?;
                if old.copy.path != *folder {
                    journal.rename(&old.copy.path, folder)?;
                }
                retired.push((&*old.copy, slot.clone()));
            }
            Action::Evict { folder, .. } => journal.exchange(&staged[folder].slot, folder)?,
            Action::Adopt { folder, .. } => {
                let receipt = folder.join(RECEIPT_FILE);
                if is_occupied(&receipt) {
                    journal.exchange(&staged[folder].slot, &receipt)?;
                } else {
                    journal.rename(&staged[folder].slot, &receipt)?;
                }
            }
        }
    }
    Ok(retired)
}

fn create_root_of(folder: &Path) -> std::io::Result<()> {
    match folder.parent() {
        Some(root) if !root.exists() => fs::create_dir_all(real(root)),
        _ => Ok(()),
    }
}

/// Adds what this sync installs to `state`.
fn record(prepared: &Prepared, state: &mut CheckoutState) {
    let context = prepared.request.project.context;
    for root in &prepared.targets.roots {
        if context.roots.is_empty() {
            state
                .roots
                .record(context.scope, &root.path, prepared.pins().keys());
        } else {
            // What was in a `--root` already may be another project's.
            let actions = prepared.attempt.plan.actions.iter();
            let is_written =
                |action: &&Action| !matches!(action, Action::Remove { .. } | Action::Unlink { .. });
            let names = actions.filter(is_written).map(Action::name);
            state.given_roots.record(context.scope, &root.path, names);
        }
    }
    state.record_trees(prepared.pins());
}

/// Forgets what has been pruned, unless something may have been left behind.
fn settle_state(prepared: &Prepared, saved: &CheckoutState) -> Result<()> {
    let mut state = saved.clone();
    let project = prepared.request.project;
    let has_seen_all = project.context.roots.is_empty() && !prepared.request.options.only_switches;
    if has_seen_all && prepared.attempt.plan.blocked.is_empty() {
        state.forget_installs();
        state.given_roots.keep_only(prepared.pins());
        record(prepared, &mut state);
    }
    state.agents.clone_from(&project.state.agents);
    state.save(project.context.scope, saved)
}

fn drop_environments(prepared: &Prepared) -> Result<()> {
    let project = prepared.request.project;
    let Attempt { pins, plan, .. } = &prepared.attempt;
    // A skill that is only switched keeps its environments.
    let is_change = |action: &&Action| {
        action.destination().is_some() || matches!(action, Action::Remove { .. })
    };
    let mut changed: BTreeSet<Name> = plan
        .actions
        .iter()
        .filter(is_change)
        .map(Action::name)
        .cloned()
        .collect();
    for (name, old) in &project.lockfile.pins {
        if pins.get(name) != Some(old) {
            changed.insert(name.clone());
        }
    }
    environments::after_sync(project.context, &changed, pins)
}

/// A package lock goes with its skill, unless the manifest still has an entry for that.
fn drop_package_locks(
    prepared: &Prepared,
    manifest: &Manifest,
    locks: &PackageLocks,
) -> Result<()> {
    let before = &prepared.request.project.lockfile.pins;
    for name in locks.names() {
        let was_there = before.contains_key(name) || prepared.request.options.named.contains(name);
        let stays = prepared.pins().contains_key(name) || manifest.has_extras(name);
        if was_there && !stays && !prepared.request.options.only_switches {
            locks.remove_others(name, &PackageLock::default())?;
        }
    }
    Ok(())
}
