//! The Agent Skills specification, which is stricter than any agent.

use super::Findings;
use crate::sources::Package;

const KEYS: [&str; 6] = [
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];

pub(super) fn check(entry: &mut Findings, package: &Package, line_of: &dyn Fn(&str) -> usize) {
    let head = &package.skill.head;
    let mut breaks = |key: &str, what: String, cure: &str| {
        entry.warn(
            line_of(key),
            format!("{what}, which the Agent Skills specification forbids"),
            cure,
        );
    };
    if package.entry != "SKILL.md" {
        breaks(
            "",
            format!("the entry file is {}", package.entry),
            "name it SKILL.md",
        );
    }
    for key in head.keys.iter().filter(|key| !KEYS.contains(&key.as_str())) {
        breaks(
            key,
            format!("there is a key `{key}`"),
            "move it under `metadata`",
        );
    }
    let on_disk = package
        .on_disk()
        .and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
    let folder = on_disk
        .or_else(|| package.folder.rsplit('/').next().map(str::to_owned))
        .filter(|name| !name.is_empty());
    match &head.name {
        None => breaks("name", "there is no name".to_owned(), "add `name`"),
        Some(name) if name.contains("--") || name.contains('_') => {
            breaks(
                "name",
                format!("`{name}` has `_` or `--`"),
                "join its words with single hyphens",
            );
        }
        Some(name) if folder.is_some_and(|folder| folder != *name) => {
            breaks(
                "name",
                format!("`{name}` is not the folder's name"),
                "rename one of the two",
            );
        }
        Some(_) => {}
    }
    if !(1..=1024).contains(
        &head
            .description
            .as_deref()
            .unwrap_or_default()
            .chars()
            .count(),
    ) {
        breaks(
            "description",
            "the description is missing or over 1,024 characters".to_owned(),
            "write a short one",
        );
    }
    for (key, value) in head.yaml.lines().filter_map(|line| line.split_once(": ")) {
        if value.trim_start().starts_with(['[', '{'])
            && !key.contains(['"', '#'])
            && !key.trim().contains(' ')
        {
            breaks(
                key.trim(),
                format!("`{}` is written inline", key.trim()),
                "write it as an indented block",
            );
        } else if key == "compatibility" && value.chars().count() > 500 {
            breaks(
                key,
                "`compatibility` is over 500 characters".to_owned(),
                "shorten it",
            );
        }
    }
}
