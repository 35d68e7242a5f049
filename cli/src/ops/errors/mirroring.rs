//! For `publish --from-lock` and `deprecate`.

use skillpkg_index_format::{InvalidValue, Name, Range, Version, frontmatter};

use crate::skill::packages::Fault;
use crate::sources::registries::RegistryFlag;
use crate::system::words::some_names;
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) enum MirrorError {
    BadName(InvalidValue),
    Frontmatter(frontmatter::Error),
    Packages(Fault),
    LockOutOfDate(Name),
}

impl Diagnostic for MirrorError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::BadName(cause) => Message::new(Code::Usage, cause.to_string())
                .hint("with `--from-lock`, `--skill` takes a name from the lockfile"),
            Self::Frontmatter(cause) => Message::new(
                Code::BadSkill,
                format!("its frontmatter cannot be read: {cause}"),
            )
            .hint("correct the installed file, and save that with `skillpkg patch`"),
            Self::Packages(fault) => Message::new(Code::BadSkill, fault.to_string())
                .hint("correct the installed file, and save that with `skillpkg patch`"),
            Self::LockOutOfDate(name) => {
                let text = format!("the package lock of `{name}` is out of date");
                let command = machine.command(&format!("setup {name} --lock"));
                Message::new(Code::LockfileOutdated, text)
                    .hint(format!("run {command}"))
                    .skill(name)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum MirrorNote {
    FromTarget {
        names: Vec<Name>,
        registry: String,
    },
    UnknownLicense(Name),
    LicenseLeftOut(Name),
    /// The release of `dependency` that has the pinned content is outside the range.
    OtherDependency {
        name: Name,
        dependency: Name,
        range: Range,
        version: Version,
    },
}

impl Diagnostic for MirrorNote {
    fn describe(&self, _: &Machine) -> Message {
        match self {
            Self::FromTarget { names, registry } => {
                let names = some_names(names);
                let text = format!(
                    "skipped, because they already come from registry `{registry}`: {names}"
                );
                Message::new(Code::Notice, text)
            }
            Self::LicenseLeftOut(name) => {
                let text = format!(
                    "`{name}` states a different licence from its repository, so the \
                     repository's licence file is not included"
                );
                Message::new(Code::Notice, text).skill(name)
            }
            Self::OtherDependency {
                name,
                dependency,
                range,
                version,
            } => {
                let text = format!(
                    "`{name}` needs `{dependency}` {range}, but the pinned one is {version} \
                     in this registry, so those who install `{name}` get another"
                );
                Message::new(Code::Conflict, text)
                    .hint(format!("ask the author of `{name}` for a wider range"))
                    .skill(name)
            }
            Self::UnknownLicense(name) => Message::new(
                Code::Notice,
                format!("the licence of `{name}` is not known"),
            )
            .hint(
                "a policy with `licenses` refuses that; if you know the licence, \
                         patch it into the frontmatter",
            )
            .skill(name),
        }
    }
}

#[derive(Debug)]
pub(crate) enum DeprecateError {
    NoReason,
    OwnSuccessor(Name),
    NoSuccessor(Name),
    DeprecatedSuccessor(Name, RegistryFlag),
}

impl Diagnostic for DeprecateError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoReason => Message::new(Code::Usage, "the reason is empty")
                .hint("say why, for those who have the skill installed"),
            Self::OwnSuccessor(name) => {
                Message::new(Code::Usage, format!("`{name}` cannot be its own successor"))
                    .hint("to retire one release, use `skillpkg yank`")
            }
            Self::NoSuccessor(name) => {
                let text = format!("no configured registry has a release of `{name}` to use");
                Message::new(Code::NotFound, text)
                    .hint("publish it first")
                    .skill(name)
            }
            Self::DeprecatedSuccessor(name, registry) => {
                let info = machine.command(&format!("info {name} {registry}"));
                Message::new(Code::Conflict, format!("`{name}` is deprecated too"))
                    .hint(format!("{info} shows what to use in its place"))
                    .skill(name)
            }
        }
    }
}
