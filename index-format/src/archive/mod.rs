//! Archives: the zip of a release.
//!
//! [`check`] is the one rulebook. [`pack`] and [`Archive::open`] both apply it, so whatever can
//! be published can be installed.

mod read;
mod rules;
mod write;

use std::io;

pub use read::Archive;
pub use rules::{check, entry_file};
pub use write::{Compression, Packed, Source, pack};

use crate::{InvalidValue, SkillPath, limits};

/// One way in which a set of files breaks the rules.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// A path is not valid.
    #[error(transparent)]
    Path(#[from] InvalidValue),
    /// Two paths are one on some file system.
    #[error("`{0}` and `{1}` are the same name on macOS and Windows")]
    Collision(String, String),
    /// An entry is a link, or something else that is not a regular file.
    #[error("`{0}` is a link or special file, not a regular file")]
    NotAFile(String),
    /// An entry's bytes are not what its header promised.
    #[error("`{0}` differs from the size or checksum in its header")]
    Damaged(SkillPath),
    /// There is no entry file.
    #[error("it has no SKILL.md at its top")]
    NoEntryFile,
    /// See [`limits::FILES`].
    #[error("it has more than the limit of {} files", limits::FILES)]
    TooManyFiles,
    /// See [`limits::UNPACKED_BYTES`].
    #[error("its files are over the limit of {} MiB", limits::UNPACKED_BYTES >> 20)]
    TooLargeUnpacked,
    /// See [`limits::ZIPPED_BYTES`].
    #[error("its zip is over the limit of {} MiB", limits::ZIPPED_BYTES >> 20)]
    TooLargeZipped,
    /// The zip itself is malformed.
    #[error("it is not a valid zip: {0}")]
    Zip(String),
}

/// Why an archive could not be made or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The files or the zip break the rules. Every problem found is listed.
    #[error("{}", .0.iter().map(Problem::to_string).collect::<Vec<_>>().join("; "))]
    Refused(Vec<Problem>),
    /// A reader or writer that the caller supplied failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Refused(vec![problem])
    }
}

fn invalid_zip(error: impl ToString) -> Problem {
    Problem::Zip(error.to_string())
}
