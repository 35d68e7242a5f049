//! What stops a sync, and the sentences for it.

use std::path::PathBuf;

use skillpkg_index_format::{Name, Range};

use super::conflicts::Conflict;
use crate::installed::status::Status;
use crate::project::lockfile::Pin;
use crate::skill::alias::AuthorsName;
use crate::system::words::some_names;
use crate::system::{Code, Diagnostic, Error, Machine, Message, NewerFormat, ScopeKind};

/// Why a skill's folders are left as they are.
#[derive(Debug, Clone)]
pub(super) enum Obstacle {
    /// Something of the user's is where the skill belongs.
    InTheWay {
        pin: Box<Pin>,
        scope: ScopeKind,
        folder: PathBuf,
        /// Whether `install --force` would replace it. That leaves a skill that is off alone.
        can_force: bool,
    },
    InTheWayOfLink {
        name: Name,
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
    Conflict(Box<Conflict>),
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
            Self::InTheWay {
                pin,
                scope,
                folder,
                can_force,
            } => {
                let what = format!(
                    "is in the way of {pin}, and was not installed by skillpkg for this {scope}"
                );
                let hint = if *can_force {
                    "move it away, or install with `--force` to replace it after a backup"
                } else {
                    "move it away"
                };
                occupied(&pin.name, folder, &what).hint(hint)
            }
            Self::InTheWayOfLink { name, folder } => occupied(
                name,
                folder,
                &format!("is in the way of the link for `{name}`"),
            )
            .hint("move it away"),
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
            Self::Conflict(conflict) => conflict.describe(machine),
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
    pub(super) fn describe(&self, machine: &Machine) -> Message {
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

/// What a pin records of its archive.
#[derive(Debug)]
pub(super) enum ArchivePart {
    Contents,
    Dependencies,
    /// That it is a bundle, and of which skills.
    Bundle,
}

#[derive(Debug)]
pub(super) enum SyncError {
    LockfileMissing {
        path: PathBuf,
        has_manifest: bool,
    },
    LockfileOutdated {
        path: PathBuf,
        names: Vec<Name>,
    },
    /// `names` are the skills whose pins would change.
    WouldChangeLockfile {
        names: Vec<Name>,
    },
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
        part: ArchivePart,
    },
    /// The patch and the alias do not make of the release what the lockfile says.
    WrongInstalledTree {
        pin: Pin,
    },
    PatchOfOtherSkill {
        name: Name,
    },
    /// Another skill has the name of an alias, or is `needed_by` some under that name.
    NameOfAlias {
        name: Name,
        alias_of: AuthorsName,
        needed_by: Vec<Name>,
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
    /// The manifest has `dependency` from a source that cannot be read.
    LostDependency {
        dependants: Vec<Name>,
        dependency: Name,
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
            Self::LockfileMissing { path, has_manifest } => {
                let mut message = outdated(path, "is missing");
                if !has_manifest {
                    let hint = "run this in a project's folder, or add `-g` for your own skills";
                    message.hints = vec![hint.to_owned()];
                }
                message
            }
            Self::LockfileOutdated { path, names } => {
                outdated(path, &format!("is out of date for {}", some_names(names)))
            }
            Self::WouldChangeLockfile { names } => {
                let mut text = "this command would change the lockfile".to_owned();
                if !names.is_empty() {
                    text += &format!(" for {}", some_names(names));
                }
                Message::new(Code::LockfileOutdated, text)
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
                let info = machine.command(&format!("info {}", pin.published_name()));
                Message::new(
                    Code::NotFound,
                    format!("registry `{registry}` has no {pin}"),
                )
                .hint(format!("{info} lists its versions"))
                .skill(&pin.name)
            }
            Self::NotCached { pin } => {
                Message::new(Code::Offline, format!("{pin} is not in the cache"))
                    .hint("run the command again, online")
                    .skill(&pin.name)
            }
            Self::WrongArchive { pin, part } => {
                let part = match part {
                    ArchivePart::Contents => "contents",
                    ArchivePart::Dependencies => "dependencies",
                    ArchivePart::Bundle => "dependencies and kind",
                };
                let text = format!("{pin}: the archive's {part} are not those recorded for it");
                let hint = match pin.registry() {
                    Some(registry) => format!(
                        "tell the maintainer of registry `{registry}`; {} shows more",
                        machine.command(&format!("registry check {registry}"))
                    ),
                    None => format!(
                        "the lockfile does not match the source; if you trust the source, \
                         {} locks it again",
                        machine.command(&format!("update {}", pin.name))
                    ),
                };
                Message::new(Code::DigestMismatch, text)
                    .hint(hint)
                    .skill(&pin.name)
            }
            Self::WrongInstalledTree { pin } => {
                let text =
                    format!("with its patch or alias, {pin} is not what the lockfile records");
                Message::new(Code::DigestMismatch, text)
                    .hint(format!(
                        "run a plain {}, and commit the lockfile",
                        machine.command("install")
                    ))
                    .skill(&pin.name)
            }
            Self::PatchOfOtherSkill { name } => {
                let text =
                    format!("`{name}` has a patch, which was made for another skill of that name");
                let remove = machine.command(&format!("patch {name} --remove"));
                Message::new(Code::Conflict, text)
                    .hint(format!(
                        "run {remove} first, or install the new one with `--as NAME`"
                    ))
                    .skill(name)
            }
            Self::NameOfAlias {
                name,
                alias_of,
                needed_by,
            } => {
                let mut text = format!("`{name}` is taken by an alias of `{alias_of}`");
                if !needed_by.is_empty() {
                    text += &format!(
                        ", but the skill of that name is needed by {}",
                        some_names(needed_by)
                    );
                }
                Message::new(Code::Conflict, text)
                    .hint("remove the alias, and install that skill under another name with `--as`")
                    .skill(name)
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
                    "gave up choosing versions at the limit of {limit} attempts; \
                     the skills that conflict most are {}",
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
                        "`{name}` needs `{dependency}` {range}, and there is no such version \
                         that can be installed"
                    ),
                    None => format!("`{name}` needs `{dependency}`, which no registry has"),
                };
                Message::new(Code::NotFound, text)
                    .hint(format!(
                        "add a registry or source that has such a `{dependency}`, \
                         and run the command again"
                    ))
                    .skill(name)
            }
            Self::LostDependency {
                dependants,
                dependency,
            } => {
                let text = format!(
                    "{} cannot be installed without `{dependency}`",
                    some_names(dependants)
                );
                Message::new(Code::NotFound, text)
                    .hint(format!(
                        "fix the source of `{dependency}` in the manifest, \
                         or remove the skills that need it"
                    ))
                    .skill(dependency)
            }
            Self::ManifestNotWritten(cause) => cause
                .describe(machine)
                .prefix("the skills and the lockfile have changed, but the manifest has not")
                .hint("run the same command again"),
        }
    }
}
