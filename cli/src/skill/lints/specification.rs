//! The Agent Skills specification, which is stricter than any agent.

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
    let mut warn = |key: &str, lint| findings.warn(linted.entry, linted.line_of(key), lint);
    if linted.entry != "SKILL.md" {
        warn("", Forbidden::EntryFile(linted.entry.to_owned()));
    }
    for key in &head.keys {
        if !KEYS.contains(&key.as_str()) {
            warn(key, Forbidden::UnknownKey(key.clone()));
        }
    }
    if let Some(lint) = check_name(linted) {
        warn("name", lint);
    }
    let description = head.description.as_deref().unwrap_or_default();
    if description.is_empty() || description.chars().count() > MAX_DESCRIPTION {
        warn("description", Forbidden::DescriptionLength);
    }
    for (key, value) in head.yaml.lines().filter_map(|line| line.split_once(": ")) {
        let is_plain_key = !key.trim().contains(['"', '#', ' ']);
        if is_plain_key && value.trim_start().starts_with(['[', '{']) {
            warn(key.trim(), Forbidden::InlineValue(key.trim().to_owned()));
        } else if key == "compatibility" && value.chars().count() > MAX_COMPATIBILITY {
            warn(key, Forbidden::LongCompatibility);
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
