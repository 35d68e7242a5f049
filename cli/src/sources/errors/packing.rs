//! For packing a skill.

use std::fmt;

use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::{Name, SkillPath, Version, frontmatter};

use crate::skill::secrets::Secret;
use crate::sources::tree::Special;
use crate::system::words::{plural, some_of};
use crate::system::{Code, Diagnostic, Machine, Message};

const FIX_OR_IGNORE: &str = "its author can fix that, or list the file in the skill's .skillignore";

/// One reason why a skill's files cannot be packed.
#[derive(Debug, Clone)]
pub(crate) enum PackProblem {
    Rule(Problem),
    /// Two files' names are the same once their accents are encoded in one way.
    SameName(SkillPath),
    Special {
        path: String,
        kind: Special,
    },
    BadLink(String),
    TooManyEntries {
        limit: usize,
    },
    Frontmatter {
        entry: String,
        cause: frontmatter::Error,
    },
}

impl fmt::Display for PackProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(problem) => problem.fmt(f),
            Self::SameName(path) => {
                write!(
                    f,
                    "two files have the name `{path}`, in different Unicode forms"
                )
            }
            Self::Special { path, kind } => {
                let kind = match kind {
                    Special::Submodule => "a git submodule",
                    Special::NameNotUtf8 => "named in an encoding other than UTF-8",
                    Special::Other => "a special file",
                };
                write!(f, "`{path}` is {kind}")
            }
            Self::BadLink(path) => {
                write!(
                    f,
                    "`{path}` is a link that cannot be packed: it loops, or its target is private, \
                     or is outside the skill and not tracked by git"
                )
            }
            Self::TooManyEntries { limit } => {
                write!(f, "it has more than the limit of {limit} files and folders")
            }
            Self::Frontmatter { entry, cause } => write!(f, "{entry}: {cause}"),
        }
    }
}

impl Diagnostic for PackProblem {
    fn describe(&self, _: &Machine) -> Message {
        let message = Message::new(Code::BadSkill, self.to_string());
        with_hint_for(message, std::slice::from_ref(self))
    }
}

/// The entry file cannot be left out, so a problem with it gets no hint.
fn with_hint_for(message: Message, problems: &[PackProblem]) -> Message {
    let is_about_entry_file = |problem: &PackProblem| {
        matches!(
            problem,
            PackProblem::Frontmatter { .. } | PackProblem::Rule(Problem::NoEntryFile)
        )
    };
    if problems.iter().all(is_about_entry_file) {
        return message;
    }
    message.hint(FIX_OR_IGNORE)
}

/// Why a skill is not packed. `place` is where it is, as the user would type it.
#[derive(Debug)]
pub(crate) enum PackError {
    Problems {
        place: String,
        problems: Vec<PackProblem>,
    },
    Secrets {
        place: String,
        found: Vec<(SkillPath, Secret)>,
    },
    NoName {
        place: String,
    },
    /// `flags` are those by which the command takes a version.
    NoVersion {
        place: String,
        flags: &'static str,
    },
    SameName(SameName),
    OneNameForMany {
        count: usize,
    },
}

impl Diagnostic for PackError {
    fn describe(&self, _: &Machine) -> Message {
        let refused = |place: &str, why: &str| Message::new(Code::BadSkill, why).prefix(place);
        match self {
            Self::Problems { place, problems } => {
                let texts: Vec<String> = problems.iter().map(ToString::to_string).collect();
                with_hint_for(refused(place, &texts.join("; ")), problems)
            }
            Self::Secrets { place, found } => {
                let lines = found.iter().map(|(path, Secret { line, kind })| {
                    format!("{path}:{line} looks like {kind}")
                });
                refused(place, &some_of(lines)).hint(
                    "a release is permanent: take the secret out, \
                     or pass `--allow-secrets` if it is not one",
                )
            }
            Self::NoName { place } => {
                refused(place, "it has no usable name").hint("give it one with `--name`")
            }
            Self::NoVersion { place, flags } => refused(place, "it has no version").hint(format!(
                "pass {flags}, or write `metadata.version` in the frontmatter"
            )),
            Self::SameName(same) => refused(&same.place, &same.to_string())
                .hint("publish one of the two alone, with `--name`")
                .skill(&same.name),
            Self::OneNameForMany { count } => {
                let text = format!("`--name` names one skill, but there are {count}");
                Message::new(Code::Usage, text).hint("give that skill's folder alone")
            }
        }
    }
}

/// The skill at `place` has the name of the one at `first`, and other content.
#[derive(Debug, Clone)]
pub(crate) struct SameName {
    pub name: Name,
    pub place: String,
    pub first: String,
}

impl fmt::Display for SameName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, first, .. } = self;
        write!(f, "{first} has the name `{name}` too, with other content")
    }
}

impl Diagnostic for SameName {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::BadSkill, self.to_string()).hint("rename one of the two")
    }
}

/// What the user should know of a skill that is packed.
#[derive(Debug)]
pub(crate) enum PackNote {
    DeadLinks {
        skill: String,
        paths: Vec<String>,
    },
    Large {
        skill: String,
        files: usize,
        bytes: u64,
    },
    VersionReplaced {
        name: Name,
        typed: Version,
        declared: Version,
    },
    LeftOut {
        name: Name,
        paths: Vec<String>,
    },
    Utf16Ignore {
        skill: String,
        path: SkillPath,
    },
    LinkedIgnore {
        skill: String,
        path: String,
    },
    LfsPointer {
        skill: String,
        path: SkillPath,
    },
}

impl Diagnostic for PackNote {
    fn describe(&self, _: &Machine) -> Message {
        match self {
            Self::DeadLinks { skill, paths } => {
                let links = plural(paths.len(), "dead link");
                let text = format!("`{skill}`: left out {links}: {}", some_of(paths));
                Message::new(Code::Ignored, text)
                    .hint("its author can fix that, or name it in the skill's .skillignore")
                    .skill(skill)
            }
            Self::Large {
                skill,
                files,
                bytes,
            } => {
                let (files, size) = (plural(*files, "file"), *bytes as f64 / 1e6);
                let text = format!(
                    "`{skill}` has {files} and {size:.1} MB, because every file in the folder of \
                     its SKILL.md is part of it"
                );
                Message::new(Code::Notice, text)
                    .hint("if that is a whole application, its author can add a .skillignore")
                    .skill(skill)
            }
            Self::VersionReplaced {
                name,
                typed,
                declared,
            } => {
                let text = format!(
                    "`{name}`: `--version` says {typed}, \
                     which is used, but its files say {declared}"
                );
                Message::new(Code::Notice, text).skill(name)
            }
            Self::LeftOut { name, paths } => {
                let text = format!("`{name}`: left out {}", some_of(paths));
                Message::new(Code::Ignored, text).skill(name)
            }
            Self::Utf16Ignore { skill, path } => {
                let text = format!("`{skill}`: {path} is UTF-16, so it leaves nothing out");
                Message::new(Code::Ignored, text)
                    .hint("save it as UTF-8")
                    .skill(skill)
            }
            Self::LinkedIgnore { skill, path } => {
                let text = format!("`{skill}`: {path} is a link, so it leaves nothing out");
                Message::new(Code::Ignored, text)
                    .hint("its author can replace the link with a copy of the file")
                    .skill(skill)
            }
            Self::LfsPointer { skill, path } => {
                let text = format!("`{skill}`: {path} is a Git LFS pointer, not the file");
                Message::new(Code::BadSkill, text).skill(skill)
            }
        }
    }
}
