//! What a scope wants and has pinned, and which skill goes into which root.

pub(crate) mod lockfile;
pub(crate) mod manifest;
pub(crate) mod roots;
pub(crate) mod scope;
pub(crate) mod state;
pub(crate) mod workspace;
