//! Failures to get a release's archive, or to trust it.

use skillpkg_index_format::archive::{self, Problem};
use skillpkg_index_format::{Digest, Name, limits};

use super::{Details, Error, ErrorKind, LibraryError, ReleaseId};
use crate::Address;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ArchiveError {
    #[error("{release} is not in the cache")]
    NotCachedOffline { release: ReleaseId },
    #[error("{release} was removed from the cache while it was in use")]
    RemovedFromCache { release: ReleaseId },
    #[error("{address} has no archive for {release}")]
    Missing {
        address: Address,
        release: ReleaseId,
    },
    #[error("{release} is over the limit of {} MiB", limits::ZIPPED_BYTES >> 20)]
    TooLarge { release: ReleaseId },
    #[error("the archive of {release} is not the {expected} bytes recorded")]
    WrongSize {
        address: Address,
        release: ReleaseId,
        expected: u64,
    },
    #[error("the archive's sha256 is {found}, but should be {expected}")]
    WrongDigest {
        /// The registry that sent it, if one did.
        address: Option<Address>,
        expected: Digest,
        found: Digest,
    },
    #[error("{}", archive::Error::Refused(.problems.clone()))]
    Invalid { problems: Vec<Problem> },
    /// A skill that is bundled in the binary could not be packed.
    #[error("{cause}")]
    BadBundledSkill { cause: LibraryError },
}

impl Details for ArchiveError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NotCachedOffline { .. } => ErrorKind::Offline,
            Self::RemovedFromCache { .. } => ErrorKind::Io,
            Self::Missing { .. } => ErrorKind::BadRegistry,
            Self::TooLarge { .. } | Self::Invalid { .. } => ErrorKind::BadArchive,
            Self::WrongSize { .. } | Self::WrongDigest { .. } => ErrorKind::DigestMismatch,
            Self::BadBundledSkill { .. } => ErrorKind::BadSkill,
        }
    }

    fn hints(&self) -> Vec<String> {
        match self {
            Self::NotCachedOffline { .. } => {
                vec!["run the command once without `--offline` or SKILLPKG_OFFLINE".to_owned()]
            }
            Self::RemovedFromCache { .. } => vec!["run the command again".to_owned()],
            _ => Vec::new(),
        }
    }

    fn skill(&self) -> Option<&Name> {
        match self {
            Self::NotCachedOffline { release }
            | Self::RemovedFromCache { release }
            | Self::Missing { release, .. }
            | Self::TooLarge { release }
            | Self::WrongSize { release, .. } => Some(&release.name),
            Self::WrongDigest { .. } | Self::Invalid { .. } | Self::BadBundledSkill { .. } => None,
        }
    }

    fn faulty_registry(&self) -> Option<&Address> {
        match self {
            Self::Missing { address, .. } | Self::WrongSize { address, .. } => Some(address),
            Self::WrongDigest { address, .. } => address.as_ref(),
            _ => None,
        }
    }
}

impl From<archive::Error> for Error {
    fn from(error: archive::Error) -> Self {
        let problems = match error {
            archive::Error::Io(error) => return error.into(),
            archive::Error::Refused(problems) => problems,
            other => vec![Problem::Zip(other.to_string())],
        };
        ArchiveError::Invalid { problems }.into()
    }
}
