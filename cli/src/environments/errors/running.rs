//! For using an environment.

use std::env::JoinPathsError;
use std::path::PathBuf;

use super::setup::how_to_override;
use crate::environments::{Missing, Readiness, Staleness, State};
use crate::system::paths::{relative, with_slashes};
use crate::system::words::{shell_word, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message, platform};

#[derive(Debug)]
pub(crate) struct NotReady {
    pub name: String,
    pub state: State,
    /// What `setup` knows the skill by: its name, or the path of its folder.
    pub argument: String,
    pub is_hand_made: bool,
}

impl Diagnostic for NotReady {
    fn describe(&self, machine: &Machine) -> Message {
        let Self {
            name,
            state,
            argument,
            is_hand_made,
        } = self;
        // The bundled skills tell agents to look for "not ready", "absent" and "stale".
        let mut text = format!("the environment of `{name}` is not ready: {state}");
        if state.readiness == Readiness::Absent {
            text += " (it was never set up)";
        }
        let mut hint = format!("run {}", machine.command(&format!("setup {argument}")));
        if state.reason == Some(Staleness::LockOutOfDate) {
            let lock = machine.command(&format!("setup --lock {argument}"));
            hint = format!("run {lock}, and commit what it writes");
        } else if let Some(conflict) = &state.conflict {
            for line in &conflict.lines {
                text += &format!("\n  {line}");
            }
            if *is_hand_made {
                hint = format!("change the skill's requirements, and {hint}");
            } else {
                hint = format!("{}, and {hint}", how_to_override(conflict.ecosystem));
            }
        }
        Message::new(Code::NotReady, text).hint(hint).skill(name)
    }
}

#[derive(Debug)]
pub(crate) struct MissingConfig {
    pub name: String,
    pub missing: Vec<Missing>,
    /// A `.env` that is read for the skill.
    pub env_file: PathBuf,
}

impl Diagnostic for MissingConfig {
    fn describe(&self, machine: &Machine) -> Message {
        let missing: Vec<String> = self.missing.iter().map(Missing::to_string).collect();
        let text = format!("`{}` has missing config: {}", self.name, missing.join(", "));
        let mut steps = Vec::new();
        for missing in &self.missing {
            steps.push(match missing {
                Missing::Variable(_) => {
                    format!("set the variables in {}", machine.show(&self.env_file))
                }
                Missing::Program(_) => "install the programs".to_owned(),
                Missing::System(names) => format!("use the skill on {}", names.join(" or ")),
            });
        }
        steps.dedup();
        let hint = steps.join(", and ");
        Message::new(Code::NotReady, text)
            .hint(hint)
            .skill(&self.name)
    }
}

/// A file outside a skill that would steer it, and that the user may not have written.
#[derive(Debug)]
pub(in crate::environments) enum ClonedFile {
    Variables(PathBuf),
    NotChecked(PathBuf),
    /// It may have come with a download, so a skill of the user's own does not get its values.
    UnpackedVariables {
        path: PathBuf,
        skill: String,
    },
    Packages(PathBuf),
}

impl Diagnostic for ClonedFile {
    fn describe(&self, machine: &Machine) -> Message {
        // A shell does not expand `~` in quotes.
        let typed = |path| shell_word(&relative(path, &machine.cwd));
        match self {
            Self::NotChecked(path) => {
                let text = format!(
                    "{} is not read, because skillpkg cannot tell whether git tracks it",
                    machine.show(path)
                );
                Message::new(Code::Ignored, text).path(path)
            }
            Self::Variables(path) => {
                let file = machine.show(path);
                let untrack = format!("`git rm --cached {}`", typed(path));
                let text = format!(
                    "{file} is not read, because git tracks it, so someone else may have written it"
                );
                Message::new(Code::Ignored, text)
                    .hint(format!("if you trust all that it sets, run {untrack}"))
                    .path(path)
            }
            Self::UnpackedVariables { path, skill } if !platform::HAS_CHANGE_TIME => {
                let text = format!(
                    "{} is not read for your skill `{skill}`, because this system cannot tell \
                     whether it came with a download",
                    machine.show(path)
                );
                let own = machine.show(&machine.config_dir.join(".env"));
                Message::new(Code::Ignored, text)
                    .hint(format!("set what the skill needs in {own}"))
                    .skill(skill)
                    .path(path)
            }
            Self::UnpackedVariables { path, skill } => {
                let file = machine.show(path);
                let text = format!(
                    "{file} is not read for your skill `{skill}`, because it was not written on \
                     this machine"
                );
                Message::new(Code::Ignored, text)
                    .hint(format!(
                        "if you trust all that it sets, run `touch {}`",
                        typed(path)
                    ))
                    .skill(skill)
                    .path(path)
            }
            Self::Packages(path) => {
                let text = format!(
                    "Node may load packages from {}, which git tracks and the lockfile does not cover",
                    machine.show(path)
                );
                Message::new(Code::Modified, text).path(path)
            }
        }
    }
}

