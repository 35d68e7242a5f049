//! The sentences for a conflict, and for how to resolve it.

use super::{Changes, Conflict};
use crate::installed::conflicts::MarkedCopy;
use crate::skill::compare::TEXT_BYTES;
use crate::skill::compare::conflict::ConflictKind;
use crate::system::{Code, Machine, Message};

impl Conflict {
    pub(in crate::sync) fn describe(&self, machine: &Machine) -> Message {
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
                "{diff} shows your changes; to take {} without them, after a backup, repeat \
                 this command with `--force`",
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
