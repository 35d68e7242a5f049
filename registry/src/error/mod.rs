//! Errors and warnings. Both are data: the binary decides how they look and what the exit code is.
//!
//! Each area has an enum of its failures. Its file holds their messages, kinds and hints, so the
//! rest of the crate only says which failure happened.

mod address;
mod archive;
mod audit;
mod export;
mod git;
mod http;
mod index;
mod marketplace;
mod publish;
mod store;
mod system;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::Serialize;
use skillpkg_index_format::{Name, Release, Version};

pub(crate) use self::address::{AddressError, AddressProblem};
pub(crate) use self::archive::ArchiveError;
pub(crate) use self::audit::AuditError;
pub(crate) use self::export::ExportError;
pub(crate) use self::git::GitError;
pub(crate) use self::http::{HttpError, HttpFailure, SentCredentials};
pub(crate) use self::index::{IndexError, UnclearAnswer};
pub(crate) use self::marketplace::MarketplaceError;
pub(crate) use self::publish::PublishError;
pub(crate) use self::store::{StoreError, StoreSetting};
pub(crate) use self::system::SystemError;
use crate::Address;
use crate::address::Kind;
use crate::git::GitCause;
use crate::platform::shell_word;

const RAISE_TIMEOUT: &str = "try again later, or raise SKILLPKG_TIMEOUT";

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an error. Its kebab-case name is the stable `code` of the JSON output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    Usage,
    NotFound,
    Io,
    Network,
    Credentials,
    Certificate,
    PushRejected,
    Offline,
    BadRegistry,
    BadArchive,
    BadSkill,
    NewerFormat,
    VersionExists,
    Occupied,
    Interrupted,
    DigestMismatch,
    BadSignature,
    Revoked,
    IndexRewritten,
}

/// What went wrong, and what to do about it.
#[derive(Debug, Clone)]
pub struct Error {
    failure: Box<Failure>,
    /// The release that was being handled, for a failure that does not name it.
    release: Option<Box<ReleaseId>>,
    /// Whether `skillpkg registry check` found it, which makes a hint to run that useless.
    found_by_audit: bool,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.failure.details().kind()
    }

    /// The skill that the error is about, if it is known to be about one.
    pub fn skill(&self) -> Option<&Name> {
        match &self.release {
            Some(release) => Some(&release.name),
            None => self.failure.details().skill(),
        }
    }

    pub fn hints(&self) -> Vec<String> {
        let details = self.failure.details();
        let mut hints = details.hints();
        if let Some(address) = details.faulty_registry()
            && !self.found_by_audit
        {
            let mut hint = "tell the registry's maintainer".to_owned();
            // A static site cannot be checked.
            if !matches!(address.kind, Kind::Sparse(_)) {
                hint += &format!(
                    "; `skillpkg registry check {}` shows more",
                    argument(address)
                );
            }
            hints.push(hint);
        }
        hints
    }

    /// Whether something took so long that it was given up.
    pub fn is_timeout(&self) -> bool {
        self.failure.details().is_timeout()
    }

    /// Whether this user may not write where that was tried.
    pub fn is_read_only(&self) -> bool {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self.io_kind(), Some(PermissionDenied | ReadOnlyFilesystem))
    }

    pub(crate) fn io_kind(&self) -> Option<std::io::ErrorKind> {
        match *self.failure {
            Failure::System(SystemError::Io { kind, .. }) => Some(kind),
            _ => None,
        }
    }

    /// Whether another publisher seems to have changed the registry first.
    pub(crate) fn is_lost_race(&self) -> bool {
        self.git_cause() == Some(GitCause::LostRace)
            || matches!(
                *self.failure,
                Failure::Publish(PublishError::BranchMoved { .. })
            )
    }

    /// Whether git's failure may mean that the server will not send an object by its id. Servers
    /// say that in many ways, and some only hang up. A time-out would just happen again.
    pub(crate) fn may_refuse_single_objects(&self) -> bool {
        self.git_cause().is_some()
            && matches!(self.kind(), ErrorKind::NotFound | ErrorKind::Network)
    }

    /// Why a web request failed, if one did.
    pub(crate) fn http_failure(&self) -> Option<&HttpFailure> {
        match &*self.failure {
            Failure::Http(HttpError::Request { failure, .. }) => Some(failure),
            _ => None,
        }
    }

    /// Whether a reply was refused for its size.
    pub fn is_too_large(&self) -> bool {
        matches!(*self.failure, Failure::Http(HttpError::TooLarge { .. }))
    }

    /// Why the `git` program failed, if it ran to its end.
    pub(crate) fn git_cause(&self) -> Option<GitCause> {
        match *self.failure {
            Failure::Git(GitError::Failed { cause, .. }) => Some(cause),
            _ => None,
        }
    }

    /// Names the release that was being handled, in front of the message.
    #[must_use]
    pub(crate) fn in_release(mut self, release: &Release) -> Self {
        self.release = Some(Box::new(release.into()));
        self
    }

    #[must_use]
    pub(crate) fn found_by_audit(mut self) -> Self {
        self.found_by_audit = true;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(release) = &self.release {
            write!(f, "{release}: ")?;
        }
        self.failure.details().fmt(f)
    }
}

