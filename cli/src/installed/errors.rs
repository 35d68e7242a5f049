//! What can be wrong with the folders on disk, and the sentences for it.

use std::path::{Path, PathBuf};

use skillpkg_index_format::{Name, Version};

use super::receipt::Receipt;
use super::unlocked::{LeftOutCode, Provenance};
use crate::project::activation::Off;
use crate::system::words::{some_names, some_of, version_label};
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) enum InstalledError {
    NoSuchSkill {
        name: String,
        agent: Option<String>,
        similar: Vec<String>,
    },
    /// It is locked.
    NotInstalledYet {
        name: Name,
    },
    Off {
        name: Name,
        reason: Off,
    },
    Bundle {
        name: Name,
    },
    NotASkill {
        path: PathBuf,
    },
    RootIsSkill {
        root: PathBuf,
    },
    RootInSource {
        root: PathBuf,
        name: Name,
    },
}

impl Diagnostic for InstalledError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoSuchSkill {
                name,
                agent,
                similar,
            } => {
                let mut text = format!("no skill named `{name}` is installed");
                if let Some(agent) = agent {
                    text += &format!(" for {agent}");
                }
                Message::new(Code::NotFound, text)
                    .suggest(similar)
                    .hint(format!(
                        "{} shows what is installed",
                        machine.command("list")
                    ))
                    .skill(name)
            }
            Self::NotInstalledYet { name } => Message::new(
                Code::NotFound,
                format!("`{name}` is locked but not installed"),
            )
            .hint(format!("run {}", machine.command("install")))
            .skill(name),
            Self::Off { name, reason } => {
                let hint = match reason {
                    Off::OtherAgents => "see its `agents` in the manifest".to_owned(),
                    _ => format!("run {}", machine.command(&format!("enable {name}"))),
                };
                Message::new(Code::NotFound, format!("`{name}` is {reason}"))
                    .hint(hint)
                    .skill(name)
            }
            Self::Bundle { name } => {
                let text = format!("`{name}` is a bundle, and has no folder");
                Message::new(Code::NotFound, text)
                    .hint(format!("{} shows its skills", machine.command("list")))
                    .skill(name)
            }
            Self::NotASkill { path } => Message::new(
                Code::NotFound,
                format!("{} is not a skill", machine.show(path)),
            )
            .hint("a skill is a folder with a SKILL.md")
            .path(path),
            Self::RootIsSkill { root } => {
                let shown = machine.show(root);
                let text = format!("{shown} is a skill, so no other can be installed in it");
                Message::new(Code::Occupied, text)
                    .hint("name a folder of skills as the first root")
                    .path(root)
            }
            Self::RootInSource { root, name } => {
                let text = format!(
                    "{} is inside the source folder of `{name}`",
                    machine.show(root)
                );
                Message::new(Code::Occupied, text)
                    .hint("install it from a project in another folder")
                    .skill(name)
                    .path(root)
            }
        }
    }
}

/// What is on disk is not what the lockfile pins.
#[derive(Debug)]
pub(crate) enum NotLocked {
    /// The copy at `path` is used in place of the locked release.
    Other {
        name: Name,
        locked: Version,
        path: PathBuf,
        found: Option<Version>,
    },
    Missing {
        names: Vec<Name>,
    },
}

impl Diagnostic for NotLocked {
    fn describe(&self, machine: &Machine) -> Message {
        let message = match self {
            Self::Other {
                name,
                locked,
                path,
                found,
            } => {
                let shown = machine.show(path);
                let text = if found.as_ref() == Some(locked) {
                    format!(
                        "`{name}` {locked} is locked with other files than those of {shown}, which is used"
                    )
                } else {
                    let found = version_label(found.as_ref());
                    format!(
                        "`{name}` {locked} is locked but not installed, so {shown} ({found}) is used"
                    )
                };
                Message::new(Code::NotInstalled, text)
                    .skill(name)
                    .path(path)
            }
            Self::Missing { names } if names.len() == 1 => {
                let text = format!("`{}` is locked but not installed", names[0]);
                Message::new(Code::NotInstalled, text).skill(&names[0])
            }
            Self::Missing { names } => {
                let text = format!("{} are locked but not installed", some_names(names));
                Message::new(Code::NotInstalled, text)
            }
        };
        message.hint(format!("run {}", machine.command("install")))
    }
}

/// Files in a skill's folder that an interpreter may load, and that are not the release's.
#[derive(Debug)]
pub(crate) struct UnlockedCode {
    name: Name,
    folder: PathBuf,
    paths: Vec<PathBuf>,
    /// Whether git tracks any of them.
    is_tracked: bool,
}

impl UnlockedCode {
    pub(super) fn new(
        receipt: &Receipt,
        folder: &Path,
        paths: Vec<PathBuf>,
        left_out: &LeftOutCode,
    ) -> Self {
        let is_tracked = |path| left_out.get(path) == Some(&Provenance::Clone);
        Self {
            name: receipt.name.clone(),
            folder: folder.to_owned(),
            is_tracked: paths.iter().any(is_tracked),
            paths,
        }
    }
}

impl Diagnostic for UnlockedCode {
    fn describe(&self, machine: &Machine) -> Message {
        let text = format!(
            "{} holds code that the lockfile does not cover: {}",
            machine.show(&self.folder),
            some_of(self.paths.iter().map(|path| path.display()))
        );
        let force = machine.command("install --force");
        let mut message = Message::new(Code::Modified, text).hint(format!(
            "if it is not yours, {force} puts every skill back as published, after a backup"
        ));
        if self.is_tracked {
            message = message.hint(
                "git tracks it, so it may be a stranger's; if it was committed by mistake, \
                 untrack it with `git rm -r --cached`, and add it to .gitignore",
            );
        }
        message.skill(&self.name).path(&self.folder)
    }
}
