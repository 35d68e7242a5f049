//! What a skill's text says about packages: its install lines and its examples.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::Ecosystem;
use super::install_lines::{self, Candidate, TextKind};
use crate::skill::kinds::{is_markdown, is_requirements_file};
use crate::skill::lines::LineCounter;
use crate::skill::packages::{NodePackage, PythonPackage};
use crate::skill::scripts::{Language, language_by_name, split};

/// A line of one of the skill's files.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub file: String,
    pub line: usize,
}

impl Place {
    pub(super) fn is_in_entry_file(&self) -> bool {
        self.file.eq_ignore_ascii_case("SKILL.md")
    }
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
    /// Whether it is surely meant as a package, and is not just a word of a sentence.
    pub is_certain: bool,
}

/// A fenced block of code in a Markdown file.
pub(super) struct Example {
    pub language: Language,
    pub code: String,
    /// Where its opening fence is.
    pub place: Place,
}

/// The packages that `files` say to install, in the order of the files.
pub(super) fn mentions(files: &[String], read: impl Fn(&str) -> String) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for file in files {
        let found = if is_requirements_file(file) {
            in_requirements_file(&read(file))
        } else if split(file).1 == "package.json" {
            in_package_json(&read(file))
        } else if is_markdown(file) {
            install_lines::candidates(&read(file), TextKind::Markdown)
        } else if language_by_name(file).is_some() {
            install_lines::candidates(&read(file), TextKind::Script)
        } else {
            continue;
        };
        mentions.extend(found.into_iter().filter_map(|it| Mention::new(it, file)));
    }
    mentions
}

impl Mention {
    /// `None` unless the candidate names a package of an index.
    fn new(candidate: Candidate, file: &str) -> Option<Self> {
        let Candidate {
            ecosystem,
            requirement,
            line,
            is_certain,
        } = candidate;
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
            requirement,
            place: Place {
                file: file.to_owned(),
                line,
            },
            is_certain,
        })
    }
}

fn in_requirements_file(text: &str) -> Vec<Candidate> {
    if text.lines().any(install_lines::names_other_source) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let requirement = line.split(['#', '\\']).next().unwrap_or_default();
        found.push(Candidate {
            ecosystem: Ecosystem::Python,
            requirement: requirement.trim().to_owned(),
            line: number,
            is_certain: true,
        });
    }
    found
}

fn in_package_json(text: &str) -> Vec<Candidate> {
    let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let mut found = Vec::new();
    for list in ["dependencies", "devDependencies"] {
        for (name, range) in package[list].as_object().into_iter().flatten() {
            found.push(Candidate {
                ecosystem: Ecosystem::Node,
                requirement: format!("{name}@{}", range.as_str().unwrap_or("*")),
                line: 1,
                is_certain: true,
            });
        }
    }
    found
}

/// The fenced blocks of a Markdown file that are in a language that we read.
pub(super) fn examples(file: &str, markdown: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    let mut current = None;
    let mut lines = LineCounter::new(markdown.as_bytes());
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                let line = lines.line_at(span.start);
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
