//! Failures of this machine and this run: the disk, an interrupt, `--offline`.

use std::io;
use std::time::Duration;

use super::{Details, Error, ErrorKind, LibraryError, RAISE_TIMEOUT};

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum SystemError {
    #[error("{cause}")]
    Io {
        kind: io::ErrorKind,
        cause: LibraryError,
    },
    /// A library failed on our own files or data.
    #[error("{0}")]
    Library(LibraryError),
    #[error("interrupted")]
    Interrupted,
    #[error("cannot reach {place} while offline")]
    Offline { place: String },
    #[error("{place} was not tried, because the network seems to be down")]
    NotTried { place: String },
    #[error("`{program}` was stopped, because it had not finished after {} s", .limit.as_secs())]
    ProgramTimedOut { program: String, limit: Duration },
    #[error("another skillpkg has not finished with {what} after {} s", .limit.as_secs())]
    LockTimedOut { what: String, limit: Duration },
}

impl Details for SystemError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Io { .. }
            | Self::Library(_)
            | Self::ProgramTimedOut { .. }
            | Self::LockTimedOut { .. } => ErrorKind::Io,
            Self::Interrupted => ErrorKind::Interrupted,
            Self::Offline { .. } => ErrorKind::Offline,
            Self::NotTried { .. } => ErrorKind::Network,
        }
    }

    fn hints(&self) -> Vec<String> {
        use io::ErrorKind::*;
        let hint = match self {
            Self::Io {
                kind: StorageFull | QuotaExceeded | FileTooLarge,
                ..
            } => "free some disk space, and run the command again",
            Self::Io {
                kind: PermissionDenied | ReadOnlyFilesystem,
                ..
            } => "check who owns that path, and its permissions",
            Self::Io {
                kind: ResourceBusy, ..
            } => "close any editor, terminal or agent that has it open, and run the command again",
            Self::ProgramTimedOut { .. } => RAISE_TIMEOUT,
            Self::LockTimedOut { .. } => {
                "end that command or let it finish, or raise SKILLPKG_TIMEOUT"
            }
            Self::Offline { .. } => "run the command without `--offline` or SKILLPKG_OFFLINE",
            Self::Io { .. } | Self::Library(_) | Self::Interrupted | Self::NotTried { .. } => {
                return Vec::new();
            }
        };
        vec![hint.to_owned()]
    }

    fn is_timeout(&self) -> bool {
        matches!(self, Self::ProgramTimedOut { .. })
    }
}

impl From<&io::Error> for Error {
    fn from(error: &io::Error) -> Self {
        SystemError::Io {
            kind: error.kind(),
            cause: LibraryError::new(error),
        }
        .into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::from(&error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        SystemError::Library(LibraryError::new(&error)).into()
    }
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        SystemError::Library(LibraryError::new(&error)).into()
    }
}
