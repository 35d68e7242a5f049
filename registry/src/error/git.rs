//! Failures of the `git` program, and of reading a repository.

use std::fmt;
use std::path::PathBuf;

use super::{Details, ErrorKind, LibraryError, RAISE_TIMEOUT, SentCredentials, indented};
use crate::Address;
use crate::deadline::Stall;
use crate::disk::portable;
use crate::git::GitCause;
use crate::platform::shell_word;

/// How many lines of git's output an error repeats.
const SHOWN_LINES: usize = 12;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum GitError {
    #[error("{address} needs `git`, which did not start: {cause}")]
    NotStarted {
        address: Address,
        cause: LibraryError,
    },
    #[error("{address} {stall}")]
    Stalled { address: Address, stall: Stall },
    #[error("{address} has not finished the push: it {stall}, perhaps in a slow hook")]
    PushStalled { address: Address, stall: Stall },
    #[error("`commit.gpgsign` is set, and git could not sign the commit{}", last_lines(.output))]
    NotSigned { output: Vec<String> },
    #[error("signing a commit needs `git`, which did not start: {cause}")]
    NotStartedToSign { cause: LibraryError },
    /// The thread that fetches has panicked.
    #[error("the fetch from {address} ended without a result")]
    NoResult { address: Address },
    /// Git ran to its end, and reported a failure.
    #[error("{address} {}{}", explain(*.cause).summary, last_lines(.output))]
    Failed {
        address: Address,
        /// `None` unless it is a web address.
        credentials: Option<SentCredentials>,
        cause: GitCause,
        output: Vec<String>,
    },
    #[error("{} cannot be opened as a git repository: {cause}", .path.display())]
    NotARepository { path: PathBuf, cause: LibraryError },
    #[error("cannot tell which files git tracks in {}: {cause}", .top.display())]
    UnreadableCheckout { top: PathBuf, cause: LibraryError },
    #[error(
        "git will not read the checkout at {}, because another user owns it and `safe.directory` \
         does not list it",
        .top.display()
    )]
    OtherOwner { top: PathBuf },
    #[error("this clone does not have {name} as it was at {revision}")]
    NotInClone { name: String, revision: String },
    #[error("{path} is over the limit of {} MiB", .limit >> 20)]
    FileTooLarge { path: String, limit: u64 },
    #[error("{address} has no branch, tag or commit `{revision}`")]
    NoSuchRevision { address: Address, revision: String },
    #[error("the repository is over the limit of {limit} files")]
    TooManyFiles { limit: usize },
    #[error("a path in the repository is over the limit of {limit} bytes")]
    PathTooLong { limit: usize },
    #[error("the paths of the repository's folders are over the limit of {} MiB", limit >> 20)]
    TooManyFolders { limit: usize },
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silent(time) => write!(f, "was silent for {} s", time.as_secs_f32()),
            Self::Slow => f.write_str("sent less than 1 KB a second for too long"),
        }
    }
}

/// The end of git's output, since the cause comes after any banner or hook's text.
fn last_lines(output: &[String]) -> String {
    let (hidden, shown) = output.split_at(output.len().saturating_sub(SHOWN_LINES));
    match hidden.len() {
        0 | 1 => indented(output),
        count => format!(
            "\n  ({count} earlier lines are not shown){}",
            indented(shown)
        ),
    }
}

