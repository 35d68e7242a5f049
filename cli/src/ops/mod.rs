//! One operation for each command. None imports another.
//!
//! An operation takes the context, plain options and the run's diagnostics, and returns a report,
//! whose fields are the command's JSON.

pub mod agents;
pub mod audit;
pub mod available;
pub mod cache;
pub mod check;
pub mod deprecate;
pub mod diff;
pub mod doctor;
mod errors;
pub mod exec;
pub mod grep;
pub mod hook;
pub mod import;
pub mod info;
pub mod install;
pub mod list;
pub mod new;
pub mod outdated;
pub mod pack;
pub mod patch;
pub mod publish;
pub mod read;
pub mod registry;
pub mod remove;
pub mod run;
pub mod search;
pub mod setup;
pub mod status;
pub mod switch;
pub mod update;
pub mod verify;
pub mod why;

use skillpkg_index_format::{IndexFile, Name, Range, Release};

use self::errors::InfoError;
use crate::sources::registries::{ConfiguredRegistry, RegistryFlag};
use crate::sync::resolve::usable;
use crate::system::{Message, Result};

pub use crate::agents::{Agent, Identity, Layout, Rule};
pub use crate::environments::setup::{Permissions, Rebuild};
pub use crate::environments::{Missing, Readiness, State};
pub use crate::installed::backup::Backup;
pub use crate::installed::listing::{BudgetReport, RootReport};
pub use crate::project::activation::Off;
pub use crate::skill::compare::{Difference, FileDifference, Highlight};
pub use crate::skill::imports::offers::{Group, Offer, OfferKind};
pub use crate::skill::imports::{Ecosystem, Undeclared};
pub use crate::skill::invisible::reveal;
pub use crate::skill::lints::Finding;
pub use crate::skill::packages::{Added, BadName};
pub use crate::sources::packing::Selection;
pub use crate::sources::registries::notes::ReleaseNotes;
pub use crate::sources::{Aside, Available, AvailableSkill, Item, Picker, Spec, Typed};
pub use crate::sync::{Change, ChangeKind, Existing, LockMode, Replaced, SetupHint, SyncReport};

/// Tells the user some facts and asks a question. It fails unless the answer is yes.
pub type Confirm<'a> = &'a dyn Fn(&[Message], &str) -> Result<()>;

/// The release that `NAME@RANGE` means to someone who looks at it. It is the highest that can be
/// installed, so that they review what they would get, or else the highest of any status.
fn release_in<'i>(
    registry: &ConfiguredRegistry,
    index: &'i IndexFile,
    name: &Name,
    range: &Range,
) -> Result<&'i Release> {
    let mut releases = usable(index).into_iter().chain(index.releases.iter().rev());
    if let Some(release) = releases.find(|release| range.matches(&release.version)) {
        return Ok(release);
    }
    let error = InfoError::NoneInRange {
        name: name.clone(),
        range: range.clone(),
        registry: RegistryFlag::of(registry),
    };
    Err(error.into())
}
