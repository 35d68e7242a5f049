//! What a new release would do to the work of those who published before.

use skillpkg_index_format::{Digest, IndexFile, Release, Status, Version};

use super::candidate::{Candidate, Provenance};
use crate::installed::receipt::Receipt;
use crate::ops::errors::{PublishError, PublishWarning};
use crate::sources::origin::OriginChange;
use crate::sources::registries::ConfiguredRegistry;
use crate::system::{Result, ScopeKind, platform};

/// The highest release whose content is `tree`.
fn release_of<'i>(index: &'i IndexFile, tree: &Digest) -> Option<&'i Release> {
    index.releases.iter().rev().find(|old| old.tree == *tree)
}

/// The active releases after `base` that `new` would take the place of. A backport, whose version
/// is below them, leaves them in use.
fn undone(index: &IndexFile, base: &Release, new: &Release) -> Vec<Version> {
    let is_undone = |old: &&Release| {
        let is_between = base.version < old.version && old.version < new.version;
        is_between && old.status == Status::Active && old.sha256 != base.sha256
    };
    let undone = index.releases.iter().filter(is_undone);
    undone.map(|old| old.version.clone()).collect()
}

/// An installed copy, or a pin, lacks whatever was released after it.
pub(super) fn outdated_copy(
    index: &IndexFile,
    skill: &Candidate,
    new: &Release,
) -> Option<PublishError> {
    let package = match &skill.from {
        Provenance::Typed(package) => package,
        Provenance::Locked(upstream) if !upstream.is_target => return None,
        Provenance::Locked(upstream) => {
            return outdated(index, index.get(&upstream.version)?, new, upstream.scope);
        }
    };
    let receipt = match Receipt::of_any_folder(&package.on_disk()?) {
        Ok(receipt) => receipt?,
        Err(_) if index.releases.is_empty() => return None,
        Err(_) => {
            let name = new.name.clone();
            return Some(PublishError::UnknownBase { name });
        }
    };
    // A copy from a source, or from another registry, may have the content under another version.
    let base = match index.get(&receipt.version) {
        Some(same) if same.tree == receipt.tree => same,
        _ => release_of(index, &receipt.tree)?,
    };
    outdated(index, base, new, receipt.scope)
}

fn outdated(
    index: &IndexFile,
    base: &Release,
    new: &Release,
    scope: ScopeKind,
) -> Option<PublishError> {
    let undone = undone(index, base, new);
    if undone.is_empty() {
        return None;
    }
    Some(PublishError::OutdatedCopy {
        name: new.name.clone(),
        base: base.version.clone(),
        undone,
        scope,
    })
}

/// The release that `new` follows, with the commit that it came from, if both have one origin.
pub(super) fn last_commit<'i>(
    index: &'i IndexFile,
    new: &Release,
) -> Option<(&'i Version, &'i str)> {
    let last = index.latest()?;
    let is_elsewhere = OriginChange::of(last.origin.as_ref(), new.origin.as_ref()).is_some();
    if is_elsewhere || last.version > new.version {
        return None;
    }
    Some((&last.version, last.origin.as_ref()?.commit.as_deref()?))
}

/// What the publisher may not have meant.
pub(super) fn warnings_to_confirm(
    index: &IndexFile,
    skill: &Candidate,
    new: &Release,
) -> Vec<PublishWarning> {
    let mut found = Vec::new();
    if let Some(last) = index.latest().or(index.releases.last())
        && let Some(change) = OriginChange::of(last.origin.as_ref(), new.origin.as_ref())
    {
        found.push(PublishWarning::NewOrigin {
            name: new.name.clone(),
            change,
            is_mirror: skill.typed().is_none(),
        });
    }
    // A mirror's new patch or package makes other content of the same upstream files.
    if let Some(last) = index.releases.last()
        && last.status == Status::Revoked
        && last.origin == new.origin
        && new.origin.as_ref().is_some_and(|it| it.commit.is_some())
    {
        let (name, version) = (new.name.clone(), last.version.clone());
        found.push(PublishWarning::SameCommitAsRevoked { name, version });
    }
    if let Some(base) = release_of(index, &new.tree) {
        let undone = undone(index, base, new);
        if !undone.is_empty() {
            found.push(PublishWarning::GoesBack {
                name: new.name.clone(),
                base: base.version.clone(),
                undone,
            });
        }
    }
    found
}

/// Whether `old` has the skill's content, and may differ in which files are executable, which a
/// `tree` leaves out. Windows has no such bit, so a difference there is not the author's.
pub(super) fn may_differ_in_modes(old: &Release, skill: &Candidate) -> bool {
    platform::HAS_MODES
        && old.status != Status::Revoked
        && old.tree == skill.tree
        && old.sha256 != Digest::of(&skill.archive.bytes)
}

pub(super) fn differs_in_modes(
    target: &ConfiguredRegistry,
    old: &Release,
    skill: &Candidate,
) -> Result<bool> {
    if !may_differ_in_modes(old, skill) {
        return Ok(false);
    }
    let archive = target.registry.archive(old)?;
    Ok(archive.open()?.files()? != skill.archive.files)
}
