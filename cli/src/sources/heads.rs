//! The files at a skill's top that say what it is.

use std::io::Read;

use super::discovery::entry_among;
use super::rank::Aside;
use super::symlinks::{self, Target};
use super::tree::{Node, SourceTree, is_within, join, last_part};
use crate::skill::{self, Skill};
use crate::system::Result;
use crate::system::text::decode;

/// Where they are in the source, after any links.
pub(super) struct MetadataFiles {
    /// The name of the entry file.
    pub entry: String,
    pub markdown: Option<String>,
    pub python: Option<String>,
    pub meta: Option<String>,
}

impl MetadataFiles {
    pub(super) fn of(tree: &dyn SourceTree, folder: &str) -> Result<Self> {
        let children = tree.list(folder)?;
        let entry = entry_among(&children).unwrap_or("SKILL.md");
        // If a link cannot be followed, packing the skill says why.
        let locate = |name: &str| {
            let (_, node) = children.iter().find(|(found, _)| found == name)?;
            match symlinks::resolve(tree, folder, &join(folder, name), *node) {
                Ok(Target::At(location, Node::File { .. })) => Some(location),
                _ => None,
            }
        };
        Ok(Self {
            entry: entry.to_owned(),
            markdown: if entry == "skill.py" {
                None
            } else {
                locate(entry)
            },
            python: locate("skill.py"),
            meta: locate("_meta.json"),
        })
    }

    /// Whether the entry file of `folder` is a link to that of another folder.
    pub(super) fn has_linked_entry(&self, folder: &str) -> bool {
        let is_elsewhere =
            |file: &String| last_part(file) == self.entry && !is_within(file, folder);
        self.markdown.as_ref().is_some_and(is_elsewhere)
    }
}

/// The start of one of them. If it cannot be read, packing the skill says why.
pub(super) fn read_head(tree: &dyn SourceTree, file: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut head = tree.read(file).ok()?.take(skill::READ_BYTES);
    head.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// | the entry file | it is |
/// |---|---|
/// | is a `skill.py` that sets no `SKILL` | a stray module |
/// | is blank | empty |
/// | has `metadata.internal: true` | internal |
/// | is not spelled `SKILL.md`, has no `name`, and has a `title` or no `description` | a stray page |
pub(super) fn aside_by_content(entry: &str, files: &skill::Files, skill: &Skill) -> Option<Aside> {
    let Some(markdown) = files.markdown else {
        let sets_skill = |line: &str| {
            let rest = line.strip_prefix("SKILL");
            rest.is_some_and(|rest| rest.trim_start().starts_with(['=', ':']))
        };
        let is_module = !decode(files.python?).lines().any(sets_skill);
        return is_module.then_some(Aside::Stray);
    };
    let head = &skill.head;
    let is_internal = head.metadata.get("internal");
    let is_page = head.keys.iter().any(|key| key == "title") || head.description.is_none();
    if head.keys.is_empty() && files.python.is_none() && decode(markdown).trim().is_empty() {
        Some(Aside::Empty)
    } else if is_internal.is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        Some(Aside::Internal)
    } else if entry != "SKILL.md" && head.name.is_none() && is_page && skill.broken.is_none() {
        Some(Aside::Stray)
    } else {
        None
    }
}
