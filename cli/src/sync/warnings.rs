//! What a sync says beside its result, and the sentences for it.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use skillpkg_index_format::{Name, Version};

use super::errors::Modified;
use super::replacing::Replaced;
use crate::project::DryRun;
use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::sources::origin::OriginChange;
use crate::system::paths::relative;
use crate::system::words::{shell_word, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message};
use crate::trust::Refusal;

#[derive(Debug)]
pub(super) enum SyncWarning {
    NeedsNewerSkillpkg {
        name: Name,
        version: Version,
    },
    HeldWithOthers {
        pin: Pin,
    },
    ChangesKept(Modified),
    Replaced {
        name: Name,
        sources: Replaced,
        dry_run: DryRun,
    },
    Moved {
        name: Name,
        source: Source,
    },
    PatchCarried {
        pin: Pin,
        path: PathBuf,
        dry_run: DryRun,
    },
    PatchEmptied {
        pin: Pin,
        path: PathBuf,
        /// If not, the user has given up the rest of it in a conflict.
        is_adopted: bool,
        dry_run: DryRun,
    },
    PatchHasCr {
        path: PathBuf,
    },
    Recovered {
        path: PathBuf,
    },
    /// The user had worked on conflicts with another release, which are now in a backup.
    ConflictsSuperseded {
        name: Name,
        path: PathBuf,
    },
    /// What a failed commit took out of a root could not be saved as a backup.
    LeftInStaging {
        folder: PathBuf,
        cause: Error,
    },
    /// A folder was changed after it had been read, and then left its root.
    SavedMeanwhile {
        folder: PathBuf,
        backup: PathBuf,
    },
    CodeLeftBehind {
        name: Name,
        paths: Vec<PathBuf>,
    },
    /// A project's skill is copied from a place on this machine that is outside its checkout.
    OutsideSource {
        name: Name,
        path: PathBuf,
    },
    /// A release says that it comes from another repository than the one that was locked.
    NewOrigin {
        pin: Pin,
        change: OriginChange,
    },
    WouldBackUp {
        name: Name,
        folder: PathBuf,
    },
    /// A revoked copy went, and the user's changes could not follow.
    OnlyInBackup {
        folder: PathBuf,
        refusal: Refusal,
    },
    MayBeAnotherProjects {
        name: Name,
        folder: PathBuf,
        dry_run: DryRun,
    },
    AgentDropped {
        agent: String,
    },
    /// A revoked copy is in an earlier `--root`, which this run may not write to.
    RevokedElsewhere {
        folder: PathBuf,
        root: PathBuf,
        refusal: Refusal,
    },
    /// Tidying up after the commit failed.
    NotCleanedUp(Error),
}

