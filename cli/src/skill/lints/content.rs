//! Lints on a skill's text: links, variables, hidden characters, and download-and-run.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use skillpkg_registry::disk::normalize;

use super::Findings;
use crate::installed::scan::Installed;
use crate::sources::{Contents, Package};

static DOWNLOAD_AND_RUN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let shapes = [
        r"\b(curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b[^|\n]*\|\s*(sudo\s+(-\S+\s+)*)?(\S*/)?(((ba|z|da)?sh|iex)\b|(python3?|node)(\s+-(\s|`|$)|\s*(`|$)))",
        r"\b((ba|z)?sh|eval|source)\s+(-c\s+)?.?[<$]\((curl|wget)\b",
        r"\biex\s*\(.*DownloadString",
        r"\bbase64\s+(-d|--decode)\b.*\|\s*(ba|z)?sh\b",
        r"\b(curl|wget)\b.*&&\s*(chmod \+x|(ba)?sh\s)",
    ];
    Regex::new(&format!("(?i){}", shapes.join("|"))).ok()
});

/// Variables that every shell or agent provides.
const AMBIENT: [&str; 9] = [
    "HOME",
    "PATH",
    "PWD",
    "USER",
    "SHELL",
    "TMPDIR",
    "LANG",
    "ARGUMENTS",
    "SKILL_DIR",
];

/// Characters that a reader cannot see but a model can. Joiners, which emoji and many scripts
/// need, are not among them.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}')
}

pub(super) fn check(file: &mut Findings, text: &str, package: &Package, contents: &Contents) {
    let is_markdown = file.file.to_lowercase().ends_with(".md");
    let is_entry = file.file == package.entry && is_markdown;
    let (mut variables, mut command) = (BTreeSet::new(), String::new());
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        if let Some(c) = line.chars().find(|c| is_invisible(*c)) {
            file.warn(
                index + 1,
                format!("there is an invisible character, U+{:04X}", c as u32),
                "remove it",
            );
        }
        // A command may go on over several lines.
        command = command.strip_suffix('\\').unwrap_or_default().to_owned() + line;
        if (is_markdown || file.file.ends_with(".sh"))
            && DOWNLOAD_AND_RUN
                .as_ref()
                .is_some_and(|shape| shape.is_match(&command))
        {
            file.warn(
                index + 1,
                "this downloads something and runs it",
                "ship the script in the skill, or declare the program under `requires.bins`",
            );
        }
        for name in line
            .split("${")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('}')?.0))
            .filter(|_| is_entry)
        {
            let shouted = name.starts_with(|c: char| c.is_ascii_uppercase())
                && name
                    .chars()
                    .all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
            let known = AMBIENT.contains(&name)
                || name.starts_with("CLAUDE_")
                || package
                    .skill
                    .head
                    .requires
                    .env
                    .iter()
                    .any(|env| env == name);
            if shouted && !known && !text.contains(&format!("{name}=")) && variables.insert(name) {
                file.warn(
                    index + 1,
                    format!("`${{{name}}}` is not declared"),
                    "list it under `metadata.openclaw.requires.env`",
                );
            }
        }
    }
    if !is_markdown {
        return;
    }
    for (event, span) in Parser::new(text).into_offset_iter() {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
            continue;
        };
        let target = percent_decode_str(dest_url.split(['#', '?']).next().unwrap_or_default())
            .decode_utf8_lossy();
        // A bare word such as `url` is a placeholder in an example.
        if !target.contains(['.', '/'])
            || target.contains([':', '{', '$', '@', '<'])
            || target.starts_with(['/', '~'])
        {
            continue;
        }
        let exists = |from: &Path| {
            let path = normalize(&from.join(&*target))
                .to_string_lossy()
                .replace('\\', "/");
            let mut packed = contents.files.keys().map(|packed| packed.as_str());
            path.is_empty()
                || packed.any(|packed| {
                    packed
                        .strip_prefix(&path)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                })
        };
        if !exists(Path::new(file.file).parent().unwrap_or(Path::new(""))) && !exists(Path::new(""))
        {
            let line = text[..span.start].matches('\n').count() + 1;
            file.warn(
                line,
                format!("`{target}` is linked to, but is not in the package"),
                "add the file, or mend the link",
            );
        }
    }
}

/// Whether the instructions reach another skill by `../<name>/`, or spell out their own folder.
pub(crate) fn assumes_plain_folder(copy: &Installed) -> bool {
    let bytes =
        crate::system::text::read_start(&copy.path.join("SKILL.md"), 1 << 20).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let sibling = |rest: &str| {
        rest.split_once('/')
            .is_some_and(|(name, file)| !name.contains(' ') && file.starts_with("SKILL.md"))
    };
    text.split("../").skip(1).any(sibling) || text.contains(&format!("skills/{}/", copy.name))
}
