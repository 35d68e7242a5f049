//! Leaving a conflict for the user to resolve, and clearing it away afterwards.

mod errors;

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillpkg_index_format::{Name, Range};

use super::errors::Obstacle;
use super::plan::{Action, Plan};
use super::stage::Outcome;
use super::warnings::SyncWarning;
use super::{Prepared, Request};
use crate::installed::backup::Backup;
use crate::installed::conflicts::{Conflicts, MarkedCopy, StoppedChange};
use crate::project::lockfile::Pin;
use crate::project::manifest::{Requirement, Requirements};
use crate::skill::compare::conflict::FileConflict;
use crate::system::{Diagnostics, Result};

#[derive(Debug, Clone)]
pub(super) struct Conflict {
    /// What the changes were to be merged with.
    pub pin: Pin,
    pub changes: Changes,
    pub file: FileConflict,
    pub marked: Option<MarkedCopy>,
    /// Whether the user had been asked to settle it before this run.
    pub is_continued: bool,
    /// Whether this command cannot leave a marked copy, as `update` would.
    pub needs_update: bool,
}

/// Where the changes are that conflict with a release.
#[derive(Debug, Clone)]
pub(super) enum Changes {
    /// In an installed folder.
    Edits {
        folder: PathBuf,
        /// Whether only the team's patch is new to it.
        is_same_release: bool,
    },
    /// In this file.
    Patch(PathBuf),
}

impl Conflict {
    pub(super) fn obstacle(pin: &Pin, changes: Changes, file: FileConflict) -> Obstacle {
        Obstacle::Conflict(Box::new(Self {
            pin: pin.clone(),
            changes,
            file,
            marked: None,
            is_continued: false,
            needs_update: false,
        }))
    }
}

impl Request<'_> {
    /// Leaves a marked copy of each file that conflicts, except for the skills that are `held`.
    pub(super) fn mark_conflicts(
        &self,
        plan: &mut Plan,
        held: &BTreeSet<Name>,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        for (name, obstacles) in &mut plan.blocked {
            let mut conflicts: Vec<&mut Conflict> = Vec::new();
            for obstacle in obstacles {
                if let Obstacle::Conflict(conflict) = obstacle
                    && conflict.file.sides.is_some()
                {
                    conflicts.push(conflict);
                }
            }
            if conflicts.is_empty() || held.contains(name) {
                continue;
            }
            let change = self.stopped_change(&conflicts[0].pin);
            let (mut folder, backup) = Conflicts::begin(self.project.context, change)?;
            if let Some(Backup { path, .. }) = backup {
                let name = name.clone();
                diagnostics.warn(SyncWarning::ConflictsSuperseded { name, path });
            }
            for conflict in conflicts {
                let label = match conflict.changes {
                    Changes::Edits { .. } => "edits",
                    Changes::Patch(_) => "patch",
                };
                conflict.marked = folder.mark(label, &conflict.file)?;
                conflict.is_continued = self.options.continued.contains_key(name);
            }
            folder.save()?;
        }
        Ok(())
    }

    fn stopped_change(&self, pin: &Pin) -> StoppedChange {
        let range_in = |skills: &Requirements| skills.get(&pin.name).map(Requirement::range);
        let is_new = |range: &Range| {
            !range.is_any() && Some(range) != range_in(&self.project.manifest.skills).as_ref()
        };
        StoppedChange {
            from: self
                .project
                .lockfile
                .pins
                .get(&pin.name)
                .map(|old| old.tree),
            to: pin.clone(),
            entry: StoppedChange::entry_in(&self.project.manifest, &pin.name),
            range: range_in(&self.skills).filter(is_new),
        }
    }
}

/// Clears away the conflicts of the skills that have now moved on, or gone.
pub(super) fn clear_finished(prepared: &Prepared, backups: &mut Vec<Backup>) -> Result<()> {
    let Request {
        project, options, ..
    } = &prepared.request;
    let plan = &prepared.attempt.plan;
    for name in Conflicts::names(project.context.scope) {
        let is_rebuilt = |action: &Action| *action.name() == name && action.predecessor().is_some();
        let has_moved_on = prepared.pins().get(&name) != project.lockfile.pins.get(&name)
            || options.continued.contains_key(&name)
            || plan.actions.iter().any(is_rebuilt);
        if has_moved_on && !prepared.is_held(&name) && !plan.blocked.contains_key(&name) {
            let stored = Conflicts::load(project.context.scope, &name);
            let mut known = stored.as_ref();
            // What the user had settled is then in no merge.
            let mut staged = prepared.attempt.staged.values();
            let has_lost_edits =
                staged.any(|it| it.name == name && matches!(it.outcome, Outcome::EditsDiscarded));
            if !has_lost_edits {
                known = options.continued.get(&name).or(known);
            }
            backups.extend(Conflicts::clear(project.context, &name, known)?);
        }
    }
    Ok(())
}
