//! For `read`, `grep`, `diff` and `install --list`.

use std::path::{Path, PathBuf};

use skillpkg_index_format::Name;

use crate::installed::status::Status;
use crate::project::lockfile::Pin;
use crate::system::words::{similar, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message};

#[derive(Debug)]
pub(crate) enum ReadError {
    File {
        name: String,
        file: PathBuf,
        fault: FileFault,
    },
    BadPattern(regex::Error),
    ListNeedsSource,
}

#[derive(Debug)]
pub(crate) enum FileFault {
    Outside,
    Settings,
    /// `others` are the files that the skill does have.
    Missing {
        others: Vec<String>,
    },
}

impl Diagnostic for ReadError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::File { name, file, fault } => fault.describe(machine, name, file).skill(name),
            Self::BadPattern(cause) => Message::new(Code::Usage, cause.to_string())
                .hint("the pattern is a regular expression: put `\\` before marks such as `(`"),
            Self::ListNeedsSource => Message::new(
                Code::Usage,
                "`--list` takes a repository, folder, archive or site",
            )
            .hint("for a registry, use `skillpkg search`"),
        }
    }
}

impl FileFault {
    fn describe(&self, machine: &Machine, name: &str, file: &Path) -> Message {
        let file = file.to_string_lossy();
        let not_found = |text: String| Message::new(Code::NotFound, text);
        match self {
            Self::Outside => not_found(format!("`{file}` is outside the skill `{name}`"))
                .hint("give a path inside the skill's folder"),
            Self::Settings => not_found(format!(
                "`{file}` holds your settings, and is not part of the skill"
            ))
            .hint(format!(
                "open it yourself; {} prints its folder",
                machine.command(&format!("which {name}"))
            )),
            Self::Missing { others } => not_found(format!("`{name}` has no file `{file}`"))
                .suggest(&similar(&file, others))
                .hint(format!("it has {}", some_of(others))),
        }
    }
}

#[derive(Debug)]
pub(crate) enum ReadNote {
    FromRegistry(Pin),
}

impl Diagnostic for ReadNote {
    fn describe(&self, _: &Machine) -> Message {
        let Self::FromRegistry(pin) = self;
        let registry = pin.registry().unwrap_or_default();
        let text = format!("this is {pin} from registry `{registry}`, and not an installed copy");
        Message::new(Code::Notice, text).skill(&pin.name)
    }
}

#[derive(Debug)]
pub(crate) enum DiffError {
    NoSuchFileOrRef(String),
    FileAndRef(String),
    FileAndUnreadableRef { from: String, cause: Error },
    Usage,
    NoOriginal { name: Name, status: Status },
    NotOurs { name: Name, folder: PathBuf },
}

impl Diagnostic for DiffError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NotOurs { name, folder } => {
                let text = format!(
                    "{} was not installed by skillpkg, so it is not compared",
                    machine.show(folder)
                );
                Message::new(Code::Occupied, text)
                    .hint(format!(
                        "move it away and run {}, to have both to compare",
                        machine.command("install")
                    ))
                    .skill(name)
                    .path(folder)
            }
            Self::FileAndRef(from) => Message::new(
                Code::Usage,
                format!("`{from}` is both a file and a git ref"),
            )
            .hint(format!(
                "write `./{from}` for the file, or `{from}~0` for the ref"
            )),
            Self::FileAndUnreadableRef { from, cause } => cause
                .describe(machine)
                .prefix(format!("`{from}` is a file, and may also be a git ref"))
                .hint(format!("write `./{from}` for the file")),
            Self::NoSuchFileOrRef(from) => {
                let text = format!("`{from}` is not a file, nor a ref that git knows here");
                Message::new(Code::Io, text)
                    .hint("give a lockfile, or a branch, tag or commit that this clone has fetched")
            }
            Self::Usage => Message::new(Code::Usage, "`diff` cannot compare these arguments")
                .hint("give NAME, NAME@VERSION, two of those, or `--from REF`"),
            Self::NoOriginal { name, status } => {
                let changes = status.summary();
                let text = format!(
                    "cannot show the edits to `{name}` ({changes}), because its release is not \
                     available"
                );
                Message::new(Code::NotFound, text)
                    .hint("try again when its source can be reached")
                    .skill(name)
            }
        }
    }
}
