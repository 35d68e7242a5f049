//! What can be wrong with a scope's files and roots, and the sentences for it.

use std::path::PathBuf;

use skillpkg_index_format::{Name, Version};

use crate::agents::AgentError;
use crate::skill::patch::PatchFault;
use crate::system::{Code, Diagnostic, Error, Machine, Message, ScopeKind};

#[derive(Debug)]
pub(crate) enum ProjectError {
    UnknownSkill {
        name: Name,
        scope: ScopeKind,
        manifest: PathBuf,
        similar: Vec<String>,
    },
    UnknownAgent(AgentError),
    UnknownAgentOfSkill {
        name: Name,
        cause: AgentError,
    },
    DamagedChoices(Error),
    TrackedChoices {
        path: PathBuf,
    },
    InvalidRegistryName {
        name: String,
    },
    /// A link would have a project's files written outside it.
    LeavesProject {
        path: PathBuf,
    },
    NoFolderForLocks {
        path: PathBuf,
    },
    /// A path in `.skillpkg` goes through a link.
    PrivateLink {
        path: PathBuf,
    },
    ReadOnlyRoot {
        root: PathBuf,
        reason: RootFault,
    },
}

/// Why a project may not install into a root.
#[derive(Debug)]
pub(crate) enum RootFault {
    Outside,
    /// A link makes it this place outside the project.
    LeadsOut(PathBuf),
    Unresolvable,
    Reserved,
}

impl Diagnostic for ProjectError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::UnknownSkill {
                name,
                scope,
                manifest,
                similar,
            } => {
                let mut hint = format!("{} shows what is installed", machine.command("list"));
                if *scope == ScopeKind::Project {
                    hint += "; add `-g` for your own skills";
                }
                let text = format!("`{name}` is not a skill of {}", machine.show(manifest));
                Message::new(Code::NotFound, text)
                    .suggest(similar)
                    .hint(hint)
                    .skill(name)
            }
            Self::UnknownAgent(cause) => cause
                .describe(machine)
                .prefix("in `agents`")
                .with_code(Code::BadManifest),
            Self::UnknownAgentOfSkill { name, cause } => cause
                .describe(machine)
                .prefix(format!("in `agents` of `{name}`"))
                .with_code(Code::BadManifest)
                .skill(name),
            Self::DamagedChoices(cause) => cause
                .describe(machine)
                .hint("fix that line, or delete the file to forget what you disabled and linked"),
            Self::TrackedChoices { path } => {
                let text = format!("git tracks {}, so it is ignored", machine.show(path));
                Message::new(Code::Ignored, text)
                    .hint("it holds one person's choices: remove it with `git rm`")
                    .path(path)
            }
            Self::InvalidRegistryName { name } => {
                Message::new(Code::Usage, format!("a registry cannot be named `{name}`"))
                    .hint("use letters, digits, `-` and `_`; `builtin` is taken")
            }
            Self::LeavesProject { path } => {
                let text = format!("{} leads out of the project", machine.show(path));
                Message::new(Code::OutsideProject, text)
                    .hint("remove that link; skillpkg does not write outside the project")
                    .path(path)
            }
            Self::NoFolderForLocks { path } => {
                let text = format!(
                    "{} is a link or a file, where package locks go",
                    machine.show(path)
                );
                Message::new(Code::Occupied, text)
                    .hint("move it out of the way")
                    .path(path)
            }
            Self::PrivateLink { path } => {
                let text = format!("{} goes through a link", machine.show(path));
                Message::new(Code::OutsideProject, text)
                    .hint("remove that link; `.skillpkg` must hold only real folders")
                    .path(path)
            }
            Self::ReadOnlyRoot { root, reason } => {
                let reason = match reason {
                    RootFault::Outside => "it is outside the project".to_owned(),
                    RootFault::LeadsOut(end) => {
                        format!("it leads to {}, outside the project", machine.show(end))
                    }
                    RootFault::Unresolvable => "its links cannot be followed".to_owned(),
                    RootFault::Reserved => {
                        "it is the project's own folder, or is in `.git` or `.skillpkg`".to_owned()
                    }
                };
                let text = format!("cannot install into {}: {reason}", machine.show(root));
                Message::new(Code::OutsideProject, text)
                    .hint(
                        "such a root is only read; to write there, pass it as `--root` or \
                         list it under `roots` in your user manifest",
                    )
                    .path(root)
            }
        }
    }
}

#[derive(Debug)]
pub(super) enum ProjectWarning {
    UnknownKey {
        key: String,
        path: PathBuf,
    },
    /// A project's manifest has a key that only the user's may have.
    UserKey {
        key: String,
        path: PathBuf,
    },
}

impl Diagnostic for ProjectWarning {
    fn describe(&self, machine: &Machine) -> Message {
        let (key, path, reason) = match self {
            Self::UnknownKey { key, path } => (key, path, "is unknown"),
            Self::UserKey { key, path } => (key, path, "counts only in the user manifest"),
        };
        Message::new(
            Code::Ignored,
            format!("`{key}` in {} {reason}", machine.show(path)),
        )
        .path(path)
    }
}