impl std::error::Error for Error {}

/// What the failures of every area can tell, beside their message.
trait Details: fmt::Display {
    fn kind(&self) -> ErrorKind;

    fn hints(&self) -> Vec<String> {
        Vec::new()
    }

    fn skill(&self) -> Option<&Name> {
        None
    }

    fn is_timeout(&self) -> bool {
        false
    }

    /// The registry, if only its maintainer can fix it.
    fn faulty_registry(&self) -> Option<&Address> {
        None
    }
}

/// Declares `Failure` with one variant for each area, and lets `?` turn each into an [`Error`].
macro_rules! areas {
    ($($variant:ident($area:ty)),* $(,)?) => {
        #[derive(Debug, Clone)]
        enum Failure {
            $($variant($area)),*
        }

        impl Failure {
            fn details(&self) -> &dyn Details {
                match self {
                    $(Self::$variant(failure) => failure),*
                }
            }
        }

        $(impl From<$area> for Error {
            fn from(failure: $area) -> Self {
                Self {
                    failure: Box::new(Failure::$variant(failure)),
                    release: None,
                    found_by_audit: false,
                }
            }
        })*
    };
}

areas! {
    Address(AddressError),
    Archive(ArchiveError),
    Audit(AuditError),
    Export(ExportError),
    Git(GitError),
    Http(HttpError),
    Index(IndexError),
    Marketplace(MarketplaceError),
    Publish(PublishError),
    Store(StoreError),
    System(SystemError),
}

/// Which release an error is about.
#[derive(Debug, Clone)]
pub(crate) struct ReleaseId {
    pub name: Name,
    pub version: Version,
}

impl From<&Release> for ReleaseId {
    fn from(release: &Release) -> Self {
        Self {
            name: release.name.clone(),
            version: release.version.clone(),
        }
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.name, self.version)
    }
}

/// Another library's error, kept as text because most of those cannot be cloned.
#[derive(Debug, Clone)]
pub(crate) struct LibraryError(String);

impl LibraryError {
    /// The error, followed by each of its causes that the library has not quoted already.
    pub(crate) fn new(error: &dyn std::error::Error) -> Self {
        let mut text = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !text.contains(&cause) {
                text = format!("{text}: {cause}");
            }
        }
        Self(text)
    }
}

impl fmt::Display for LibraryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A registry in a hint's command. Without one, a command takes the first that is configured, or
/// all of them. An address means the same in every scope.
fn argument(address: &Address) -> String {
    shell_word(&address.to_string())
}

/// `text` without what stands before an `@`, which may be a secret.
fn without_login(text: &str) -> &str {
    text.rsplit('@').next().unwrap_or_default()
}

/// Each item on an indented line of its own, to follow a message.
fn indented(items: &[impl fmt::Display]) -> String {
    items.iter().map(|item| format!("\n  {item}")).collect()
}

/// Something that the user should know, but that stops nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Warning {
    #[error(
        "{address} would not serve single archives, so all were fetched; git protocol v2 or \
         `uploadpack.allowAnySHA1InWant` avoids that"
    )]
    FetchedAllArchives { address: String },
    #[error(
        "{address} had no branch, so its host may now take one of the registry's for the default \
         branch; push a `main` with a README, and make that the default in the host's settings"
    )]
    FirstBranch { address: String },
}

/// `1 skill`, `2 skills`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
