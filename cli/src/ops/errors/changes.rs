//! For `install`, `update`, `remove` and `import`.

use std::fmt;
use std::path::PathBuf;

use skillpkg_index_format::{InvalidValue, Name, Version};

use crate::project::lockfile::Pin;
use crate::system::words::{some_names, some_of};
use crate::system::{Code, Diagnostic, Machine, Message, ScopeKind};

#[derive(Debug)]
pub(crate) enum ChangeError {
    NoManifestToInstall {
        path: PathBuf,
    },
    NoLockfileToInstall {
        path: PathBuf,
    },
    NoManifestToUpdate {
        path: PathBuf,
        scope: ScopeKind,
    },
    NothingToContinue {
        name: Option<Name>,
    },
    PinChangedSinceConflict {
        name: Name,
    },
    EntryChangedSinceConflict {
        name: Name,
    },
    AliasOfMany,
    AliasTaken {
        name: Name,
        /// Whether only other skills ask for it, so that it cannot be removed.
        is_dependency: bool,
    },
    AskedTwice {
        name: Name,
    },
    /// It is only a dependency, so it cannot be removed by itself.
    StillNeeded {
        name: Name,
        by: Vec<Name>,
        /// The manifest's skills that need it, directly or not.
        wanted_by: Vec<Name>,
    },
    OnlyLinked {
        name: Name,
    },
}

