//! For opening a source.

use std::io;
use std::path::PathBuf;

use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::{InvalidValue, limits};
use skillpkg_registry::ErrorKind;

use crate::project::manifest::Source;
use crate::sources::choice::ALL;
use crate::sources::site::INDEX;
use crate::system::paths::portable;
use crate::system::words::{some_names, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message};

#[derive(Debug)]
pub(crate) enum SourceError {
    BadSpec(InvalidValue),
    /// What was typed has both `@VERSION` and `#REF`.
    TwoRevisions(String),
    Io(io::Error),
    Remote(skillpkg_registry::Error),
    /// What was typed as `OWNER/REPO` is a folder here too.
    MayMeanFolder {
        folder: String,
        cause: Error,
    },
    /// What was typed as a path has a `#`.
    MayMeanBranch(Error),
    /// What was typed after `@` is no skill.
    MayMeanRevision {
        spec: String,
        cause: Error,
    },
    NoFolder(PathBuf),
    NoFolderInSource(String),
    NoFileAt {
        location: String,
    },
    /// `kind` is what it is, such as a zip.
    BadArchive {
        location: String,
        kind: &'static str,
        fault: ArchiveFault,
    },
    UnknownFile {
        location: String,
    },
    UnknownSchema {
        url: String,
        schema: String,
    },
    NoSiteIndex,
    MalformedSite {
        url: String,
        cause: serde_json::Error,
    },
    SiteEntry {
        name: String,
        url: String,
        fault: SiteFault,
    },
    /// An address that could have been a repository, a site or a file is none of them.
    NothingAtAddress(Error),
    /// The source's path is the folder that was searched.
    NoSkills {
        source: Source,
        names: Vec<String>,
        /// The archives that it has instead.
        archives: Vec<String>,
    },
}

#[derive(Debug)]
pub(crate) enum ArchiveFault {
    Unreadable(io::Error),
    Rule(Problem),
    LeadsOut(String),
    LongPath { path: String, limit: usize },
    UsedTwice(String),
    TooManyFolders { limit: usize },
}

#[derive(Debug)]
pub(crate) enum SiteFault {
    NoAddress,
    NoFile,
    WrongDigest,
    /// It is a `.tar.gz`, and came as a plain tarball.
    Inflated,
    TooLarge,
}

impl SourceError {
    /// Whether a server has answered that it has no such branch, tag or commit.
    pub(in crate::sources) fn is_missing_on_server(&self) -> bool {
        matches!(self, Self::Remote(cause) if cause.kind() == ErrorKind::NotFound)
    }

    pub(in crate::sources) fn is_about_login(&self) -> bool {
        matches!(self, Self::Remote(cause) if cause.kind() == ErrorKind::Credentials)
    }

    /// Whether the place did have an archive or an index, so that this is the reading that was meant.
    pub(in crate::sources) fn is_about_content(&self) -> bool {
        match self {
            Self::Remote(cause) => cause.is_too_large(),
            other => matches!(other, Self::MalformedSite { .. } | Self::BadArchive { .. }),
        }
    }
}

impl From<io::Error> for ArchiveFault {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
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
            Self::TwoRevisions(spec) => {
                let text = format!("`{spec}` names both a version and a branch or tag");
                Message::new(Code::Usage, text).hint("give only one of them")
            }
            Self::Io(cause) => cause.describe(machine),
            Self::Remote(cause) => cause.describe(machine),
            Self::MayMeanFolder { folder, cause } => {
                let hint = format!("for the folder, type `./{folder}`");
                cause.describe(machine).hint(hint)
            }
            Self::MayMeanBranch(cause) => cause
                .describe(machine)
                .hint("for a branch or tag, give a file:// URL"),
            Self::MayMeanRevision { spec, cause } => cause
                .describe(machine)
                .hint(format!("for a branch or tag, type `{spec}`")),
            Self::NoFolder(path) => {
                let hint = if portable(path).contains('\\') {
                    "write the path with `/`, which works on every system"
                } else {
                    "give a skill's folder, a folder of skills, or an archive"
                };
                not_found(format!("there is no folder {}", path.display()))
                    .hint(hint)
                    .path(path)
            }
            Self::NoFolderInSource(folder) => {
                not_found(format!("the source has no folder `{folder}`"))
                    .hint("check the path, and the branch")
            }
            Self::NoFileAt { location } => {
                not_found(format!("there is no file at {location}")).hint("check the address")
            }
            Self::BadArchive {
                location,
                kind,
                fault,
            } => fault.describe(kind).prefix(location),
            Self::UnknownFile { location } => {
                let text = format!("{location} is not a zip, a tarball or a SKILL.md");
                Message::new(Code::BadArchive, text).hint(
                    "a tarball may be plain or gzipped; unpack any other, and give its folder",
                )
            }
            Self::UnknownSchema { url, schema } => {
                let text = format!("{url} was not read: its `$schema` is the unknown `{schema}`");
                Message::new(Code::NewerFormat, text)
                    .hint("skillpkg reads versions 0.2.0 and 0.1.0 of well-known discovery")
            }
            Self::NoSiteIndex => {
                not_found(format!("the site has no /{INDEX}")).hint("check the address")
            }
            Self::MalformedSite { url, cause } => {
                Message::new(Code::BadRegistry, format!("{url} is malformed: {cause}"))
                    .hint("skillpkg reads versions 0.2.0 and 0.1.0 of well-known discovery")
            }
            Self::SiteEntry { name, url, fault } => fault.describe(name).prefix(url),
            Self::NothingAtAddress(cause) => cause.describe(machine).hint(format!(
                "that address also has no /{INDEX}, archive or SKILL.md"
            )),
            Self::NoSkills {
                source,
                names,
                archives,
            } => describe_no_skills(source, names, archives),
        }
    }
}

