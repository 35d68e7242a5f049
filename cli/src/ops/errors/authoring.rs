//! For `new`, `check`, `publish` and `registry`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillpkg_index_format::{Name, Range, Version};

use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Error, Machine, Message};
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
pub(crate) struct NoSuchDependency {
    pub name: Name,
    pub range: Range,
}

impl Diagnostic for NoSuchDependency {
    fn describe(&self, _: &Machine) -> Message {
        let Self { name, range } = self;
        Message::new(
            Code::NotFound,
            format!("no configured registry has `{name}` {range}"),
        )
        .hint("publish it first, or in the same command")
    }
}

#[derive(Debug)]
pub(crate) enum PublishError {
    UnmetDependencies {
        name: Name,
        version: Version,
        unmet: Vec<(Name, Range)>,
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
            } => {
                let unmet = unmet
                    .iter()
                    .map(|(name, range)| format!("`{name}` {range}"));
                let unmet = unmet.collect::<Vec<_>>().join(" and ");
                let text =
                    format!("`{name}` {version} needs {unmet}, which no configured registry has");
                Message::new(Code::NotFound, text)
                    .hint("publish dependencies first, or in the same command")
                    .skill(name)
            }
            Self::OthersHeldBack(problems) => problems
                .describe(machine)
                .hint("nothing was published; `--keep-going` publishes the others"),
        }
    }
}

#[derive(Debug)]
pub(crate) enum PublishWarning {
    StillRevoked { name: Name, version: Version },
    Unsigned { registry: String },
}

impl Diagnostic for PublishWarning {
    fn describe(&self, _: &Machine) -> Message {
        match self {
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
pub(crate) enum RegistryError {
    NameTaken {
        name: String,
        manifest: PathBuf,
    },
    NotInScope {
        name: String,
        similar: Vec<String>,
    },
    InUse {
        name: String,
        skills: BTreeSet<Name>,
    },
    /// A release is left out of the part of an export that other installers read.
    NotOffered(Refusal),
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
            Self::NotInScope { name, similar } => Message::new(
                Code::NotFound,
                format!("this scope has no registry named `{name}`"),
            )
            .suggest(similar)
            .hint("`skillpkg registry list` shows them; `-g` chooses the user's"),
            Self::InUse { name, skills } => {
                let text = format!("registry `{name}` still serves {}", some_of(skills));
                Message::new(Code::Conflict, text).hint(
                    "remove those skills first, or change the registry's `url` in the manifest",
                )
            }
            Self::NotOffered(refusal) => {
                let mut message = refusal.describe(machine);
                message.text += ", so other installers are not offered it";
                message
            }
        }
    }
}
