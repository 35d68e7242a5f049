//! One operation a command. Each takes plain options and returns a report.

pub mod cache;
pub mod check;
pub mod diff;
pub mod doctor;
pub mod import;
pub mod install;
pub mod list;
pub mod lookup;
pub mod new;
pub mod offered;
pub mod outdated;
pub mod pack;
pub mod publish;
pub mod read;
pub mod registry;
pub mod remove;
pub mod run;
pub mod setup;
mod sign;
pub mod update;
pub mod verify;

pub use crate::agents::Layout;
pub use crate::agents::{Agent, Identity, Rule};
pub use crate::environments::setup::Permissions;
pub use crate::environments::{Readiness, State};
pub use crate::skill::lints::Finding;
pub use crate::sources::Spec;
pub use crate::sync::{Backup, Change, ChangeKind, InstallReport};
