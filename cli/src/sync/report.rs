//! What a trip along the install road did, or would do.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use skillpkg_index_format::{Name, Version};

use super::plan::{Action, Plan};
use crate::Error;
use crate::project::lockfile::Pins;

#[derive(Default, Serialize)]
pub struct InstallReport {
    pub dry_run: bool,
    pub changes: Vec<Change>,
    /// How many skills the lockfile pins.
    pub locked: usize,
    pub backups: Vec<Backup>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct Change {
    pub name: Name,
    pub action: ChangeKind,
    pub version: Version,
    pub previous: Option<Version>,
    /// The folders written.
    pub paths: Vec<PathBuf>,
    /// The folders removed without being replaced.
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
}

#[derive(Serialize)]
pub struct Backup {
    pub of: PathBuf,
    pub path: PathBuf,
}

impl InstallReport {
    pub(super) fn of(
        plan: &Plan,
        old: &Pins,
        new: &Pins,
        revoked: &super::Obstacles,
        dry_run: bool,
    ) -> Self {
        let mut changes: BTreeMap<&Name, Change> = BTreeMap::new();
        let change = |name: &Name, action, version: &Version, previous: Option<&Version>| Change {
            name: name.clone(),
            action,
            version: version.clone(),
            previous: previous.cloned(),
            paths: Vec::new(),
            removed: Vec::new(),
        };
        for (name, pin) in old.iter().chain(new).filter(|(name, _)| old.get(name) != new.get(name))
        {
            changes.insert(
                name,
                match (old.get(name), new.get(name)) {
                    (Some(old), Some(new)) => {
                        change(name, ChangeKind::Updated, &new.version, Some(&old.version))
                    }
                    (None, _) => change(name, ChangeKind::Installed, &pin.version, None),
                    (_, None) => change(name, ChangeKind::Removed, &pin.version, None),
                },
            );
        }
        for action in &plan.actions {
            if let Action::Write { pin, to, old, .. } = action {
                let previous = old.filter(|old| {
                    old.receipt.tree != pin.tree || old.receipt.version != pin.version
                });
                let previous = previous.map(|old| &old.receipt.version);
                let kind =
                    if previous.is_some() { ChangeKind::Updated } else { ChangeKind::Installed };
                let entry = changes.entry(&pin.name).or_insert(change(
                    &pin.name,
                    kind,
                    &pin.version,
                    previous,
                ));
                entry.paths.push(to.clone());
            }
        }
        for action in &plan.actions {
            if let Action::Remove { old, .. } = action {
                let stays = new.contains_key(action.name()) && !revoked.contains_key(action.name());
                let removal = change(
                    action.name(),
                    if stays { ChangeKind::Pruned } else { ChangeKind::Removed },
                    &old.receipt.version,
                    None,
                );
                changes.entry(action.name()).or_insert(removal).removed.push(old.path.clone());
            }
        }
        Self {
            dry_run,
            changes: changes.into_values().collect(),
            locked: new.len(),
            ..Self::default()
        }
    }
}
