//! Lints on a skill's text: links, variables, hidden characters, and download-and-run.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use super::errors::Lint;
use super::{Findings, LintedSkill};
use crate::skill::invisible::invisible_runs;
use crate::skill::kinds;
use crate::skill::lines::LineCounter;
use crate::skill::references::relative_target;
use crate::skill::variables::{Assignments, is_provided, is_variable_name};
use crate::system::paths::normalize;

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
    let is_markdown = kinds::is_markdown(path);
    let mut lints = invisible_characters(text);
    if is_markdown || kinds::is_shell_script(path) {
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
    // Among other line ends, a bare CR is a way to hide text.
    let text = if text.contains('\n') {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.replace('\r', "\n"))
    };
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(run) = invisible_runs(line).first()
            && let Some(c) = line[run.start..].chars().next()
        {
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
