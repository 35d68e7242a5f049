//! What can go wrong in the program itself, and the sentences for it.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use skillpkg::{Code, Diagnostic, Machine, Message};
use skillpkg_registry::platform::Profile;

/// A failure where there is no machine to describe it with.
#[derive(Debug)]
pub(crate) enum StartError {
    UnusableCurrentFolder(io::Error),
    NoSuchFolder(PathBuf),
    NoHome,
    /// On Windows, a `\` before the closing quote makes that a part of the argument.
    MisquotedPath(String),
    NoPython {
        name: String,
    },
    PythonDidNotStart {
        name: String,
        cause: io::Error,
    },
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
            Self::MisquotedPath(word) => {
                let text = format!("the argument `{word}` has a `\"`, which no path can have");
                Message::new(Code::Usage, text).hint("leave out the `\\` before the closing quote")
            }
            Self::NoPython { name } => {
                let text = format!("`{name}` is not on the PATH, except as skillpkg's shim");
                Message::new(Code::NotFound, text).hint("install Python")
            }
            Self::PythonDidNotStart { name, cause } => {
                Message::new(Code::NotFound, format!("`{name}` did not start: {cause}"))
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum ProgramError {
    BadTimeout(String),
    NoProjectInHome,
    Stdout(io::Error),
    SkillNeedsSource,
    FormatWithJson,
    PolicyWouldBeLost,
    ScopeWouldBeLost,
    RegistryNeedsName,
    Cancelled,
    Declined,
    DidNotStart {
        program: PathBuf,
        cause: io::Error,
    },
    NoSuchCommand {
        program: OsString,
        cause: io::Error,
    },
    NobodyToAsk,
    NotSetUp,
    NeedsSetup(&'static str),
    IgnoredWith {
        flag: &'static str,
        other: &'static str,
    },
    NoSetupInDryRun,
    OffersLeft,
    MoreHits {
        shown: usize,
    },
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
                "`--policy` applies to one run, and not to the runs that this command starts",
            )
            .hint("put the [policy] table in the project's skillpkg.toml, or in your own"),
            Self::ScopeWouldBeLost => Message::new(
                Code::Ignored,
                "`-g` and `--root` do nothing here: each script's own folder decides its packages",
            ),
            Self::BadTimeout(text) => Message::new(
                Code::Usage,
                format!("SKILLPKG_TIMEOUT must be from 1 to 65535 seconds, and is `{text}`"),
            )
            .hint("for example, set it to 60"),
            Self::NoSetupInDryRun => Message::new(
                Code::Notice,
                "a dry run does not show what `--setup` would do",
            ),
            Self::MoreHits { shown } => Message::new(
                Code::Notice,
                format!("only the first {shown} are shown; `--limit N` shows more"),
            ),
            Self::NoProjectInHome => Message::new(
                Code::Notice,
                "there is no project in the home folder, so this is your user scope",
            ),
            Self::Stdout(cause) => cause.describe(machine).prefix("stdout"),
            Self::SkillNeedsSource => Message::new(
                Code::Usage,
                "`--skill` chooses from a repository, folder or archive",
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
                "nothing was added, since skillpkg could not ask you",
            )
            .hint("run it again with `-y` to add the required packages"),
            Self::OffersLeft => Message::new(
                Code::Notice,
                "`--optional` also adds optional packages, and those that only examples use",
            ),
            Self::NeedsSetup(flag) => Message::new(
                Code::Ignored,
                format!("`{flag}` does nothing without `--setup`"),
            ),
            Self::IgnoredWith { flag, other } => Message::new(
                Code::Ignored,
                format!("`{flag}` does nothing with `{other}`"),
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
