//! What differs between two sets of a skill's files, and what of that a reviewer should see first.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use skillpkg_index_format::Name;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_registry::VerifiedArchive;

use crate::Result;
use crate::skill::packages::script_block;

#[derive(Serialize)]
pub struct Difference {
    pub name: Name,
    pub from: String,
    pub to: String,
    /// What a reviewer should see first: scripts, requirements and variables.
    pub highlights: Vec<String>,
    pub files: Vec<FileDifference>,
}

#[derive(Serialize)]
pub struct FileDifference {
    pub path: String,
    /// `added`, `removed` or `changed`.
    pub change: &'static str,
    /// A unified diff, or `None` for a binary file.
    pub patch: Option<String>,
}

/// Each file's bytes and executable bit.
pub(crate) type Side = BTreeMap<String, (Vec<u8>, bool)>;

pub(crate) fn unpack(archive: &VerifiedArchive) -> Result<Side> {
    let mut archive = archive.open()?;
    let files = archive.files()?;
    let read = |(path, file): (
        &skillpkg_index_format::SkillPath,
        &skillpkg_index_format::FileRecord,
    )| {
        Ok((
            path.to_string(),
            (
                archive.read(path.as_str())?.unwrap_or_default(),
                file.executable,
            ),
        ))
    };
    files.iter().map(read).collect()
}

/// A file as text, with any byte that is not UTF-8 spelled out, or `None` if it is binary.
fn text_of(bytes: &[u8]) -> Option<String> {
    let spell =
        |chunk: std::str::Utf8Chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    (!bytes.contains(&0)).then(|| bytes.utf8_chunks().map(spell).collect())
}

pub(crate) fn compare(name: &Name, from: String, to: String, old: &Side, new: &Side) -> Difference {
    let (mut highlights, mut files) = (Vec::new(), Vec::new());
    for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (old.get(path), new.get(path));
        let change = match (before, after) {
            _ if before == after => continue,
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        };
        let texts = [before, after]
            .map(|file| file.map_or(Some(String::new()), |(bytes, _)| text_of(bytes)));
        let [old_text, new_text] = [texts[0].as_deref(), texts[1].as_deref()];
        if new_text.is_none() && path.to_lowercase().ends_with(".md") {
            highlights.push(format!("new bytes that cannot be shown: {path}"));
        } else if before.zip(after).is_some_and(|(old, new)| old.1 != new.1) {
            highlights.push(format!("changed executable bit: {path}"));
        }
        let file = path.rsplit('/').next().unwrap_or_default();
        let code = [
            "py", "js", "mjs", "cjs", "ts", "sh", "bash", "ps1", "rb", "bat", "cmd",
        ];
        if after.is_some_and(|(_, executable)| {
            *executable
                || file
                    .rsplit_once('.')
                    .is_some_and(|(_, end)| code.contains(&end))
        }) {
            highlights.push(format!(
                "{} script: {path}",
                if before.is_none() { "new" } else { "changed" }
            ));
            let block = |text: Option<&str>| script_block(text.unwrap_or_default());
            highlights.extend(
                (block(old_text) != block(new_text))
                    .then(|| format!("changed requirements: {path}")),
            );
        } else if file.starts_with("requirements") && file.ends_with(".txt") {
            let lines = new_text
                .unwrap_or_default()
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
            let added =
                lines.filter(|line| !old_text.unwrap_or_default().lines().any(|old| old == *line));
            highlights.extend(added.map(|line| format!("new requirement in {path}: {line}")));
        } else if after.is_some()
            && [
                "package.json",
                "package-lock.json",
                "pyproject.toml",
                "uv.lock",
            ]
            .contains(&file)
        {
            highlights.push(format!("{change} requirements: {path}"));
        }
        let patch = old_text.zip(new_text).map(|(old, new)| {
            let mut options = diffy::DiffOptions::new();
            options
                .set_original_filename(format!("a/{path}"))
                .set_modified_filename(format!("b/{path}"));
            options.create_patch(old, new).to_string()
        });
        files.push(FileDifference {
            path: path.clone(),
            change,
            patch,
        });
    }
    let [before, after] = [old, new].map(|side| {
        let entry = entry_file(side.keys().map(String::as_str))
            .map(|entry| &side[entry].0[..])
            .unwrap_or_default();
        let head = Frontmatter::parse(entry).unwrap_or_default();
        let pattern = regex::bytes::Regex::new(r#"(?:\$\{?|environ(?:\.get\(|\[)["']|getenv\(["']|process\.env\.)([A-Z][A-Z0-9_]{2,})"#).ok();
        let texts = side.values().map(|(bytes, _)| bytes).filter(|bytes| !bytes.contains(&0));
        let used = texts.flat_map(|bytes| pattern.iter().flat_map(|pattern| pattern.captures_iter(bytes)));
        let used = used.map(|found| String::from_utf8_lossy(&found[1]).into_owned());
        let hooks = head.keys.iter().filter(|key| *key == "hooks").map(|key| ("frontmatter", key.clone()));
        let skills = head
            .dependencies
            .iter()
            .flatten()
            .map(|(name, range)| ("dependency", format!("{name} {range}")));
        let variables =
            head.requires.env.iter().cloned().chain(used).map(|name| ("variable", name));
        let programs = head
            .requires
            .bins
            .iter()
            .chain(&head.requires.any_bins)
            .map(|name| ("program", name.clone()));
        let tools = head.allowed_tools.iter().map(|name| ("allowed tool", name.clone()));
        variables.chain(programs).chain(skills).chain(tools).chain(hooks).collect::<BTreeSet<_>>()
    });
    highlights.extend(
        after
            .difference(&before)
            .map(|(kind, what)| format!("new {kind}: {what}")),
    );
    highlights.sort_by_key(|line| !line.starts_with("new"));
    Difference {
        name: name.clone(),
        from,
        to,
        highlights,
        files,
    }
}
