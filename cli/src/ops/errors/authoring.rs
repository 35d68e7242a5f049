//! For `new`, `check`, `publish`, `yank`, `revoke` and `registry`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillpkg_index_format::{Name, Range, Release, Version};

use crate::sources::origin::OriginChange;
use crate::sources::registries::RegistryFlag;
use crate::system::words::{shell_word, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message, ScopeKind};
use crate::trust::Refusal;

#[derive(Debug)]
pub(crate) struct FolderExists(pub PathBuf);

impl Diagnostic for FolderExists {
    fn describe(&self, machine: &Machine) -> Message {
        Message::new(
            Code::Occupied,
            format!("{} already exists", machine.show(&self.0)),
        )
        .hint("choose another name")
        .path(&self.0)
    }
}

#[derive(Debug)]
pub(crate) struct UnmetDependency {
    pub name: Name,
    pub range: Range,
    pub fault: DependencyFault,
}

#[derive(Debug)]
pub(crate) enum DependencyFault {
    Missing,
    /// Every release in the range is yanked or revoked.
    Withdrawn,
    /// It is being checked too, and declares this version.
    OtherVersion(Version),
    RegistryUnreadable(Error),
}

impl Diagnostic for UnmetDependency {
    fn describe(&self, machine: &Machine) -> Message {
        let Self { name, range, fault } = self;
        let not_found = |text: String| Message::new(Code::NotFound, text);
        match fault {
            DependencyFault::Missing => {
                not_found(format!("no configured registry has `{name}` {range}"))
                    .hint("publish it first, or in the same command")
            }
            DependencyFault::Withdrawn => not_found(format!(
                "every release of `{name}` {range} is yanked or revoked"
            ))
            .hint("change the range, or publish a new release in it"),
            DependencyFault::OtherVersion(version) => not_found(format!(
                "it needs `{name}` {range}, but the one here is {version}"
            ))
            .hint("change the range, or that version"),
            DependencyFault::RegistryUnreadable(cause) => cause
                .describe(machine)
                .prefix(format!("cannot tell whether `{name}` {range} is published")),
        }
    }
}

#[derive(Debug)]
pub(crate) enum PublishError {
    UnmetDependencies {
        name: Name,
        version: Version,
        unmet: Vec<(Name, Range)>,
        /// Whether only the target was looked in.
        is_mirror: bool,
    },
    /// An installed copy of `base` lacks the changes of later releases.
    OutdatedCopy {
        name: Name,
        base: Version,
        undone: Vec<Version>,
        scope: ScopeKind,
    },
    /// An installed copy's receipt cannot be read.
    UnknownBase {
        name: Name,
    },
    LongNotes {
        limit: usize,
    },
    /// Problems that also stopped the skills which have none.
    OthersHeldBack(Error),
}

impl Diagnostic for PublishError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::UnmetDependencies {
                name,
                version,
                unmet,
                is_mirror,
            } => {
                let unmet = unmet
                    .iter()
                    .map(|(name, range)| format!("`{name}` {range}"));
                let unmet = unmet.collect::<Vec<_>>().join(" and ");
                let lack = if *is_mirror {
                    "this registry would not have"
                } else {
                    "no configured registry has"
                };
                let text = format!("`{name}` {version} needs {unmet}, which {lack}");
                Message::new(Code::NotFound, text)
                    .hint("publish dependencies first, or in the same command")
                    .skill(name)
            }
            Self::OutdatedCopy {
                name,
                base,
                undone,
                scope,
            } => {
                let text = format!(
                    "this copy of `{name}` was installed at {base}, so publishing it would undo {}",
                    some_of(undone)
                );
                let update = format!("`skillpkg update{} {name} --latest`", scope.flag());
                Message::new(Code::Conflict, text)
                    .hint(format!(
                        "run {update} first, which keeps your edits, or pass `--force`"
                    ))
                    .skill(name)
            }
            Self::UnknownBase { name } => {
                let text = format!(
                    "the receipt in this copy of `{name}` cannot be read, so publishing it might \
                     undo newer releases"
                );
                Message::new(Code::Conflict, text)
                    .hint(
                        "compare it with the latest release, and pass `--force` if this copy has \
                         all of that release's changes",
                    )
                    .skill(name)
            }
            Self::LongNotes { limit } => Message::new(
                Code::Usage,
                format!("the notes are over the limit of {limit} characters"),
            )
            .hint("shorten them, and keep the rest in the skill's CHANGELOG.md"),
            Self::OthersHeldBack(problems) => problems
                .describe(machine)
                .hint("nothing was published; `--keep-going` publishes the others"),
        }
    }
}

