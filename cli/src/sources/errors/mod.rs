//! What can be wrong with a source or a skill in one, and the sentences for it.

mod choosing;
mod entries;
mod packing;
mod reading;

pub(super) use choosing::{ChoiceError, ChoiceNote, Skipped};
pub(super) use entries::{EntryError, EntryName};
pub(crate) use packing::{PackError, PackNote, PackProblem, SameName};
pub(super) use reading::{ArchiveFault, SiteFault, SourceError};
