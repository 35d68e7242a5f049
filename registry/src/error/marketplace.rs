//! Failures to write a plugin marketplace.

use std::path::PathBuf;

use super::{Details, ErrorKind, LibraryError, argument};
use crate::Address;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum MarketplaceError {
    #[error("`{name}` is not a valid name for a marketplace")]
    InvalidName { name: String },
    #[error("Claude Code reserves the name `{name}`, and would not add the marketplace")]
    ReservedName { name: String },
    #[error("the config.json of {address} names the marketplace `{name}`, which is not allowed")]
    BadNameInConfig { address: Address, name: String },
    #[error("{} cannot be read: {cause}", .path.display())]
    Damaged { path: PathBuf, cause: LibraryError },
    #[error("{} has the marketplace `{name}`, from the registry `{registry}`", .folder.display())]
    OtherRegistry {
        folder: PathBuf,
        registry: String,
        name: String,
    },
}

impl Details for MarketplaceError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidName { .. } | Self::ReservedName { .. } => ErrorKind::Usage,
            Self::BadNameInConfig { .. } => ErrorKind::BadRegistry,
            Self::Damaged { .. } | Self::OtherRegistry { .. } => ErrorKind::Occupied,
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::InvalidName { .. } | Self::ReservedName { .. } => {
                "choose another with `--title`, of a-z, 0-9 and `-`, such as acme-skills"
            }
            Self::BadNameInConfig { address, .. } => &format!(
                "choose another with `skillpkg registry marketplace {} --title NAME`",
                argument(address)
            ),
            Self::Damaged { .. } => "fix that file, or export to a new or empty folder",
            Self::OtherRegistry { name, .. } => {
                &format!("export to another folder, or replace it with `--title {name}`")
            }
        };
        vec![hint.to_owned()]
    }
}
