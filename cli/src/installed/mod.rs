//! What is on disk: receipts, edits, merging, backups, scanning and shadowing.

pub(crate) mod backup;
pub(crate) mod merge;
pub(crate) mod receipt;
pub(crate) mod scan;
pub(crate) mod shadowing;
pub(crate) mod status;
pub(crate) mod survey;
