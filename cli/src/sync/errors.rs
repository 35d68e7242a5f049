//! What stops a sync or should be said after one, and the sentences for it.

use std::path::PathBuf;

use skillpkg_index_format::{Name, Range, Version};

use super::replacing::Replaced;
use crate::agents::Rule;
use crate::installed::merge::{ConflictKind, FileConflict};
use crate::installed::status::Status;
use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::skill::compare::TEXT_BYTES;
use crate::skill::packages::Languages;
use crate::sources::origin::OriginChange;
use crate::system::words::{shell_word, some_names, some_of, version_label};
use crate::system::{Code, Diagnostic, Error, Machine, Message, NewerFormat};
use crate::trust::Refusal;

/// Why a skill's folders are left as they are.
#[derive(Debug, Clone)]
pub(super) enum Obstacle {
    /// Something of the user's is where the skill belongs.
    InTheWay {
        pin: Pin,
        folder: PathBuf,
    },
    HoldsOtherSkill {
        name: Name,
        folder: PathBuf,
        other: Name,
    },
    SourceFolder {
        name: Name,
        folder: PathBuf,
    },
    NewerReceipt {
        name: Name,
        cause: NewerFormat,
    },
    Conflict {
        pin: Pin,
        folder: PathBuf,
        conflict: FileConflict,
    },
    /// Its copy cannot be read, or its pin cannot be trusted.
    Failed(Error),
}

impl Diagnostic for Obstacle {
    fn describe(&self, machine: &Machine) -> Message {
        let occupied = |name: &Name, folder: &PathBuf, what: &str| {
            let text = format!("{} {what}", machine.show(folder));
            Message::new(Code::Occupied, text).skill(name).path(folder)
        };
        match self {
            Self::InTheWay { pin, folder } => {
                let what = format!(
                    "is in the way of {pin}, and was not installed by skillpkg for this scope"
                );
                occupied(&pin.name, folder, &what)
                    .hint("move it away, or install with `--force` to replace it after a backup")
            }
            Self::HoldsOtherSkill {
                name,
                folder,
                other,
            } => occupied(name, folder, &format!("holds `{other}`"))
                .hint("remove one of the two skills"),
            Self::SourceFolder { name, folder } => {
                occupied(name, folder, "is a skill's source folder")
                    .hint("move the source out of the root")
            }
            Self::NewerReceipt { name, cause } => cause.describe(machine).skill(name),
            Self::Conflict {
                pin,
                folder,
                conflict,
            } => {
                let path = folder.join(&conflict.file);
                let reason = match conflict.kind {
                    ConflictKind::BothEdited => "the release changes the same part",
                    ConflictKind::BothAdded => "you added it, and so does the release",
                    ConflictKind::DeletedHere => "you deleted it, and the release changes it",
                    ConflictKind::DeletedInRelease => "you edited it, and the release deletes it",
                    ConflictKind::TooLarge => &format!(
                        "it is over the limit of {} MiB for a merge",
                        TEXT_BYTES >> 20
                    ),
                    ConflictKind::NoBase => "the old release is not available to merge with",
                };
                let file = machine.show(&path);
                let text = format!("your changes to {file} cannot be merged with {pin}: {reason}");
                let diff = machine.command(&format!("diff {}", pin.name));
                Message::new(Code::MergeConflict, text)
                    .hint(format!(
                        "{diff} shows your changes; `--force` takes the release, after a backup"
                    ))
                    .skill(&pin.name)
                    .path(&path)
            }
            Self::Failed(cause) => cause.describe(machine),
        }
    }
}

/// A folder that holds the user's changes.
#[derive(Debug, Clone)]
pub(super) struct Modified {
    pub name: Name,
    pub folder: PathBuf,
    pub status: Status,
}

impl Modified {
    fn describe(&self, machine: &Machine) -> Message {
        let text = format!(
            "{} is modified: {}",
            machine.show(&self.folder),
            self.status.summary()
        );
        Message::new(Code::Modified, text)
            .skill(&self.name)
            .path(&self.folder)
    }
}

#[derive(Debug)]
pub(super) enum SyncError {
    LockfileMissing {
        path: PathBuf,
    },
    LockfileOutdated {
        path: PathBuf,
        names: Vec<Name>,
    },
    WouldChangeLockfile,
    /// With `--locked`.
    Modified(Modified),
    /// With `--locked`, a folder in the way is one that is not what the lockfile says.
    NotAsLocked(Obstacle),
    /// Its registry does not have it.
    NotListed {
        pin: Pin,
    },
    NotCached {
        pin: Pin,
    },
    /// An archive's `part` differs from its pin's.
    WrongArchive {
        pin: Pin,
        part: &'static str,
    },
    MountPoint {
        root: PathBuf,
    },
    /// The solver gave up. `skills` are those that it tried most often.
    TooComplex {
        skills: Vec<Name>,
        limit: usize,
    },
    /// `range` is there if the dependency exists, in other versions.
    MissingDependency {
        name: Name,
        dependency: Name,
        range: Option<Range>,
    },
    /// The lockfile and the roots have changed already.
    ManifestNotWritten(Error),
}

