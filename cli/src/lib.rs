//! One machine and one project: manifests, lockfiles, roots, agents and environments.
//!
//! This library is internal to the `skillpkg` program: its API changes without notice. It never
//! prints, exits or reads a variable. Each operation in [`ops`] returns a report, which the
//! program renders as text or JSON.

mod agents;
mod environments;
#[cfg(test)]
mod fuzz;
mod installed;
pub mod ops;
mod project;
mod skill;
mod sources;
mod sync;
mod system;

pub use project::manifest::{Age, Manifest, Source};
pub use project::scope::{Scope, ScopeKind};
pub use project::workspace::{Context, Workspace};
pub use system::error::{Client, Code, Error, Level, Note, Result, plural};
pub use system::machine::Machine;
pub use system::platform::hand_over;
pub use system::text::some_of;
