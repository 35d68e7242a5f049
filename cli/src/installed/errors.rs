//! What can be wrong with the folders on disk, and the sentences for it.

use std::fmt;
use std::path::{Path, PathBuf};

use skillpkg_index_format::{Name, Version};

use super::nested::MAX_FOLDERS;
use super::owner::Home;
use super::receipt::{Receipt, ReceiptError};
use super::scan::ScanNote;
use super::unlocked::{LeftOutCode, Provenance};
use crate::project::activation::Off;
use crate::system::paths::relative;
use crate::system::words::{shell_word, some_names, some_of, version_label};
use crate::system::{Code, Diagnostic, Machine, Message, ScopeKind};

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
                        "{shown} is used, but its files are not those of the locked \
                         `{name}` {locked}"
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
    home: Home,
    paths: Vec<PathBuf>,
    /// Whether git tracks any of them.
    is_tracked: bool,
}

impl UnlockedCode {
    pub(super) fn new(
        receipt: &Receipt,
        folder: &Path,
        home: Home,
        paths: Vec<PathBuf>,
        left_out: &LeftOutCode,
    ) -> Self {
        let is_tracked = |path| left_out.get(path) == Some(&Provenance::Clone);
        Self {
            name: receipt.name.clone(),
            folder: folder.to_owned(),
            home,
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
        // The same command in another scope would undo the edits there, and none here.
        let force = match self.home {
            Home::ThisScope => machine.command("install --force"),
            Home::User => machine.command_in(ScopeKind::User, "install --force"),
            Home::OtherProject => "`skillpkg install --force` in its own project".to_owned(),
        };
        let mut message = Message::new(Code::Modified, text).hint(format!(
            "if it is not yours, {force} puts every skill back as published, after a backup"
        ));
        if self.is_tracked {
            message = message.hint(
                "git tracks it, so someone else may have written it; if it was committed by \
                 mistake, untrack it with `git rm -r --cached`, and add it to .gitignore",
            );
        }
        message.skill(&self.name).path(&self.folder)
    }
}

#[derive(Debug)]
pub(super) enum IgnoreError {
    NotInRepository(PathBuf),
    /// Git does not ignore what it tracks.
    Tracked(Vec<PathBuf>),
}

impl Diagnostic for IgnoreError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NotInRepository(path) => {
                let text = format!(
                    "{} is a link, or is in no git repository, so `gitignore` has no effect",
                    machine.show(path)
                );
                Message::new(Code::Ignored, text).path(path)
            }
            Self::Tracked(folders) => {
                let shown = some_of(folders.iter().map(|it| machine.show(it)));
                let first = shell_word(&relative(&folders[0], &machine.cwd));
                Message::new(
                    Code::Ignored,
                    format!("git does not ignore what it tracks already: {shown}"),
                )
                .hint(format!("untrack each, as in `git rm -r --cached {first}`"))
            }
        }
    }
}

impl fmt::Display for ScanNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnreadableRoot(cause) => write!(f, "it cannot be read: {cause}"),
            Self::Unreadable { name, cause } => write!(f, "`{name}` cannot be read: {cause}"),
            Self::DeadLink { name } => write!(f, "`{name}` is a dead link"),
            Self::Receipt(ReceiptError::Unreadable(cause)) => {
                write!(f, "its receipt cannot be read: {cause}")
            }
            Self::Receipt(ReceiptError::Damaged) => f.write_str("its receipt is damaged"),
            Self::Receipt(ReceiptError::NewerFormat(format)) => {
                write!(f, "its receipt has format {format}, which is too new")
            }
            Self::NoEntryFile => f.write_str("its SKILL.md is missing"),
            Self::TooManyFolders => write!(
                f,
                "it is over the limit of {MAX_FOLDERS} folders, \
                 so some nested skills may not be shown"
            ),
        }
    }
}
