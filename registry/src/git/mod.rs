//! Git: gix for objects and anonymous web fetches, the `git` program for everything else.

pub mod checkout;
mod committer;
mod connection;
mod fetch;
mod gix_fetch;
mod line_endings;
mod login;
pub(crate) mod output;
mod program;
mod push;
mod read_ahead;
mod remote;
mod repo;
mod snapshot;
mod submodules;
mod tracked;
mod user_config;

pub(crate) use committer::Committer;
pub(crate) use connection::IdleConnections;
pub(crate) use fetch::{Depth, fetch_branch, fetch_branch_if_present, fetch_objects, has_branches};
pub(crate) use output::GitCause;
use program::Git;
pub(crate) use push::push;
pub(crate) use read_ahead::read_ahead;
pub use remote::Remote;
pub(crate) use repo::{Repo, TreeEntry, branch_ref};
pub use snapshot::{EntryKind, Snapshot, SnapshotEntry};
pub use submodules::submodule_addresses;
