//! What can be wrong with a source or a skill in one, and the sentences for it.

mod packing;
mod reading;

pub(super) use packing::PackNote;
pub(crate) use packing::{PackError, PackProblem, SameName};
pub(super) use reading::{ChoiceError, SiteFault, Skipped, SourceError, ZipFault};
