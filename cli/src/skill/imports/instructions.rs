//! What a skill's text says about packages: its install lines and its examples.

use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::{Ecosystem, read_script};
use crate::skill::packages::{NodePackage, PythonPackage};
use crate::skill::scripts::{Language, language_by_name, split};
use crate::system::text::decode;

/// An install command and its arguments, up to whatever ends a command or a piece of code.
static INSTALL: LazyLock<Regex> = LazyLock::new(|| {
    let python = r"pip3? install|uv add|poetry add";
    let node = r"npm (?:install|i|add)|(?:pnpm|yarn|bun) add";
    let pattern = format!(r"(?-u:\b)(?:({python})|({node})|(uv run|uvx)) +([^`#|&;()\\]*)");
    Regex::new(&pattern).expect("the pattern is a constant")
});

/// After one of these, a package's name does not mean the package of the user's own index.
const OTHER_SOURCES: [&str; 8] = [
    "-i",
    "--index",
    "--index-url",
    "--extra-index-url",
    "--default-index",
    "-f",
    "--find-links",
    "--registry",
];

/// The word after one of these is not a package.
const TAKES_VALUE: [&str; 12] = [
    "-r",
    "--requirement",
    "-c",
    "-e",
    "-t",
    "--target",
    "-p",
    "--python",
    "--prefix",
    "--group",
    "--no-binary",
    "--only-binary",
];

/// Where one of these stands, the command has ended and the sentence goes on.
const PROSE: &str = "a and are as before first for from if in into is it on or that the then to \
    via when will with";

/// A line of one of the skill's files.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub file: String,
    pub line: usize,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A package that the skill itself says to install.
#[derive(Clone)]
pub(super) struct Mention {
    pub ecosystem: Ecosystem,
    pub package: String,
    /// As it is written, with any extras and versions.
    pub requirement: String,
    pub place: Place,
}

/// A fenced block of code in a Markdown file.
pub(super) struct Example {
    pub language: Language,
    pub code: String,
    /// Where its opening fence is.
    pub place: Place,
}

/// The text of one of the skill's files. One that cannot be read suggests no package.
pub(super) fn read(skill: &Path, file: &str) -> String {
    let bytes = read_script(&skill.join(file)).unwrap_or_default();
    decode(&bytes).into_owned()
}

pub(super) fn is_markdown(file: &str) -> bool {
    file.to_lowercase().ends_with(".md")
}

pub(super) fn is_requirements_file(file: &str) -> bool {
    file.ends_with(".txt") && split(file).1.contains("requirements")
}

/// The packages that `files` say to install, in the order of the files.
pub(super) fn mentions(skill: &Path, files: &[String]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for file in files {
        let found = if is_requirements_file(file) {
            in_requirements_file(&read(skill, file))
        } else if split(file).1 == "package.json" {
            in_package_json(&read(skill, file))
        } else if is_markdown(file) || language_by_name(file).is_some() {
            in_install_lines(&read(skill, file))
        } else {
            continue;
        };
        for (ecosystem, requirement, line) in found {
            let file = file.clone();
            mentions.extend(Mention::new(ecosystem, &requirement, Place { file, line }));
        }
    }
    mentions
}

impl Mention {
    /// `None` unless `requirement` names a package of an index.
    fn new(ecosystem: Ecosystem, requirement: &str, place: Place) -> Option<Self> {
        let package = match ecosystem {
            Ecosystem::Python => {
                let package: PythonPackage = requirement.parse().ok()?;
                package.is_from_index().then(|| package.name().to_owned())?
            }
            Ecosystem::Node => {
                let package: NodePackage = requirement.parse().ok()?;
                (!package.range().contains([':', '/'])).then_some(package.name)?
            }
        };
        Some(Self {
            ecosystem,
            package,
            requirement: requirement.to_owned(),
            place,
        })
    }
}

/// What may be requirements, each with its line.
type Candidates = Vec<(Ecosystem, String, usize)>;

