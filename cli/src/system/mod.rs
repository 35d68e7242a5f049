//! What every other folder stands on: diagnostics, paths, text files and programs. What differs
//! between operating systems is in [`platform`].

mod code;
pub(crate) mod copy;
mod diagnostics;
mod errors;
pub(crate) mod json;
pub(crate) mod json_edit;
pub(crate) mod json_file;
mod machine;
mod message;
pub(crate) mod paths;
mod programs;
pub(crate) mod text;
pub(crate) mod words;

pub use code::Code;
pub use diagnostics::{Diagnostic, Diagnostics, Error, Level, Result};
pub(crate) use errors::{Batch, ChangedMeanwhile, FormatOnly, NewerFormat, Subject};
pub use machine::{Machine, ScopeKind, TypedFlags};
pub use message::{Message, Severity};
pub(crate) use programs::{Python, program_in};
pub(crate) use skillpkg_registry::platform;