impl Details for GitError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NotStarted { .. }
            | Self::NotSigned { .. }
            | Self::NotStartedToSign { .. }
            | Self::NoResult { .. }
            | Self::NotInClone { .. }
            | Self::UnreadableCheckout { .. }
            | Self::OtherOwner { .. } => ErrorKind::Io,
            Self::Stalled { .. } | Self::PushStalled { .. } => ErrorKind::Network,
            Self::Failed { cause, .. } => explain(*cause).kind,
            Self::NotARepository { .. } | Self::FileTooLarge { .. } => ErrorKind::BadRegistry,
            Self::NoSuchRevision { .. } => ErrorKind::NotFound,
            Self::TooManyFiles { .. } | Self::TooManyFolders { .. } | Self::PathTooLong { .. } => {
                ErrorKind::BadSkill
            }
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NotStarted { .. } | Self::NotStartedToSign { .. } => {
                "install git, and put it on the PATH"
            }
            Self::Stalled { .. } => RAISE_TIMEOUT,
            Self::PushStalled { .. } => {
                "the push may still succeed; run the command again to see, with a higher \
                 SKILLPKG_TIMEOUT"
            }
            Self::NotSigned { .. } => "check git's `user.signingkey` and `gpg.format`",
            Self::UnreadableCheckout { .. } => "`git status` there may say what is wrong",
            Self::OtherOwner { top } => &format!(
                "if you trust that user, run `git config --global --add safe.directory {}`",
                // Git takes only `/` there.
                shell_word(&portable(top))
            ),
            Self::NoResult { .. } => "set SKILLPKG_ALWAYS_USE_GIT=1, and run the command again",
            Self::NotInClone { .. } => "use a full clone, made without `--filter`",
            Self::Failed {
                cause: GitCause::Credentials,
                credentials: Some(credentials),
                ..
            } => &match credentials {
                SentCredentials::FromAddress | SentCredentials::Token { .. } => credentials.hint(),
                SentCredentials::NoToken { .. } | SentCredentials::NoTokenOverHttp => {
                    format!("set up a git credential helper, or {}", credentials.hint())
                }
            },
            Self::Failed { cause, .. } => explain(*cause).hint,
            Self::NoSuchRevision { .. } => "check the `#ref`, or the `ref` in the manifest",
            Self::NotARepository { .. }
            | Self::FileTooLarge { .. }
            | Self::TooManyFiles { .. }
            | Self::TooManyFolders { .. }
            | Self::PathTooLong { .. } => return Vec::new(),
        };
        vec![hint.to_owned()]
    }

    fn is_timeout(&self) -> bool {
        matches!(self, Self::Stalled { .. } | Self::PushStalled { .. })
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
        GitCause::BranchInTheWay => Explanation {
            kind: ErrorKind::PushRejected,
            summary: "has a branch, such as `skillpkg`, whose name conflicts with `skillpkg/index`",
            hint: "rename that branch, or use another repository",
        },
        GitCause::PushRefused | GitCause::LostRace => Explanation {
            kind: ErrorKind::PushRejected,
            summary: "refused the push",
            hint: "if `skillpkg/*` is protected, publish from an account that may push to it",
        },
        GitCause::Credentials => Explanation {
            kind: ErrorKind::Credentials,
            summary: "did not accept your credentials",
            hint: "check that the host has your ssh key, and that ssh offers it",
        },
        GitCause::MissingRef => Explanation {
            kind: ErrorKind::NotFound,
            summary: "does not have what was asked for",
            hint: "check the branch, tag or commit",
        },
        GitCause::TooLarge => Explanation {
            kind: ErrorKind::PushRejected,
            summary: "refused the request as too large (HTTP 413)",
            hint: "use the repository's ssh address, have the limit raised on the server or its \
                   proxy, or publish fewer skills at once",
        },
        GitCause::OtherHash => Explanation {
            kind: ErrorKind::BadRegistry,
            summary: "has changed its object format, or has one that this git cannot use",
            hint: "SHA-256 needs git 2.29 or later; `skillpkg cache clean` forgets the old format",
        },
        GitCause::NotGit => Explanation {
            kind: ErrorKind::Network,
            summary: "answered with a web page, and not as a git repository",
            hint: "give the address that the host shows for cloning; if that was a login page, \
                   set up a git credential helper",
        },
        GitCause::Unreachable => Explanation {
            kind: ErrorKind::Network,
            summary: "cannot be reached",
            hint: "check the address and the network",
        },
        GitCause::Temporary => Explanation {
            kind: ErrorKind::Network,
            summary: "is busy, or the transfer was interrupted",
            hint: "try again later",
        },
        GitCause::NoShallowFetch
        | GitCause::NoFilter
        | GitCause::NoAtomicPush
        | GitCause::Unknown => Explanation {
            kind: ErrorKind::Network,
            summary: "could not be used, because git failed",
            hint: "see git's message above",
        },
    }
}
