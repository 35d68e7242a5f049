//! What must happen to the roots for them to match the pins. This is a pure function.
//!
//! For each placement, the first row that applies:
//!
//! | the skill | at its place is | without `--force` | with it |
//! |---|---|---|---|
//! | is revoked | anything | its copies are removed | the same |
//! | is not trusted | anything | blocked | blocked |
//! | | a link to its copy in another target | nothing | nothing |
//! | | the pinned release, unchanged | nothing | nothing |
//! | | the pinned release, changed | nothing, and it is reported | replace, without the edits |
//! | | a source folder, a newer receipt, or another skill's copy | blocked | blocked |
//! | is being imported | a folder with its content | adopt | adopt |
//! | | anything else that is not ours | blocked | evict |
//! | takes the place of another of its name | | replace, with nothing of the user's | the same |
//! | has another release in this root | | replace, with the edits | replace, without them |
//! | is being switched on or off | nothing | move its copy | the same |
//! | has a copy in a root that is being left | nothing | create, with its edits | create |
//! | | nothing | create | create |
//!
//! Any other copy of a pinned skill in a target is removed, and the rest are left to
//! [`may_prune`]. If one copy of a skill is blocked none changes, except that a revoked one goes,
//! and that a trusted skill's folder is still adopted.

mod action;
mod links;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillpkg_index_format::Name;

pub(super) use action::{Action, Edits, NewLink, Predecessor, Removal};

use super::errors::{Modified, Obstacle};
use super::stage::{Outcome, Staged};
use super::verdicts::Verdicts;
use crate::installed::pruning::{Leftover, may_prune};
use crate::installed::survey::{Foreign, Found, ManagedCopy, RootSurvey, Survey};
use crate::installed::unlocked::Provenance;
use crate::project::lockfile::{Pin, Pins};
use crate::project::placement::{LinkPlacement, Placement};
use crate::system::{Error, ScopeKind};

pub(super) struct Inputs<'a> {
    pub scope: ScopeKind,
    pub pins: &'a Pins,
    pub placements: &'a [Placement<'a>],
    pub links: &'a [LinkPlacement<'a>],
    /// The places of those that are as they should be.
    pub current_links: BTreeSet<PathBuf>,
    /// Whether inactive copies are only moved, and none is made or updated.
    pub only_switches: bool,
    pub survey: &'a Survey,
    pub verdicts: &'a Verdicts,
    /// The skills that `--force` reaches.
    pub forced: BTreeSet<Name>,
    /// The skills that take the place of another of their name.
    pub replaced: BTreeSet<Name>,
    /// The skills that the command takes away.
    pub dropped: BTreeSet<Name>,
    /// The skills that have no pin, but may be needed by one whose source is lost.
    pub spared: BTreeSet<Name>,
    pub adoptable: BTreeSet<PathBuf>,
    /// The folders that hold another tool's unedited copy of the skill that belongs there.
    pub unedited: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub actions: Vec<Action>,
    /// The skills that stay as they are, and why.
    pub blocked: BTreeMap<Name, Vec<Obstacle>>,
    /// The folders that will still hold the user's changes.
    pub modified: Vec<Modified>,
    /// The folders that will still hold left-out code that came with the clone.
    pub with_cloned_code: Vec<Arc<ManagedCopy>>,
    inactive_folders: BTreeSet<PathBuf>,
}

pub(super) fn plan(inputs: &Inputs) -> Plan {
    let mut planner = Planner {
        inputs,
        plan: Plan::default(),
        kept: BTreeSet::new(),
    };
    let unreadable = inputs
        .survey
        .roots
        .iter()
        .flat_map(|root| root.unreadable.iter().cloned());
    for (name, error) in unreadable.chain(inputs.verdicts.untrusted.clone()) {
        planner.plan.block(&name, Obstacle::Failed(error));
    }
    for placement in inputs.placements {
        if !inputs
            .verdicts
            .revoked_pins
            .contains_key(&placement.pin.name)
        {
            planner.place(placement);
        }
    }
    for root in &inputs.survey.roots {
        planner.prune(root);
    }
    let mut plan = planner.plan;
    let inactive = inputs.survey.roots.iter().filter(|root| root.is_inactive);
    plan.inactive_folders = inactive.map(|it| it.root.path.clone()).collect();
    links::plan(inputs, &mut plan);
    plan.hold_back_blocked(inputs.verdicts);
    plan
}

struct Planner<'a> {
    inputs: &'a Inputs<'a>,
    plan: Plan,
    /// The copies that stay or are replaced, and so are not pruned.
    kept: BTreeSet<&'a PathBuf>,
}

