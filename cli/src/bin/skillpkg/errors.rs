//! What can go wrong in the program itself, and the sentences for it.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use skillpkg::{Code, Diagnostic, Machine, Message};
use skillpkg_registry::platform::Profile;

/// Why there is no machine to run on.
#[derive(Debug)]
pub(crate) enum StartError {
    UnusableCurrentFolder(io::Error),
    NoSuchFolder(PathBuf),
    NoHome,
}

impl StartError {
    pub(crate) fn describe(&self) -> Message {
        match self {
            Self::UnusableCurrentFolder(error) => Message::new(
                Code::Io,
                format!("the current folder cannot be used: {error}"),
            ),
            Self::NoSuchFolder(path) => Message::new(
                Code::NotFound,
                format!("there is no folder {}", path.display()),
            )
            .hint("check the path after `-C`")
            .path(path),
            Self::NoHome => Message::new(Code::Usage, "there is no home folder").hint(format!(
                "set {} to an absolute path",
                Profile::HOME_VARIABLE
            )),
        }
    }
}

#[derive(Debug)]
pub(crate) enum ProgramError {
    BadTimeout,
    NoProjectInHome,
    Stdout(io::Error),
    SkillNeedsSource,
    FormatWithJson,
    PolicyWouldBeLost,
    RegistryNeedsName,
    Cancelled,
    Declined,
    DidNotStart { program: PathBuf, cause: io::Error },
    NoSuchCommand { program: OsString, cause: io::Error },
    NobodyToAsk,
    NotSetUp,
    NeedsSetup(&'static str),
    OffersLeft,
}

impl Diagnostic for ProgramError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::FormatWithJson => {
                Message::new(Code::Usage, "`--format` cannot be used with `--json`")
                    .hint("leave one of them out")
            }
            Self::PolicyWouldBeLost => Message::new(
                Code::Usage,
                "`--policy` is for one run, and would not bind those that this starts",
            )
            .hint("put the [policy] table in the project's skillpkg.toml, or in your own"),
            Self::BadTimeout => {
                Message::new(Code::Usage, "SKILLPKG_TIMEOUT is not a number of seconds")
                    .hint("set it like 60")
            }
            Self::NoProjectInHome => Message::new(
                Code::Notice,
                "there is no project in the home folder, so this is your user scope",
            ),
            Self::Stdout(cause) => cause.describe(machine).prefix("stdout"),
            Self::SkillNeedsSource => Message::new(
                Code::Usage,
                "`--skill` chooses from a repository, folder or zip",
            )
            .hint("name a registry's skills directly"),
            Self::RegistryNeedsName => Message::new(
                Code::Usage,
                "`--registry` is for a skill's name, not for a source",
            )
            .hint("leave it out, or give the name"),
            Self::Cancelled => Message::new(Code::Interrupted, "nothing was installed"),
            Self::Declined => Message::new(Code::Interrupted, "nothing was changed"),
            Self::NotSetUp => Message::new(Code::Interrupted, "nothing was set up"),
            Self::NobodyToAsk => Message::new(
                Code::Usage,
                "nothing was added, since there is no terminal to ask on",
            )
            .hint("to take what is needed, run it again with `-y`"),
            Self::OffersLeft => Message::new(
                Code::Notice,
                "`--optional` takes the optional packages and those of the examples too",
            ),
            Self::NeedsSetup(flag) => Message::new(
                Code::Ignored,
                format!("`{flag}` does nothing without `--setup`"),
            ),
            Self::NoSuchCommand { program, cause } => {
                let text = format!("`{}` did not start: {cause}", program.display());
                Message::new(Code::NotFound, text)
                    .hint("check its name, and that it is on the PATH")
            }
            Self::DidNotStart { program, cause } => {
                let text = format!("{} did not start: {cause}", machine.show(program));
                Message::new(Code::Io, text)
                    .hint("a script needs a known extension or a `#!` line")
                    .path(program)
            }
        }
    }
}
