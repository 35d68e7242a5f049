//! For using an environment.

use std::env::JoinPathsError;
use std::path::PathBuf;

use crate::environments::{Missing, Readiness, State};
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) struct NotReady {
    pub name: String,
    pub state: State,
    /// What `setup` knows the skill by: its name, or the path of its folder.
    pub argument: String,
}

impl Diagnostic for NotReady {
    fn describe(&self, machine: &Machine) -> Message {
        let Self {
            name,
            state,
            argument,
        } = self;
        // The bundled skills tell agents to look for "not ready", "absent" and "stale".
        let mut text = format!("the environment of `{name}` is not ready: {state}");
        if state.readiness == Readiness::Absent {
            text += " (it was never set up)";
        }
        let setup = machine.command(&format!("setup {argument}"));
        Message::new(Code::NotReady, text)
            .hint(format!("run {setup}"))
            .skill(name)
    }
}

#[derive(Debug)]
pub(crate) struct MissingConfig {
    pub name: String,
    pub missing: Vec<Missing>,
}

impl Diagnostic for MissingConfig {
    fn describe(&self, _: &Machine) -> Message {
        let missing: Vec<String> = self.missing.iter().map(Missing::to_string).collect();
        let text = format!("`{}` has missing config: {}", self.name, missing.join(", "));
        Message::new(Code::NotReady, text)
            .hint("set variables in .skillpkg/.env, and install the programs")
            .skill(&self.name)
    }
}

/// A line of a `.env` file. Its text is not kept, since it may hold a secret.
#[derive(Debug)]
pub(in crate::environments) struct NotAnAssignment {
    pub path: PathBuf,
    pub line: usize,
}

impl Diagnostic for NotAnAssignment {
    fn describe(&self, machine: &Machine) -> Message {
        let text = format!(
            "{}:{} is not NAME=value",
            machine.show(&self.path),
            self.line
        );
        Message::new(Code::Ignored, text).path(&self.path)
    }
}

#[derive(Debug)]
pub(in crate::environments) enum RunError {
    OutsideSkill { name: String, file: PathBuf },
    NoScript { name: String, script: PathBuf },
    NoInterpreter(String),
    BadSearchPath(JoinPathsError),
}

impl Diagnostic for RunError {
    fn describe(&self, _: &Machine) -> Message {
        match self {
            Self::OutsideSkill { name, file } => {
                let text = format!("{} is outside the skill `{name}`", file.display());
                Message::new(Code::NotFound, text)
                    .hint("give the script's path inside the skill, such as scripts/report.py")
                    .skill(name)
                    .path(file)
            }
            Self::NoScript { name, script } => {
                let text = format!("`{name}` has no script `{}`", script.display());
                Message::new(Code::NotFound, text)
                    .hint(format!("`skillpkg read {name}` shows how it is used"))
                    .skill(name)
            }
            Self::NoInterpreter(program) => {
                Message::new(Code::NotReady, format!("`{program}` is not on the PATH"))
                    .hint("install it")
            }
            Self::BadSearchPath(cause) => Message::new(Code::Io, cause.to_string())
                .prefix("the skill's folder cannot be put on a search path")
                .hint("move the project to a folder without that character in its path"),
        }
    }
}

#[derive(Debug)]
pub(in crate::environments) struct UnusedScriptBlock;

impl Diagnostic for UnusedScriptBlock {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(
            Code::Ignored,
            "this script's PEP 723 block is not set up: only those at the top and in scripts/ are",
        )
    }
}