/// A line of a `.env` file. Its text is not kept, since it may hold a secret.
#[derive(Debug)]
pub(in crate::environments) struct BadEnvLine {
    pub path: PathBuf,
    pub line: usize,
    pub fault: EnvFault,
}

#[derive(Debug, PartialEq, Eq)]
pub(in crate::environments) enum EnvFault {
    NotAnAssignment,
    UnclosedQuote,
    TextAfterQuote,
}

impl Diagnostic for BadEnvLine {
    fn describe(&self, machine: &Machine) -> Message {
        let place = format!("{}:{}", machine.show(&self.path), self.line);
        let message = match self.fault {
            EnvFault::NotAnAssignment => {
                Message::new(Code::Ignored, format!("{place} is not NAME=value"))
            }
            EnvFault::TextAfterQuote => {
                let text = format!("the value at {place} has text after its closing quote");
                Message::new(Code::Ignored, text).hint("remove that text, or put `#` before it")
            }
            EnvFault::UnclosedQuote => {
                let text = format!("{place} opens a quote that is never closed");
                Message::new(Code::Ignored, text).hint("close it; the lines after it are not read")
            }
        };
        message.path(&self.path)
    }
}

#[derive(Debug)]
pub(crate) enum RunError {
    NotReady(Box<NotReady>),
    /// It has the first script of each.
    SeveralVenvs {
        name: String,
        scripts: Vec<PathBuf>,
    },
    /// `package` says that `.js` files are ES modules, and one in `folder` could undo that.
    CommonJs {
        script: PathBuf,
        package: PathBuf,
        folder: PathBuf,
    },
    NoShims(Error),
    /// The skill's folder holds code that must not run, or cannot be checked for that.
    Unlocked(Error),
    OutsideSkill {
        name: String,
        file: PathBuf,
    },
    NoScript {
        name: String,
        script: PathBuf,
    },
    NoInterpreter(String),
    BadSearchPath(JoinPathsError),
}

impl Diagnostic for RunError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NotReady(not_ready) => not_ready.describe(machine),
            Self::SeveralVenvs { name, scripts } => {
                let scripts: Vec<String> = scripts.iter().map(|it| with_slashes(it)).collect();
                let text = format!(
                    "`{name}` has separate packages for each of these scripts: {}",
                    some_of(&scripts)
                );
                let first = shell_word(scripts.first().map_or("SCRIPT", String::as_str));
                let run = machine.command(&format!("run --packages-of {first} {name} python"));
                Message::new(Code::Usage, text)
                    .hint(format!("choose one, as in {run}"))
                    .skill(name)
            }
            Self::CommonJs {
                script,
                package,
                folder,
            } => {
                let text = format!(
                    "{} is CommonJS, but Node would load it as an ES module, \
                     because {} has `\"type\": \"module\"`",
                    machine.show(script),
                    machine.show(package)
                );
                let file = machine.show(&folder.join("package.json"));
                Message::new(Code::Incompatible, text)
                    .hint(format!("create {file}, holding only `{{}}`"))
                    .path(script)
            }
            Self::Unlocked(cause) => cause.describe(machine),
            Self::NoShims(cause) => cause
                .describe(machine)
                .prefix("the `python` shims cannot be made"),
            Self::OutsideSkill { name, file } => {
                let text = format!("{} is outside the skill `{name}`", machine.show(file));
                Message::new(Code::NotFound, text)
                    .hint("give the script's path inside the skill, such as scripts/report.py")
                    .skill(name)
                    .path(file)
            }
            Self::NoScript { name, script } => {
                let text = format!("`{name}` has no script `{}`", script.display());
                let read = machine.command(&format!("read {name}"));
                Message::new(Code::NotFound, text)
                    .hint(format!("{read} shows how it is used"))
                    .skill(name)
            }
            Self::NoInterpreter(program) => {
                Message::new(Code::NotReady, format!("`{program}` is not on the PATH"))
                    .hint("install it")
            }
            Self::BadSearchPath(cause) => Message::new(Code::Io, cause.to_string())
                .prefix("the skill's folder cannot be put on a search path")
                .hint("move the project to a folder whose path has no `:` (on Windows, no `\"`)"),
        }
    }
}

#[derive(Debug)]
pub(in crate::environments) struct UnusedScriptBlock {
    pub skill: String,
    pub script: PathBuf,
}

impl Diagnostic for UnusedScriptBlock {
    fn describe(&self, machine: &Machine) -> Message {
        let text = format!(
            "the packages in the PEP 723 block of {} are not installed, \
             because it counts as a test or an example",
            machine.show(&self.script)
        );
        Message::new(Code::Ignored, text)
            .hint("move it to the skill's scripts/ folder, or list them in requirements.txt")
            .skill(&self.skill)
            .path(&self.script)
    }
}