fn describe_no_skills(source: &Source, names: &[String], archives: &[String]) -> Message {
    let mut text = "there is no skill".to_owned();
    if !names.is_empty() && names != [ALL] {
        text += &format!(" {}", some_names(names));
    }
    match source.path() {
        Some(path) => text += &format!(" in the folder `{path}` of {source}"),
        None => text += &format!(" in {source}"),
    }
    let hint = match source {
        _ if !archives.is_empty() => {
            format!(
                "it has archives, which are added by their own paths or links: {}",
                some_of(archives)
            )
        }
        Source::Dir { .. } => {
            "a skill is a folder with a SKILL.md; for a bare repository, give a file:// URL, and \
             for a registry, use `skillpkg registry add NAME PATH`"
                .to_owned()
        }
        Source::Site { .. } => "`--list` shows the skills that can be installed".to_owned(),
        Source::Git { .. } | Source::Zip { .. } => "a skill is a folder with a SKILL.md".to_owned(),
    };
    Message::new(Code::NotFound, text).hint(hint)
}

impl ArchiveFault {
    fn describe(&self, kind: &str) -> Message {
        let text = match self {
            Self::Unreadable(cause) => format!("the {kind} cannot be read: {cause}"),
            // It may be a tarball, and the rule's own words are about a zip.
            Self::Rule(Problem::TooLargeZipped) => {
                format!(
                    "the file is over the limit of {} MiB",
                    limits::ZIPPED_BYTES >> 20
                )
            }
            Self::Rule(problem) => problem.to_string(),
            Self::LeadsOut(path) => format!("the path `{path:.300}` leads out of the {kind}"),
            Self::LongPath { path, limit } => {
                format!("the path `{path:.100}…` is over the limit of {limit} bytes")
            }
            Self::TooManyFolders { limit } => {
                format!(
                    "the paths of its folders are over the limit of {} MiB",
                    limit >> 20
                )
            }
            Self::UsedTwice(path) => format!("the path `{path}` is used twice"),
        };
        let hint = match self {
            Self::Rule(Problem::TooLargeZipped | Problem::TooLargeUnpacked) => {
                "if it is a whole repository, add that instead, or unpack it and add the folder"
            }
            _ => "make the archive again; `skillpkg pack` can",
        };
        Message::new(Code::BadArchive, text).hint(hint)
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
            Self::Inflated => (
                Code::DigestMismatch,
                "does not have the digest that the site lists: it arrived without its gzip layer, \
                 as it does from a server that sends `Content-Encoding: gzip` for a .tar.gz",
            ),
            Self::TooLarge => (
                Code::BadArchive,
                &*format!("is over the limit of {} MiB", limits::ZIPPED_BYTES >> 20),
            ),
        };
        let hint = match self {
            Self::NoFile | Self::WrongDigest => {
                "tell the site's owner; if the site is being updated, try again later"
            }
            Self::NoAddress | Self::Inflated | Self::TooLarge => "tell the site's owner",
        };
        Message::new(code, format!("`{name}` {what}"))
            .hint(hint)
            .skill(name)
    }
}
