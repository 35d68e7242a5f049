//! All that a release would have an agent read or run, for a person who must decide on it.

mod errors;
mod packages;
pub(super) mod powers;
mod texts;

use std::collections::BTreeMap;
use std::path::Path;

use skillpkg_index_format::frontmatter::Frontmatter;

use self::errors::Doubt;
use self::packages::PackageUse;
use self::powers::Powers;
pub(crate) use self::texts::{Content, is_too_large, split_frontmatter, text_limit};
use super::file_set::{self, FileSet};
use super::hidden::{self, Piece};
use super::imports::Place;
use super::invisible::invisible_runs;
pub(crate) use super::kinds::is_markdown;
use super::lines::LineCounter;
use super::scripts::{Language, language_by_name};
use super::{Files, Skill, kinds, variables};
use crate::system::Result;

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
    pub powers: Powers,
    /// Code in any language. Tests, samples and compiled programs are among it.
    pub scripts: Vec<String>,
    /// The first place that uses each variable, of the files that an agent acts on.
    pub variables: BTreeMap<String, Place>,
    pub hidden: Vec<Excerpt>,
    pub packages: PackageUse,
}

/// Gives the places of offsets in one file.
struct Places<'a> {
    path: &'a str,
    lines: LineCounter<'a>,
}

impl<'a> Places<'a> {
    fn new(path: &'a str, text: &'a str) -> Self {
        let lines = LineCounter::new(text.as_bytes());
        Self { path, lines }
    }

    fn at(&mut self, offset: usize) -> Place {
        Place {
            file: self.path.to_owned(),
            line: self.lines.line_at(offset),
        }
    }

    fn excerpt(&mut self, offset: usize, text: &str) -> Excerpt {
        Excerpt {
            text: text.to_owned(),
            place: self.at(offset),
        }
    }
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
            powers: Powers::default(),
            scripts: Vec::new(),
            variables: BTreeMap::new(),
            hidden: Vec::new(),
            packages: PackageUse::of(name, &skill, files, scratch)?,
            head: skill.head,
        };
        for (path, file) in files {
            let path = path.as_str();
            let is_code = kinds::is_code(path, file);
            if is_code {
                inventory.scripts.push(path.to_owned());
            }
            let content = Content::of(&file.bytes, kinds::is_named_as_text(path));
            inventory.powers.add(path, &content);
            if let Content::Text(text) = &content {
                inventory.add_hidden(path, &text.text);
                if is_code || kinds::is_loaded(path) || kinds::is_plugin_setting(path) {
                    inventory.add_variables(path, &text.text);
                }
            }
            inventory.contents.insert(path.to_owned(), content);
        }
        Ok(inventory)
    }

    /// Adds those that the file does not set itself, and that no shell or agent provides.
    fn add_variables(&mut self, path: &str, text: &str) {
        // In Python and JavaScript, `$NAME` is a part of some string.
        let is_shell = matches!(language_by_name(path), None | Some(Language::Shell));
        let set_here = variables::set_in(text);
        let mut places = Places::new(path, text);
        for mention in variables::mentions(text.as_bytes()) {
            let is_set_here = set_here.contains(mention.name.as_str()) && !mention.has_default;
            let is_own = mention.has_dollar && (!is_shell || is_set_here);
            if !is_own && !variables::is_provided(&mention.name) {
                let entry = self.variables.entry(mention.name);
                entry.or_insert_with(|| places.at(mention.offset));
            }
        }
    }

    fn add_hidden(&mut self, path: &str, text: &str) {
        let mut ranges = invisible_runs(text);
        if is_markdown(path) {
            let (head, body) = split_frontmatter(text);
            for (start, markdown) in [(0, head), (head.len(), body)] {
                for piece in hidden::pieces(markdown) {
                    if let Piece::Hidden(range) = piece {
                        ranges.push(start + range.start..start + range.end);
                    }
                }
            }
        }
        ranges.sort_by_key(|range| range.start);
        let mut places = Places::new(path, text);
        for range in ranges {
            let quote = text[range.clone()].trim_matches([' ', '\n']);
            self.hidden.push(places.excerpt(range.start, quote));
        }
    }

    /// Why there may be more hidden text.
    pub(crate) fn unread(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        for (path, content) in &self.contents {
            if matches!(content, Content::TooLarge) {
                doubts.push(Doubt::TooLarge(path).to_string());
            }
        }
        doubts
    }
}