impl<'a> Planner<'a> {
    fn place(&mut self, placement: &'a Placement) {
        let found = self.inputs.survey.at(placement);
        if found.leads_to_other_copy {
            return;
        }
        let to_move = found.to_move(placement.pin);
        if found.is_inactive && self.inputs.only_switches && to_move.is_none() {
            self.kept.extend(found.copy.map(|copy| &copy.path));
            return;
        }
        let is_forced = self.inputs.forced.contains(&placement.pin.name);
        let pin = placement.pin.clone();
        let is_other_skill = self.inputs.replaced.contains(&pin.name);
        let folder = placement.folder.clone();
        if let Some(obstacle) = self.obstacle(placement, &found, is_forced) {
            self.plan.block(&pin.name, obstacle);
        } else if self.inputs.adoptable.contains(&folder) {
            self.plan.actions.push(Action::Adopt { pin, folder });
        } else if found.foreign.is_some() {
            let beside = if is_other_skill {
                None
            } else {
                found.copy.cloned()
            };
            let is_same_skill = self.inputs.unedited.contains(&folder);
            self.plan.actions.push(Action::Evict {
                pin,
                folder,
                beside,
                is_same_skill,
            });
        } else if let Some(copy) = found.copy {
            self.kept.insert(&copy.path);
            let old = self.predecessor(copy, is_forced);
            let is_pinned_release = copy.path == folder && copy.receipt.is_of(&pin);
            let has_changes = copy.status.is_modified()
                || !copy.status.modes.is_empty()
                || copy.status.bytecode_folders().next().is_some()
                || !copy.left_out_code.is_empty();
            if !is_pinned_release || (is_forced && has_changes) {
                self.plan.actions.push(Action::Replace { pin, folder, old });
            } else if !copy.code_from(Provenance::Clone).is_empty() {
                self.plan.with_cloned_code.push(copy.clone());
            }
        } else if !is_other_skill && let Some(copy) = to_move {
            self.kept.insert(&copy.path);
            self.plan.actions.push(Action::Move {
                folder: placement.root.folder(&pin.name, &copy.receipt.version),
                copy: copy.clone(),
                is_inactive: found.is_inactive,
            });
        } else {
            let mut moved = None;
            if !is_forced
                && !is_other_skill
                && let Some(copy) = found
                    .counterpart
                    .or_else(|| self.copy_being_left(&pin.name))
            {
                moved = Some(self.predecessor(copy, is_forced));
            }
            self.plan
                .actions
                .push(Action::Create { pin, folder, moved });
        }
    }

    fn obstacle(&self, placement: &Placement, found: &Found, is_forced: bool) -> Option<Obstacle> {
        let name = placement.pin.name.clone();
        let folder = found.place.to_owned();
        if let Some(other) = found.other_skill {
            return Some(Obstacle::HoldsOtherSkill {
                name,
                folder,
                other: other.clone(),
            });
        }
        match found.foreign? {
            Foreign::Source => Some(Obstacle::SourceFolder { name, folder }),
            Foreign::NewerReceipt(cause) => Some(Obstacle::NewerReceipt {
                name,
                cause: cause.clone(),
            }),
            _ if is_forced || self.inputs.adoptable.contains(&folder) => None,
            _ if self.inputs.unedited.contains(&folder) => None,
            Foreign::Users | Foreign::Link(_) => Some(Obstacle::InTheWay {
                pin: Box::new(placement.pin.clone()),
                scope: self.inputs.scope,
                folder,
                can_force: !self.inputs.only_switches,
            }),
        }
    }

    /// Decides what becomes of a copy's edits, and notes those that are kept.
    fn predecessor(&mut self, copy: &Arc<ManagedCopy>, is_forced: bool) -> Predecessor {
        let edits = if self.inputs.replaced.contains(&copy.receipt.name) {
            Edits::Abandon
        } else if is_forced {
            Edits::Discard
        } else if self.is_revoked(copy) {
            Edits::MergeOrDiscard
        } else {
            Edits::Merge
        };
        if edits.are_merged() && copy.status.is_modified() {
            self.plan.modified.push(Modified {
                name: copy.receipt.name.clone(),
                folder: copy.path.clone(),
                status: copy.status.clone(),
            });
        }
        Predecessor {
            copy: copy.clone(),
            edits,
        }
    }

    /// A copy that will be pruned from a root that is no target, if possible one that holds work.
    fn copy_being_left(&self, name: &Name) -> Option<&'a Arc<ManagedCopy>> {
        let mut leaving = Vec::new();
        for root in self
            .inputs
            .survey
            .roots
            .iter()
            .filter(|root| !root.is_target)
        {
            let copies = root.managed.get(name).into_iter().flatten();
            leaving.extend(copies.filter(|copy| self.may_prune(root, copy)));
        }
        leaving
            .into_iter()
            .max_by_key(|copy| copy.status.holds_work())
    }

    fn prune(&mut self, root: &RootSurvey) {
        for copy in root.copies().filter(|copy| !self.kept.contains(&copy.path)) {
            let name = &copy.receipt.name;
            let is_surplus = root.is_target && self.inputs.pins.contains_key(name);
            if is_surplus || self.may_prune(root, copy) {
                let is_revoked = self.inputs.verdicts.revoked_pins.contains_key(name);
                let reason = if is_revoked {
                    Removal::Revoked
                } else {
                    Removal::Unneeded
                };
                self.plan.actions.push(Action::Remove {
                    copy: copy.clone(),
                    reason,
                });
            }
        }
    }

    fn may_prune(&self, root: &RootSurvey, copy: &ManagedCopy) -> bool {
        let name = &copy.receipt.name;
        if self.inputs.spared.contains(name) && !self.is_revoked(copy) {
            return false;
        }
        let leftover = Leftover {
            is_wanted: self.inputs.pins.contains_key(name) && !self.is_revoked(copy),
            was_written: root.written.contains(name),
            is_dropped: self.inputs.dropped.contains(name),
        };
        may_prune(root.role, leftover)
    }

    fn is_revoked(&self, copy: &ManagedCopy) -> bool {
        self.inputs.verdicts.revoked_copies.contains_key(&copy.path)
    }
}