#[derive(Debug)]
pub(super) struct ManifestError {
    pub path: PathBuf,
    pub fault: ManifestFault,
}

#[derive(Debug)]
pub(super) enum ManifestFault {
    Syntax(Error),
    MergeConflict {
        line: usize,
    },
    AgentWithoutId,
    RegistryName(ProjectError),
    DuplicateRegistry {
        name: String,
    },
    SharedPatch([Name; 2]),
    /// Two spellings of one name.
    ListedTwice([Name; 2]),
    /// It is valid, but not in a shape that can be edited.
    UnusualLayout,
}

impl Diagnostic for ManifestError {
    fn describe(&self, machine: &Machine) -> Message {
        let file = machine.show(&self.path);
        let bad = |text: String| Message::new(Code::BadManifest, text);
        let message = match &self.fault {
            ManifestFault::Syntax(cause) => cause
                .describe(machine)
                .hint("fix that line of the manifest"),
            ManifestFault::MergeConflict { line } => {
                bad(format!("{file}:{line}: there is a merge conflict"))
                    .hint("keep the lines that you want, and remove the conflict markers")
            }
            ManifestFault::AgentWithoutId => {
                bad(format!("{file}: an [[agent]] has no `id`")).hint("give it one")
            }
            ManifestFault::RegistryName(cause) => cause
                .describe(machine)
                .prefix(file)
                .with_code(Code::BadManifest),
            ManifestFault::DuplicateRegistry { name } => {
                bad(format!("{file}: two registries are named `{name}`"))
                    .hint("rename or remove one")
            }
            ManifestFault::SharedPatch([a, b]) => {
                bad(format!("{file}: `{a}` and `{b}` have the same patch"))
                    .hint("give each its own copy, since `update` rewrites it")
            }
            ManifestFault::ListedTwice([a, b]) => {
                bad(format!("{file}: `{a}` and `{b}` are the same skill"))
                    .hint("remove one of the two entries")
            }
            ManifestFault::UnusualLayout => {
                bad(format!("skillpkg cannot edit {file} safely")).hint("make this change by hand")
            }
        };
        message.path(&self.path)
    }
}

#[derive(Debug)]
pub(super) enum LockfileError {
    Syntax(Error),
    MergeConflict { path: PathBuf, line: usize },
    PinnedTwice { path: PathBuf, name: Name },
}

impl Diagnostic for LockfileError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Syntax(cause) => cause
                .describe(machine)
                .hint("restore the lockfile from git, or delete it to choose all versions again"),
            Self::MergeConflict { path, line } => {
                let text = format!("{}:{line}: there is a merge conflict", machine.show(path));
                Message::new(Code::BadLockfile, text)
                    .hint(format!(
                        "{} keeps the pins of both sides",
                        machine.command("install --merge-lockfile")
                    ))
                    .path(path)
            }
            Self::PinnedTwice { path, name } => {
                let text = format!("{} pins `{name}` twice", machine.show(path));
                Message::new(Code::BadLockfile, text)
                    .hint("delete one of its blocks")
                    .skill(name)
                    .path(path)
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct PatchError {
    pub name: Name,
    pub path: PathBuf,
    pub problem: PatchProblem,
}

#[derive(Debug)]
pub(super) enum PatchProblem {
    Missing,
    Link,
    Damaged(PatchFault),
    Unusable(Version, PatchFault),
}

impl Diagnostic for PatchError {
    fn describe(&self, machine: &Machine) -> Message {
        let (name, file) = (&self.name, machine.show(&self.path));
        let (text, fix) = match &self.problem {
            PatchProblem::Missing => (
                format!("{file}, the patch of `{name}`, is missing"),
                "ask its author to commit it".to_owned(),
            ),
            PatchProblem::Link => (
                format!("{file} is a link, and a patch must be a file"),
                "replace the link with the file itself".to_owned(),
            ),
            PatchProblem::Damaged(fault) => (
                format!("{file} is not a valid patch: {fault}"),
                "fix it or restore it from git".to_owned(),
            ),
            PatchProblem::Unusable(version, fault) if fault.does_not_apply() => (
                format!("{file} does not apply to `{name}` {version}: {fault}"),
                format!(
                    "fix it, or take the lockfile from a commit in which it applied and run {}",
                    machine.command(&format!("update {name}"))
                ),
            ),
            PatchProblem::Unusable(version, fault) => (
                format!("{file} cannot be used on `{name}` {version}: {fault}"),
                "take that change out of the patch".to_owned(),
            ),
        };
        let remove = machine.command(&format!("patch {name} --remove"));
        Message::new(Code::BadPatch, text)
            .hint(fix)
            .hint(format!("{remove} removes the patch"))
            .skill(name)
            .path(&self.path)
    }
}
