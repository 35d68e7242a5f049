//! Ways of writing a skill that some agent drops or misreads.

use skillpkg_index_format::frontmatter::{Frontmatter, Quirk};

use super::behavior::EntryFile;
use super::{Agent, AgentWarning};
use crate::skill::{Skill, SkillFolder};

const MAX_DESCRIPTION: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Incompatibility {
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

/// An incompatibility that one skill has, with what one agent makes of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Violation {
    pub incompatibility: Incompatibility,
    pub effect: Effect,
    /// The line of the entry file.
    pub line: usize,
}

impl Incompatibility {
    /// The line of the entry file at which a frontmatter has it, if it does.
    fn find(self, head: &Frontmatter) -> Option<usize> {
        let description = head.description.as_deref().unwrap_or_default();
        let is_description = |line: &str| line.starts_with("description:");
        match self {
            Self::ByteOrderMark if head.quirks.contains(&Quirk::ByteOrderMark) => Some(1),
            Self::NoDescription if description.trim().is_empty() => Some(1),
            Self::NoName if head.name.is_none() => Some(1),
            Self::InvalidYaml => head.quirks.iter().find_map(|quirk| match quirk {
                Quirk::Repaired { line } | Quirk::Skipped { line } => Some(*line),
                _ => None,
            }),
            Self::LongDescription if description.chars().count() > MAX_DESCRIPTION => {
                find_line(head, is_description)
            }
            Self::FlushList => find_line(head, |line| line.starts_with("- ")),
            Self::FoldedDescription => {
                let line = find_line(head, is_description)?;
                let next = head.yaml.lines().nth(line - head.yaml_line + 1)?;
                (next.starts_with(' ') && !next.trim().is_empty()).then_some(line)
            }
            Self::NestedName => find_line(head, |line| {
                let key = line.trim();
                line.starts_with(' ') && (key.starts_with("name:") || key.starts_with("version:"))
            }),
            _ => None,
        }
    }
}

fn find_line(head: &Frontmatter, test: impl Fn(&str) -> bool) -> Option<usize> {
    Some(head.yaml_line + head.yaml.lines().position(test)?)
}

impl Agent {
    /// What this agent would make of a skill's faults. `files` are the names at the skill's top.
    pub(crate) fn violations(&self, skill: &Skill, files: &[String]) -> Vec<Violation> {
        let has = |name: &str| files.iter().any(|file| file == name);
        let whole = |incompatibility, effect| {
            vec![Violation {
                incompatibility,
                effect,
                line: 1,
            }]
        };
        let only_folders_are_known = self.incompatibilities.is_empty() && self.roots.is_empty();
        match self.behavior.entry_file() {
            EntryFile::Python if !has("skill.py") => {
                whole(Incompatibility::NoPython, Effect::Drops)
            }
            // It reads a skill's details only from that spelling, and can do without.
            EntryFile::Python if !has("skill.md") => Vec::new(),
            EntryFile::Markdown(_) if only_folders_are_known => Vec::new(),
            EntryFile::Markdown(effect) if !has("SKILL.md") => {
                whole(Incompatibility::EntryName, effect)
            }
            EntryFile::Markdown(_) if skill.broken.is_some() => {
                whole(Incompatibility::NotText, Effect::Misreads)
            }
            _ => self.frontmatter_violations(&skill.head),
        }
    }

    /// A warning for each of an installed skill's violations.
    pub(crate) fn incompatibilities(&self, folder: SkillFolder) -> Vec<AgentWarning> {
        let warning = |violation| AgentWarning::Incompatible {
            agent: self.id.clone(),
            skill: folder.name.to_owned(),
            path: folder.path.to_owned(),
            violation,
        };
        self.violations(folder.skill, folder.files)
            .into_iter()
            .map(warning)
            .collect()
    }

    fn frontmatter_violations(&self, head: &Frontmatter) -> Vec<Violation> {
        let find = |&(incompatibility, effect): &(Incompatibility, Effect)| {
            Some(Violation {
                incompatibility,
                effect,
                line: incompatibility.find(head)?,
            })
        };
        self.incompatibilities.iter().filter_map(find).collect()
    }
}
