//! For `audit`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillpkg_index_format::{Name, Version};

use crate::project::lockfile::Pin;
use crate::system::words::plural;
use crate::system::{Code, Diagnostic, Error, Machine, Message};

/// What is said of one project, beside the verdicts on its pins.
#[derive(Debug)]
pub(crate) enum AuditFinding {
    Unreadable(Error),
    NotLocked(Name),
    Unreachable {
        name: String,
        cause: Error,
    },
    /// A registry that is out of reach offline.
    NotAsked(String),
    Unsigned(Box<Pin>),
    /// A release that must be signed, and that the project changes.
    Patched(Box<Pin>),
    PackagesUnknown {
        name: Name,
        cause: Error,
    },
    UnusableLock(PathBuf),
    NotListed,
}

impl Diagnostic for AuditFinding {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Unreadable(cause) => cause.describe(machine).prefix("it cannot be audited"),
            Self::NotLocked(name) => {
                let text = format!("the lockfile is out of date for `{name}`");
                Message::new(Code::LockfileOutdated, text)
                    .hint("run `skillpkg install` there, and commit the lockfile")
                    .skill(name)
            }
            Self::Unreachable { name, cause } => cause
                .describe(machine)
                .prefix(format!("registry `{name}` cannot be read")),
            Self::NotAsked(name) => {
                let text =
                    format!("registry `{name}` was not refreshed, because skillpkg is offline");
                Message::new(Code::Unverified, text)
            }
            Self::Unsigned(pin) => Message::new(Code::Unsigned, format!("{pin} is not signed")),
            Self::Patched(pin) => Message::new(
                Code::Notice,
                format!("{pin} has a patch, which no signature covers"),
            ),
            Self::PackagesUnknown { name, cause } => cause
                .describe(machine)
                .prefix(format!("the packages of `{name}` cannot be listed"))
                .skill(name),
            Self::UnusableLock(folder) => {
                let text = format!("{} is missing or damaged", machine.show(folder));
                Message::new(Code::BadLockfile, text)
                    .hint("run `skillpkg setup --lock` there")
                    .path(folder)
            }
            Self::NotListed => {
                Message::new(Code::NotFound, "its registry does not have that release")
            }
        }
    }
}

/// Why `audit` fails. Its findings have the details.
#[derive(Debug)]
pub(crate) enum AuditProblem {
    NoProjects(PathBuf),
    Refused {
        /// `None` if it is about a whole registry.
        release: Option<(String, Version)>,
        code: Code,
        projects: BTreeSet<PathBuf>,
    },
    Incomplete(BTreeSet<PathBuf>),
}

impl Diagnostic for AuditProblem {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoProjects(path) => {
                let text = format!("there is no skillpkg.lock under {}", machine.show(path));
                Message::new(Code::NotFound, text)
                    .hint("give a project's folder, or one that has projects in it")
                    .path(path)
            }
            Self::Refused {
                release,
                code,
                projects,
            } => {
                let projects = plural(projects.len(), "project");
                let Some((name, version)) = release else {
                    let text = format!("a registry or a source of {projects} cannot be trusted");
                    return Message::new(*code, text);
                };
                let state = match code {
                    Code::Revoked => "is revoked",
                    Code::Policy => "is against policy",
                    _ => "cannot be trusted",
                };
                Message::new(*code, format!("`{name}` {version} {state} in {projects}")).skill(name)
            }
            Self::Incomplete(projects) => {
                let projects = plural(projects.len(), "project");
                Message::new(
                    Code::CheckFailed,
                    format!("{projects} could not be audited in full"),
                )
            }
        }
    }
}
