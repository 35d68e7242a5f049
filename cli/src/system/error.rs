//! Errors and notes. Both are data: the binary decides how they look and what the exit code is.

use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

use serde::Serialize;
use skillpkg_registry::{ErrorKind, Progress, Settings};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an error. Its kebab-case name is the stable `code` of the JSON output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Usage,
    NotFound,
    Conflict,
    Io,
    Network,
    Credentials,
    Certificate,
    PushRejected,
    Offline,
    BadRegistry,
    BadArchive,
    BadManifest,
    BadLockfile,
    BadSkill,
    NewerFormat,
    LockfileOutdated,
    VersionExists,
    Occupied,
    OutsideProject,
    MergeConflict,
    NotInstalled,
    SetupFailed,
    NotReady,
    CheckFailed,
    Interrupted,
    DigestMismatch,
    BadSignature,
    Revoked,
    IndexRewritten,
    Modified,
}

impl Code {
    /// Whether something is not what it was promised to be.
    pub fn is_integrity(self) -> bool {
        use Code::*;
        matches!(self, DigestMismatch | BadSignature | Revoked | IndexRewritten | Modified)
    }
}

/// What went wrong, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hints: Vec<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hints: Vec::new() }
    }

    /// A file that a later skillpkg wrote.
    pub fn newer_format(what: impl fmt::Display, format: u64) -> Self {
        Self::new(Code::NewerFormat, format!("{what} has format {format}, which is too new"))
            .hint("upgrade skillpkg")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Adds the hint for a fault that only the registry's keeper can mend.
    #[must_use]
    pub fn blame_registry(self) -> Self {
        self.hint("tell whoever keeps the registry; `skillpkg registry check` shows more")
    }

    /// Says what was being done, before the cause.
    #[must_use]
    pub fn context(mut self, what: impl fmt::Display) -> Self {
        self.message = format!("{what}: {}", self.message);
        self
    }

    /// An error of another library, with its whole chain of causes.
    pub fn from_chain(code: Code, error: &dyn std::error::Error) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::new(code, message)
    }

    /// Joins the problems of a batch into one error, or returns `Ok` if there are none.
    pub fn all(mut errors: Vec<Self>, heading: impl FnOnce(usize) -> String) -> Result<()> {
        if errors.len() < 2 {
            return errors.pop().map_or(Ok(()), Err);
        }
        let worst = errors.iter().find(|error| error.code.is_integrity()).unwrap_or(&errors[0]);
        let mut joined = Self::new(worst.code, heading(errors.len()));
        for error in errors {
            joined.message += &format!("\n  {}", error.message.replace('\n', "\n  "));
            for hint in error.hints {
                if !joined.hints.contains(&hint) {
                    joined.hints.push(hint);
                }
            }
        }
        Err(joined)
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

impl From<skillpkg_index_format::archive::Error> for Error {
    fn from(error: skillpkg_index_format::archive::Error) -> Self {
        skillpkg_registry::Error::from(error).into()
    }
}

impl From<skillpkg_registry::Error> for Error {
    fn from(error: skillpkg_registry::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Usage => Code::Usage,
            ErrorKind::NotFound => Code::NotFound,
            ErrorKind::Io => Code::Io,
            ErrorKind::Network => Code::Network,
            ErrorKind::Credentials => Code::Credentials,
            ErrorKind::Certificate => Code::Certificate,
            ErrorKind::PushRejected => Code::PushRejected,
            ErrorKind::Offline => Code::Offline,
            ErrorKind::BadRegistry => Code::BadRegistry,
            ErrorKind::BadArchive => Code::BadArchive,
            ErrorKind::BadSkill => Code::BadSkill,
            ErrorKind::NewerFormat => Code::NewerFormat,
            ErrorKind::VersionExists => Code::VersionExists,
            ErrorKind::Occupied => Code::Occupied,
            ErrorKind::Interrupted => Code::Interrupted,
            ErrorKind::DigestMismatch => Code::DigestMismatch,
            ErrorKind::BadSignature => Code::BadSignature,
            ErrorKind::Revoked => Code::Revoked,
            ErrorKind::IndexRewritten => Code::IndexRewritten,
        };
        Self { code, message: error.to_string(), hints: error.hints() }
    }
}

/// A registry client, and the notes of the run.
pub struct Client {
    inner: skillpkg_registry::Client,
    notes: Mutex<Vec<Note>>,
}

impl std::ops::Deref for Client {
    type Target = skillpkg_registry::Client;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl Client {
    pub fn new(settings: Settings, progress: Box<dyn Progress>) -> Self {
        Self { inner: skillpkg_registry::Client::new(settings, progress), notes: Mutex::default() }
    }

    /// Keeps a note for the run's report, once however often it is made.
    pub fn note(&self, note: Note) {
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub fn take_notes(&self) -> Vec<Note> {
        std::mem::take(&mut self.notes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Something that the user should know, but that stops nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Note {
    pub level: Level,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warning,
    Note,
    Hint,
}

impl Note {
    pub fn warning(message: impl Into<String>) -> Self {
        Self { level: Level::Warning, message: message.into() }
    }

    pub fn plain(message: impl Into<String>) -> Self {
        Self { level: Level::Note, message: message.into() }
    }

    pub fn hint(message: impl Into<String>) -> Self {
        Self { level: Level::Hint, message: message.into() }
    }
}

/// `1 skill`, `2 skills`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
