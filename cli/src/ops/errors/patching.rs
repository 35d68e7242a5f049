//! For `patch`.

use std::path::PathBuf;

use skillpkg_index_format::{InvalidValue, Name, SkillPath};

use crate::project::lockfile::Pin;
use crate::skill::patch::PatchFault;
use crate::system::paths::relative;
use crate::system::words::{shell_word, some_of};
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) enum PatchError {
    InvalidName(InvalidValue),
    NotACopy {
        folder: PathBuf,
    },
    NoCopy {
        pin: Box<Pin>,
    },
    Linked {
        name: Name,
    },
    NoEdits {
        name: Name,
    },
    NoPatch {
        name: Name,
    },
    /// It is of another release or patch than the pin, and its edits do not fit that.
    CopyOutOfDate {
        name: Name,
        folder: PathBuf,
    },
    /// The files that it was installed with cannot be fetched.
    NoOriginal {
        name: Name,
        folder: PathBuf,
    },
    CopiesDiffer {
        name: Name,
        folders: [PathBuf; 2],
    },
    CannotSave {
        name: Name,
        fault: PatchFault,
    },
    FileInTheWay {
        path: PathBuf,
    },
}

impl Diagnostic for PatchError {
    fn describe(&self, machine: &Machine) -> Message {
        let install = machine.command("install");
        match self {
            Self::InvalidName(cause) => Message::new(Code::Usage, cause.to_string()),
            Self::NotACopy { folder } => {
                let text = format!(
                    "{} was not installed by skillpkg from this lockfile",
                    machine.show(folder)
                );
                Message::new(Code::NotFound, text)
                    .hint(format!(
                        "{} shows what is installed",
                        machine.command("list")
                    ))
                    .path(folder)
            }
            Self::NoCopy { pin } if pin.is_bundle => Message::new(
                Code::NotFound,
                format!("{pin} is a bundle, and has no files to patch"),
            )
            .hint("patch one of its skills")
            .skill(&pin.name),
            Self::NoCopy { pin } => Message::new(
                Code::NotInstalled,
                format!("{pin} has no installed copy to take edits from"),
            )
            .hint(format!("run {install}, and edit its files"))
            .skill(&pin.name),
            Self::Linked { name } => {
                let unlink = machine.command(&format!("unlink {name}"));
                Message::new(
                    Code::Conflict,
                    format!("`{name}` is linked, and a patch is made from an installed copy"),
                )
                .hint(format!("run {unlink}, and edit that copy"))
                .skill(name)
            }
            Self::NoEdits { name } => {
                let which = machine.command(&format!("which {name}"));
                Message::new(Code::NotFound, format!("`{name}` has no edits to save"))
                    .hint(format!("edit it first; {which} prints its folder"))
                    .skill(name)
            }
            Self::NoPatch { name } => {
                Message::new(Code::NotFound, format!("`{name}` has no patch")).skill(name)
            }
            Self::CopyOutOfDate { name, folder } => {
                let text = format!(
                    "{} was installed with another release or patch, and its edits do not fit \
                     the new one",
                    machine.show(folder)
                );
                Message::new(Code::MergeConflict, text)
                    .hint(format!("run {install} first"))
                    .skill(name)
                    .path(folder)
            }
            Self::NoOriginal { name, folder } => {
                let text = format!(
                    "the release that {} was installed from is not available",
                    machine.show(folder)
                );
                Message::new(Code::NotFound, text)
                    .hint("try again when its source can be reached")
                    .skill(name)
                    .path(folder)
            }
            Self::CopiesDiffer { name, folders } => {
                let [a, b] = folders.each_ref().map(|it| machine.show(it));
                let first = shell_word(&relative(&folders[0], &machine.cwd));
                let command = machine.command(&format!("patch {first}"));
                Message::new(Code::Conflict, format!("{a} and {b} have different edits"))
                    .hint(format!(
                        "name the folder whose edits you want, as in {command}"
                    ))
                    .skill(name)
            }
            Self::CannotSave { name, fault } => {
                let diff = machine.command(&format!("diff {name}"));
                Message::new(
                    Code::BadPatch,
                    format!("your edits to `{name}` cannot be saved as a patch: {fault}"),
                )
                .hint(format!(
                    "undo that edit, and try again; {diff} shows them all"
                ))
                .skill(name)
            }
            Self::FileInTheWay { path } => {
                let text = format!(
                    "{} exists, and the manifest does not name it",
                    machine.show(path)
                );
                Message::new(Code::Occupied, text)
                    .hint("move it away, or give the skill's entry another path under `patch`")
                    .path(path)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum PatchWarning {
    LeftOut {
        folder: PathBuf,
        left_out: Vec<PathBuf>,
    },
    Secret {
        patch: PathBuf,
        file: SkillPath,
        kind: &'static str,
    },
}

impl Diagnostic for PatchWarning {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::LeftOut { folder, left_out } => {
                let text = format!(
                    "links and ignored files are not saved in a patch, so these stay only in {}: {}",
                    machine.show(folder),
                    some_of(left_out.iter().map(|it| it.display()))
                );
                Message::new(Code::Ignored, text).path(folder)
            }
            Self::Secret { patch, file, kind } => {
                let text = format!(
                    "{} adds what looks like {kind} to {file}",
                    machine.show(patch)
                );
                Message::new(Code::Notice, text)
                    .hint(
                        "before you commit it, move the secret to `.env`, and save the patch again",
                    )
                    .path(patch)
            }
        }
    }
}
