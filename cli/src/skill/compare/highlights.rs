//! The changes that a reviewer should see first: scripts, requirements and variables.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Serialize, Serializer};
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::frontmatter::Frontmatter;

use super::{ChangedFile, FileChange, Side};
use crate::skill::file_set::File;
use crate::skill::inventory::powers;
use crate::skill::packages::{is_package_file, script_block};
use crate::skill::{kinds, variables};
use crate::system::text::decode;

/// Its JSON is its sentence.
pub enum Highlight {
    NewSource(String),
    /// The repository that a release says it was published from.
    NewOrigin(String),
    /// The team's patch, whose own changes are not among the files.
    Patch(FileChange),
    /// A file that is named as text is, and is not text.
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
    /// A file that lists what a plugin has an agent start.
    PluginSettings {
        path: String,
        change: FileChange,
    },
    /// The hooks in this file's frontmatter. The entry file's first ones are a [`Need`].
    Hooks(String),
    NewNeed(Need),
}

/// Something that a skill asks of the machine or the agent.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    AllowedTool(String),
    CommandOnLoad(String),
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
            Self::Unshowable(path) => write!(f, "binary content, which cannot be shown: {path}"),
            Self::ExecutableBit(path) => write!(f, "changed executable bit: {path}"),
            Self::NewScript(path) => write!(f, "new script: {path}"),
            Self::ChangedScript(path) => write!(f, "changed script: {path}"),
            Self::NewRequirement { path, line } => write!(f, "new requirement in {path}: {line}"),
            Self::Requirements { path, change } => write!(f, "{change} requirements: {path}"),
            Self::PluginSettings { path, change } => write!(f, "{change} plugin settings: {path}"),
            Self::Hooks(path) => write!(f, "new or changed hooks: {path}"),
            Self::NewNeed(Need::AllowedTool(name)) => write!(f, "new allowed tool: {name}"),
            Self::NewNeed(Need::CommandOnLoad(command)) => {
                write!(f, "new command that runs on load: {command}")
            }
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
    if file.new_text.is_none() && kinds::is_named_as_text(file.path) {
        highlights.push(Highlight::Unshowable(path()));
    } else if file.old.is_some_and(|old| old.executable != new.executable) {
        highlights.push(Highlight::ExecutableBit(path()));
    }

    let old_text = file.old_text.as_deref().unwrap_or_default();
    let new_text = file.new_text.as_deref().unwrap_or_default();
    let lists_packages = kinds::is_requirements_file(file.path) || is_package_file(file.path);
    if new.executable || (kinds::is_code(file.path, new) && !lists_packages) {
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
    }
    if kinds::is_requirements_file(file.path) {
        let known: BTreeSet<&str> = old_text.lines().collect();
        for line in new_text.lines() {
            if !line.trim().is_empty() && !line.starts_with('#') && !known.contains(line) {
                highlights.push(Highlight::NewRequirement {
                    path: path(),
                    line: line.to_owned(),
                });
            }
        }
    } else if lists_packages {
        highlights.push(Highlight::Requirements {
            path: path(),
            change: file.change(),
        });
    } else if kinds::is_plugin_setting(file.path) {
        highlights.push(Highlight::PluginSettings {
            path: path(),
            change: file.change(),
        });
    } else if kinds::is_loaded(file.path) && has_other_hooks(file) {
        highlights.push(Highlight::Hooks(path()));
    }
    highlights
}

fn has_other_hooks(file: &ChangedFile) -> bool {
    let hooks_of = |file: &File| powers::hooks(&Frontmatter::parse(&file.bytes).ok()?);
    let (old, new) = (file.old.and_then(hooks_of), file.new.and_then(hooks_of));
    let is_new_need = old.is_none() && !file.path.contains('/');
    new.is_some() && new != old && !is_new_need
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
    for (path, file) in &side.files {
        if !kinds::is_text(path, &file.bytes) {
            continue;
        }
        let text = decode(&file.bytes);
        let mentions = variables::mentions(text.as_bytes());
        needs.extend(mentions.map(|mention| Need::Variable(mention.name)));
        if kinds::is_loaded(path) {
            for command in powers::commands_on_load(&text) {
                needs.insert(Need::CommandOnLoad(command.as_str().trim().to_owned()));
            }
        }
    }
    let Some(entry) = entry_file(side.files.keys().map(String::as_str)) else {
        return needs;
    };
    // An entry file that cannot be read declares nothing, and its diff is still shown.
    let head = Frontmatter::parse(&side.files[entry].bytes).unwrap_or_default();
    if powers::hooks(&head).is_some() {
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