impl Diagnostic for SyncError {
    fn describe(&self, machine: &Machine) -> Message {
        let outdated = |path: &PathBuf, what: &str| {
            Message::new(
                Code::LockfileOutdated,
                format!("{} {what}", machine.show(path)),
            )
            .hint(format!(
                "run a plain {}, and commit the lockfile",
                machine.command("install")
            ))
            .path(path)
        };
        match self {
            Self::LockfileMissing { path } => outdated(path, "is missing"),
            Self::LockfileOutdated { path, names } => {
                outdated(path, &format!("is out of date for {}", some_names(names)))
            }
            Self::WouldChangeLockfile => {
                Message::new(Code::LockfileOutdated, "that would change the lockfile")
                    .hint("run the command without `--locked`")
            }
            Self::Modified(modified) => {
                let diff = machine.command(&format!("diff {}", modified.name));
                let hint = format!("{diff} shows how; `--force` restores it, after a backup");
                modified.describe(machine).hint(hint)
            }
            Self::NotAsLocked(obstacle) => match obstacle {
                Obstacle::InTheWay { .. }
                | Obstacle::HoldsOtherSkill { .. }
                | Obstacle::SourceFolder { .. } => {
                    obstacle.describe(machine).with_code(Code::Modified)
                }
                _ => obstacle.describe(machine),
            },
            Self::NotListed { pin } => {
                let registry = pin.registry().unwrap_or_default();
                Message::new(
                    Code::NotFound,
                    format!("registry `{registry}` has no {pin}"),
                )
                .hint(format!("`skillpkg info {}` lists its versions", pin.name))
                .skill(&pin.name)
            }
            Self::NotCached { pin } => {
                Message::new(Code::Offline, format!("{pin} is not in the cache"))
                    .hint("run the command again, online")
                    .skill(&pin.name)
            }
            Self::WrongArchive { pin, part } => {
                let text = format!("{pin}: the archive's {part} are not those recorded for it");
                Message::new(Code::DigestMismatch, text)
                    .hint("tell the registry's maintainer; `skillpkg registry check` shows more")
                    .skill(&pin.name)
            }
            Self::MountPoint { root } => {
                let shown = machine.show(root);
                let text =
                    format!("{shown} is a mount point, so nothing can be moved into it whole");
                Message::new(Code::Io, text)
                    .hint("mount the folder above it instead")
                    .path(root)
            }
            Self::TooComplex { skills, limit } => {
                let text = format!(
                    "no set of versions was found within the limit of {limit} steps back; \
                     most were among {}",
                    some_names(skills)
                );
                Message::new(Code::Conflict, text)
                    .hint("give some of these an exact version in the manifest, or remove one")
            }
            Self::MissingDependency {
                name,
                dependency,
                range,
            } => {
                let text = match range {
                    Some(range) => format!(
                        "`{name}` needs `{dependency}` {range}, and there is no such version"
                    ),
                    None => format!("`{name}` needs `{dependency}`, which no registry has"),
                };
                Message::new(Code::NotFound, text)
                    .hint("install that skill, and run the command again")
                    .skill(name)
            }
            Self::ManifestNotWritten(cause) => cause
                .describe(machine)
                .prefix("the skills and the lockfile have changed, but the manifest has not")
                .hint("run the same command again"),
        }
    }
}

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
        is_done: bool,
    },
    Moved {
        name: Name,
        source: Source,
    },
    Recovered {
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
                is_done,
            } => {
                let verb = if *is_done { "was" } else { "would be" };
                let text = format!(
                    "`{name}` from {from} {verb} replaced by another skill of that name, from {to}; \
                     any files of yours in its folder go to a backup, and not into the new one"
                );
                Message::new(Code::Notice, text).skill(name)
            }
            Self::Moved { name, source } => {
                let path = source.path().unwrap_or("the top");
                let text =
                    format!("`{name}` has moved to {path} in {source}, and is followed there");
                Message::new(Code::Notice, text).skill(name)
            }
            Self::ChangesKept(modified) => {
                let mut message = modified.describe(machine);
                message.text += "; your changes are kept";
                message
            }
            Self::Recovered { path } => {
                let text = format!(
                    "a command that did not finish left a folder with your files, which is now saved in {}",
                    machine.show(path)
                );
                Message::new(Code::Notice, text).path(path)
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
            Self::MayBeAnotherProjects { name, folder } => {
                let shown = machine.show(folder);
                let text = format!("{shown} is replaced, and may have been another project's");
                Message::new(Code::Notice, text).skill(name).path(folder)
            }
            Self::AgentDropped { agent } => {
                let command = machine.command(&format!("install -a {agent}"));
                Message::new(Code::Notice, format!("{agent} no longer gets these skills"))
                    .hint(format!("to go on serving it, run {command}"))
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

/// A copy, as a warning about shadowing names it.
#[derive(Debug)]
pub(super) struct CopyLabel {
    pub path: PathBuf,
    pub version: Option<Version>,
}

/// Who reads two copies of one name.
#[derive(Debug)]
pub(super) enum Reader {
    Skillpkg,
    Agent {
        id: String,
        rule: Rule,
    },
    /// Whichever agents read the shared folders.
    Unknown,
}

/// What will really be loaded, and what is still needed.
#[derive(Debug)]
pub(super) enum Advice {
    Shadows {
        name: String,
        reader: Reader,
        first: CopyLabel,
        others: Vec<CopyLabel>,
    },
    /// Each thing to do, with the agents that need it.
    Reload(Vec<(String, Vec<String>)>),
    /// `wanted` is what `-a` must be to serve them too.
    Unserved {
        agents: Vec<String>,
        wanted: Vec<String>,
    },
    AssumesPlainFolder {
        name: String,
        root: PathBuf,
    },
    NeedsSetup {
        name: String,
        languages: Languages,
    },
    ManyNeedSetup {
        names: Vec<String>,
    },
    AddedToNothing(Name),
    PackageLockGone {
        name: Name,
        folder: PathBuf,
        /// Whether the lockfile no longer says that there is one.
        is_forgotten: bool,
    },
}

impl Diagnostic for Advice {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Shadows {
                name,
                reader,
                first,
                others,
            } => {
                let text = describe_shadows(machine, name, reader, first, others);
                Message::new(Code::Shadowed, text)
                    .skill(name)
                    .path(&first.path)
            }
            Self::Reload(ways) => {
                let way = |(how, agents): &(String, Vec<String>)| {
                    format!("for {} to see the change, {how}", some_of(agents))
                };
                Message::new(
                    Code::Notice,
                    ways.iter().map(way).collect::<Vec<_>>().join("; "),
                )
            }
            Self::Unserved { agents, wanted } => {
                let command = machine.command(&format!("install -a {}", wanted.join(",")));
                let agents = some_of(agents);
                let text = format!("no copy went to {agents}, which is in use here: run {command}");
                Message::new(Code::NotInstalled, text)
            }
            Self::AssumesPlainFolder { name, root } => {
                let shown = machine.show(root);
                let text = format!(
                    "`{name}` refers to skill folders by their bare names, \
                     which are versioned in {shown}"
                );
                Message::new(Code::Incompatible, text)
                    .skill(name)
                    .path(root)
            }
            Self::NeedsSetup { name, languages } => {
                let command = machine.command(&format!("setup {name}"));
                let text = format!("`{name}` needs {languages} packages: run {command}");
                Message::new(Code::NotReady, text).skill(name)
            }
            Self::AddedToNothing(name) => {
                let text =
                    format!("the manifest adds packages to `{name}`, which nothing asks for");
                Message::new(Code::Ignored, text)
                    .hint("give that entry a `version` to install the skill, or remove it")
                    .skill(name)
            }
            Self::PackageLockGone {
                name,
                folder,
                is_forgotten,
            } => {
                let mut text = format!("{} is missing", machine.show(folder));
                if *is_forgotten {
                    text += &format!(", so the packages of `{name}` are no longer locked");
                }
                let lock = machine.command(&format!("setup --lock {name}"));
                Message::new(Code::NotReady, text)
                    .hint(format!(
                        "if it was not meant to go, get it back from git, or run {lock}"
                    ))
                    .skill(name)
                    .path(folder)
            }
            Self::ManyNeedSetup { names } => {
                let command = machine.command("setup");
                let text = format!("{} need packages: run {command}", some_names(names));
                Message::new(Code::NotReady, text)
            }
        }
    }
}

fn describe_shadows(
    machine: &Machine,
    name: &str,
    reader: &Reader,
    first: &CopyLabel,
    others: &[CopyLabel],
) -> String {
    let label = |copy: &CopyLabel| {
        let version = version_label(copy.version.as_ref());
        format!("{} ({version})", machine.show(&copy.path))
    };
    let first = label(first);
    let others = some_of(others.iter().map(label));
    match reader {
        Reader::Skillpkg => format!("{first} shadows {others}"),
        Reader::Agent { id, rule } if rule.has_winner() => {
            format!("{id} will load {first}, which shadows {others}")
        }
        Reader::Agent { id, rule } => {
            format!("`{name}` is in both {first} and {others}: {id} {rule}")
        }
        Reader::Unknown => {
            format!("{first} differs from {others}, and agents disagree on which wins")
        }
    }
}
