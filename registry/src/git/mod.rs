//! Git: gix for objects and anonymous web fetches, the `git` program for everything else.

pub mod checkout;
mod fetch;
mod gix_fetch;
pub(crate) mod output;
mod program;
mod push;
mod repo;
mod snapshot;
mod tracked;
mod user_config;

pub(crate) use fetch::{Depth, fetch, fetch_branch, fetch_branch_if_present};
pub(crate) use output::GitCause;
use program::Git;
pub(crate) use push::push;
pub(crate) use repo::{Repo, TreeEntry, branch_ref};
pub use snapshot::{Snapshot, SnapshotEntry};