#[derive(Debug)]
pub(crate) enum PublishWarning {
    StillDeprecated {
        name: Name,
        registry: RegistryFlag,
    },
    SameCommitAsRevoked {
        name: Name,
        version: Version,
    },
    LongChangelog {
        name: Name,
        limit: usize,
    },
    NotesUnchanged {
        name: Name,
        version: Version,
    },
    StillRevoked {
        name: Name,
        version: Version,
    },
    Unsigned {
        registry: String,
    },
    NewOrigin {
        name: Name,
        change: OriginChange,
        is_mirror: bool,
    },
    /// It has the content of `base` again.
    GoesBack {
        name: Name,
        base: Version,
        undone: Vec<Version>,
    },
    /// The latest release came from a commit that is not in this checkout's history.
    CheckoutBehind {
        name: Name,
        latest: Version,
        commit: String,
    },
    OnlyModesDiffer {
        name: Name,
        version: Version,
    },
    ModesUnknown {
        name: Name,
        cause: Error,
    },
    LongDescription {
        name: Name,
        limit: usize,
    },
    TemplateDescription(Name),
    NoOrigin(Error),
}

impl Diagnostic for PublishWarning {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::SameCommitAsRevoked { name, version } => {
                let text =
                    format!("`{name}` comes from the same commit as {version}, which was revoked");
                Message::new(Code::Conflict, text)
                    .hint("make sure that your patch or your packages remove the cause")
                    .skill(name)
            }
            Self::StillDeprecated { name, registry } => {
                let undo = machine.command(&format!("deprecate {name} --undo {registry}"));
                Message::new(Code::Deprecated, format!("`{name}` is still deprecated"))
                    .hint(format!("{undo} removes the deprecation"))
                    .skill(name)
            }
            Self::LongChangelog { name, limit } => {
                let text = format!(
                    "the notes of `{name}` have only the first {limit} characters of its \
                     changelog's section"
                );
                Message::new(Code::Notice, text).skill(name)
            }
            Self::NotesUnchanged { name, version } => {
                let text = format!(
                    "`{name}` {version} is published already, so its notes stay as they are"
                );
                Message::new(Code::Ignored, text).skill(name)
            }
            Self::NewOrigin {
                name,
                change,
                is_mirror,
            } => {
                let text = format!("the origin of `{name}` changes: it now comes from {change}");
                let rename = if *is_mirror {
                    "install it under another name with `--as` first"
                } else {
                    "publish it with `--name`"
                };
                Message::new(Code::Conflict, text)
                    .hint(format!("if it is another skill of the same name, {rename}"))
                    .skill(name)
            }
            Self::GoesBack { name, base, undone } => {
                let undone = some_of(undone);
                let text =
                    format!("`{name}` has the content of {base} again, which undoes {undone}");
                Message::new(Code::Conflict, text)
                    .hint("if you did not intend that, publish from an up-to-date checkout")
                    .skill(name)
            }
            Self::CheckoutBehind {
                name,
                latest,
                commit,
            } => {
                let text = format!(
                    "`{name}` {latest} was published from commit {commit:.10}, which is not in \
                     this branch, so publishing may undo its changes"
                );
                Message::new(Code::Conflict, text)
                    .hint("pull or merge that commit first, unless it was rebased or squashed")
                    .skill(name)
            }
            Self::OnlyModesDiffer { name, version } => {
                let text = format!(
                    "`{name}` {version} is already published, and differs only in which files are \
                     executable"
                );
                Message::new(Code::VersionExists, text)
                    .hint("to release yours, pass a new `--version`, or `--bump patch`")
                    .skill(name)
            }
            Self::ModesUnknown { name, cause } => cause
                .describe(machine)
                .prefix(format!("the executable bits of `{name}` were not compared"))
                .skill(name),
            Self::LongDescription { name, limit } => {
                let text = format!(
                    "the index gets only the first {limit} characters of the description of `{name}`"
                );
                Message::new(Code::Notice, text).skill(name)
            }
            Self::TemplateDescription(name) => {
                let text = format!("the description of `{name}` is still the template's");
                Message::new(Code::Notice, text)
                    .hint("write your own, since agents choose a skill by it")
                    .skill(name)
            }
            Self::NoOrigin(cause) => cause.describe(machine).prefix("no origin is recorded"),
            Self::StillRevoked { name, version } => {
                let text =
                    format!("`{name}` {version} was revoked, and its content has not changed");
                Message::new(Code::Revoked, text).skill(name)
            }
            Self::Unsigned { registry } => {
                let text = format!(
                    "registry `{registry}` has `signers`, so unsigned releases will be refused"
                );
                Message::new(Code::BadSignature, text).hint("pass `--sign KEY`")
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum StatusError {
    NoSuchRelease {
        name: Name,
        version: Version,
        address: String,
        registry: RegistryFlag,
    },
    AlreadyRevoked {
        name: Name,
        version: Version,
    },
}

impl Diagnostic for StatusError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoSuchRelease {
                name,
                version,
                address,
                registry,
            } => {
                let info = machine.command(&format!("info {name} {registry}"));
                Message::new(
                    Code::NotFound,
                    format!("{address} has no `{name}` {version}"),
                )
                .hint(format!("{info} lists its versions"))
                .skill(name)
            }
            Self::AlreadyRevoked { name, version } => {
                let text = format!("`{name}` {version} was permanently revoked");
                Message::new(Code::Revoked, text)
                    .hint("publish a new version")
                    .skill(name)
            }
        }
    }
}

