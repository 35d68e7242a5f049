//! The changes that a reviewer should see first: scripts, requirements and variables.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Serialize, Serializer};
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::frontmatter::Frontmatter;

use super::{ChangedFile, FileChange, Side};
use crate::skill::packages::{carried, script_block};
use crate::skill::scripts::has_script_extension;
use crate::skill::variables;

const PACKAGE_FILES: [&str; 4] = [
    "package.json",
    "package-lock.json",
    "pyproject.toml",
    "uv.lock",
];

/// Its JSON is its sentence.
pub enum Highlight {
    NewSource(String),
    /// The repository that a release says it was published from.
    NewOrigin(String),
    /// The team's patch, whose own changes are not among the files.
    Patch(FileChange),
    /// A Markdown file that is no longer text.
    Unshowable(String),
    ExecutableBit(String),
    NewScript(String),
    ChangedScript(String),
    NewRequirement {
        path: String,
        line: String,
    },
    Requirements {
        path: String,
        change: FileChange,
    },
    NewNeed(Need),
}

/// Something that a skill asks of the machine or the agent.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    AllowedTool(String),
    Dependency(String),
    Hooks,
    Program(String),
    Variable(String),
}

impl Highlight {
    pub(super) fn is_new(&self) -> bool {
        !matches!(
            self,
            Self::ExecutableBit(_) | Self::ChangedScript(_) | Self::Requirements { .. }
        )
    }
}

impl fmt::Display for Highlight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Patch(change) => write!(f, "its patch is {change}; review that file too"),
            Self::NewSource(source) => write!(f, "new source: {source}"),
            Self::NewOrigin(change) => write!(f, "new origin: {change}"),
            Self::Unshowable(path) => write!(f, "new bytes that cannot be shown: {path}"),
            Self::ExecutableBit(path) => write!(f, "changed executable bit: {path}"),
            Self::NewScript(path) => write!(f, "new script: {path}"),
            Self::ChangedScript(path) => write!(f, "changed script: {path}"),
            Self::NewRequirement { path, line } => write!(f, "new requirement in {path}: {line}"),
            Self::Requirements { path, change } => write!(f, "{change} requirements: {path}"),
            Self::NewNeed(Need::AllowedTool(name)) => write!(f, "new allowed tool: {name}"),
            Self::NewNeed(Need::Dependency(skill)) => write!(f, "new dependency: {skill}"),
            Self::NewNeed(Need::Hooks) => f.write_str("new frontmatter: hooks"),
            Self::NewNeed(Need::Program(name)) => write!(f, "new program: {name}"),
            Self::NewNeed(Need::Variable(name)) => write!(f, "new variable: {name}"),
        }
    }
}

impl Serialize for Highlight {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub(super) fn of_file(file: &ChangedFile) -> Vec<Highlight> {
    let mut highlights = Vec::new();
    let Some(new) = file.new else {
        return highlights;
    };
    let path = || file.path.to_owned();
    if file.new_text.is_none() && file.path.to_lowercase().ends_with(".md") {
        highlights.push(Highlight::Unshowable(path()));
    } else if file.old.is_some_and(|old| old.executable != new.executable) {
        highlights.push(Highlight::ExecutableBit(path()));
    }

    let name = file.path.rsplit('/').next().unwrap_or_default();
    let old_text = file.old_text.as_deref().unwrap_or_default();
    let new_text = file.new_text.as_deref().unwrap_or_default();
    if new.executable || has_script_extension(name) {
        highlights.push(match file.old {
            None => Highlight::NewScript(path()),
            Some(_) => Highlight::ChangedScript(path()),
        });
        if script_block(old_text) != script_block(new_text) {
            highlights.push(Highlight::Requirements {
                path: path(),
                change: FileChange::Changed,
            });
        }
    } else if name.starts_with("requirements") && name.ends_with(".txt") {
        let known: BTreeSet<&str> = old_text.lines().collect();
        for line in new_text.lines() {
            if !line.trim().is_empty() && !line.starts_with('#') && !known.contains(line) {
                highlights.push(Highlight::NewRequirement {
                    path: path(),
                    line: line.to_owned(),
                });
            }
        }
    } else if PACKAGE_FILES.contains(&name)
        || file.path == carried::ADDED_FILE
        || file.path.starts_with(carried::LOCK_FOLDER)
    {
        highlights.push(Highlight::Requirements {
            path: path(),
            change: file.change(),
        });
    }
    highlights
}

pub(super) fn of_needs(old: &Side, new: &Side) -> impl Iterator<Item = Highlight> {
    let known = needs(old);
    needs(new)
        .into_iter()
        .filter(move |need| !known.contains(need))
        .map(Highlight::NewNeed)
}

fn needs(side: &Side) -> BTreeSet<Need> {
    let mut needs = BTreeSet::new();
    for file in side.files.values() {
        if !file.bytes.contains(&0) {
            let mentions = variables::mentions(&file.bytes);
            needs.extend(mentions.map(|mention| Need::Variable(mention.name)));
        }
    }
    let Some(entry) = entry_file(side.files.keys().map(String::as_str)) else {
        return needs;
    };
    // An entry file that cannot be read declares nothing, and its diff is still shown.
    let head = Frontmatter::parse(&side.files[entry].bytes).unwrap_or_default();
    if head.keys.iter().any(|key| key == "hooks") {
        needs.insert(Need::Hooks);
    }
    for (name, range) in head.dependencies.iter().flatten() {
        needs.insert(Need::Dependency(format!("{name} {range}")));
    }
    needs.extend(head.requires.env.into_iter().map(Need::Variable));
    needs.extend(head.requires.bins.into_iter().map(Need::Program));
    needs.extend(head.requires.any_bins.into_iter().map(Need::Program));
    needs.extend(head.allowed_tools.into_iter().map(Need::AllowedTool));
    needs
}
