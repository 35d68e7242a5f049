//! Failures of the `git` program, and of reading a repository.

use std::path::PathBuf;
use std::time::Duration;

use gix::ObjectId;

use super::{Details, ErrorKind, LibraryError, indented};
use crate::Address;
use crate::git::GitCause;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum GitError {
    #[error("{address} needs `git`, which did not start: {cause}")]
    NotStarted {
        address: Address,
        cause: LibraryError,
    },
    #[error("{address} was silent for {} s", .timeout.as_secs())]
    TimedOut { address: Address, timeout: Duration },
    /// Git ran to its end, and reported a failure.
    #[error("{address} {}{}", explain(*.cause).summary, indented(.output))]
    Failed {
        address: Address,
        cause: GitCause,
        output: Vec<String>,
    },
    #[error("{} cannot be opened as a git repository: {cause}", .path.display())]
    NotARepository { path: PathBuf, cause: LibraryError },
    #[error("git object {id} is larger than the {limit} bytes allowed")]
    ObjectTooLarge { id: ObjectId, limit: u64 },
    #[error("{address} has no branch, tag or commit `{revision}`")]
    NoSuchRevision { address: Address, revision: String },
    #[error("the repository is over the limit of {limit} files")]
    TooManyFiles { limit: usize },
}

impl Details for GitError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NotStarted { .. } => ErrorKind::Io,
            Self::TimedOut { .. } => ErrorKind::Network,
            Self::Failed { cause, .. } => explain(*cause).kind,
            Self::NotARepository { .. } | Self::ObjectTooLarge { .. } => ErrorKind::BadRegistry,
            Self::NoSuchRevision { .. } => ErrorKind::NotFound,
            Self::TooManyFiles { .. } => ErrorKind::BadSkill,
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NotStarted { .. } => "install git, and put it on the PATH",
            Self::TimedOut { .. } => "try again later, or raise SKILLPKG_TIMEOUT",
            Self::Failed { cause, .. } => explain(*cause).hint,
            Self::NoSuchRevision { .. } => "check the `#ref`, or the `ref` in the manifest",
            Self::NotARepository { .. }
            | Self::ObjectTooLarge { .. }
            | Self::TooManyFiles { .. } => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

struct Explanation {
    kind: ErrorKind,
    /// Follows the address in the message.
    summary: &'static str,
    hint: &'static str,
}

fn explain(cause: GitCause) -> Explanation {
    match cause {
        GitCause::UntrustedServer => Explanation {
            kind: ErrorKind::Certificate,
            summary: "has a certificate or host key that is not trusted",
            hint: "name your company's CA with `git config --global http.sslCAInfo FILE`; \
                   for ssh, add the host to known_hosts",
        },
        GitCause::PushRefused | GitCause::LostRace => Explanation {
            kind: ErrorKind::PushRejected,
            summary: "refused the push",
            hint: "if `skillpkg/*` is protected, publish from an account that may push to it",
        },
        GitCause::Credentials => Explanation {
            kind: ErrorKind::Credentials,
            summary: "did not accept your credentials",
            hint: "set up a git credential helper or an ssh key, or bind a token to the host under \
                   [credentials] in your user manifest",
        },
        GitCause::MissingRef => Explanation {
            kind: ErrorKind::NotFound,
            summary: "does not have what was asked for",
            hint: "check the branch, tag or commit",
        },
        GitCause::NoShallowFetch
        | GitCause::NoAtomicPush
        | GitCause::Temporary
        | GitCause::Unreachable
        | GitCause::Unknown => Explanation {
            kind: ErrorKind::Network,
            summary: "cannot be reached",
            hint: "check the address and the network",
        },
    }
}
