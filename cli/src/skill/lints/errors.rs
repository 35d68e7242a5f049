//! The lints that hold for every agent, and the sentences for them.

use skillpkg_index_format::frontmatter;

use crate::skill::SkillNote;
use crate::skill::leave_out::LineFault;
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(super) enum Lint {
    BadFrontmatter(frontmatter::Error),
    NoName,
    NoVersion,
    Guessed(SkillNote),
    BareCr,
    Placeholder,
    /// It has the kind of secret.
    Secret(&'static str),
    LfsPointer,
    Utf16Ignore,
    IgnoreLine(LineFault),
    InvisibleCharacter(char),
    DownloadAndRun,
    UndeclaredVariable(String),
    BrokenLink(String),
}

impl Diagnostic for Lint {
    fn describe(&self, _: &Machine) -> Message {
        let (text, hint) = match self {
            Self::BadFrontmatter(error) => (error.to_string(), "fix the frontmatter"),
            Self::NoName => (
                "there is no usable name".to_owned(),
                "write a `name` of up to 64 characters from a-z, 0-9 and `-`, \
                 or publish with `--name`",
            ),
            Self::NoVersion => (
                "there is no version".to_owned(),
                "add `metadata.version`, or publish with `--version` or `--bump`",
            ),
            Self::Guessed(note) => (note.to_string(), how_to_fix(note)),
            Self::BareCr => (
                "the frontmatter is not read, because its lines end in a bare CR".to_owned(),
                "save the file with LF line ends",
            ),
            Self::Placeholder => (
                "the description is still the text from the template".to_owned(),
                "write your own, since agents choose a skill by it",
            ),
            Self::Secret(kind) => (
                format!("this looks like {kind}"),
                "take it out, or publish with `--allow-secrets`",
            ),
            Self::LfsPointer => (
                "this is a Git LFS pointer, not the file".to_owned(),
                "run `git lfs pull`",
            ),
            Self::Utf16Ignore => (
                "this is UTF-16, so it leaves nothing out".to_owned(),
                "save it as UTF-8",
            ),
            Self::IgnoreLine(LineFault::NotAPattern) => (
                "this is not a valid pattern, so it leaves nothing out".to_owned(),
                "fix or remove the line",
            ),
            Self::IgnoreLine(LineFault::Brace) => (
                "this pattern does not match a name that has a brace".to_owned(),
                r"write `\{` and `\}` for braces",
            ),
            Self::InvisibleCharacter(c) => (
                format!("there is an invisible character, U+{:04X}", u32::from(*c)),
                "remove it",
            ),
            Self::DownloadAndRun => (
                "this downloads something and runs it".to_owned(),
                "put the script in the skill, \
                 or list the program under `metadata.openclaw.requires.bins`",
            ),
            Self::UndeclaredVariable(name) => (
                format!("`${{{name}}}` is not declared"),
                "list it under `metadata.openclaw.requires.env`",
            ),
            Self::BrokenLink(target) => (
                format!("`{target}` is linked to, but is not in the package"),
                "add the file, or fix the link",
            ),
        };
        Message::new(Code::BadSkill, text).hint(hint)
    }
}

fn how_to_fix(note: &SkillNote) -> &'static str {
    match note {
        SkillNote::Quirk(_) | SkillNote::Broken(_) => "fix the frontmatter",
        SkillNote::NotUtf8 => "save the file as UTF-8",
        SkillNote::TooLarge { .. } => "move its data into another file",
        SkillNote::InvalidName { .. } => "use up to 64 characters from a-z, 0-9 and `-`",
        SkillNote::NoName { .. } | SkillNote::NoUsableName => "add `name:` to the frontmatter",
        SkillNote::InvalidVersion { .. } => "write a version such as 1.2.0",
        SkillNote::VersionsDiffer { .. } => "make them the same",
        SkillNote::NoDescription => "add `description:` to the frontmatter",
    }
}

/// Something that the Agent Skills specification forbids.
#[derive(Debug)]
pub(super) enum Forbidden {
    EntryFile(String),
    UnknownKey(String),
    NoName,
    NameSeparators(String),
    NameIsNotFolders(String),
    DescriptionLength,
    InlineValue(String),
    LongCompatibility,
}

impl Diagnostic for Forbidden {
    fn describe(&self, _: &Machine) -> Message {
        let (what, hint) = match self {
            Self::EntryFile(name) => (format!("the entry file is {name}"), "name it SKILL.md"),
            Self::UnknownKey(key) => (
                format!("there is a key `{key}`"),
                "move it under `metadata`",
            ),
            Self::NoName => ("there is no name".to_owned(), "add `name`"),
            Self::NameSeparators(name) => (
                format!("`{name}` has `_` or `--`"),
                "join its words with single hyphens",
            ),
            Self::NameIsNotFolders(name) => (
                format!("`{name}` is not the folder's name"),
                "rename one of the two",
            ),
            Self::DescriptionLength => (
                "the description is missing or over 1,024 characters".to_owned(),
                "write a short one",
            ),
            Self::InlineValue(key) => (
                format!("`{key}` is written inline"),
                "write it as an indented block",
            ),
            Self::LongCompatibility => (
                "`compatibility` is over 500 characters".to_owned(),
                "shorten it",
            ),
        };
        let text = format!("{what}, which the Agent Skills specification forbids");
        Message::new(Code::BadSkill, text).hint(hint)
    }
}
