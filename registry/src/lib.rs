//! Reads and writes skillpkg registries.
//!
//! This crate is internal to skillpkg: its API changes without notice. Programs that want to
//! read a registry should use `skillpkg-index-format`.

mod accepted;
mod address;
mod audit;
mod builtin;
mod cache;
mod canonical;
mod client;
mod deadline;
pub mod disk;
mod download;
mod error;
mod export;
#[doc(hidden)]
pub mod fuzz;
mod git;
mod git_index;
mod http;
mod interrupt;
pub mod marketplace;
mod mirror;
mod object_store;
mod parallel;
pub mod platform;
mod process;
mod progress;
pub mod publish;
mod quick_refresh;
mod registry;
pub mod search;
mod sparse;
mod store_refusal;
pub mod text;
mod tls;
mod transaction;

pub use address::Address;
pub use audit::Audit;
pub use cache::{Cache, VerifiedArchive};
pub use canonical::CanonicalAddress;
pub use client::{Client, Settings};
pub use deadline::Wait;
pub use error::{Error, ErrorKind, Result, Warning, plural};
pub use export::{Export, Exported, Site};
pub use git::{EntryKind, Remote, Snapshot, SnapshotEntry, checkout, submodule_addresses};
pub use http::Download;
pub use interrupt::Interrupt;
pub use object_store::Aws;
pub use process::end_children;
pub use progress::{Progress, Task};
pub use registry::Registry;
