//! Failures to change a registry.

use std::path::PathBuf;

use skillpkg_index_format::Name;

use super::{Details, Error, ErrorKind, ReleaseId, argument};
use crate::Address;
use crate::accepted::INDEX_FILE_BYTES;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum PublishError {
    #[error("builtin is read-only")]
    Builtin,
    #[error("{address} is read-only")]
    StaticSite { address: Address },
    /// The folder for a new registry has other files, and is not a repository.
    #[error("{cause}")]
    UnusableFolder { cause: Error },
    #[error("{} has the registry's branch `{branch}` checked out", .folder.display())]
    BranchCheckedOut { folder: PathBuf, branch: String },
    #[error(
        "the repository has a branch `skillpkg`, so git cannot make `skillpkg/index` beside it"
    )]
    BranchInTheWay,
    #[error("the registry's branch `{branch}` has moved, or is locked")]
    BranchMoved { branch: String },
    #[error("the index file of `{name}` would be over the limit of {} MiB", INDEX_FILE_BYTES >> 20)]
    IndexFileFull { name: Name },
    #[error("{release} has the same content as {revoked}, which was permanently revoked")]
    ContentRevoked {
        release: ReleaseId,
        revoked: Box<ReleaseId>,
        reason: Option<String>,
    },
    #[error("other publishers kept {address} busy for too long")]
    Busy { address: Address },
    #[error("`{name}` is the same name as the published `{published}`")]
    OtherSpelling { name: Name, published: Name },
    #[error("{release} is already published with other content")]
    VersionExists { release: ReleaseId },
    /// The version to publish is that of a revoked release.
    #[error("{release} was permanently revoked")]
    VersionRevoked { release: ReleaseId },
    /// The release to yank or restore is revoked.
    #[error("{release} was permanently revoked")]
    StatusIsFinal { release: ReleaseId },
    #[error("{address} has no {release}")]
    NoSuchRelease {
        address: Address,
        release: ReleaseId,
    },
    #[error("{address} has no release of `{name}`")]
    NoSuchSkill { address: Address, name: Name },
}

impl Details for PublishError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Builtin | Self::StaticSite { .. } => ErrorKind::Usage,
            Self::UnusableFolder { .. } | Self::IndexFileFull { .. } => ErrorKind::BadRegistry,
            Self::BranchCheckedOut { .. }
            | Self::BranchInTheWay
            | Self::BranchMoved { .. }
            | Self::Busy { .. } => ErrorKind::PushRejected,
            Self::OtherSpelling { .. } | Self::VersionExists { .. } => ErrorKind::VersionExists,
            Self::VersionRevoked { .. }
            | Self::ContentRevoked { .. }
            | Self::StatusIsFinal { .. } => ErrorKind::Revoked,
            Self::NoSuchRelease { .. } | Self::NoSuchSkill { .. } => ErrorKind::NotFound,
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Builtin => "`skillpkg registry init` makes a registry of your own",
            Self::StaticSite { .. } => "publish to the git registry that it is exported from",
            Self::UnusableFolder { .. } => "name a git repository, or a new folder",
            Self::BranchCheckedOut { .. } => {
                "run `git switch --detach` there, or switch to another branch"
            }
            Self::BranchInTheWay => "rename that branch, or use another repository",
            Self::BranchMoved { .. } | Self::Busy { .. } => "run the command again",
            Self::IndexFileFull { .. } => "publish further releases under another name",
            Self::ContentRevoked { reason, .. } => match reason {
                Some(reason) => {
                    &format!("the reason was \"{reason}\"; fix that, and publish again")
                }
                None => "fix what it was revoked for, and publish again",
            },
            Self::OtherSpelling { published, .. } => {
                &format!("publish with `--name {published}`, or choose another name")
            }
            Self::VersionExists { .. } | Self::VersionRevoked { .. } => {
                "publish with a new `--version`, or with `--bump patch`"
            }
            Self::StatusIsFinal { .. } => "publish a new version",
            Self::NoSuchSkill { address, .. } => &format!(
                "`skillpkg search --registry {}` lists the skills",
                argument(address)
            ),
            Self::NoSuchRelease { address, release } => &format!(
                "`skillpkg info {} --registry {}` lists its versions",
                release.name,
                argument(address)
            ),
        };
        vec![hint.to_owned()]
    }

    fn skill(&self) -> Option<&Name> {
        match self {
            Self::OtherSpelling { name, .. } | Self::IndexFileFull { name } => Some(name),
            Self::VersionExists { release }
            | Self::VersionRevoked { release }
            | Self::ContentRevoked { release, .. }
            | Self::StatusIsFinal { release }
            | Self::NoSuchRelease { release, .. } => Some(&release.name),
            Self::NoSuchSkill { name, .. } => Some(name),
            Self::Builtin
            | Self::StaticSite { .. }
            | Self::UnusableFolder { .. }
            | Self::BranchCheckedOut { .. }
            | Self::BranchInTheWay
            | Self::BranchMoved { .. }
            | Self::Busy { .. } => None,
        }
    }
}
