//! What a sync did, or would do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_index_format::{Name, Version};

use super::errors::Obstacle;
use super::plan::{Action, Plan, Removal};
use super::replacing::Replaced;
use crate::installed::backup::Backup;
use crate::installed::survey::ManagedCopy;
use crate::project::DryRun;
use crate::project::lockfile::{Pin, Pins};

#[derive(Default, Serialize)]
pub struct SyncReport {
    pub dry_run: bool,
    pub changes: Vec<Change>,
    /// How many skills the lockfile pins.
    pub locked: usize,
    pub backups: Vec<Backup>,
    /// The folders that were given a receipt.
    #[serde(skip)]
    pub(crate) adopted: Vec<PathBuf>,
    /// The user's folders that are where a skill belongs.
    #[serde(skip)]
    pub(crate) in_the_way: Vec<(Name, PathBuf)>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub name: Name,
    pub action: ChangeKind,
    pub version: Version,
    pub previous: Option<Version>,
    /// It is there if `previous` was another skill of this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced: Option<Replaced>,
    /// The folders written.
    #[serde(serialize_with = "crate::system::json::paths")]
    pub paths: Vec<PathBuf>,
    /// The folders removed without being replaced.
    #[serde(serialize_with = "crate::system::json::paths")]
    pub removed: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Installed,
    Updated,
    Removed,
    /// It stays, but a copy of it went.
    Pruned,
    Enabled,
    Disabled,
    Linked,
    Unlinked,
}

impl Change {
    pub(super) fn new(action: ChangeKind, name: &Name, version: &Version) -> Self {
        Self {
            name: name.clone(),
            action,
            version: version.clone(),
            previous: None,
            replaced: None,
            paths: Vec::new(),
            removed: Vec::new(),
        }
    }

    fn to(pin: &Pin, previous: Option<&Version>) -> Self {
        let action = if previous.is_some() {
            ChangeKind::Updated
        } else {
            ChangeKind::Installed
        };
        Self {
            previous: previous.cloned(),
            ..Self::new(action, &pin.name, &pin.version)
        }
    }
}

/// One entry a skill. What happened to its pin decides the entry, or else what happened to its
/// first folder.
#[derive(Default)]
struct Changes(BTreeMap<Name, Change>);

impl Changes {
    fn add(&mut self, change: Change) -> &mut Change {
        self.0.entry(change.name.clone()).or_insert(change)
    }

    fn add_pins(&mut self, old: &Pins, new: &Pins) {
        for pin in new.values() {
            let before = old.get(&pin.name);
            if before != Some(pin) {
                self.add(Change::to(pin, before.map(|before| &before.version)));
            }
        }
        for pin in old.values().filter(|pin| !new.contains_key(&pin.name)) {
            self.add(Change::new(ChangeKind::Removed, &pin.name, &pin.version));
        }
    }

    fn add_write(&mut self, pin: &Pin, folder: &Path, old: Option<&ManagedCopy>) {
        let other_release = old.map(|old| &old.receipt).filter(|old| !old.is_of(pin));
        let change = Change::to(pin, other_release.map(|old| &old.version));
        self.add(change).paths.push(folder.to_owned());
    }

    /// A link has no version, so it has that of the skill which it stands in for, or 0.0.0.
    fn add_link(&mut self, action: ChangeKind, name: &Name, pins: &Pins) -> &mut Change {
        let version = pins.get(name).map(|pin| pin.version.clone());
        self.add(Change::new(
            action,
            name,
            &version.unwrap_or(Version::new(0, 0, 0)),
        ))
    }

    fn add_links(&mut self, actions: &[Action], pins: &Pins) {
        for action in actions {
            if let Action::Link(link) = action {
                let change = self.add_link(ChangeKind::Linked, &link.name, pins);
                change.paths.push(link.folder.clone());
            }
        }
        for action in actions {
            if let Action::Unlink { folder, link } = action {
                let change = self.add_link(ChangeKind::Unlinked, link.name(), pins);
                change.removed.push(folder.clone());
            }
        }
    }

    /// No agent sees an inactive folder, and a place that is filled again was not left.
    fn keep_visible_paths(&mut self, plan: &Plan) {
        for change in self.0.values_mut() {
            change.paths.retain(|path| !plan.is_inactive(path));
            let written = &change.paths;
            change
                .removed
                .retain(|path| !plan.is_inactive(path) && !written.contains(path));
        }
    }

    fn add_removal(&mut self, copy: &ManagedCopy, action: ChangeKind) {
        let change = Change::new(action, &copy.receipt.name, &copy.receipt.version);
        self.add(change).removed.push(copy.path.clone());
    }
}

impl SyncReport {
    pub(super) fn of(plan: &Plan, old: &Pins, new: &Pins, dry_run: DryRun) -> Self {
        let mut report = Self {
            dry_run: dry_run == DryRun::Yes,
            locked: new.len(),
            ..Self::default()
        };
        let mut changes = Changes::default();
        changes.add_pins(old, new);
        changes.add_links(&plan.actions, new);
        let mut removals = Vec::new();
        for action in &plan.actions {
            match action {
                // An inactive copy that catches up with its pin is no news.
                _ if action
                    .destination()
                    .is_some_and(|(_, it)| plan.is_inactive(it)) => {}
                Action::Create { pin, folder, .. } => changes.add_write(pin, folder, None),
                Action::Replace { pin, folder, old } => {
                    changes.add_write(pin, folder, Some(&old.copy))
                }
                Action::Evict {
                    pin,
                    folder,
                    beside,
                    ..
                } => changes.add_write(pin, folder, beside.as_deref()),
                Action::Adopt { folder, .. } => report.adopted.push(folder.clone()),
                Action::Remove { copy, reason } => removals.push((copy, *reason)),
                Action::Move {
                    copy,
                    is_inactive: true,
                    ..
                } => changes.add_removal(copy, ChangeKind::Disabled),
                Action::Move { copy, folder, .. } => {
                    let change = Change::new(
                        ChangeKind::Enabled,
                        &copy.receipt.name,
                        &copy.receipt.version,
                    );
                    changes.add(change).paths.push(folder.clone());
                }
                Action::Link(_) | Action::Unlink { .. } => {}
            }
        }
        for (copy, reason) in removals {
            let stays = reason == Removal::Unneeded && new.contains_key(&copy.receipt.name);
            changes.add_removal(
                copy,
                if stays {
                    ChangeKind::Pruned
                } else {
                    ChangeKind::Removed
                },
            );
        }
        changes.keep_visible_paths(plan);
        report.changes = changes.0.into_values().collect();
        for obstacle in plan.blocked.values().flatten() {
            if let Obstacle::InTheWay { pin, folder, .. } = obstacle {
                report.in_the_way.push((pin.name.clone(), folder.clone()));
            }
        }
        report
    }
}
