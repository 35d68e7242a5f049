//! How a command wants a sync to go.

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::Name;

use crate::installed::conflicts::Conflicts;
use crate::project::DryRun;
use crate::project::manifest::Age;
use crate::project::patches::PatchFile;
use crate::skill::compare::conflict::{FileConflict, Settlement};
use crate::skill::patch::Patch;
use crate::system::Result;
use crate::system::paths::RealPath;

#[derive(Default)]
pub(crate) struct Options {
    pub dry_run: DryRun,
    pub lockfile: LockMode,
    /// Whether the user's edits are only a warning even where the lockfile is locked.
    pub expects_edits: bool,
    pub existing: Existing,
    pub missing: Missing,
    pub on_blocked: OnBlocked,
    /// The skills that the command names.
    pub named: BTreeSet<Name>,
    /// Whether only those change, by their pins as they are, and no shared file does.
    pub only_switches: bool,
    /// Another tool's unedited copies, which are replaced after a backup.
    pub unedited: BTreeSet<RealPath>,
    /// Replaces every registry's `minimum-age`.
    pub minimum_age: Option<Age>,
    /// The skills whose conflicts the user has settled.
    pub continued: BTreeMap<Name, Conflicts>,
    /// The patches that are to replace what their files hold.
    pub new_patches: BTreeMap<Name, (PatchFile, Patch)>,
}

impl Options {
    /// What the user has decided on for a conflict in the skill `name`, if they have.
    pub(super) fn settlement(
        &self,
        name: &Name,
        conflict: &FileConflict,
    ) -> Result<Option<Settlement>> {
        match self.continued.get(name) {
            Some(conflicts) => conflicts.settlement(conflict),
            None => Ok(None),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum LockMode {
    #[default]
    Update,
    /// Any departure from the lockfile is a failure.
    Locked,
}

/// What becomes of a folder that the user made or changed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Existing {
    #[default]
    Keep,
    /// It is replaced, after a backup. If the command names skills, this reaches only them and
    /// those whose pins change.
    Replace,
    /// One that has exactly a named skill's content becomes ours. Any other is kept.
    Adopt,
}

impl Existing {
    pub fn of_force_flag(force: bool) -> Self {
        if force { Self::Replace } else { Self::Keep }
    }
}

/// What becomes of a pinned skill that has no copy in a target.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Missing {
    #[default]
    Install,
    Leave,
}

/// What happens when a skill that the command is about cannot be put in place. Any other skill
/// that cannot is left as it is, and reported.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum OnBlocked {
    /// Nothing changes.
    #[default]
    Fail,
    /// It keeps its old pin, and the others go on.
    Hold,
    /// It is pinned all the same, and its folders stay as they are.
    Report,
    /// It is pinned all the same, and a skill that stays behind earns only a warning. A release
    /// that is not trusted is still never pinned anew.
    Warn,
}

impl OnBlocked {
    pub(super) fn pins_blocked_skills(self) -> bool {
        matches!(self, Self::Report | Self::Warn)
    }
}

/// Whether the user is told to run `setup` for the new skills that need it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetupHint {
    Show,
    /// The command goes on to set them up.
    Hide,
}