impl Plan {
    pub(super) fn block(&mut self, name: &Name, obstacle: Obstacle) {
        self.blocked.entry(name.clone()).or_default().push(obstacle);
    }

    /// Takes back the actions of the blocked skills. A revoked copy of one is removed instead.
    fn hold_back_blocked(&mut self, verdicts: &Verdicts) {
        for action in std::mem::take(&mut self.actions) {
            if !self.blocked.contains_key(action.name()) {
                self.actions.push(action);
                continue;
            }
            match action {
                // It changes none of the skill's files.
                Action::Adopt { .. } if !verdicts.untrusted.contains_key(action.name()) => {
                    self.actions.push(action)
                }
                Action::Replace {
                    old: Predecessor { copy, .. },
                    ..
                }
                | Action::Remove { copy, .. }
                    if verdicts.revoked_copies.contains_key(&copy.path) =>
                {
                    self.modified
                        .retain(|modified| modified.folder != copy.path);
                    self.actions.push(Action::Remove {
                        copy,
                        reason: Removal::Revoked,
                    });
                }
                _ => {}
            }
        }
    }

    /// Whether `folder` is the place of an inactive copy.
    pub(super) fn is_inactive(&self, folder: &Path) -> bool {
        folder
            .parent()
            .is_some_and(|root| self.inactive_folders.contains(root))
    }

    /// Drops all that is about other skills.
    pub(super) fn keep_only(&mut self, names: &BTreeSet<Name>) {
        self.actions.retain(|action| names.contains(action.name()));
        self.blocked.retain(|name, _| names.contains(name));
        self.modified.retain(|it| names.contains(&it.name));
        self.with_cloned_code
            .retain(|it| names.contains(&it.receipt.name));
    }

    /// Leaves more skills as they are.
    pub(super) fn go_on_without(&mut self, blocked: Vec<(Name, Obstacle)>, verdicts: &Verdicts) {
        for (name, obstacle) in blocked {
            self.block(&name, obstacle);
        }
        self.hold_back_blocked(verdicts);
    }

    /// Brings the plan in line with how the merges went.
    pub(super) fn apply_merge_results(&mut self, staged: &Staged, verdicts: &Verdicts) {
        for folder in staged.values() {
            if let Outcome::Conflicts(obstacles) = &folder.outcome {
                for obstacle in obstacles {
                    self.block(&folder.name, obstacle.clone());
                }
            }
        }
        self.hold_back_blocked(verdicts);
        for action in &mut self.actions {
            let Some(folder) = action.destination().and_then(|(_, path)| staged.get(path)) else {
                continue;
            };
            let (Action::Create {
                moved: Some(old), ..
            }
            | Action::Replace { old, .. }) = action
            else {
                continue;
            };
            // The release may be exactly what the user had made of the old one.
            self.modified
                .retain(|modified| modified.folder != old.copy.path);
            if folder.is_settled {
                old.edits = Edits::Settled;
            }
            match &folder.outcome {
                Outcome::Modified(modified) => self.modified.push((**modified).clone()),
                Outcome::EditsDiscarded => old.edits = Edits::Discard,
                Outcome::AsPublished | Outcome::Conflicts(_) | Outcome::Copied(_) => {}
            }
        }
    }

    pub(super) fn obstacles_of(&self, names: &BTreeSet<Name>) -> Vec<Error> {
        let obstacles = names
            .iter()
            .filter_map(|name| self.blocked.get(name))
            .flatten();
        obstacles.cloned().map(Error::from).collect()
    }

    /// The pins whose archives are needed.
    pub(super) fn pins_to_fetch(&self) -> Vec<&Pin> {
        let mut seen = BTreeSet::new();
        let pins = self
            .actions
            .iter()
            .filter_map(|action| Some(action.destination()?.0));
        pins.filter(|pin| seen.insert(&pin.name)).collect()
    }

    /// Whether the outcome depends on merging edits.
    pub(super) fn has_merges(&self) -> bool {
        let mut predecessors = self.actions.iter().filter_map(Action::predecessor);
        predecessors.any(|old| old.edits.are_merged() && old.copy.status.is_modified())
    }
}