impl Diagnostic for SyncWarning {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NeedsNewerSkillpkg { name, version } => Message::new(
                Code::NewerFormat,
                format!("`{name}` {version} needs a newer skillpkg"),
            )
            .hint("upgrade skillpkg to get it")
            .skill(name),
            Self::HeldWithOthers { pin } => {
                let text = format!(
                    "{pin} stays, because it cannot move without a skill that is held back"
                );
                Message::new(Code::Conflict, text).skill(&pin.name)
            }
            Self::Replaced {
                name,
                sources: Replaced { from, to },
                dry_run,
            } => {
                let verb = was_or_would_be(*dry_run);
                let text = format!(
                    "`{name}` from {from} {verb} replaced by another skill of that name, from {to}; \
                     any files of yours in its folder go to a backup, and not into the new one"
                );
                Message::new(Code::Notice, text).skill(name)
            }
            Self::Moved { name, source } => {
                let path = source.path().unwrap_or("the top folder");
                let text =
                    format!("`{name}` has moved to {path} of {source}, and now comes from there");
                Message::new(Code::Notice, text).skill(name)
            }
            Self::ChangesKept(modified) => {
                let mut message = modified.describe(machine);
                message.text += "; your changes are kept";
                message
            }
            Self::PatchCarried { pin, path, dry_run } => {
                let shown = machine.show(path);
                let text = match dry_run {
                    DryRun::No => {
                        format!("{shown} was rewritten for {pin}; commit it with the lockfile")
                    }
                    DryRun::Yes => format!("{shown} would be rewritten for {pin}"),
                };
                Message::new(Code::Notice, text).skill(&pin.name).path(path)
            }
            Self::PatchEmptied {
                pin,
                path,
                is_adopted,
                dry_run,
            } => {
                let verb = was_or_would_be(*dry_run);
                let reason = if *is_adopted {
                    format!("upstream has adopted the patch: {pin} has all of its changes")
                } else {
                    format!("as you have resolved it, the patch changes nothing in {pin}")
                };
                let text = format!("{reason}, so {} {verb} removed", machine.show(path));
                Message::new(Code::Notice, text).skill(&pin.name).path(path)
            }
            Self::PatchHasCr { path } => {
                let text = format!(
                    "{} has lines that end in CRLF, which git may convert",
                    machine.show(path)
                );
                Message::new(Code::Notice, text)
                    .hint("add `*.patch -text` to .gitattributes before you commit it")
                    .path(path)
            }
            Self::Recovered { path } => {
                let text = format!(
                    "a command that did not finish left a folder with your files, which is now saved in {}",
                    machine.show(path)
                );
                Message::new(Code::Notice, text).path(path)
            }
            Self::ConflictsSuperseded { name, path } => {
                let text = format!(
                    "your work on the conflicts of `{name}` with another release is now saved in {}",
                    machine.show(path)
                );
                Message::new(Code::Notice, text).skill(name).path(path)
            }
            Self::LeftInStaging { folder, cause } => {
                let place = machine.show(folder);
                cause
                    .describe(machine)
                    .prefix(format!("some of your files may be only in {place}"))
                    .hint("the next install saves them as a backup")
            }
            Self::SavedMeanwhile { folder, backup } => {
                let text = format!(
                    "{} was changed while this command ran, and that change is only in {}",
                    machine.show(folder),
                    machine.show(backup)
                );
                Message::new(Code::Modified, text).path(backup)
            }
            Self::CodeLeftBehind { name, paths } => {
                let text = format!(
                    "code in `{name}` that git tracks and the lockfile does not cover goes to a \
                     backup: {}",
                    some_of(paths.iter().map(|path| path.display()))
                );
                Message::new(Code::Modified, text).skill(name)
            }
            Self::OutsideSource { name, path } => {
                let text = format!(
                    "`{name}` is copied from {}, which is outside this checkout",
                    machine.show(path)
                );
                Message::new(Code::Notice, text).skill(name).path(path)
            }
            Self::NewOrigin { pin, change } => {
                Message::new(Code::Notice, format!("{pin} has a new origin: {change}"))
                    .hint("make sure that it is still the skill that you chose")
                    .skill(&pin.name)
            }
            Self::WouldBackUp { name, folder } => {
                let text = format!("{} would be saved as a backup", machine.show(folder));
                Message::new(Code::Notice, text).skill(name).path(folder)
            }
            Self::OnlyInBackup { folder, refusal } => {
                let revoked = refusal.describe(machine).text;
                let shown = machine.show(folder);
                let text = format!(
                    "your changes and settings in {shown} are only in the backup: {revoked}"
                );
                Message::new(Code::Revoked, text)
                    .skill(&refusal.name)
                    .path(folder)
            }
            Self::MayBeAnotherProjects {
                name,
                folder,
                dry_run,
            } => {
                let verb = was_or_would_be(*dry_run);
                let shown = machine.show(folder);
                let text = format!("{shown} {verb} replaced, and may have been another project's");
                Message::new(Code::Notice, text).skill(name).path(folder)
            }
            Self::AgentDropped { agent } => {
                let command = machine.command(&format!("install -a {agent}"));
                Message::new(Code::Notice, format!("{agent} no longer gets these skills"))
                    .hint(format!("to keep installing skills for it, run {command}"))
            }
            Self::RevokedElsewhere {
                folder,
                root,
                refusal,
            } => {
                let revoked = refusal.describe(machine).text;
                let text = format!("{} is still installed: {revoked}", machine.show(folder));
                let root = shell_word(&root.to_string_lossy());
                let command = machine.command(&format!("install --root {root}"));
                Message::new(Code::Revoked, text)
                    .hint(format!("{command} replaces or removes that copy"))
                    .skill(&refusal.name)
                    .path(folder)
            }
            Self::NotCleanedUp(cause) => cause
                .describe(machine)
                .prefix("the change was made, but cleaning up after it failed"),
        }
    }
}

fn was_or_would_be(dry_run: DryRun) -> &'static str {
    match dry_run {
        DryRun::No => "was",
        DryRun::Yes => "would be",
    }
}

/// A copy was made in place of a link.
#[derive(Debug, Clone)]
pub(super) struct Copied {
    pub name: Name,
    pub working_folder: PathBuf,
    pub folder: PathBuf,
    pub reason: NoLink,
}

#[derive(Debug, Clone)]
pub(super) enum NoLink {
    RefusedBy(String),
    Failed(Arc<io::Error>),
}

impl Diagnostic for Copied {
    fn describe(&self, machine: &Machine) -> Message {
        let reason = match &self.reason {
            NoLink::RefusedBy(agent) => format!("{agent} does not follow links there"),
            NoLink::Failed(cause) => format!("no link can be made there: {cause}"),
        };
        let text = format!(
            "{} is a copy of {}, and not a link, because {}",
            machine.show(&self.folder),
            machine.show(&self.working_folder),
            reason
        );
        let path = shell_word(&relative(&self.working_folder, &machine.cwd));
        let link = machine.command(&format!("link {path}"));
        Message::new(Code::Incompatible, text)
            .hint(format!(
                "after each change, {link} or {} copies it again",
                machine.command("install")
            ))
            .skill(&self.name)
            .path(&self.folder)
    }
}
