//! The files that a skill's instructions refer to, for the advice after an install.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};
use skillpkg_index_format::limits;

use super::SkillFolder;
use crate::system::text::read_text;

/// The folder has just been unpacked, so this is `None` only where there is no such file.
fn instructions(folder: SkillFolder) -> Option<String> {
    let file = folder.path.join(folder.markdown_entry()?);
    read_text(&file, limits::UNPACKED_BYTES).ok()
}

/// The relative path that a link leads to, unless it is an address, a template or a placeholder.
pub(super) fn relative_target(link: &str) -> Option<String> {
    let path = link.split(['#', '?']).next()?;
    let path = percent_decode_str(path).decode_utf8_lossy();
    let is_bare_word = !path.contains(['.', '/']);
    if is_bare_word || path.contains([':', '{', '$', '@', '<']) || path.starts_with(['/', '~']) {
        return None;
    }
    Some(path.into_owned())
}

/// Whether the instructions reach another skill by `../<name>/`, or spell out their own folder.
pub(crate) fn assumes_plain_folder(folder: SkillFolder) -> bool {
    let Some(text) = instructions(folder) else {
        return false;
    };
    let leads_to_sibling = |rest: &str| {
        rest.split_once('/')
            .is_some_and(|(name, file)| !name.contains(' ') && file.starts_with("SKILL.md"))
    };
    text.split("../").skip(1).any(leads_to_sibling)
        || text.contains(&format!("skills/{}/", folder.name))
}

/// The paths that a skill's instructions link to.
#[derive(Default)]
pub(crate) struct References {
    /// They are looked for only in a skill of one file.
    pub inside: BTreeSet<String>,
    /// With the Markdown files that are named in code.
    pub outside: BTreeSet<String>,
}

pub(crate) fn references(folder: SkillFolder, is_lone_file: bool) -> References {
    let mut found = References::default();
    let Some(text) = instructions(folder) else {
        return found;
    };
    if !is_lone_file && !text.contains("../") {
        return found;
    }
    for event in Parser::new(&text) {
        let is_link = !matches!(event, Event::Code(_));
        let path = match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => dest_url,
            Event::Code(code) if code.ends_with(".md") && !code.contains([' ', '*']) => code,
            _ => continue,
        };
        let Some(path) = relative_target(path.trim_start_matches("./")) else {
            continue;
        };
        if path.starts_with("../") {
            found.outside.insert(path);
        } else if is_lone_file && is_link && !folder.files.contains(&path) {
            found.inside.insert(path);
        }
    }
    found
}
