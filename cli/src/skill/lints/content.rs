//! Lints on a skill's text: links, variables, hidden characters, and download-and-run.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::limits;

use super::errors::Lint;
use super::{Findings, LintedSkill};
use crate::skill::SkillFolder;
use crate::skill::invisible::is_invisible;
use crate::skill::lines::LineCounter;
use crate::skill::variables::{Assignments, is_provided, is_variable_name};
use crate::system::paths::normalize;
use crate::system::text::read_text;

static DOWNLOAD_AND_RUN: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"\b(curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b[^|\n]*\|\s*(sudo\s+(-\S+\s+)*)?(\S*/)?(((ba|z|da)?sh|iex)\b|(python3?|node)(\s+-(\s|`|$)|\s*(`|$)))",
        r"\b((ba|z)?sh|eval|source)\s+(-c\s+)?.?[<$]\((curl|wget)\b",
        r"\biex\s*\(.*DownloadString",
        r"\bbase64\s+(-d|--decode)\b.*\|\s*(ba|z)?sh\b",
        r"\b(curl|wget)\b.*&&\s*(chmod \+x|(ba)?sh\s)",
    ];
    Regex::new(&format!("(?i){}", shapes.join("|"))).expect("the patterns are constants")
});

/// Each of a skill's files, and each folder that holds one.
pub(super) fn link_targets<'a>(files: &[&'a str]) -> BTreeSet<&'a Path> {
    let paths = files.iter().map(|file| Path::new(*file));
    paths.flat_map(Path::ancestors).collect()
}

/// `targets` are the skill's [`link_targets`].
pub(super) fn check(
    linted: &LintedSkill,
    targets: &BTreeSet<&Path>,
    path: &str,
    text: &str,
    findings: &mut Findings,
) {
    let is_markdown = path.to_lowercase().ends_with(".md");
    let mut lints = invisible_characters(text);
    if is_markdown || path.ends_with(".sh") {
        lints.extend(downloads_that_run(text));
    }
    if is_markdown && path == linted.entry {
        lints.extend(undeclared_variables(text, &linted.skill.head.requires.env));
    }
    if is_markdown {
        lints.extend(broken_links(text, path, targets));
    }
    for (line, lint) in lints {
        findings.warn(path, line, lint);
    }
}

/// Each lint with its line.
type Lints = Vec<(usize, Lint)>;

fn invisible_characters(text: &str) -> Lints {
    let mut lints = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(c) = line.chars().find(|c| is_invisible(*c)) {
            lints.push((number, Lint::InvisibleCharacter(c)));
        }
    }
    lints
}

/// Each is reported at the last line of its command.
fn downloads_that_run(text: &str) -> Lints {
    let mut lints = Vec::new();
    let mut command = String::new();
    let mut lines = (1..).zip(text.lines()).peekable();
    while let Some((number, line)) = lines.next() {
        command.push_str(line);
        // A command goes on after a line that ends in `\`.
        if line.ends_with('\\') && lines.peek().is_some() {
            command.pop();
            continue;
        }
        if DOWNLOAD_AND_RUN.is_match(&command) {
            lints.push((number, Lint::DownloadAndRun));
        }
        command.clear();
    }
    lints
}

/// The first use of each `${NAME}` that nothing declares, provides or sets.
fn undeclared_variables(text: &str, declared: &[String]) -> Lints {
    let declared: BTreeSet<&str> = declared.iter().map(String::as_str).collect();
    let assignments = Assignments::in_text(text);
    let is_known =
        |name: &str| is_provided(name) || declared.contains(name) || assignments.has(name);
    let mut lints = Vec::new();
    let mut seen = BTreeSet::new();
    for (number, line) in (1..).zip(text.lines()) {
        for rest in line.split("${").skip(1) {
            if let Some((name, _)) = rest.split_once('}')
                && is_variable_name(name)
                && seen.insert(name)
                && !is_known(name)
            {
                lints.push((number, Lint::UndeclaredVariable(name.to_owned())));
            }
        }
    }
    lints
}

/// The links that lead to none of `targets`, whether from the linking file or from the skill's top.
fn broken_links(markdown: &str, path: &str, targets: &BTreeSet<&Path>) -> Lints {
    let is_packed = |path: &Path| targets.contains(normalize(path).as_path());
    let mut lines = LineCounter::new(markdown.as_bytes());
    let folder = Path::new(path).with_file_name("");
    let mut lints = Vec::new();
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && let Some(target) = relative_target(&dest_url)
            && !is_packed(&folder.join(&target))
            && !is_packed(Path::new(&target))
        {
            lints.push((lines.line_at(span.start), Lint::BrokenLink(target)));
        }
    }
    lints
}

/// The relative path that a link leads to, unless it is an address, a template or a placeholder.
fn relative_target(link: &str) -> Option<String> {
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
    // The folder has just been unpacked, so this fails only where there is no such file.
    let Ok(text) = read_text(&folder.path.join("SKILL.md"), limits::UNPACKED_BYTES) else {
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
    let entry = entry_file(folder.files.iter().map(String::as_str)).filter(|it| *it != "skill.py");
    let text = entry.map(|entry| read_text(&folder.path.join(entry), limits::UNPACKED_BYTES));
    let mut found = References::default();
    let Some(Ok(text)) = text else {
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
