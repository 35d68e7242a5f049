//! Failures of this machine and this run: the disk, an interrupt, `--offline`.

use std::io;

use super::{Details, Error, ErrorKind, LibraryError};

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
}

impl Details for SystemError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Io { .. } | Self::Library(_) => ErrorKind::Io,
            Self::Interrupted => ErrorKind::Interrupted,
            Self::Offline { .. } => ErrorKind::Offline,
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
            Self::Offline { .. } => "run the command without `--offline`",
            Self::Io { .. } | Self::Library(_) | Self::Interrupted => return Vec::new(),
        };
        vec![hint.to_owned()]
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

impl From<askama::Error> for Error {
    fn from(error: askama::Error) -> Self {
        SystemError::Library(LibraryError::new(&error)).into()
    }
}
