//! What must happen to the roots for them to match the pins. This is a pure function.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillpkg_index_format::Name;

use super::Obstacles;
use crate::installed::status::Status;
use crate::installed::survey::{Ours, Surveyed};
use crate::project::lockfile::{Pin, Pins};
use crate::{Code, Error};

pub(crate) enum Action<'a> {
    Write {
        pin: &'a Pin,
        to: PathBuf,
        /// The copy that it replaces, whose edits it takes over unless `discard`.
        old: Option<&'a Ours>,
        discard: bool,
        /// With no `old`, a copy in a root that is being left, whose edits it takes over instead.
        donor: Option<&'a Ours>,
        /// Whether something that is not ours is at `to`, to be saved and then replaced.
        evict: bool,
    },
    Remove {
        old: &'a Ours,
        backup: bool,
    },
}

impl Action<'_> {
    pub(crate) fn name(&self) -> &Name {
        match self {
            Self::Write { pin, .. } => &pin.name,
            Self::Remove { old, .. } => &old.receipt.name,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Write { to, .. } => to,
            Self::Remove { old, .. } => &old.path,
        }
    }
}

#[derive(Default)]
pub(crate) struct Plan<'a> {
    pub actions: Vec<Action<'a>>,
    pub obstacles: Obstacles,
    /// The folders that will be at the right version, but hold the user's changes.
    pub modified: Vec<(&'a Ours, &'a Status)>,
}

impl<'a> Plan<'a> {
    /// The pins whose archives are needed.
    pub(crate) fn wanted(&self) -> Vec<&'a Pin> {
        let mut seen = BTreeSet::new();
        let writes = self.actions.iter().filter_map(|action| match action {
            Action::Write { pin, .. } => Some(*pin),
            Action::Remove { .. } => None,
        });
        writes.filter(|pin| seen.insert(&pin.name)).collect()
    }

    /// Whether the outcome depends on merging edits.
    pub(crate) fn merges(&self) -> bool {
        self.actions.iter().any(|action| {
            matches!(action, Action::Write { old: Some(old), discard: false, .. } | Action::Write { donor: Some(old), .. } if old.status.is_modified())
        })
    }
}

pub(crate) fn plan<'a>(
    survey: &'a [Surveyed],
    pins: &'a Pins,
    revoked: &BTreeSet<Name>,
    forced: &dyn Fn(&Name) -> bool,
) -> Plan<'a> {
    let mut plan = Plan::default();
    for place in survey {
        let wanted = |name: &Name| {
            place.is_target && !revoked.contains(name) && !place.at_home.contains(name)
        };
        let mut used = BTreeSet::new();
        plan.obstacles.extend(place.unreadable.clone());
        for pin in pins.values().filter(|pin| wanted(&pin.name)) {
            let (to, force) = (place.root.folder(&pin.name, &pin.version), forced(&pin.name));
            let copies = place.ours.iter().filter(|ours| ours.receipt.name == pin.name);
            let old = copies.max_by_key(|ours| (ours.path == to, ours.status.holds_work()));
            used.extend(old.map(|old| &old.path));
            let current = old.filter(|old| {
                old.path == to && old.receipt.tree == pin.tree && old.receipt.version == pin.version
            });
            let discard =
                force && old.is_some_and(|old| old.status.holds_work() || old.status.is_modified());
            let leaving = survey
                .iter()
                .filter(|other| !other.is_target && other.prunable.allows(&pin.name))
                .flat_map(|other| &other.ours);
            let donor = leaving
                .filter(|ours| ours.receipt.name == pin.name && old.is_none() && !force)
                .max_by_key(|ours| ours.status.holds_work());
            let spoilt = |old: &Ours| old.status.is_modified() || !old.status.modes.is_empty();
            plan.modified.extend(
                old.or(donor)
                    .filter(|old| !force && old.status.is_modified())
                    .map(|old| (old, &old.status)),
            );
            if current.is_some_and(|old| !force || !spoilt(old)) {
                continue;
            }
            let mut neighbours = place.ours.iter().filter(|ours| ours.receipt.name != pin.name);
            let obstacle = match place.others.get(&to) {
                Some(Some(reason)) => Some(reason.clone()),
                Some(None) if !force => Some(
                    Error::new(
                        Code::Occupied,
                        format!(
                            "{} is in the way of {pin}, and has no sound receipt of this scope",
                            to.display()
                        ),
                    )
                    .hint("move it away, or pass `--force` to replace it after a backup"),
                ),
                _ => neighbours.find(|ours| ours.path == to).map(|ours| {
                    Error::new(
                        Code::Occupied,
                        format!("{} holds `{}`", to.display(), ours.receipt.name),
                    )
                    .hint("remove one of the two skills")
                }),
            };
            plan.obstacles.extend(obstacle.map(|error| (pin.name.clone(), error)));
            let evict = place.others.contains_key(&to);
            plan.actions.push(Action::Write { pin, to, old, discard, donor, evict });
        }
        for old in place.ours.iter().filter(|ours| !used.contains(&ours.path)) {
            let name = &old.receipt.name;
            let stale = pins.contains_key(name) && place.is_target;
            if stale || place.prunable.allows(name) {
                plan.actions.push(Action::Remove {
                    old,
                    backup: old.status.holds_work() || revoked.contains(name),
                });
            }
        }
    }
    // If one copy of a skill cannot change, none does.
    plan.actions.retain(|action| !plan.obstacles.contains_key(action.name()));
    plan
}
