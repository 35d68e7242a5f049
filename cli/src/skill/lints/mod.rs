//! What would stop a skill from being published, and what would trip it up afterwards.
//!
//! Code is parsed and never run. Finding nothing does not make a skill safe.

mod content;
mod errors;
pub(crate) mod imports;
pub(crate) mod specification;

use serde::Serialize;
use skillpkg_index_format::frontmatter::Quirk;

use self::errors::Lint;
use super::compare::merge::is_binary;
use super::{Skill, SkillNote, kinds, leave_out, secrets};
use crate::system::text::decode;
use crate::system::{Error, Machine, Result, Severity};

/// The description in the templates of `new`.
const PLACEHOLDER_DESCRIPTION: &str = "Say what this skill does, and when an agent should use it.";

/// Whether a file is what Git LFS leaves in place of one that it has not downloaded.
pub(crate) fn is_lfs_pointer(file: &[u8]) -> bool {
    file.starts_with(b"version https://git-lfs.github.com/spec/")
}

/// A skill as it would be packed, whatever kind of source holds it.
pub(crate) struct LintedSkill<'a> {
    pub skill: &'a Skill,
    /// The name of its entry file.
    pub entry: &'a str,
    /// The name of its folder, if it has one.
    pub folder: Option<String>,
    /// The path of each file.
    pub files: Vec<&'a str>,
    /// The bytes of one of `files`.
    pub read: &'a dyn Fn(&str) -> Result<Vec<u8>>,
}

impl LintedSkill<'_> {
    /// The line of the entry file on which a key starts, or else the first.
    pub(crate) fn line_of(&self, key: &str) -> usize {
        let head = &self.skill.head;
        let mut lines = head.yaml.lines();
        match lines.position(|line| line.trim_start().starts_with(key)) {
            Some(index) => head.yaml_line + index,
            None => 1,
        }
    }

    /// The bytes of one of its files, unless that is binary.
    pub(crate) fn read_if_text(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let bytes = (self.read)(path)?;
        Ok(Some(bytes).filter(|bytes| !is_binary(bytes)))
    }

    /// The names of the files at its top.
    pub(crate) fn top_files(&self) -> Vec<String> {
        let top = self.files.iter().filter(|path| !path.contains('/'));
        top.map(|name| (*name).to_owned()).collect()
    }
}

/// A lint in words.
#[derive(Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    pub severity: Severity,
    pub message: String,
    #[serde(rename = "cure")]
    pub hint: String,
}

/// One skill's findings, as they are collected.
#[derive(Default)]
pub(crate) struct Findings(Vec<Found>);

struct Found {
    severity: Severity,
    file: String,
    line: usize,
    lint: Error,
}

impl Findings {
    pub(crate) fn add(
        &mut self,
        severity: Severity,
        file: &str,
        line: usize,
        lint: impl Into<Error>,
    ) {
        self.0.push(Found {
            severity,
            file: file.to_owned(),
            line,
            lint: lint.into(),
        });
    }

    pub(crate) fn warn(&mut self, file: &str, line: usize, lint: impl Into<Error>) {
        self.add(Severity::Warning, file, line, lint);
    }

    /// The findings in words, the worst first.
    pub(crate) fn describe(mut self, machine: &Machine) -> Vec<Finding> {
        self.0
            .sort_by(|a, b| (a.severity, &a.file, a.line).cmp(&(b.severity, &b.file, b.line)));
        let describe = |found: Found| {
            let message = found.lint.describe(machine);
            Finding {
                file: found.file,
                line: found.line,
                severity: found.severity,
                message: message.text,
                hint: message.hints.join("; "),
            }
        };
        self.0.into_iter().map(describe).collect()
    }
}

/// Checks the name, version and description.
pub(crate) fn check_metadata(linted: &LintedSkill, findings: &mut Findings) {
    let LintedSkill { skill, entry, .. } = linted;
    if let Some(error) = skill.frontmatter_error() {
        let lint = Lint::BadFrontmatter(error.clone());
        findings.add(Severity::Error, entry, linted.line_of("dependencies"), lint);
    }
    if skill.name.is_none() {
        findings.add(Severity::Error, entry, linted.line_of("name"), Lint::NoName);
    }
    if skill.version.is_none() {
        findings.add(Severity::Note, entry, 1, Lint::NoVersion);
    }
    if skill.description == PLACEHOLDER_DESCRIPTION {
        findings.warn(entry, linted.line_of("description"), Lint::Placeholder);
    }
    for note in &skill.notes {
        let line = match note {
            // These two are errors, above.
            SkillNote::Broken(_) | SkillNote::NoUsableName => continue,
            SkillNote::TooLarge { file } => {
                findings.warn(file, 1, Lint::Guessed(note.clone()));
                continue;
            }
            SkillNote::Quirk(Quirk::BareCr) => {
                findings.warn(entry, 1, Lint::BareCr);
                continue;
            }
            SkillNote::Quirk(Quirk::Repaired { line } | Quirk::Skipped { line }) => *line,
            SkillNote::InvalidName { .. } | SkillNote::NoName { .. } => linted.line_of("name"),
            SkillNote::InvalidVersion { .. } | SkillNote::VersionsDiffer { .. } => {
                linted.line_of("version")
            }
            SkillNote::Quirk(_) | SkillNote::NotUtf8 | SkillNote::NoDescription => {
                linted.line_of("description")
            }
        };
        findings.warn(entry, line, Lint::Guessed(note.clone()));
    }
}

/// Checks what is in each file.
pub(crate) fn check_files(linted: &LintedSkill, findings: &mut Findings) -> Result<()> {
    let targets = content::link_targets(&linted.files);
    for path in &linted.files {
        let bytes = (linted.read)(path)?;
        for secret in secrets::find(&bytes) {
            let lint = Lint::Secret(secret.kind);
            findings.add(Severity::Error, path, secret.line, lint);
        }
        if is_lfs_pointer(&bytes) {
            findings.warn(path, 1, Lint::LfsPointer);
        }
        if leave_out::is_unread_skillignore(path, &bytes) {
            findings.warn(path, 1, Lint::Utf16Ignore);
        }
        for (line, fault) in leave_out::doubtful_lines(path, &bytes) {
            findings.warn(path, line, Lint::IgnoreLine(fault));
        }
        if kinds::is_text(path, &bytes) {
            content::check(linted, &targets, path, &decode(&bytes), findings);
        }
    }
    Ok(())
}
