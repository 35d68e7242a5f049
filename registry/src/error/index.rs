//! Failures to read a registry's index, or this machine's copy of it.

use std::path::PathBuf;
use std::time::Duration;

use skillpkg_index_format::history::Rewrite;
use skillpkg_index_format::layout::{self, INDEX_BRANCH};
use skillpkg_index_format::{BadLine, Name};

use super::{Details, Error, ErrorKind, LibraryError, argument, indented};
use crate::Address;
use crate::accepted::INDEX_FILE_BYTES;
use crate::search::CATALOGUE_FILE;

/// How many rewritten releases a message lists.
const SHOWN_REWRITES: usize = 20;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum IndexError {
    /// The folder of a local registry cannot be opened.
    #[error("{cause}")]
    NoRepository { cause: Error },
    #[error("{address} has no branch `{INDEX_BRANCH}`")]
    NoIndexBranch { address: Address },
    #[error("{address} is not a registry: it has no config.json")]
    NoConfig { address: Address },
    #[error("{address} is not a registry: its config.json is malformed: {cause}")]
    MalformedConfig {
        address: Address,
        cause: LibraryError,
    },
    /// A later skillpkg wrote the registry or the file at `place`.
    #[error("{place} has format {format}, which is too new")]
    NewerFormat { place: String, format: u64 },
    #[error("{} of {address} is malformed at {line}", layout::index_path(.name))]
    MalformedLine {
        address: Address,
        name: Name,
        line: BadLine,
    },
    #[error(
        "the index file of `{name}` in {address} is over the limit of {} MiB",
        INDEX_FILE_BYTES >> 20
    )]
    FileTooLarge { address: Address, name: Name },
    #[error("{address} did not answer within {} s", .limit.as_secs_f32())]
    NoQuickAnswer { address: Address, limit: Duration },
    #[error("{address} was skipped, because it timed out in the last {minutes} minutes")]
    RecentlySilent { address: Address, minutes: i64 },
    #[error("{address} sent an empty file for `{name}`")]
    EmptyFile { address: Address, name: Name },
    #[error(
        "{address} answered {answer} for the file of `{name}`, so it is not known whether it has \
         that skill; for a missing file, a site must answer 404"
    )]
    NoClearAnswer {
        address: Address,
        name: Name,
        answer: UnclearAnswer,
    },
    #[error("the index of {address} was rewritten:{}", list(.rewrites))]
    Rewritten {
        address: Address,
        rewrites: Vec<Rewrite>,
    },
    /// This machine's copy of a shard cannot be read.
    #[error("`{}` is damaged", .path.display())]
    DamagedShard { address: Address, path: PathBuf },
    #[error("this command needs a git registry, and {address} is a static site")]
    NeedsGit { address: Address },
    /// A file's path cannot be added to a static site's address.
    #[error("{cause}")]
    BadUrl { cause: url::ParseError },
    #[error("{address} has no {CATALOGUE_FILE}")]
    NoCatalogue { address: Address },
    #[error("the catalogue of {address} is malformed: {cause}")]
    MalformedCatalogue {
        address: Address,
        cause: LibraryError,
    },
    #[error("the search cache is damaged")]
    DamagedSearchCache,
}

/// What a site has answered in place of a file or a 404.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum UnclearAnswer {
    #[error("a web page")]
    WebPage,
    #[error("403 Forbidden")]
    Forbidden,
}

fn list(rewrites: &[Rewrite]) -> String {
    match rewrites {
        [only] => format!(" {only}"),
        _ if rewrites.len() <= SHOWN_REWRITES => indented(rewrites),
        _ => {
            let shown = indented(&rewrites[..SHOWN_REWRITES]);
            format!("{shown}\n  {} in all", rewrites.len())
        }
    }
}

impl Details for IndexError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoRepository { .. }
            | Self::NoIndexBranch { .. }
            | Self::NoClearAnswer { .. }
            | Self::NoConfig { .. }
            | Self::MalformedConfig { .. }
            | Self::MalformedLine { .. }
            | Self::FileTooLarge { .. }
            | Self::BadUrl { .. }
            | Self::NoCatalogue { .. }
            | Self::MalformedCatalogue { .. } => ErrorKind::BadRegistry,
            Self::NewerFormat { .. } => ErrorKind::NewerFormat,
            Self::EmptyFile { .. } | Self::NoQuickAnswer { .. } | Self::RecentlySilent { .. } => {
                ErrorKind::Network
            }
            Self::Rewritten { .. } => ErrorKind::IndexRewritten,
            Self::DamagedShard { .. } | Self::DamagedSearchCache => ErrorKind::Io,
            Self::NeedsGit { .. } => ErrorKind::Usage,
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NoRepository { .. } => {
                "check the path; `skillpkg registry init` makes a registry"
            }
            Self::NoIndexBranch { address } => &format!(
                "`skillpkg registry init {}` makes it a registry",
                argument(address)
            ),
            Self::NoConfig { .. } | Self::MalformedConfig { .. } => {
                "check the address; `skillpkg registry init` makes a registry"
            }
            Self::NoClearAnswer { .. } => {
                "have the host serve the export's 404.html, and not index.html, for a missing \
                 file; S3 answers 404 only to a reader who has `s3:ListBucket`"
            }
            Self::NewerFormat { .. } => "upgrade skillpkg",
            Self::EmptyFile { .. } | Self::MalformedCatalogue { .. } => "try again later",
            Self::Rewritten { address, .. } => &format!(
                "ask the registry's maintainer; if it was intended, run \
                 `skillpkg registry refresh {} --accept`",
                argument(address)
            ),
            Self::DamagedShard { address, .. } => &format!(
                "`skillpkg registry refresh {} --accept` rebuilds it",
                argument(address)
            ),
            Self::NeedsGit { .. } => "name the git registry that it is exported from",
            Self::NoCatalogue { .. } => "`skillpkg registry export` writes a whole site",
            Self::NoQuickAnswer { address, .. } | Self::RecentlySilent { address, .. } => &format!(
                "if it is only slow, `skillpkg registry refresh {}` waits for it",
                argument(address)
            ),
            Self::MalformedLine { .. }
            | Self::FileTooLarge { .. }
            | Self::BadUrl { .. }
            | Self::DamagedSearchCache => {
                return Vec::new();
            }
        };
        vec![hint.to_owned()]
    }

    fn skill(&self) -> Option<&Name> {
        match self {
            Self::MalformedLine { name, .. }
            | Self::FileTooLarge { name, .. }
            | Self::NoClearAnswer { name, .. }
            | Self::EmptyFile { name, .. } => Some(name),
            Self::Rewritten { rewrites, .. } => only_skill(rewrites),
            _ => None,
        }
    }

    fn faulty_registry(&self) -> Option<&Address> {
        match self {
            Self::MalformedLine { address, .. } | Self::FileTooLarge { address, .. } => {
                Some(address)
            }
            _ => None,
        }
    }
}

fn only_skill(rewrites: &[Rewrite]) -> Option<&Name> {
    let name = &rewrites.first()?.name;
    if rewrites.iter().all(|rewrite| rewrite.name == *name) {
        Some(name)
    } else {
        None
    }
}
