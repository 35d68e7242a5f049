//! For `verify` and `doctor`.

use std::path::PathBuf;

use skillpkg_index_format::{Name, SkillPath};

use crate::agents::Rule;
use crate::installed::status::Status;
use crate::project::lockfile::Pin;
use crate::system::words::{plural, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message};

#[derive(Debug)]
pub(crate) enum VerifyError {
    RefreshFailed(Error),
    /// These skills are off.
    NotChecked(Vec<Name>),
    Folder {
        name: Name,
        path: PathBuf,
        fault: FolderFault,
    },
}

#[derive(Debug)]
pub(crate) enum FolderFault {
    Unmanaged,
    Missing,
    OtherRelease(Box<Pin>),
    /// It has the locked version's number, and other content.
    OtherContent(Box<Pin>),
    NotPinned,
    /// Its skill is off, or is for other agents.
    NotWanted,
    Modified(Box<Status>),
    /// `root` is as `.gitattributes` would spell it.
    LineEndings {
        files: Vec<SkillPath>,
        root: String,
    },
    ExecutableBit(Vec<SkillPath>),
}

impl Diagnostic for VerifyError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::RefreshFailed(cause) => cause
                .describe(machine)
                .hint("`--offline` checks the files against the last downloaded index"),
            Self::NotChecked(names) => {
                let text = format!(
                    "these skills are disabled, so they were not checked: {}",
                    some_of(names)
                );
                Message::new(Code::Notice, text)
            }
            Self::Folder { name, path, fault } => fault
                .describe(machine, name, &machine.show(path))
                .skill(name)
                .path(path),
        }
    }
}

impl FolderFault {
    fn describe(&self, machine: &Machine, name: &Name, folder: &str) -> Message {
        let install = machine.command("install");
        let force = machine.command("install --force");
        let needs_install = |code, what: &str| {
            Message::new(code, format!("{folder} {what}"))
                .hint(format!("{install} makes the roots match the lockfile"))
        };
        match self {
            Self::Unmanaged => {
                let text = format!("{folder} was not installed by skillpkg from this lockfile");
                Message::new(Code::Modified, text)
                    .hint(format!("{force} replaces it, after a backup"))
            }
            Self::Missing => needs_install(Code::NotInstalled, "is missing"),
            Self::OtherRelease(pin) => {
                needs_install(Code::NotInstalled, &format!("is not the locked {pin}"))
            }
            Self::OtherContent(pin) => {
                needs_install(Code::Modified, &format!("is not the locked {pin}"))
            }
            Self::NotPinned => needs_install(Code::NotInstalled, "is not in the lockfile"),
            Self::NotWanted => needs_install(
                Code::NotInstalled,
                "is there, although the skill is off or is for other agents",
            ),
            Self::Modified(status) => {
                let text = format!("{folder} is modified: {}", status.summary());
                let diff = machine.command(&format!("diff {name}"));
                Message::new(Code::Modified, text).hint(format!(
                    "{diff} shows the changes; {force} undoes them, after a backup"
                ))
            }
            Self::LineEndings { files, root } => {
                let text = format!(
                    "in {folder}, only line endings have changed: {}",
                    some_of(files)
                );
                Message::new(Code::Modified, text).hint(format!(
                    "add `{root}/** -text` to .gitattributes, and run {force}"
                ))
            }
            Self::ExecutableBit(files) => {
                let text = format!(
                    "in {folder}, the executable bit differs on {}",
                    some_of(files)
                );
                Message::new(Code::Modified, text).hint(format!(
                    "{force} restores it, and undoes any edits after a backup"
                ))
            }
        }
    }
}

/// What only `doctor` looks for.
#[derive(Debug)]
pub(crate) enum DoctorFinding {
    NotLocked {
        name: Name,
    },
    UpdateStopped {
        name: Name,
    },
    NotInstalled {
        pin: Pin,
        root: PathBuf,
    },
    /// Something of the user's is where the skill belongs.
    InTheWay {
        pin: Pin,
        folder: PathBuf,
    },
    Shadows {
        winner: PathBuf,
        differing: Vec<PathBuf>,
    },
    /// The agent has no rule by which one copy wins.
    Duplicates {
        name: String,
        agent: String,
        rule: Rule,
        copies: Vec<PathBuf>,
    },
    Unreadable {
        root: PathBuf,
        what: String,
    },
}

