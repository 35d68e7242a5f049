//! Ways of writing a skill that some agent drops or misreads.

use std::fmt;

use skillpkg_index_format::frontmatter::Quirk;

use super::Agent;
use crate::skill::Skill;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trap {
    ByteOrderMark,
    InvalidYaml,
    NoDescription,
    NoName,
    LongDescription,
    FlushList,
    FoldedDescription,
    NestedName,
    /// The entry file is not spelled as the agent looks for it.
    EntryName,
    NotText,
    NoPython,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Drops,
    Misreads,
    Crashes,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Drops => "would drop it",
            Self::Misreads => "would misread it",
            Self::Crashes => "would crash on it",
        })
    }
}

/// A trap that a skill has sprung, and the line of its entry file.
pub(crate) struct Sprung {
    pub trap: Trap,
    pub effect: Effect,
    pub line: usize,
}

impl Trap {
    /// What is wrong, and the cure.
    pub(crate) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::ByteOrderMark => {
                ("the file starts with a byte order mark", "save it as UTF-8 without one")
            }
            Self::InvalidYaml => ("the frontmatter is not valid YAML", "put the value in quotes"),
            Self::NoDescription => {
                ("there is no description", "add `description:` to the frontmatter")
            }
            Self::NoName => ("there is no name", "add `name:` to the frontmatter"),
            Self::LongDescription => ("the description is over 1,024 characters", "shorten it"),
            Self::FlushList => ("a list is not indented under its key", "indent its items"),
            Self::FoldedDescription => {
                ("the description is not on one line", "write it on one line")
            }
            Self::NestedName => {
                ("`name:` or `version:` is nested", "write that mapping inline, in { }")
            }
            Self::EntryName => (
                "the entry file is not named as it expects",
                "name it SKILL.md, or skill.md beside a skill.py for Agent Code",
            ),
            Self::NoPython => {
                ("there is no skill.py", "give it one, or install it for another agent")
            }
            Self::NotText => ("the entry file cannot be read as text", "save it as UTF-8"),
        }
    }

    fn line(self, skill: &Skill) -> Option<usize> {
        let head = &skill.head;
        let find = |test: &dyn Fn(&str) -> bool| head.yaml.lines().position(test);
        let description = find(&|line| line.starts_with("description:"));
        let text = head.description.as_deref().unwrap_or_default();
        let in_yaml = match self {
            Self::ByteOrderMark => return head.quirks.contains(&Quirk::ByteOrderMark).then_some(1),
            Self::NoDescription => return text.trim().is_empty().then_some(1),
            Self::NoName => return head.name.is_none().then_some(1),
            Self::EntryName | Self::NotText | Self::NoPython => return None,
            Self::InvalidYaml => {
                return head.quirks.iter().find_map(|quirk| match quirk {
                    Quirk::Repaired { line } | Quirk::Skipped { line } => Some(*line),
                    _ => None,
                });
            }
            Self::LongDescription => description.filter(|_| text.chars().count() > 1024),
            Self::FlushList => find(&|line| line.starts_with("- ")),
            Self::FoldedDescription => description.filter(|index| {
                head.yaml
                    .lines()
                    .nth(index + 1)
                    .is_some_and(|next| next.starts_with(' ') && !next.trim().is_empty())
            }),
            Self::NestedName => find(&|line| {
                line.starts_with(' ')
                    && ["name:", "version:"].iter().any(|key| line.trim().starts_with(key))
            }),
        };
        in_yaml.map(|index| head.yaml_line + index)
    }
}

impl Agent {
    /// The traps that a skill springs in this agent. `files` are the names at the skill's top.
    pub(crate) fn sprung(&self, skill: &Skill, files: &[String]) -> Vec<Sprung> {
        let has = |name: &str| files.iter().any(|file| file == name);
        let whole = |trap, effect| vec![Sprung { trap, effect, line: 1 }];
        match self.id.as_str() {
            "agent-code" if !has("skill.py") => return whole(Trap::NoPython, Effect::Drops),
            // It reads a skill's details only from that spelling, and can do without.
            "agent-code" if !has("skill.md") => return Vec::new(),
            "agent-code" => {}
            // Of the others, nothing is known but their folders.
            _ if self.traps.is_empty() && self.roots.is_empty() => return Vec::new(),
            "agent-smith" if !has("SKILL.md") => return whole(Trap::EntryName, Effect::Crashes),
            _ if !has("SKILL.md") => return whole(Trap::EntryName, Effect::Drops),
            _ if skill.broken.is_some() => return whole(Trap::NotText, Effect::Misreads),
            _ => {}
        }
        let spring = |&(trap, effect): &(Trap, Effect)| {
            Some(Sprung { trap, effect, line: trap.line(skill)? })
        };
        self.traps.iter().filter_map(spring).collect()
    }
}
