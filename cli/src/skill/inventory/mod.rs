//! All that a release would have an agent read or run, for a person who must decide on it.

mod needs;
mod texts;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use skillpkg_index_format::frontmatter::{Frontmatter, Quirk};

pub(crate) use self::needs::Needs;
pub(crate) use self::texts::{Content, TEXT_BYTES, is_markdown, split_frontmatter};
use super::file_set::{self, FileSet};
use super::hidden::{self, Piece};
use super::imports::Place;
use super::lines::LineCounter;
use super::scripts::{Language, has_script_extension, language_by_name, split};
use super::variables::{self, Assignments};
use super::{Files, Skill};
use crate::system::Result;

/// The commands that Claude Code runs as it loads a skill, before the model has read any of it.
static COMMAND_ON_LOAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"```!((?s).*?)```|(?:^|\s)!`([^`]+)`").expect("the pattern is a constant")
});

/// In a plugin, agents start what files of these names list.
const HOOK_FILES: [&str; 2] = ["hooks.json", ".mcp.json"];

/// Some text of a skill, and where it is.
pub(crate) struct Excerpt {
    pub text: String,
    pub place: Place,
}

pub(crate) struct Inventory {
    /// What each file has, by its path.
    pub contents: BTreeMap<String, Content>,
    /// The path of `SKILL.md`.
    pub entry: Option<String>,
    pub head: Frontmatter,
    /// Why some of the frontmatter could not be read.
    pub head_fault: Option<String>,
    /// The frontmatter's `hooks`, as YAML.
    pub hooks: Option<String>,
    pub hook_files: Vec<String>,
    pub commands_on_load: Vec<Excerpt>,
    /// Tests and samples are among them.
    pub scripts: Vec<String>,
    /// The first place that uses each variable, of the entry file and the scripts.
    pub variables: BTreeMap<String, Place>,
    pub hidden: Vec<Excerpt>,
    pub needs: Needs,
}

impl Inventory {
    /// `scratch` is a folder in which the files can be put for a while.
    pub(crate) fn of(name: &str, files: &FileSet, scratch: &Path) -> Result<Self> {
        let entry = file_set::markdown_entry(files);
        let skill = Skill::describe(&Files {
            folder: name,
            markdown: entry.as_ref().map(|entry| &files[entry].bytes[..]),
            ..Files::default()
        });
        let mut inventory = Self {
            contents: BTreeMap::new(),
            entry: entry.map(|entry| entry.to_string()),
            head_fault: head_fault(&skill),
            hooks: hooks(&skill.head),
            hook_files: Vec::new(),
            commands_on_load: Vec::new(),
            scripts: Vec::new(),
            variables: BTreeMap::new(),
            hidden: Vec::new(),
            needs: Needs::of(name, &skill, files, scratch)?,
            head: skill.head,
        };
        for (path, file) in files {
            let path = path.as_str();
            let is_script = has_script_extension(path) || file.bytes.starts_with(b"#!");
            if is_script || (file.executable && !split(path).1.contains('.')) {
                inventory.scripts.push(path.to_owned());
            }
            if HOOK_FILES.contains(&split(path).1) {
                inventory.hook_files.push(path.to_owned());
            }
            let content = Content::of(&file.bytes, is_script || is_markdown(path));
            if let Content::Text(text) = &content {
                inventory.read(path, &text.text, is_script);
            }
            inventory.contents.insert(path.to_owned(), content);
        }
        Ok(inventory)
    }

    fn read(&mut self, path: &str, text: &str, is_script: bool) {
        let mut lines = LineCounter::new(text.as_bytes());
        let mut place = |offset| Place {
            file: path.to_owned(),
            line: lines.line_at(offset),
        };
        let is_entry = self.entry.as_deref() == Some(path);
        if is_entry {
            for found in COMMAND_ON_LOAD.captures_iter(text) {
                if let Some(command) = found.get(1).or(found.get(2)) {
                    self.commands_on_load.push(Excerpt {
                        text: command.as_str().trim().to_owned(),
                        place: place(command.start()),
                    });
                }
            }
        }
        if is_entry || is_script {
            for mention in variables_used(path, text) {
                let entry = self.variables.entry(mention.name);
                entry.or_insert_with(|| place(mention.offset));
            }
        }
        for (offset, text) in hidden_parts(path, text) {
            let place = place(offset);
            self.hidden.push(Excerpt { text, place });
        }
    }

    /// The files that are too large to have been read.
    pub(crate) fn unread(&self) -> impl Iterator<Item = &String> {
        let contents = self.contents.iter();
        contents.filter_map(|(path, content)| matches!(content, Content::TooLarge).then_some(path))
    }
}

/// Those that the file does not set itself, and that neither a shell nor an agent provides.
fn variables_used(path: &str, text: &str) -> Vec<variables::Mention> {
    // In Python and JavaScript, `$NAME` is a part of some string.
    let is_shell = matches!(language_by_name(path), None | Some(Language::Shell));
    let assignments = Assignments::in_text(text);
    let mut mentions: Vec<_> = variables::mentions(text.as_bytes()).collect();
    mentions.retain(|mention| {
        let is_own = mention.has_dollar && (!is_shell || assignments.has(&mention.name));
        !is_own && !variables::is_provided(&mention.name)
    });
    mentions
}

/// Each with its offset, in their order.
fn hidden_parts(path: &str, text: &str) -> Vec<(usize, String)> {
    let mut parts = Vec::new();
    if is_markdown(path) {
        let (head, body) = split_frontmatter(text);
        for (start, markdown) in [(0, head), (head.len(), body)] {
            for piece in hidden::pieces(markdown) {
                if let Piece::Hidden(range) = piece {
                    parts.push((start + range.start, markdown[range].trim().to_owned()));
                }
            }
        }
    }
    for run in hidden::invisible_runs(text) {
        parts.push((run.start, text[run].to_owned()));
    }
    parts.sort();
    parts
}

fn head_fault(skill: &Skill) -> Option<String> {
    let head = &skill.head;
    let may_be_missed =
        |key: &str| head.yaml.contains(key) && !head.keys.iter().any(|it| it == key);
    let is_fault = |quirk: &&Quirk| match quirk {
        Quirk::ByteOrderMark | Quirk::Missing | Quirk::Preamble => false,
        // Many descriptions need repair. An agent may repair a line otherwise, and find a key in it.
        Quirk::Repaired { .. } => may_be_missed("hooks") || may_be_missed("allowed-tools"),
        _ => true,
    };
    let quirk = head.quirks.iter().find(is_fault);
    match &skill.broken {
        Some(error) => Some(error.to_string()),
        None => quirk.map(Quirk::to_string),
    }
}

/// Where the key cannot be picked out, this is all of the frontmatter.
fn hooks(head: &Frontmatter) -> Option<String> {
    let has_key = head.keys.iter().any(|key| key == "hooks");
    if !has_key && !head.keys.iter().any(|key| key == "<<") {
        return None;
    }
    let pick_out = || -> serde_yaml::Result<Option<String>> {
        let mut top: serde_yaml::Value = serde_yaml::from_str(&head.yaml)?;
        top.apply_merge()?;
        top.get("hooks").map(serde_yaml::to_string).transpose()
    };
    // Parsing it again would multiply the aliases that the first reading refused.
    if head.quirks.contains(&Quirk::TooManyAliases) {
        return Some(head.yaml.clone());
    }
    pick_out().unwrap_or_else(|_| Some(head.yaml.clone()))
}
