//! Paths, text files, diagnostics, and what differs between operating systems.

pub(crate) mod copy;
pub(crate) mod error;
pub(crate) mod machine;
pub(crate) mod platform;
pub(crate) mod text;