fn in_requirements_file(text: &str) -> Candidates {
    let names_other_source = |line: &str| {
        let option = line.split([' ', '=']).next().unwrap_or_default();
        OTHER_SOURCES.contains(&option)
    };
    if text.lines().any(names_other_source) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let requirement = line.split(['#', '\\']).next().unwrap_or_default();
        found.push((Ecosystem::Python, requirement.trim().to_owned(), number));
    }
    found
}

fn in_package_json(text: &str) -> Candidates {
    let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let mut found = Vec::new();
    for list in ["dependencies", "devDependencies"] {
        for (name, range) in package[list].as_object().into_iter().flatten() {
            let range = range.as_str().unwrap_or("*");
            found.push((Ecosystem::Node, format!("{name}@{range}"), 1));
        }
    }
    found
}

fn in_install_lines(text: &str) -> Candidates {
    let mut found = Vec::new();
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        // This is far quicker than the pattern, which few lines match.
        if !["pip", "uv", "npm", " add"]
            .iter()
            .any(|word| line.contains(word))
        {
            continue;
        }
        let mut line = line.to_owned();
        while line.ends_with(" \\")
            && let Some((next, _)) = lines.next()
        {
            line.pop();
            line += next;
        }
        for command in INSTALL.captures_iter(&line) {
            let words: Vec<&str> = command[4].split_whitespace().collect();
            let (ecosystem, packages) = if command.get(1).is_some() {
                (Ecosystem::Python, installed_by(&words))
            } else if command.get(2).is_some() {
                (Ecosystem::Node, installed_by(&words))
            } else {
                (Ecosystem::Python, run_with(&words))
            };
            let option = |word: &&str| word.split('=').next().unwrap_or_default().to_owned();
            if !words
                .iter()
                .any(|word| OTHER_SOURCES.contains(&&*option(word)))
            {
                found.extend(
                    packages
                        .iter()
                        .map(|it| (ecosystem, (*it).to_owned(), number)),
                );
            }
        }
    }
    found
}

/// The packages among the arguments of an install command, which may stand in a sentence or in a
/// string of a script.
fn installed_by<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut packages = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if PROSE.split(' ').any(|prose| prose == *word) {
            break;
        } else if TAKES_VALUE.contains(word) {
            words.next();
        } else if !word.starts_with('-') {
            let is_quoted = word.starts_with(['"', '\'']);
            let package = word.trim_start_matches(['"', '\'']);
            let package = package.split(['"', '\'']).next().unwrap_or_default();
            let package = package.trim_end_matches(['.', ',', ':']);
            packages.push(package);
            if !is_quoted && package != *word {
                break;
            }
        }
    }
    packages
}

/// The packages that the arguments of `uv run` add with `--with`.
fn run_with<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut packages = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let value = match *word {
            "--with" => words.get(index + 1).copied(),
            _ => word.strip_prefix("--with="),
        };
        let value = value.unwrap_or_default().trim_matches(['"', '\'']);
        if value.contains(['[', '<', '>', '=']) {
            packages.push(value);
        } else {
            packages.extend(value.split(','));
        }
    }
    packages
}

/// The fenced blocks of a Markdown file that are in a language that we read.
pub(super) fn examples(file: &str, markdown: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    let mut current = None;
    let (mut line, mut counted) = (1, 0);
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                line += markdown[counted..span.start].matches('\n').count();
                counted = span.start;
                let file = file.to_owned();
                current = language_of_fence(&label).map(|language| Example {
                    language,
                    code: String::new(),
                    place: Place { file, line },
                });
            }
            Event::Text(text) => {
                if let Some(example) = &mut current {
                    example.code += &text;
                }
            }
            Event::End(TagEnd::CodeBlock) => examples.extend(current.take()),
            _ => {}
        }
    }
    examples
}

fn language_of_fence(label: &str) -> Option<Language> {
    let label = label.split([' ', ',']).next()?.to_lowercase();
    match label.as_str() {
        "python" | "python3" | "py" => Some(Language::Python),
        "javascript" | "js" | "mjs" | "typescript" | "ts" => Some(Language::Node),
        "" | "bash" | "sh" | "shell" | "zsh" => Some(Language::Shell),
        _ => None,
    }
}
