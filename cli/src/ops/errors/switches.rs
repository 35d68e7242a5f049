//! For `enable`, `disable`, `link` and `unlink`.

use std::path::PathBuf;

use skillpkg_index_format::{Name, RECEIPT_FILE};

use crate::system::paths::RealPath;
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) enum SwitchError {
    NotLinked {
        name: Name,
    },
    NoName {
        folder: PathBuf,
    },
    HasReceipt {
        folder: PathBuf,
    },
    /// A working folder is in, or holds, a folder that skillpkg writes to.
    Overlaps {
        working: PathBuf,
        ours: PathBuf,
    },
    /// The skill's source folder is in a root.
    UsedInPlace {
        name: Name,
        folder: PathBuf,
    },
}

impl Diagnostic for SwitchError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NotLinked { name } => {
                Message::new(Code::NotFound, format!("`{name}` is not linked"))
                    .hint(format!(
                        "{} shows which skills are linked",
                        machine.command("list")
                    ))
                    .skill(name)
            }
            Self::NoName { folder } => Message::new(
                Code::BadSkill,
                format!("{} has no usable name", machine.show(folder)),
            )
            .hint("give its frontmatter a `name` of a-z, 0-9 and `-`")
            .path(folder),
            Self::HasReceipt { folder } => {
                let text = format!(
                    "{} has the receipt of an installed skill",
                    machine.show(folder)
                );
                Message::new(Code::Occupied, text)
                    .hint(format!("if it is your own copy, delete its {RECEIPT_FILE}"))
                    .path(folder)
            }
            Self::Overlaps { working, ours } => {
                let (how, hint) = if working.starts_with(ours) {
                    ("is in", "copy it to a folder of your own, and link that")
                } else {
                    (
                        "holds",
                        "link it from a project outside that folder, or with `-g`",
                    )
                };
                let [shown, ours] = [working, ours].map(|it| machine.show(it));
                let text =
                    format!("{shown} cannot be linked: it {how} {ours}, which skillpkg writes to");
                Message::new(Code::Occupied, text).hint(hint).path(working)
            }
            Self::UsedInPlace { name, folder } => {
                let text = format!(
                    "{} is the source folder of `{name}`, so skillpkg does not take it out of its root",
                    machine.show(folder)
                );
                Message::new(Code::Occupied, text)
                    .hint("move the source out of the root, and install it from there")
                    .skill(name)
                    .path(folder)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum SwitchWarning {
    OtherCopy { name: Name, folder: PathBuf },
    NoNodeModules { name: Name, folder: RealPath },
}

impl Diagnostic for SwitchWarning {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::OtherCopy { name, folder } => {
                let text = format!(
                    "an agent may still load `{name}` from {}",
                    machine.show(folder)
                );
                Message::new(Code::Shadowed, text).skill(name).path(folder)
            }
            Self::NoNodeModules { name, folder } => {
                let text = format!(
                    "`setup` writes nothing in {}, so run `npm install` there for its Node packages",
                    machine.show(folder)
                );
                Message::new(Code::NotReady, text).skill(name).path(folder)
            }
        }
    }
}
