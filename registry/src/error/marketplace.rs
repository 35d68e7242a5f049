//! Failures to write a plugin marketplace.

use std::path::PathBuf;

use super::{Details, ErrorKind};

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum MarketplaceError {
    #[error("`{name}` is not a valid name for a marketplace")]
    InvalidName { name: String },
    #[error("Claude Code reserves the name `{name}`, and would not add the marketplace")]
    ReservedName { name: String },
    #[error("{} is damaged, so it is not known which plugins an export wrote", .path.display())]
    DamagedRecord { path: PathBuf },
}

impl Details for MarketplaceError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidName { .. } | Self::ReservedName { .. } => ErrorKind::Usage,
            Self::DamagedRecord { .. } => ErrorKind::Occupied,
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::InvalidName { .. } | Self::ReservedName { .. } => {
                "choose another with `--title`, of a-z, 0-9 and `-`, such as acme-skills"
            }
            Self::DamagedRecord { .. } => "export to a new or empty folder",
        };
        vec![hint.to_owned()]
    }
}