/// Whom else a yank or a revocation concerns.
#[derive(Debug)]
pub(crate) enum StatusWarning {
    Dependants {
        name: Name,
        dependants: Vec<Release>,
        /// Whether another release is in their ranges.
        has_alternative: bool,
    },
    SameContent {
        name: Name,
        versions: Vec<Version>,
        are_refused: bool,
    },
}

impl Diagnostic for StatusWarning {
    fn describe(&self, _: &Machine) -> Message {
        match self {
            Self::Dependants {
                name,
                dependants,
                has_alternative,
            } => {
                let label = |it: &Release| format!("`{}` {}", it.name, it.version);
                let dependants = some_of(dependants.iter().map(label));
                let fits = if *has_alternative {
                    "another"
                } else {
                    "no other"
                };
                let text = format!(
                    "this release of `{name}` is a dependency of {dependants}, and {fits} release fits"
                );
                Message::new(Code::Conflict, text).skill(name)
            }
            Self::SameContent {
                name,
                versions,
                are_refused,
            } => {
                let effect = if *are_refused {
                    "is refused too"
                } else {
                    "came earlier and stays in use unless you revoke it too"
                };
                let versions = some_of(versions);
                let text = format!("`{name}` has the same content in {versions}, which {effect}");
                Message::new(Code::Revoked, text).skill(name)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum RegistryError {
    NameTaken {
        name: String,
        manifest: PathBuf,
    },
    /// The entry `name` has the address, without the settings that were given.
    OtherSettings {
        name: String,
        manifest: PathBuf,
    },
    /// The entry `earlier` has the same address as `name`, without its settings.
    Bypassed {
        name: String,
        earlier: String,
        manifest: PathBuf,
    },
    NoSuchFolder(PathBuf),
    NotInScope {
        name: String,
        similar: Vec<String>,
        scope: ScopeKind,
    },
    InUse {
        name: String,
        skills: BTreeSet<Name>,
    },
    /// A release is left out of the part of an export that other installers read.
    NotOffered(Refusal),
    /// A release's archive has its digest, and cannot be unpacked.
    NotShown {
        name: Name,
        version: Version,
        cause: String,
    },
}

impl Diagnostic for RegistryError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NameTaken { name, manifest } => Message::new(
                Code::Conflict,
                format!("there is already a registry named `{name}`"),
            )
            .hint(format!("edit its entry in {}", machine.show(manifest)))
            .path(manifest),
            Self::OtherSettings { name, manifest } => {
                let text =
                    format!("that address is already registry `{name}`, with other settings");
                Message::new(Code::Conflict, text)
                    .hint(format!(
                        "set `signers` or `minimum-age` in its entry in {}",
                        machine.show(manifest)
                    ))
                    .path(manifest)
            }
            Self::Bypassed {
                name,
                earlier,
                manifest,
            } => {
                let text = format!(
                    "that address is already registry `{earlier}`, which is asked first, so these \
                     settings apply only to skills with `registry = \"{name}\"`"
                );
                Message::new(Code::Ignored, text)
                    .hint(format!(
                        "to apply them to all, set them for `{earlier}` in {}",
                        machine.show(manifest)
                    ))
                    .path(manifest)
            }
            Self::NoSuchFolder(folder) => {
                let word = shell_word(&folder.to_string_lossy());
                let init = machine.command(&format!("registry init {word}"));
                Message::new(
                    Code::NotFound,
                    format!("{} does not exist", machine.show(folder)),
                )
                .hint(format!(
                    "check the path, or make a registry there with {init}"
                ))
                .path(folder)
            }
            Self::NotInScope {
                name,
                similar,
                scope,
            } => {
                let mut hint = format!("{} shows them", machine.command("registry list"));
                if *scope == ScopeKind::Project {
                    hint += "; `-g` chooses the user's";
                }
                let text = format!("this scope has no registry named `{name}`");
                Message::new(Code::NotFound, text)
                    .suggest(similar)
                    .hint(hint)
            }
            Self::InUse { name, skills } => {
                let text = format!("registry `{name}` is still used by {}", some_of(skills));
                Message::new(Code::Conflict, text).hint(
                    "remove those skills first, or change the registry's `url` in the manifest",
                )
            }
            Self::NotOffered(refusal) => {
                let mut message = refusal.describe(machine);
                message.text += ", so it is left out for other installers";
                message
            }
            Self::NotShown {
                name,
                version,
                cause,
            } => {
                let text = format!("the catalogue cannot show `{name}` {version}: {cause}");
                Message::new(Code::BadArchive, text)
                    .hint("it cannot be installed either, so yank it")
                    .skill(name)
            }
        }
    }
}
