//! The errors that any folder may meet, and their sentences.

use std::io;
use std::path::PathBuf;

use serde::Deserialize;
use skillpkg_index_format::{Name, Version, archive};

use super::words::plural;
use super::{Code, Diagnostic, Error, Machine, Message, Result};

/// Why a text file that people edit cannot be read. `code` says which kind of file it is.
#[derive(Debug)]
pub(super) enum TextError {
    TooLarge {
        code: Code,
        path: PathBuf,
        limit: u64,
    },
    NotText {
        code: Code,
        path: PathBuf,
    },
    DeadLink {
        code: Code,
        link: PathBuf,
    },
    Syntax {
        code: Code,
        path: PathBuf,
        line: usize,
        reason: String,
    },
}

impl Diagnostic for TextError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::TooLarge { code, path, limit } => {
                let file = machine.show(path);
                let text = format!("{file} is over the limit of {} MiB", limit >> 20);
                Message::new(*code, text).path(path)
            }
            Self::NotText { code, path } => {
                let text = format!("{} is not valid UTF-8", machine.show(path));
                Message::new(*code, text)
                    .hint("save it as UTF-8")
                    .path(path)
            }
            Self::DeadLink { code, link } => {
                let text = format!(
                    "{} is a link to something that does not exist",
                    machine.show(link)
                );
                Message::new(*code, text)
                    .hint("restore what it points to, or remove the link")
                    .path(link)
            }
            Self::Syntax {
                code,
                path,
                line,
                reason,
            } => {
                let text = format!("{}:{line}: {reason}", machine.show(path));
                Message::new(*code, text).path(path)
            }
        }
    }
}

/// A file that someone else changed after this command had read it.
#[derive(Debug)]
pub(crate) struct ChangedMeanwhile(pub PathBuf);

impl Diagnostic for ChangedMeanwhile {
    fn describe(&self, machine: &Machine) -> Message {
        let file = machine.show(&self.0);
        let text = format!("{file} was changed while this command ran, and is left as it is");
        Message::new(Code::Conflict, text)
            .hint("run the command again")
            .path(&self.0)
    }
}

/// What every format of one of our files has, whatever else is in it.
#[derive(Default, Deserialize)]
pub(crate) struct FormatOnly {
    pub format: u64,
}

/// A file that a later skillpkg wrote.
#[derive(Debug, Clone)]
pub(crate) struct NewerFormat {
    pub path: PathBuf,
    pub format: u64,
}

impl Diagnostic for NewerFormat {
    fn describe(&self, machine: &Machine) -> Message {
        let Self { path, format } = self;
        let text = format!(
            "{} has format {format}, which is too new",
            machine.show(path)
        );
        Message::new(Code::NewerFormat, text)
            .hint("upgrade skillpkg")
            .path(path)
    }
}

/// What an error is about, where the code that failed could not know.
#[derive(Debug, Clone)]
pub(crate) enum Subject {
    Skill(String),
    Release(Name, Version),
    Registry(String),
    /// A source, or a folder in one, as the user would type it.
    Place(String),
}

#[derive(Debug)]
pub(super) struct About {
    pub subject: Subject,
    pub cause: Error,
}

impl Diagnostic for About {
    fn describe(&self, machine: &Machine) -> Message {
        let cause = self.cause.describe(machine);
        match &self.subject {
            Subject::Skill(name) => cause.prefix(format!("`{name}`")).skill(name),
            Subject::Release(name, version) => {
                cause.prefix(format!("`{name}` {version}")).skill(name)
            }
            Subject::Registry(name) => cause.prefix(format!("registry `{name}`")),
            Subject::Place(place) => cause.prefix(place),
        }
    }
}

/// All the problems that together stopped a command.
#[derive(Debug)]
pub(crate) struct Batch {
    /// What was not done, such as "installed".
    verb: &'static str,
    errors: Vec<Error>,
}

impl Batch {
    /// Fails if there are any `errors`.
    pub(crate) fn check(verb: &'static str, errors: Vec<Error>) -> Result<()> {
        if errors.is_empty() {
            return Ok(());
        }
        Err(Self::of(verb, errors))
    }

    pub(crate) fn of(verb: &'static str, errors: Vec<Error>) -> Error {
        Self { verb, errors }.into()
    }
}

impl Diagnostic for Batch {
    fn describe(&self, machine: &Machine) -> Message {
        let count = plural(self.errors.len(), "problem");
        let heading = format!("nothing was {}, because of {count}", self.verb);
        let parts = self.errors.iter().map(|error| error.describe(machine));
        Message::join(&heading, parts.collect()).unwrap_or_else(|| Message::new(Code::Io, heading))
    }
}

impl Diagnostic for io::Error {
    fn describe(&self, machine: &Machine) -> Message {
        skillpkg_registry::Error::from(self).describe(machine)
    }
}

impl Diagnostic for serde_json::Error {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::Io, self.to_string())
    }
}

impl Diagnostic for askama::Error {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::Io, self.to_string())
    }
}

impl Diagnostic for archive::Error {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Io(error) => error.describe(machine),
            refused => Message::new(Code::BadArchive, refused.to_string()),
        }
    }
}

impl Diagnostic for skillpkg_registry::Error {
    fn describe(&self, _: &Machine) -> Message {
        Message {
            hints: self.hints(),
            skill: self.skill().map(Name::to_string),
            ..Message::new(self.kind().into(), self.to_string())
        }
    }
}

impl Diagnostic for skillpkg_registry::Warning {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::Notice, self.to_string())
    }
}
