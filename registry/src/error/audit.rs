//! Problems that only a check of the whole registry finds.

use gix::ObjectId;
use skillpkg_index_format::history::Rewrite;
use skillpkg_index_format::layout::{self, ARCHIVES_BRANCH, MARKETPLACE_BRANCH};
use skillpkg_index_format::{BadLine, Name, Range};

use super::{Details, ErrorKind, ReleaseId, argument};
use crate::Address;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum AuditError {
    #[error("{path} is not where any skill's file belongs")]
    MisplacedFile { path: String },
    #[error("{} is malformed at {line}", layout::index_path(.name))]
    MalformedLine { name: Name, line: BadLine },
    #[error("{release} needs `{dependency}` {range}, which no registry has")]
    MissingDependency {
        release: ReleaseId,
        dependency: Name,
        range: Range,
    },
    #[error("{release} has a signature that does not match it")]
    BadSignature { release: ReleaseId },
    #[error("its archive is not reachable from `{ARCHIVES_BRANCH}`")]
    UnreachableArchive,
    #[error("its archive does not have the `{field}` of its line")]
    ArchiveDiffers { field: &'static str },
    #[error("{rewrite} since commit {}", .commit.to_hex_with_len(10))]
    Rewritten { rewrite: Rewrite, commit: ObjectId },
    /// `plugins` are missing from the branch, differ there, or should not be there.
    #[error("the branch `{MARKETPLACE_BRANCH}` does not match the index{}", in_plugins(.plugins))]
    MarketplaceDiffers {
        address: Address,
        plugins: Vec<String>,
    },
}

fn in_plugins(plugins: &[String]) -> String {
    match plugins {
        [] => String::new(),
        [one] => format!(" in the plugin `{one}`"),
        _ if plugins.len() <= 10 => format!(" in the plugins `{}`", plugins.join("`, `")),
        _ => format!(" in {} plugins", plugins.len()),
    }
}

impl Details for AuditError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::MisplacedFile { .. }
            | Self::MalformedLine { .. }
            | Self::MissingDependency { .. }
            | Self::MarketplaceDiffers { .. }
            | Self::UnreachableArchive => ErrorKind::BadRegistry,
            Self::BadSignature { .. } => ErrorKind::BadSignature,
            Self::ArchiveDiffers { .. } => ErrorKind::DigestMismatch,
            Self::Rewritten { .. } => ErrorKind::IndexRewritten,
        }
    }

    fn hints(&self) -> Vec<String> {
        let Self::MarketplaceDiffers { address, .. } = self else {
            return Vec::new();
        };
        let address = argument(address);
        vec![format!(
            "`skillpkg registry marketplace {address}` writes it again"
        )]
    }

    fn skill(&self) -> Option<&Name> {
        match self {
            Self::MalformedLine { name, .. } => Some(name),
            Self::MissingDependency { release, .. } | Self::BadSignature { release } => {
                Some(&release.name)
            }
            Self::Rewritten { rewrite, .. } => Some(&rewrite.name),
            Self::MisplacedFile { .. }
            | Self::MarketplaceDiffers { .. }
            | Self::UnreachableArchive
            | Self::ArchiveDiffers { .. } => None,
        }
    }
}
