//! Failures to write a static site.

use std::path::PathBuf;

use skillpkg_index_format::Name;

use super::{Details, Error, ErrorKind};

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ExportError {
    #[error("{} has a {file} that no export wrote", .folder.display())]
    Occupied { folder: PathBuf, file: String },
    /// An archive in the site's folder does not have its digest.
    #[error("{}: {cause}", .path.display())]
    DamagedArchive {
        name: Name,
        path: PathBuf,
        cause: Error,
    },
}

impl Details for ExportError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Occupied { .. } => ErrorKind::Occupied,
            Self::DamagedArchive { .. } => ErrorKind::DigestMismatch,
        }
    }

    fn hints(&self) -> Vec<String> {
        match self {
            Self::Occupied { .. } => vec!["export to a new or empty folder".to_owned()],
            Self::DamagedArchive { .. } => vec!["delete that file, and export again".to_owned()],
        }
    }

    fn skill(&self) -> Option<&Name> {
        match self {
            Self::Occupied { .. } => None,
            Self::DamagedArchive { name, .. } => Some(name),
        }
    }
}
