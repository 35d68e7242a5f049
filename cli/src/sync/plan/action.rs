//! One change to one folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillpkg_index_format::Name;

use crate::installed::backup::Extent;
use crate::installed::survey::{ManagedCopy, OurLink};
use crate::installed::unlocked::Provenance;
use crate::project::lockfile::Pin;
use crate::system::paths::RealPath;

pub(in crate::sync) enum Action {
    /// Puts a skill in a free place. It may take over from a copy in a root that is being left,
    /// which another action removes.
    Create {
        pin: Pin,
        folder: PathBuf,
        moved: Option<Predecessor>,
    },
    /// Puts a release in place of our own copy, whose folder may have another name.
    Replace {
        pin: Pin,
        folder: PathBuf,
        old: Predecessor,
    },
    /// Puts a skill in place of something that is not ours. If we have a copy beside it, the new
    /// one gets its settings, and another action removes it.
    Evict {
        pin: Pin,
        folder: PathBuf,
        beside: Option<Arc<ManagedCopy>>,
        /// Whether another tool installed this skill there. Its settings then come along.
        is_same_skill: bool,
    },
    /// Gives a receipt to a folder that has the release's content already.
    Adopt {
        pin: Pin,
        folder: PathBuf,
    },
    Remove {
        copy: Arc<ManagedCopy>,
        reason: Removal,
    },
    /// Moves a copy, as it is, from its root to that root's inactive folder, or back.
    Move {
        copy: Arc<ManagedCopy>,
        folder: PathBuf,
        is_inactive: bool,
    },
    Link(NewLink),
    Unlink {
        folder: PathBuf,
        link: OurLink,
    },
}

/// A link to a working folder, in a free place.
pub(in crate::sync) struct NewLink {
    pub name: Name,
    pub working_folder: RealPath,
    pub folder: PathBuf,
    /// An agent that would not follow it, and so needs a copy.
    pub refused_by: Option<String>,
}

/// The copy that a new folder takes over from. Its `.env` and environments come along, unless it
/// is of another skill.
#[derive(Clone)]
pub(in crate::sync) struct Predecessor {
    pub copy: Arc<ManagedCopy>,
    pub edits: Edits,
}

/// What becomes of the user's edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::sync) enum Edits {
    /// A conflict blocks the skill.
    Merge,
    /// The old release is revoked and must go, so a conflict leaves them in a backup.
    MergeOrDiscard,
    /// They had conflicts, and the user may have settled those by giving some of them up.
    Settled,
    Discard,
    /// The old copy is another skill's, so the user's settings stay behind too.
    Abandon,
}

impl Edits {
    pub(in crate::sync) fn are_merged(self) -> bool {
        matches!(self, Self::Merge | Self::MergeOrDiscard | Self::Settled)
    }

    /// Left-out code of this provenance, or a less trusted one, is not copied. In a new folder, what
    /// came with a clone could no longer be told from the user's own.
    pub(in crate::sync) fn dropped_code(self) -> Provenance {
        match self {
            Self::Merge | Self::MergeOrDiscard | Self::Settled => Provenance::OtherMachine,
            Self::Discard | Self::Abandon => Provenance::Unknown,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::sync) enum Removal {
    Unneeded,
    /// The skill is revoked and gets no other folder. The backup is the evidence.
    Revoked,
}

impl Action {
    pub(in crate::sync) fn name(&self) -> &Name {
        match self {
            Self::Create { pin, .. }
            | Self::Replace { pin, .. }
            | Self::Evict { pin, .. }
            | Self::Adopt { pin, .. } => &pin.name,
            Self::Remove { copy, .. } | Self::Move { copy, .. } => &copy.receipt.name,
            Self::Link(link) => &link.name,
            Self::Unlink { link, .. } => link.name(),
        }
    }

    /// The pin and the place of the folder that it builds from an archive, if it builds one.
    pub(in crate::sync) fn destination(&self) -> Option<(&Pin, &Path)> {
        match self {
            Self::Create { pin, folder, .. }
            | Self::Replace { pin, folder, .. }
            | Self::Evict { pin, folder, .. }
            | Self::Adopt { pin, folder } => Some((pin, folder)),
            Self::Remove { .. } | Self::Move { .. } | Self::Link(_) | Self::Unlink { .. } => None,
        }
    }

    /// Whether it only makes a place free, and so must come before any that fills one.
    pub(in crate::sync) fn vacates(&self) -> bool {
        match self {
            Self::Move { is_inactive, .. } => *is_inactive,
            Self::Remove { .. } | Self::Unlink { .. } => true,
            _ => false,
        }
    }

    pub(in crate::sync) fn predecessor(&self) -> Option<Predecessor> {
        match self {
            Self::Create { moved, .. } => moved.clone(),
            Self::Replace { old, .. } => Some(old.clone()),
            Self::Evict { beside, .. } => beside.clone().map(|copy| Predecessor {
                copy,
                edits: Edits::Discard,
            }),
            _ => None,
        }
    }

    /// What must be saved first: whatever cannot be restored from the lockfile.
    pub(in crate::sync) fn backup(&self) -> Option<(&Path, Extent)> {
        let (copy, loses_something) = match self {
            Self::Create { .. } | Self::Adopt { .. } | Self::Move { .. } | Self::Link(_) => {
                return None;
            }
            Self::Unlink { link, .. } => match link {
                OurLink::To(..) => return None,
                OurLink::Copy(copy) => (copy, copy.status.holds_work()),
            },
            Self::Evict { folder, .. } => return Some((folder, Extent::Whole)),
            Self::Replace {
                old: Predecessor { copy, edits },
                ..
            } => {
                let has_changes = copy.status.holds_work() || copy.status.is_modified();
                let drops_code = !copy.code_from(edits.dropped_code()).is_empty();
                let drops_edits = !edits.are_merged() || *edits == Edits::Settled;
                (copy, drops_code || (drops_edits && has_changes))
            }
            Self::Remove { copy, reason } => (
                copy,
                *reason == Removal::Revoked || copy.status.holds_work(),
            ),
        };
        if loses_something || !copy.is_accounted_for {
            return Some((&copy.path, Extent::Skill));
        }
        None
    }
}
