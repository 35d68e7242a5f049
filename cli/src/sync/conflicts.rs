//! Telling the user of a conflict, and leaving it for them to settle.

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
use crate::skill::compare::TEXT_BYTES;
use crate::skill::compare::conflict::{ConflictKind, FileConflict};
use crate::system::{Code, Diagnostics, Machine, Message, Result};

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

    pub(super) fn describe(&self, machine: &Machine) -> Message {
        let Self { pin, file, .. } = self;
        let (path, subject) = match &self.changes {
            Changes::Edits { folder, .. } => {
                let path = folder.join(&file.file);
                let subject = format!("your changes to {}", machine.show(&path));
                (path, subject)
            }
            Changes::Patch(patch) => {
                let (shown, file) = (machine.show(patch), file.file.display());
                (patch.clone(), format!("the changes to {file} in {shown}"))
            }
        };
        let mut other = pin.to_string();
        if self.is_with_new_patch() {
            other = format!("a change to the patch of `{}`", pin.name);
        }
        let mut text = format!("{subject} cannot be merged with {other}: {}", self.reason());
        let mut hints = Vec::new();
        match (&self.marked, &file.sides) {
            (Some(marked), _) if marked.is_old && self.is_continued => {
                let shown = machine.show(&marked.path);
                text = format!("{shown} is not resolved: it has conflict markers, or is not UTF-8");
            }
            (_, Some(sides)) => text.extend(sides.excerpt().iter().map(|it| format!("\n  {it}"))),
            (_, None) => hints.push(self.other_way_out(machine)),
        }
        if let Some(marked) = &self.marked {
            hints.push(self.how_to_settle(machine, marked));
            let command = machine.command(&format!("update {} --continue", pin.name));
            hints.push(format!("once every conflict is resolved, run {command}"));
        } else if file.sides.is_some() && matches!(self.changes, Changes::Patch(_)) {
            hints.push(self.how_to_begin(machine));
        }
        if let Changes::Edits { .. } = self.changes {
            let diff = machine.command(&format!("diff {}", pin.name));
            hints.push(format!(
                "{diff} shows your changes; `--force` on `install` or `update` takes {}, \
                 after a backup",
                self.other_side()
            ));
        }
        Message {
            hints,
            ..Message::new(Code::MergeConflict, text)
                .skill(&pin.name)
                .path(&path)
        }
    }

    fn is_with_new_patch(&self) -> bool {
        matches!(
            self.changes,
            Changes::Edits {
                is_same_release: true,
                ..
            }
        )
    }

    fn other_side(&self) -> &'static str {
        if self.is_with_new_patch() {
            "the team's version"
        } else {
            "the release"
        }
    }

    fn reason(&self) -> String {
        let other = self.other_side();
        let you = match self.changes {
            Changes::Edits { .. } => "you",
            Changes::Patch(_) => "the patch",
        };
        match self.file.kind {
            ConflictKind::BothEdited => format!("{other} changes the same part"),
            ConflictKind::BothAdded => format!("{you} added it, and so does {other}"),
            ConflictKind::DeletedHere => format!("{you} deleted it, and {other} changes it"),
            ConflictKind::DeletedInRelease => {
                format!("{you} edited it, and {other} deletes it")
            }
            ConflictKind::TooLarge => format!(
                "it is over the limit of {} MiB for a merge",
                TEXT_BYTES >> 20
            ),
            ConflictKind::NoBase => "the old release is not available to merge with".to_owned(),
        }
    }

    /// For a conflict in a patch that has no marked copy yet.
    fn how_to_begin(&self, machine: &Machine) -> String {
        if self.needs_update {
            let update = machine.command(&format!("update {}", self.pin.name));
            format!("run {update} first, to resolve the conflict")
        } else {
            "to resolve the conflict, run the command without `--dry-run`".to_owned()
        }
    }

    fn how_to_settle(&self, machine: &Machine, marked: &MarkedCopy) -> String {
        let shown = machine.show(&marked.path);
        let sides = self.file.sides.as_deref();
        let mut hint = if sides.is_some_and(|it| it.is_binary()) {
            format!("replace {shown} with the `.yours` or `.new` file beside it")
        } else {
            format!("keep the lines that you want in {shown}, and remove the markers")
        };
        if sides.is_some_and(|it| it.has_deletion()) {
            hint += ", or delete that file";
        }
        hint
    }

    /// For a conflict that no choice of contents settles, such as between a file and a folder.
    fn other_way_out(&self, machine: &Machine) -> String {
        let file = self.file.file.display();
        let mut hint = format!("rename or delete {file} in the installed skill");
        if let Changes::Patch(_) = self.changes {
            hint += &format!(
                ", run {}",
                machine.command(&format!("patch {}", self.pin.name))
            );
        }
        hint + ", and try again"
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
