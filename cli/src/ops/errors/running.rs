//! For `setup` and `run`.

use std::path::PathBuf;

use crate::environments::TEACHING_SKILL;
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) enum RunError {
    NoScript,
    /// It has the path as it was typed.
    NotInSkill(PathBuf),
}

impl Diagnostic for RunError {
    fn describe(&self, _: &Machine) -> Message {
        match self {
            Self::NoScript => Message::new(Code::Usage, "there is no script to run")
                .hint("type `skillpkg run NAME SCRIPT`, or `skillpkg run PATH/TO/SCRIPT`"),
            Self::NotInSkill(path) => Message::new(
                Code::NotFound,
                format!("{} is not inside a skill", path.display()),
            )
            .hint("a skill is a folder with a SKILL.md"),
        }
    }
}

#[derive(Debug)]
pub(crate) enum SetupNote {
    NoPackages(String),
    TeachAgents,
}

impl Diagnostic for SetupNote {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoPackages(name) => {
                Message::new(Code::Notice, format!("`{name}` declares no packages")).skill(name)
            }
            Self::TeachAgents => {
                let command = machine.command(&format!("install {TEACHING_SKILL}"));
                let text = format!(
                    "agents run plain `python`, \
                     which misses these packages: {command} teaches them"
                );
                Message::new(Code::Notice, text)
            }
        }
    }
}
