//! What every other folder stands on: diagnostics, paths, text files, and what differs between
//! operating systems.

mod code;
pub(crate) mod copy;
mod diagnostics;
mod errors;
pub(crate) mod json;
mod machine;
mod message;
pub(crate) mod paths;
pub(crate) mod platform;
pub(crate) mod text;
pub(crate) mod words;

pub use code::Code;
pub use diagnostics::{Diagnostic, Diagnostics, Error, Level, Result};
pub(crate) use errors::{Batch, ChangedMeanwhile, NewerFormat, Subject};
pub(crate) use machine::program_in;
pub use machine::{Machine, ScopeKind};
pub use message::{Message, Severity};
