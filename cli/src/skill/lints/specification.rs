//! The Agent Skills specification, which is stricter than any agent.

use std::collections::BTreeMap;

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
        warn(
            linted.line_of(""),
            Forbidden::EntryFile(linted.entry.to_owned()),
        );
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
    for (number, line) in (head.yaml_line..).zip(head.yaml.lines()) {
        let Some((key, value)) = line.split_once(": ") else {
            continue;
        };
        let is_plain_key = !key.trim().contains(['"', '#', ' ']);
        if is_plain_key && value.trim_start().starts_with(['[', '{']) {
            warn(number, Forbidden::InlineValue(key.trim().to_owned()));
        } else if key == "compatibility" && value.chars().count() > MAX_COMPATIBILITY {
            warn(number, Forbidden::LongCompatibility);
        }
    }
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
