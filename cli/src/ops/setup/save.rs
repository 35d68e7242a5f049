//! Writing what `setup` added and locked into the team's files.

use super::author;
use super::locks::Locking;
use super::targets::{Progress, Target};
use crate::environments::setup::Setup;
use crate::project::Project;
use crate::project::package_locks::PackageLocks;
use crate::system::{ChangedMeanwhile, Result};

/// Fails if a target's changes could not be saved. Once it is built, its old environment is gone.
pub(super) fn check(project: &Project, setup: &Setup, target: &Target) -> Result<()> {
    let Some(name) = &target.pinned else {
        return author::check_files(setup, target);
    };
    if !target.accepted.is_empty() {
        project
            .manifest
            .clone()
            .add_packages(name, &target.accepted)?;
    }
    if target.is_relocked {
        let locks = PackageLocks::of(project.context.scope);
        locks.check_listed()?;
        locks.check_folder(&locks.folder(name))?;
    }
    Ok(())
}

/// Every file is written beside its place before the first is put there. The lockfile goes first,
/// since it is what stops a version of skillpkg that would ignore the rest.
pub(super) fn save(project: &Project, targets: &[Target], locking: &Locking) -> Result<()> {
    let mut built: Vec<_> = targets
        .iter()
        .filter_map(|it| Some((it.pinned.as_ref()?, it)))
        .collect();
    built.retain(|(name, target)| target.progress == Progress::Built && project.has(name));
    if built.is_empty() || *locking == Locking::Frozen {
        return Ok(());
    }
    let locks = PackageLocks::of(project.context.scope);
    locks.check_listed()?;
    let mut locked = project.lockfile.package_locks() | locks.names();
    let mut manifest = project.manifest.clone();
    let mut new_locks = Vec::new();
    let mut lock_files = Vec::new();
    for (name, target) in built {
        if !target.accepted.is_empty() {
            manifest.add_packages(name, &target.accepted)?;
        }
        if target.is_relocked
            && let Some(lock) = &target.recipe.lock
        {
            let found = locks.read(name).unwrap_or_default();
            let saved = target.saved_lock.clone().unwrap_or_default();
            if found.files != saved.files || found.conflicts != saved.conflicts {
                return Err(ChangedMeanwhile(locks.folder(name)).into());
            }
            lock_files.extend(locks.prepare(name, lock)?);
            new_locks.push((name, lock));
            if lock.files.is_empty() {
                locked.remove(name);
            } else {
                locked.insert(name.clone());
            }
        }
    }
    let lockfile = project
        .lockfile
        .prepare(&project.lockfile.pins, &manifest, locked)?;
    let manifest = manifest.prepare()?;
    let _commit = project.context.client.settings.interrupt.begin_commit();
    for file in lockfile.into_iter().chain(manifest) {
        file.commit()?;
    }
    for file in lock_files {
        file.commit()?;
    }
    for (name, lock) in new_locks {
        locks.remove_others(name, lock)?;
    }
    Ok(())
}
