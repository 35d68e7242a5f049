//! The guesses that were made in reading a skill, and the sentences for them.

use std::fmt;

use skillpkg_index_format::frontmatter::{self, Quirk};
use skillpkg_index_format::{Name, Version};

use crate::system::text::MAX_BYTES;
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug, Clone)]
pub(crate) enum SkillNote {
    Quirk(Quirk),
    Broken(frontmatter::Error),
    NotUtf8,
    TooLarge {
        file: &'static str,
    },
    InvalidName {
        declared: String,
        used: Name,
    },
    NoName {
        used: Name,
    },
    NoUsableName,
    InvalidVersion {
        place: VersionPlace,
        text: String,
    },
    VersionsDiffer {
        used: StatedVersion,
        other: StatedVersion,
    },
    NoDescription,
}

/// Where a skill's version may be written.
#[derive(Debug, Clone, Copy)]
pub(crate) enum VersionPlace {
    Frontmatter,
    Metadata,
    MetaJson,
    FolderName,
    Python,
}

#[derive(Debug, Clone)]
pub(crate) struct StatedVersion {
    pub place: VersionPlace,
    pub version: Version,
}

impl fmt::Display for VersionPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Frontmatter => "`version`",
            Self::Metadata => "`metadata.version`",
            Self::MetaJson => "_meta.json",
            Self::FolderName => "the folder's or zip's name",
            Self::Python => "skill.py",
        })
    }
}

impl SkillNote {
    pub(crate) fn is_about_name(&self) -> bool {
        matches!(
            self,
            Self::InvalidName { .. } | Self::NoName { .. } | Self::NoUsableName
        )
    }
}

impl fmt::Display for SkillNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quirk(quirk) => quirk.fmt(f),
            Self::Broken(error) => error.fmt(f),
            Self::NotUtf8 => f.write_str("the entry file is not valid UTF-8"),
            Self::TooLarge { file } => write!(
                f,
                "{file} is over the limit of {} MiB, so a name, version or description in it \
                 may be missed",
                MAX_BYTES >> 20
            ),
            Self::InvalidName { declared, used } => {
                write!(f, "`{declared}` is not a valid name, so `{used}` is used")
            }
            Self::NoName { used } => {
                write!(
                    f,
                    "there is no name, so the folder's name, `{used}`, is used"
                )
            }
            Self::NoUsableName => {
                f.write_str("neither the frontmatter nor the folder has a usable name")
            }
            Self::InvalidVersion { place, text } => {
                write!(f, "`{text}` in {place} is not a version")
            }
            Self::VersionsDiffer { used, other } => write!(
                f,
                "{} says {}, which is used, but {} says {}",
                used.place, used.version, other.place, other.version
            ),
            Self::NoDescription => {
                f.write_str("there is no description, so the first paragraph is used")
            }
        }
    }
}

impl Diagnostic for SkillNote {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::Notice, self.to_string())
    }
}
