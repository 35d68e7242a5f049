//! Errors and notes. Both are data: the binary decides how they look and what the exit code is.

use std::{fmt, io};

use serde::Serialize;
use skillpkg_index_format::Name;

use crate::git::GitCause;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an error. Its kebab-case name is the stable `code` of the JSON output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) hints: Vec<String>,
    #[serde(skip)]
    pub(crate) git_cause: Option<GitCause>,
    #[serde(skip)]
    pub(crate) suggests_check: bool,
}

impl Error {
    pub fn kind(&self) -> Code {
        self.code
    }

    /// The skill that the error is about, if it is known to be about one.
    pub fn skill(&self) -> Option<&Name> {
        None
    }

    pub fn hints(&self) -> Vec<String> {
        let mut hints = self.hints.clone();
        if self.suggests_check {
            let hint = "tell whoever keeps the registry; `skillpkg registry check` shows more";
            hints.insert(0, hint.to_owned());
        }
        hints
    }

    /// Why the `git` program failed, if it ran to its end.
    pub(crate) fn git_cause(&self) -> Option<GitCause> {
        self.git_cause
    }

    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hints: Vec::new(),
            git_cause: None,
            suggests_check: false,
        }
    }

    /// A file that a later skillpkg wrote.
    pub(crate) fn newer_format(what: impl fmt::Display, format: u64) -> Self {
        Self::new(
            Code::NewerFormat,
            format!("{what} has format {format}, which is too new"),
        )
        .hint("upgrade skillpkg")
    }

    #[must_use]
    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Adds the hint for a fault that only the registry's keeper can mend.
    #[must_use]
    pub(crate) fn blame_registry(mut self) -> Self {
        self.suggests_check = true;
        self
    }

    /// Says what was being done, before the cause.
    #[must_use]
    pub(crate) fn context(mut self, what: impl fmt::Display) -> Self {
        self.message = format!("{what}: {}", self.message);
        self
    }

    /// An error of another library, with its whole chain of causes.
    pub(crate) fn from_chain(code: Code, error: &dyn std::error::Error) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::new(code, message)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        let this = Self::from_chain(Code::Io, &error);
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => {
                this.hint("free some disk space, and run the command again")
            }
            PermissionDenied | ReadOnlyFilesystem => {
                this.hint("check who owns that path, and its permissions")
            }
            _ => this,
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(Code::Io, error.to_string())
    }
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        Self::from_chain(Code::Io, &error)
    }
}

/// Something that the user should know, but that stops nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Warning {
    #[error(
        "{address} would not serve single archives, so all were fetched; git protocol v2 or \
         `uploadpack.allowAnySHA1InWant` avoids that"
    )]
    FetchedAllArchives { address: String },
}

/// `1 skill`, `2 skills`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
