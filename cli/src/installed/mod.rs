//! What is on disk: receipts, edits, merging, backups, scanning and shadowing.

pub(crate) mod backup;
pub(crate) mod conflicts;
mod errors;
pub(crate) mod files;
pub(crate) mod ignoring;
pub(crate) mod listing;
pub(crate) mod locked;
pub(crate) mod merge;
mod nested;
pub(crate) mod original;
pub(crate) mod owner;
pub(crate) mod pruning;
pub(crate) mod receipt;
pub(crate) mod scan;
pub(crate) mod seal;
pub(crate) mod shadowing;
pub(crate) mod status;
pub(crate) mod survey;
mod surveyed_roots;
pub(crate) mod unlocked;
mod walk;

use std::path::Path;

pub(crate) use errors::{InstalledError, NotLocked, UnlockedCode};

/// The folder in which a scope has a store of environments for each skill, and two files of a store.
pub(crate) const STORES: &str = "envs";
pub(crate) const STORE_RECORD: &str = "state.json";
pub(crate) const STORE_LOG: &str = "setup.log";

/// The file with which `setup` marks a `node_modules` that it made.
pub(crate) const MODULES_MARKER: &str = ".skillpkg-state.json";

/// Whether `path` is a `node_modules` that `setup` can make again. Only its seal says that it
/// may be run.
pub(crate) fn is_our_node_modules(path: &Path) -> bool {
    path.ends_with("node_modules") && path.join(MODULES_MARKER).is_file()
}
