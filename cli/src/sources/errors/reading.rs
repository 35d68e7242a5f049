//! For opening a source, and finding and choosing its skills.

use std::io;
use std::path::PathBuf;

use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::{InvalidValue, Name};

use crate::project::manifest::Source;
use crate::sources::site::INDEX;
use crate::system::words::{plural, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message};

#[derive(Debug)]
pub(crate) enum SourceError {
    BadSpec(InvalidValue),
    Io(io::Error),
    Remote(skillpkg_registry::Error),
    /// What was typed as `OWNER/REPO` is a folder here too.
    MayMeanFolder {
        folder: String,
        cause: Error,
    },
    /// What was typed as a path has a `#`.
    MayMeanBranch(Error),
    NoFolder(PathBuf),
    NoFolderInSource(String),
    NoZipAt {
        url: String,
    },
    BadZip {
        location: String,
        fault: ZipFault,
    },
    NoSiteIndex,
    MalformedSite {
        url: String,
        cause: serde_json::Error,
    },
    SiteEntry {
        name: String,
        fault: SiteFault,
    },
    NoSkills {
        source: Source,
    },
    SkillIsGone {
        name: Name,
        source: Source,
    },
    ContentChanged {
        name: Name,
        source: Source,
    },
    NotCached(Name),
}

#[derive(Debug)]
pub(crate) enum ZipFault {
    Rule(Problem),
    LeadsOut(String),
    LongPath { path: String, limit: usize },
    UsedTwice(String),
}

#[derive(Debug)]
pub(crate) enum SiteFault {
    NoAddress,
    NoFile,
    WrongDigest,
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<skillpkg_registry::Error> for SourceError {
    fn from(error: skillpkg_registry::Error) -> Self {
        Self::Remote(error)
    }
}

impl Diagnostic for SourceError {
    fn describe(&self, machine: &Machine) -> Message {
        let not_found = |text: String| Message::new(Code::NotFound, text);
        match self {
            Self::BadSpec(cause) => Message::new(Code::Usage, cause.to_string())
                .hint("give NAME, NAME@RANGE, OWNER/REPO, a URL, or a path that starts with `./`"),
            Self::Io(cause) => cause.describe(machine),
            Self::Remote(cause) => cause.describe(machine),
            Self::MayMeanFolder { folder, cause } => {
                let hint = format!("for the folder, type `./{folder}`");
                cause.describe(machine).hint(hint)
            }
            Self::MayMeanBranch(cause) => cause
                .describe(machine)
                .hint("for a branch or tag, give a file:// URL"),
            Self::NoFolder(path) => not_found(format!("there is no folder {}", path.display()))
                .hint("give a skill's folder, a folder of skills, or a .zip")
                .path(path),
            Self::NoFolderInSource(folder) => {
                not_found(format!("the source has no folder `{folder}`"))
                    .hint("check the path, and the branch")
            }
            Self::NoZipAt { url } => {
                not_found(format!("there is no zip at {url}")).hint("check the address")
            }
            Self::BadZip { location, fault } => fault.describe().prefix(location),
            Self::NoSiteIndex => {
                not_found(format!("the site has no /{INDEX}")).hint("check the address")
            }
            Self::MalformedSite { url, cause } => {
                Message::new(Code::BadRegistry, format!("{url} is malformed: {cause}"))
                    .hint("skillpkg reads version 0.2.0 of well-known discovery")
            }
            Self::SiteEntry { name, fault } => fault.describe(name),
            Self::NoSkills { source } => not_found(format!("there is no skill in {source}")).hint(
                "a skill is a folder with a SKILL.md; for a bare repository, give a file:// URL",
            ),
            Self::SkillIsGone { name, source } => {
                not_found(format!("{source} has no skill where `{name}` should be"))
                    .hint("fix its entry in the manifest, or `skillpkg remove` it")
                    .skill(name)
            }
            Self::ContentChanged { name, source } => {
                let text = format!("{source} no longer holds the `{name}` that is locked");
                let update = machine.command(&format!("update {name}"));
                let hint = format!("if the change is intended, run {update}");
                Message::new(Code::DigestMismatch, text)
                    .hint(hint)
                    .skill(name)
            }
            Self::NotCached(name) => {
                Message::new(Code::Io, format!("`{name}` is no longer in the cache"))
                    .hint("run the command again")
                    .skill(name)
            }
        }
    }
}

impl ZipFault {
    fn describe(&self) -> Message {
        let text = match self {
            Self::Rule(problem) => problem.to_string(),
            Self::LeadsOut(path) => format!("the path `{path:.300}` leads out of the zip"),
            Self::LongPath { path, limit } => {
                format!("the path `{path:.100}…` is over the limit of {limit} bytes")
            }
            Self::UsedTwice(path) => format!("the path `{path}` is used twice"),
        };
        Message::new(Code::BadArchive, text).hint("make the zip again; `skillpkg pack` can")
    }
}

impl SiteFault {
    fn describe(&self, name: &str) -> Message {
        let (code, what) = match self {
            Self::NoAddress => (Code::BadRegistry, "has no web address"),
            Self::NoFile => (Code::NotFound, "is listed, but its file is missing"),
            Self::WrongDigest => (
                Code::DigestMismatch,
                "does not have the digest that the site lists",
            ),
        };
        Message::new(code, format!("`{name}` {what}")).skill(name)
    }
}

/// Something that the search for skills went past.
#[derive(Debug)]
pub(crate) enum Skipped {
    Unreadable(io::Error),
    InstalledCopy(String),
    DeadLink(String),
    InvalidSiteName(String),
}

impl Diagnostic for Skipped {
    fn describe(&self, _: &Machine) -> Message {
        let text = match self {
            Self::Unreadable(cause) => cause.to_string(),
            Self::InstalledCopy(folder) => {
                format!("`{folder}` is an installed copy, and was skipped")
            }
            Self::DeadLink(path) => format!("`{path}` is a dead link"),
            Self::InvalidSiteName(name) => {
                format!("the site lists `{name}`, which is not a valid name")
            }
        };
        Message::new(Code::Ignored, text)
    }
}

#[derive(Debug)]
pub(crate) enum ChoiceError {
    NoSuchSkill {
        name: String,
        similar: Vec<String>,
        offered: Vec<String>,
    },
    MustChoose {
        offered: Vec<String>,
    },
    NothingChosen,
    NoName {
        place: String,
    },
}

impl Diagnostic for ChoiceError {
    fn describe(&self, _: &Machine) -> Message {
        match self {
            Self::NoSuchSkill {
                name,
                similar,
                offered,
            } => Message::new(Code::NotFound, format!("the source has no skill `{name}`"))
                .suggest(similar)
                .hint(format!("it has {}", some_of(offered)))
                .skill(name),
            Self::MustChoose { offered } => {
                let count = plural(offered.len(), "skill");
                let text = format!("the source has {count}: {}", some_of(offered));
                Message::new(Code::Usage, text)
                    .hint("choose with `--skill NAME` or `--skill '*'`; `--list` shows them all")
            }
            Self::NothingChosen => Message::new(Code::Usage, "no skill was chosen")
                .hint("mark skills with the space bar"),
            Self::NoName { place } => {
                Message::new(Code::BadSkill, format!("{place} has no usable name")).hint(
                    "give it one as its key under [skills] in the manifest, \
                     or publish it with `--name`",
                )
            }
        }
    }
}
