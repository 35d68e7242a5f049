//! Deciding what becomes of a skill's package lock.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use skillpkg_index_format::Digest;

use super::targets::Target;
use super::{SetupRequest, Skills};
use crate::environments::setup::{Rebuild, Resolution};
use crate::environments::{Environments, Staleness};
use crate::installed::scan::Installed;
use crate::ops::errors::{SetupError, SetupNote};
use crate::project::Project;
use crate::project::lockfile::{Locked, Pin};
use crate::skill::packages::{Declared, PackageLock};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::system::text::{MAX_BYTES, read_bytes};
use crate::system::words::some_of;
use crate::system::{Diagnostics, Result};

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Locking {
    /// As [`Locking::Follow`], and the lockfile is not written either.
    Frozen,
    /// A package lock that is out of date is a failure.
    #[default]
    Follow,
    /// One that is out of date is brought up to date.
    Refresh,
    /// So too, and a skill that has none gets one.
    Create { as_of: Option<AsOf> },
}

/// The time after which packages' releases do not count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AsOf {
    /// When each skill was published, or committed.
    Release,
    Time(Timestamp),
}

impl FromStr for AsOf {
    type Err = &'static str;

    /// A date lasts to its end in UTC, so that it means the same to the whole team.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "release" {
            return Ok(Self::Release);
        }
        let end_of_day = |_| {
            let date = Date::strptime("%Y-%m-%d", text)?;
            TimeZone::UTC.to_timestamp(date.at(23, 59, 59, 0))
        };
        let time = text.parse().or_else(end_of_day);
        time.map(Self::Time).or(Err(
            "give a date such as 2026-07-01, a time such as 2026-07-01T12:00:00Z, or `release`",
        ))
    }
}

/// What is done to a skill's lock.
enum Action {
    Leave,
    /// Pin what it lacks, and keep the versions that still fit.
    Complete,
    /// Choose all versions again.
    Replace {
        as_of: Option<AsOf>,
    },
}

/// | the run | a skill with a lock | one with packages and no lock |
/// |---|---|---|
/// | `--lock` with `--as-of` or `--force` | replace | replace |
/// | `--lock` | complete | complete |
/// | refreshes locks, or adds packages to the skill | complete | leave |
/// | any other | leave | leave |
fn action(target: &Target, request: &SetupRequest, has_packages: bool) -> Action {
    let has_lock = target.recipe.lock.is_some();
    match request.locking {
        _ if !has_lock && !has_packages => Action::Leave,
        Locking::Create { as_of } if as_of.is_some() || request.rebuild == Rebuild::Always => {
            Action::Replace { as_of }
        }
        Locking::Create { .. } => Action::Complete,
        Locking::Refresh if has_lock => Action::Complete,
        _ if has_lock && !target.accepted.is_empty() => Action::Complete,
        _ => Action::Leave,
    }
}

/// Gives the target's recipe the part of its lock that stays, and a way to pin the rest.
pub(super) fn plan(
    project: &Project,
    environments: &Environments,
    target: &mut Target,
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let copy = target.copy();
    let needs = environments.needs_by(copy, &target.recipe);
    let has_packages = !needs.declared.is_empty();
    let Some(pin) = target
        .pinned
        .as_ref()
        .and_then(|it| project.lockfile.pins.get(it))
    else {
        if has_packages && matches!(request.locking, Locking::Create { .. }) {
            let not_pinned = SetupError::not_pinned(copy, "--lock");
            if matches!(request.skills, Skills::Named(_)) {
                return Err(not_pinned.into());
            }
            diagnostics.note(not_pinned);
        }
        return require_current(environments, copy);
    };
    let (preferred, as_of) = match action(target, request, has_packages) {
        Action::Leave => return require_current(environments, copy),
        Action::Complete => (target.recipe.lock.clone().unwrap_or_default(), None),
        Action::Replace { as_of } => (PackageLock::default(), as_of),
    };
    let kept = preferred.current_part(&copy.path, &needs.declared);
    if !needs.has_outdated_lock && target.recipe.lock.as_ref() == Some(&kept) {
        return Ok(());
    }

    if copy
        .receipt
        .as_ref()
        .is_some_and(|receipt| !receipt.is_of(pin))
    {
        return Err(SetupError::OtherRelease(pin.name.clone()).into());
    }
    let as_of = match as_of {
        Some(AsOf::Release) => Some(release_time(project, pin)?),
        Some(AsOf::Time(time)) => Some(time),
        None => None,
    };
    let edited = edited_files(copy, &needs.declared);
    if !edited.is_empty() {
        let skill = target.name.clone();
        diagnostics.warn(SetupNote::LockedWithEdits { skill, edited });
    }
    target.recipe.lock = Some(kept);
    target.recipe.resolution = Some(Resolution { preferred, as_of });
    target.is_relocked = true;
    Ok(())
}

/// Says which packages a new lock has at other versions than the old one.
pub(super) fn note_moved_pins(target: &Target, diagnostics: &mut Diagnostics) {
    if !target.is_relocked {
        return;
    }
    let (Some(old), Some(new)) = (&target.saved_lock, &target.recipe.lock) else {
        return;
    };
    let old = old.versions();
    let mut moved = Vec::new();
    for (package, versions) in new.versions() {
        if let Some(before) = old.get(&package).filter(|before| **before != versions) {
            moved.push(format!(
                "{package} {} -> {}",
                some_of(before),
                some_of(versions)
            ));
        }
    }
    if !moved.is_empty() {
        let skill = target.name.clone();
        diagnostics.note(SetupNote::MovedPins { skill, moved });
    }
}

/// Fails if a copy has a lock that is out of date.
fn require_current(environments: &Environments, copy: &Installed) -> Result<()> {
    match environments.state(copy) {
        Some(state) if state.reason == Some(Staleness::LockOutOfDate) => {
            Err(environments.not_ready(copy, state).into())
        }
        _ => Ok(()),
    }
}

fn release_time(project: &Project, pin: &Pin) -> Result<Timestamp> {
    let time = match &pin.from {
        Locked::Release { registry, .. } => {
            let index = Registries::of_scope(project)?
                .named(registry)?
                .current(pin.published_name())?;
            let release = index.releases.iter().find(|it| it.version == pin.version);
            release.map(|release| release.published)
        }
        Locked::Source {
            commit: Some(_), ..
        } => Sources::new(project.context).pinned(pin)?.commit_time(),
        Locked::Source { commit: None, .. } => None,
    };
    Ok(time.ok_or_else(|| SetupError::NoReleaseDate(pin.name.clone()))?)
}

/// The files that declare packages, and that are not in a copy as they were installed.
fn edited_files(copy: &Installed, declared: &Declared) -> Vec<String> {
    let Some(receipt) = &copy.receipt else {
        return Vec::new();
    };
    let mut files = declared.usual_files();
    files.retain(|file| {
        let installed = receipt.files.iter().find(|(path, _)| path.as_str() == file);
        let found = read_bytes(&copy.path.join(file), MAX_BYTES)
            .ok()
            .map(Digest::of);
        installed.map(|(_, record)| record.sha256) != found
    });
    files
}