impl Diagnostic for ChangeError {
    fn describe(&self, machine: &Machine) -> Message {
        let nothing_to_install = |code, path: &PathBuf| {
            let text = format!(
                "there is no {}, so there is nothing to install",
                machine.show(path)
            );
            let example = machine.command("install weekly-report");
            Message::new(code, text)
                .hint(format!("name a skill, as in {example}"))
                .path(path)
        };
        match self {
            Self::NoManifestToInstall { path } => nothing_to_install(Code::NotFound, path),
            Self::NoLockfileToInstall { path } => nothing_to_install(Code::LockfileOutdated, path),
            Self::NoManifestToUpdate { path, scope } => {
                let manifest = machine.show(path);
                let text = format!("there is no {manifest}, so there is nothing to update");
                let message = Message::new(Code::NotFound, text).path(path);
                match scope {
                    ScopeKind::Project => message.hint("add `-g` for your own skills"),
                    ScopeKind::User => message,
                }
            }
            Self::NothingToContinue { name: None } => {
                Message::new(Code::NotFound, "no update has been stopped by a conflict")
                    .hint(format!("{} starts one", machine.command("update")))
            }
            Self::NothingToContinue { name: Some(name) } => {
                let text = format!("no update of `{name}` has been stopped by a conflict");
                let update = machine.command(&format!("update {name}"));
                Message::new(Code::NotFound, text)
                    .hint(format!("{update} starts one"))
                    .skill(name)
            }
            Self::PinChangedSinceConflict { name } => {
                let text = format!("the pin of `{name}` has changed since its conflict");
                let install = machine.command("install");
                Message::new(Code::Conflict, text)
                    .hint(format!(
                        "run {install}; the conflicts that you have resolved go to a backup"
                    ))
                    .skill(name)
            }
            Self::EntryChangedSinceConflict { name } => {
                let text =
                    format!("the manifest's entry for `{name}` has changed since its conflict");
                let update = machine.command(&format!("update {name}"));
                Message::new(Code::Conflict, text)
                    .hint(format!(
                        "run {update} again; the conflicts that you have resolved are not lost"
                    ))
                    .skill(name)
            }
            Self::AliasOfMany => {
                Message::new(Code::Usage, "`--as` can be used with only one skill")
                    .hint("install each in a command of its own")
            }
            Self::AliasTaken {
                name,
                is_dependency,
            } => {
                let mut hint = "choose another name".to_owned();
                if !is_dependency {
                    let remove = machine.command(&format!("remove {name}"));
                    hint += &format!(", or run {remove} first");
                }
                let text = format!("another skill is installed as `{name}`");
                Message::new(Code::Conflict, text).hint(hint).skill(name)
            }
            Self::AskedTwice { name } => Message::new(
                Code::Usage,
                format!("`{name}` is asked for twice, in different ways"),
            )
            .hint(format!(
                "give `{name}` once: only one version of a skill can be installed"
            ))
            .skill(name),
            Self::StillNeeded {
                name,
                by,
                wanted_by,
            } => {
                let text = format!(
                    "cannot remove `{name}`: it is a dependency of {}",
                    some_names(by)
                );
                let names = Vec::from_iter(wanted_by.iter().map(Name::as_str));
                let remove = machine.command(&format!("remove {}", names.join(" ")));
                Message::new(Code::Conflict, text)
                    .hint(format!("{remove} removes it together with what needs it"))
                    .skill(name)
            }
            Self::OnlyLinked { name } => {
                let unlink = machine.command(&format!("unlink {name}"));
                Message::new(Code::NotFound, format!("`{name}` is linked, not installed"))
                    .hint(format!("{unlink} takes the link away"))
                    .skill(name)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum ChangeWarning {
    AgentNotAdded {
        id: String,
    },
    Downgraded {
        pin: Box<Pin>,
        from: Version,
    },
    /// It has left the manifest, and is still a dependency.
    StillNeeded {
        name: Name,
        by: Vec<Name>,
    },
    RegistryNotUsed,
    NothingToRemove {
        name: Name,
    },
    /// A removed skill has a copy in a root that this run did not write to.
    LeftBehind {
        name: Name,
        folder: PathBuf,
        root: PathBuf,
        scope: ScopeKind,
    },
}

impl Diagnostic for ChangeWarning {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::AgentNotAdded { id } => {
                let text = format!("`{id}` was not added with `install -a` in this checkout");
                Message::new(Code::Ignored, text)
                    .hint("if skillpkg.toml lists it under `agents`, remove it there")
            }
            Self::Downgraded { pin, from } => {
                let text = format!("{pin} is older than {from}, which can no longer be picked");
                Message::new(Code::Notice, text).skill(&pin.name)
            }
            Self::StillNeeded { name, by } => {
                let by = some_names(by);
                let text = format!("`{name}` stays installed, because it is a dependency of {by}");
                Message::new(Code::Conflict, text).skill(name)
            }
            Self::RegistryNotUsed => {
                let text = "`--registry` is ignored, because no skill was asked for by its name";
                Message::new(Code::Ignored, text)
            }
            Self::NothingToRemove { name } => {
                let text = format!("`{name}` was not installed here, so no folder was removed");
                let which = machine.command(&format!("which {name}"));
                Message::new(Code::NotInstalled, text)
                    .hint(format!("{which} finds any other copy"))
                    .skill(name)
            }
            Self::LeftBehind {
                name,
                folder,
                root,
                scope,
            } => {
                let roots = [root.to_string_lossy().into_owned()];
                let command = machine.command_with(*scope, &roots, &format!("remove {name}"));
                Message::new(
                    Code::Notice,
                    format!("`{name}` is still in {}", machine.show(folder)),
                )
                .hint(format!("{command} removes that copy"))
                .skill(name)
                .path(folder)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum ImportError {
    NoSuchFile {
        path: PathBuf,
    },
    /// `path` is where the `skills` installer would have its lockfile.
    NothingToImport {
        path: PathBuf,
        scope: ScopeKind,
    },
    Malformed {
        path: PathBuf,
        cause: LockFault,
    },
    InvalidName(InvalidValue),
    UnknownSourceType {
        kind: String,
    },
    NoCommit,
    NotInPackage(String),
}

/// What is wrong with another tool's lockfile.
#[derive(Debug)]
pub(crate) enum LockFault {
    Json(serde_json::Error),
    Yaml(serde_yaml::Error),
    TooManyBrackets { limit: usize },
    UnknownVersion(String),
}

impl fmt::Display for LockFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Json(cause) => write!(f, "{cause}"),
            Self::Yaml(cause) => write!(f, "{cause}"),
            Self::TooManyBrackets { limit } => {
                write!(f, "it is over the limit of {limit} brackets")
            }
            Self::UnknownVersion(version) => {
                write!(f, "its `lockfile_version` is the unknown {version}")
            }
        }
    }
}

impl Diagnostic for ImportError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoSuchFile { path } => {
                let text = format!("there is no {} to import", machine.show(path));
                Message::new(Code::NotFound, text)
                    .hint(format!(
                        "{} looks in the usual places",
                        machine.command("import")
                    ))
                    .path(path)
            }
            Self::NothingToImport { path, scope } => {
                let text = "found nothing to import from the `skills` installer, apm or `gh skill`";
                let message = Message::new(Code::NotFound, text).path(path);
                match scope {
                    ScopeKind::Project => message.hint("`-g` imports the user's skills"),
                    ScopeKind::User => message,
                }
            }
            Self::Malformed { path, cause } => Message::new(
                Code::BadLockfile,
                format!("{}: {cause}", machine.show(path)),
            )
            .hint("`import` reads the lockfiles of the `skills` installer and of apm")
            .path(path),
            Self::InvalidName(cause) => Message::new(Code::BadSkill, cause.to_string()),
            Self::UnknownSourceType { kind } => Message::new(
                Code::NotFound,
                format!("a source of type `{kind}` cannot be fetched"),
            )
            .hint("publish its folder instead"),
            Self::NoCommit => Message::new(Code::BadLockfile, "apm has recorded no commit for it")
                .hint("run `apm install`, and import again"),
            Self::NotInPackage(name) => {
                let text = format!("apm installed `{name}` from it, but it has no such skill");
                Message::new(Code::NotFound, text).skill(name)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum ImportNote {
    /// Packages of apm's.
    NoSkills(Vec<String>),
    SourceChanged(Name),
    CopyLeft {
        name: Name,
        folder: PathBuf,
    },
}

impl Diagnostic for ImportNote {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::CopyLeft { name, folder } => {
                let text = format!(
                    "{} is not in a folder that skillpkg installs to, so it is not taken over or \
                     updated",
                    machine.show(folder)
                );
                Message::new(Code::Shadowed, text)
                    .hint(
                        "delete that copy once you have what you need from it, or an agent may go \
                         on loading it",
                    )
                    .skill(name)
                    .path(folder)
            }
            Self::NoSkills(packages) => {
                let text = format!(
                    "these apm packages have no skills, and were not imported: {}",
                    some_of(packages)
                );
                Message::new(Code::Ignored, text)
            }
            Self::SourceChanged(name) => {
                let text = format!(
                    "`{name}` has changed in its repository since `gh skill` installed it, and is \
                     pinned as it is now"
                );
                Message::new(Code::Notice, text).skill(name)
            }
        }
    }
}
