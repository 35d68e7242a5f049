//! One machine and one project: manifests, lockfiles, roots, agents and environments.
//!
//! This library is internal to the `skillpkg` program: its API changes without notice. It never
//! prints, exits or reads a variable. Each operation in [`ops`] returns a report, which the
//! program renders as text or JSON.

mod agents;
mod environments;
#[cfg(any(test, fuzzing))]
#[allow(clippy::unwrap_used, reason = "a panic is how a target fails")]
pub mod fuzz;
mod installed;
#[cfg(test)]
mod layers;
pub mod ops;
mod project;
mod skill;
mod sources;
mod sync;
mod system;
mod trust;

pub use project::manifest::{Age, Manifest, Source};
pub use project::policy::{Policy, SkillPattern};
pub use project::{Context, DryRun, Scope};
pub use system::words::{plural, some_of, version_label};
pub use system::{
    Code, Diagnostic, Diagnostics, Error, Level, Machine, Message, Result, ScopeKind, Severity,
    TypedFlags,
};
