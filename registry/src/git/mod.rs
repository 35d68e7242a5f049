//! Git: gix for objects and anonymous web fetches, the `git` program for everything else.

pub mod checkout;
mod fetch;
mod program;
mod repo;
mod snapshot;

pub(crate) use fetch::{Depth, fetch};
pub(crate) use program::Git;
pub(crate) use repo::{Repo, branch_ref};
pub use snapshot::{Snapshot, SnapshotEntry};
