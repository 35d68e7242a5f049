//! One machine and one project: manifests, lockfiles, roots, agents and environments.
//!
//! This library is internal to the `skillpkg` program: its API changes without notice. It never
//! prints, exits or reads a variable. Each operation in [`ops`] returns a report, which the
//! program renders as text or JSON.

mod agents;
mod compare;
mod copy;
mod edits;
mod environments;
mod error;
#[cfg(test)]
mod fuzz;
mod install;
mod lints;
mod lockfile;
mod machine;
mod manifest;
pub mod ops;
mod platform;
mod receipt;
mod registries;
mod resolve;
mod roots;
mod scope;
mod skill;
mod sources;
mod text;
mod workspace;

pub use error::{Client, Code, Error, Level, Note, Result, plural};
pub use machine::Machine;
pub use manifest::{Age, Manifest, Source};
pub use platform::hand_over;
pub use scope::{Scope, ScopeKind};
pub use text::some_of;
pub use workspace::{Context, Workspace};
