//! The Agent Skills specification, which is stricter than any agent.

use std::collections::BTreeMap;

use skillpkg_index_format::frontmatter::Frontmatter;

use super::errors::Forbidden;
use super::{Findings, LintedSkill};

const KEYS: [&str; 6] = [
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];

const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;

pub(crate) fn check(linted: &LintedSkill, findings: &mut Findings) {
    let head = &linted.skill.head;
    let mut warn = |line: usize, lint| findings.warn(linted.entry, line, lint);
    if linted.entry != "SKILL.md" {
        warn(1, Forbidden::EntryFile(linted.entry.to_owned()));
    }
    let mut key_lines = BTreeMap::new();
    for (number, line) in (head.yaml_line..).zip(head.yaml.lines()) {
        if let Some((key, _)) = line.split_once(':') {
            key_lines.entry(key.trim_end()).or_insert(number);
        }
    }
    for key in &head.keys {
        if !KEYS.contains(&key.as_str()) {
            let line = key_lines.get(key.as_str()).copied().unwrap_or(1);
            warn(line, Forbidden::UnknownKey(key.clone()));
        }
    }
    if let Some(lint) = check_name(linted) {
        warn(linted.line_of("name"), lint);
    }
    let description = head.description.as_deref().unwrap_or_default();
    if description.is_empty() || description.chars().count() > MAX_DESCRIPTION {
        warn(linted.line_of("description"), Forbidden::DescriptionLength);
    }
    let compatibility = head.values.get("compatibility");
    if compatibility.is_some_and(|text| text.trim_end().chars().count() > MAX_COMPATIBILITY) {
        warn(
            linted.line_of("compatibility"),
            Forbidden::LongCompatibility,
        );
    }
    for (number, key) in inline_values(head) {
        warn(number, Forbidden::InlineValue(key.to_owned()));
    }
}

/// The line and the key of each list or table that is written with brackets.
fn inline_values(head: &Frontmatter) -> Vec<(usize, &str)> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut found = Vec::new();
    let mut lines = (head.yaml_line..).zip(head.yaml.lines()).peekable();
    while let Some((number, line)) = lines.next() {
        let Some((key, value)) = line.split_once(": ") else {
            continue;
        };
        let (key, value) = (key.trim(), value.trim_start());
        if key.contains(['"', '#', ' ']) {
            continue;
        }
        if value.starts_with(['[', '{']) {
            found.push((number, key));
        } else if value.starts_with(['|', '>']) {
            // The lines of a block are text, whatever they look like.
            let is_in_block = |next: &str| next.trim().is_empty() || indent(next) > indent(line);
            while lines.next_if(|(_, next)| is_in_block(next)).is_some() {}
        }
    }
    found
}

fn check_name(linted: &LintedSkill) -> Option<Forbidden> {
    let Some(name) = linted.skill.head.name.clone() else {
        return Some(Forbidden::NoName);
    };
    if name.contains("--") || name.contains('_') {
        return Some(Forbidden::NameSeparators(name));
    }
    if linted.folder.as_ref().is_some_and(|folder| *folder != name) {
        return Some(Forbidden::NameIsNotFolders(name));
    }
    None
}