impl Diagnostic for DoctorFinding {
    fn describe(&self, machine: &Machine) -> Message {
        let install = format!("run {}", machine.command("install"));
        let list = |paths: &[PathBuf]| some_of(paths.iter().map(|path| machine.show(path)));
        let shadowed = |text: String| {
            Message::new(Code::Shadowed, text)
                .hint("remove or rename the copy that you do not want")
        };
        match self {
            Self::NotLocked { name } => {
                let text = format!("the lockfile is out of date for `{name}`");
                Message::new(Code::LockfileOutdated, text).hint(install)
            }
            Self::UpdateStopped { name } => {
                let text = format!("an update of `{name}` was stopped by a conflict");
                let command = machine.command(&format!("update {name} --continue"));
                Message::new(Code::MergeConflict, text).hint(format!(
                    "{command} finishes it, or shows what is left to resolve"
                ))
            }
            Self::NotInstalled { pin, root } => {
                let text = format!("{pin} is not installed in {}", machine.show(root));
                Message::new(Code::NotInstalled, text).hint(install)
            }
            Self::InTheWay { pin, folder } => {
                let text = format!("{} is in the way of {pin}", machine.show(folder));
                let force = machine.command("install --force");
                Message::new(Code::Occupied, text).hint(format!(
                    "move it away, or run {force} to replace it after a backup"
                ))
            }
            Self::Shadows { winner, differing } => shadowed(format!(
                "{} shadows {}, which differs",
                machine.show(winner),
                list(differing)
            )),
            Self::Duplicates {
                name,
                agent,
                rule,
                copies,
            } => shadowed(format!(
                "`{name}` is in {}, and {agent} {rule}",
                list(copies)
            )),
            Self::Unreadable { root, what } => {
                Message::new(Code::Io, format!("{}: {what}", machine.show(root)))
                    .hint("fix or remove it")
            }
        }
    }
}

/// An agent's list of skills does not fit. The sizes are in characters.
#[derive(Debug)]
pub(crate) struct OverBudget {
    pub agent: String,
    pub used: usize,
    pub limit: usize,
    pub has_descriptions: bool,
    pub largest: Vec<(String, usize)>,
    /// The largest of those that `disable` can switch off.
    pub largest_locked: Vec<Name>,
    pub agent_hint: Option<&'static str>,
}

impl Diagnostic for OverBudget {
    fn describe(&self, machine: &Machine) -> Message {
        let Self {
            agent, used, limit, ..
        } = self;
        let lost = if self.has_descriptions {
            "drop or shorten some descriptions"
        } else {
            "leave some skills out"
        };
        let largest = self.largest.iter();
        let largest = some_of(largest.map(|(name, cost)| format!("`{name}` ({cost})")));
        let text = format!(
            "{agent} would {lost}: its list of skills needs about {used} characters, and its \
             budget is {limit}; the largest are {largest}"
        );
        let mut message = Message::new(Code::Incompatible, text);
        if !self.largest_locked.is_empty() {
            let names: Vec<&str> = self.largest_locked.iter().map(Name::as_str).collect();
            let disable = machine.command(&format!("disable {}", names.join(" ")));
            message = message.hint(format!(
                "switch off what you do not need, as with {disable}"
            ));
        }
        message.hints.extend(self.agent_hint.map(str::to_owned));
        message
    }
}

/// Why `doctor` fails over a release. It has the code of the verdict, and a finding has the details.
#[derive(Debug)]
pub(crate) struct UntrustedRelease {
    pub name: String,
    pub verdict: Error,
}

impl Diagnostic for UntrustedRelease {
    fn describe(&self, machine: &Machine) -> Message {
        let code = self.verdict.describe(machine).code;
        let state = if code == Code::Revoked {
            "is revoked"
        } else {
            "cannot be trusted"
        };
        Message::new(code, format!("a release of `{}` {state}", self.name)).skill(&self.name)
    }
}

/// Why `doctor` or `check` fails. Its findings have the details.
#[derive(Debug)]
pub(crate) struct ProblemsFound {
    pub count: usize,
}

impl Diagnostic for ProblemsFound {
    fn describe(&self, _: &Machine) -> Message {
        let text = format!("found {}", plural(self.count, "problem"));
        Message::new(Code::CheckFailed, text)
    }
}
