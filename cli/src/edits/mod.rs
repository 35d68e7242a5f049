//! The user's changes to installed skills: noticing them, carrying them over, and saving them.

pub(crate) mod backup;
pub(crate) mod carry;
mod status;

pub(crate) use status::{Status, StatusCache, Walk};
