//! Errors and warnings, which stay data until they are printed.
//!
//! Each folder has an `errors.rs` with its enums and their sentences. A caller that must act on a
//! failure is given the enum. Once it is an [`Error`] it is only passed up, and it has no text
//! that code could look inside.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use skillpkg_registry::ErrorKind;

use super::errors::{About, Subject};
use super::{Machine, Message};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something to tell the user. Whether it stops the command is up to whoever finds it.
pub trait Diagnostic: Any + fmt::Debug + Send + Sync {
    /// Puts it into words. `machine` shortens the paths.
    fn describe(&self, machine: &Machine) -> Message;
}

/// Any [`Diagnostic`].
#[derive(Debug, Clone)]
pub struct Error(Arc<dyn Diagnostic>);

impl<D: Diagnostic> From<D> for Error {
    fn from(diagnostic: D) -> Self {
        Self(Arc::new(diagnostic))
    }
}

impl Error {
    pub fn describe(&self, machine: &Machine) -> Message {
        self.0.describe(machine)
    }

    /// Says which skill, registry or file it is about.
    #[must_use]
    pub(crate) fn about(self, subject: Subject) -> Self {
        About {
            subject,
            cause: self,
        }
        .into()
    }

    /// Its kind, if it comes straight from a registry, a repository or a server.
    pub(crate) fn registry_kind(&self) -> Option<ErrorKind> {
        let any: &dyn Any = &*self.0;
        any.downcast_ref().map(skillpkg_registry::Error::kind)
    }

    /// Whether this user may not write where that was tried.
    pub(crate) fn is_read_only(&self) -> bool {
        let any: &dyn Any = &*self.0;
        match any.downcast_ref::<std::io::Error>() {
            Some(error) => skillpkg_registry::Error::from(error).is_read_only(),
            None => any
                .downcast_ref()
                .is_some_and(skillpkg_registry::Error::is_read_only),
        }
    }
}

/// How much a message matters, in the order in which messages are printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warning,
    Note,
    Hint,
}

/// The part of a report that every operation has: its warnings and problems.
///
/// The caller of an operation owns it, so that what was found is not lost if the operation fails.
#[derive(Debug, Default)]
pub struct Diagnostics {
    messages: Vec<(Level, Error)>,
    problems: Vec<Error>,
}

impl Diagnostics {
    pub fn warn(&mut self, diagnostic: impl Into<Error>) {
        self.messages.push((Level::Warning, diagnostic.into()));
    }

    pub fn note(&mut self, diagnostic: impl Into<Error>) {
        self.messages.push((Level::Note, diagnostic.into()));
    }

    pub fn hint(&mut self, diagnostic: impl Into<Error>) {
        self.messages.push((Level::Hint, diagnostic.into()));
    }

    /// Records a failure that did not stop the operation. The command will exit with an error.
    pub fn problem(&mut self, diagnostic: impl Into<Error>) {
        self.problems.push(diagnostic.into());
    }

    /// Takes in what a step found on its own, such as one that ran in parallel.
    pub fn append(&mut self, other: Self) {
        self.messages.extend(other.messages);
        self.problems.extend(other.problems);
    }

    pub fn messages(&self) -> &[(Level, Error)] {
        &self.messages
    }

    pub fn problems(&self) -> &[Error] {
        &self.problems
    }
}
