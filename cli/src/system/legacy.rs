//! Errors and notes made of sentences, for the code that has no enums yet.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use skillpkg_registry::{Progress, Settings};

use super::{Code, Diagnostic, Diagnostics, Error, Level, Machine, Message, Result};

impl Diagnostic for Message {
    fn describe(&self, _: &Machine) -> Message {
        self.clone()
    }
}

#[derive(Debug)]
struct Amended(Error, Option<String>, Option<String>, Option<Code>);

impl Diagnostic for Amended {
    fn describe(&self, machine: &Machine) -> Message {
        let mut message = self.0.describe(machine);
        message.hints.extend(self.1.clone());
        message.code = self.3.unwrap_or(message.code);
        self.2.iter().fold(message, Message::prefix)
    }
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Message::new(code, message).into()
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Amended(self, Some(hint.into()), None, None).into()
    }

    pub fn context(self, what: impl fmt::Display) -> Self {
        Amended(self, None, Some(what.to_string()), None).into()
    }

    pub fn recode(self, code: Code) -> Self {
        Amended(self, None, None, Some(code)).into()
    }

    pub fn from_chain(code: Code, error: &dyn std::error::Error) -> Self {
        Self::new(code, super::errors::with_causes(error))
    }

    pub fn said(&self) -> Message {
        let variables = [("HOME".to_owned(), "/nowhere".to_owned())];
        self.describe(&Machine::new("/nowhere".into(), variables.into()).expect("it has a home"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.said().text)
    }
}

impl std::error::Error for Error {}

#[derive(Clone)]
pub struct Note(Level, pub String);

impl Note {
    pub fn warning(message: impl Into<String>) -> Self {
        Self(Level::Warning, message.into())
    }

    pub fn plain(message: impl Into<String>) -> Self {
        Self(Level::Note, message.into())
    }

    pub fn hint(message: impl Into<String>) -> Self {
        Self(Level::Hint, message.into())
    }
}

/// A registry client, and the notes of the run.
pub struct Client {
    inner: skillpkg_registry::Client,
    notes: Mutex<Diagnostics>,
}

impl std::ops::Deref for Client {
    type Target = skillpkg_registry::Client;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl Client {
    pub fn new(settings: Settings, progress: Box<dyn Progress>) -> Self {
        Self {
            inner: skillpkg_registry::Client::new(settings, progress),
            notes: Mutex::default(),
        }
    }

    pub fn note(&self, Note(level, text): Note) {
        let message = Message::new(Code::Notice, text);
        self.noting(|notes| match level {
            Level::Warning => notes.warn(message),
            Level::Note => notes.note(message),
            Level::Hint => notes.hint(message),
        });
    }

    /// Lends `work` the diagnostics that the caller has none of its own for.
    pub fn noting<T>(&self, work: impl FnOnce(&mut Diagnostics) -> T) -> T {
        let mut found = Diagnostics::default();
        let result = work(&mut found);
        self.notes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .append(found);
        result
    }

    pub fn take_notes(&self) -> Diagnostics {
        std::mem::take(&mut self.notes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub(crate) fn suggest<S: AsRef<str>>(
    error: Error,
    typed: &str,
    known: impl IntoIterator<Item = S>,
) -> Error {
    error
        .said()
        .suggest(&super::words::similar(typed, known))
        .into()
}

pub(crate) fn read_text(path: &std::path::Path, limit: u64) -> Option<String> {
    Result::ok(super::text::read_text(path, limit))
}
