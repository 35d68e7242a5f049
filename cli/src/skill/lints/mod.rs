//! What would stop a skill from being published, and what would trip it up afterwards.
//!
//! Code is parsed and never run. Finding nothing does not make a skill safe.

mod agent_code;
mod agent_smith;
mod content;
mod specification;

use serde::Serialize;
use skillpkg_index_format::frontmatter::Quirk;

pub(crate) use content::assumes_plain_folder;

use crate::agents::Agent;
use crate::skill::secrets;
use crate::sources::Package;
use crate::{Result, Severity};

const LEMONCLAW_CHARACTERS: usize = 10_000;
pub(crate) const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

#[derive(Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    pub severity: Severity,
    pub message: String,
    pub cure: String,
}

/// Collects the findings of one file.
struct Findings<'a> {
    all: &'a mut Vec<Finding>,
    file: &'a str,
}

impl Findings<'_> {
    fn add(
        &mut self,
        severity: Severity,
        line: usize,
        message: impl Into<String>,
        cure: impl Into<String>,
    ) {
        let (file, message, cure) = (self.file.to_owned(), message.into(), cure.into());
        self.all.push(Finding {
            file,
            line,
            severity,
            message,
            cure,
        });
    }

    fn warn(&mut self, line: usize, message: impl Into<String>, cure: impl Into<String>) {
        self.add(Severity::Warning, line, message, cure);
    }
}

/// Checks a skill for `agents`. If they were not `chosen`, an agent counts only where the skill
/// looks meant for it, or for any agent that reads `SKILL.md`.
pub(crate) fn check(
    package: &Package,
    agents: &[&Agent],
    chosen: bool,
    strict: bool,
) -> Result<Vec<Finding>> {
    let (contents, skill, mut all) = (package.contents()?, &package.skill, Vec::new());
    let mut entry = Findings {
        all: &mut all,
        file: &package.entry,
    };
    let key_line = |key: &str| {
        let found = skill
            .head
            .yaml
            .lines()
            .position(|line| line.trim_start().starts_with(key));
        found.map_or(1, |index| skill.head.yaml_line + index)
    };
    for problem in &contents.problems {
        entry.add(
            Severity::Error,
            1,
            problem,
            "mend that, or leave the file out with a line in .skillignore",
        );
    }
    if let Some(error) = skill
        .broken
        .as_ref()
        .or(skill.head.dependencies.as_ref().err())
    {
        entry.add(
            Severity::Error,
            key_line("dependencies"),
            error.to_string(),
            "mend the frontmatter",
        );
    }
    if skill.name.is_none() {
        entry.add(
            Severity::Error,
            key_line("name"),
            "there is no usable name",
            "write a `name` of a-z, 0-9 and `-`, or publish with `--name`",
        );
    }
    if skill.version.is_none() {
        entry.add(
            Severity::Note,
            1,
            "there is no version",
            "add `metadata.version`, or publish with `--version` or `--bump`",
        );
    }
    for note in skill.notes.iter().filter(|note| {
        skill
            .broken
            .as_ref()
            .is_none_or(|error| error.to_string() != **note)
    }) {
        let in_yaml = skill
            .head
            .quirks
            .iter()
            .find(|quirk| quirk.to_string() == *note);
        let line = match in_yaml {
            Some(Quirk::Repaired { line } | Quirk::Skipped { line }) => *line,
            _ => key_line(if note.contains("version") {
                "version"
            } else if note.contains("name") {
                "name"
            } else {
                "description"
            }),
        };
        entry.warn(line, note, "write it so that no reader has to guess");
    }

    let top: Vec<String> = contents
        .files
        .keys()
        .map(ToString::to_string)
        .filter(|path| !path.contains('/'))
        .collect();
    let is_python = top.iter().any(|name| name == "skill.py");
    let counts = |id: &str| agents.iter().any(|agent| agent.id == id);
    let mut traps: Vec<(_, Vec<&str>)> = Vec::new();
    for agent in agents.iter().filter(|agent| {
        chosen || (agent.id == "agent-code") == (is_python && package.entry != "SKILL.md")
    }) {
        for sprung in agent.violations(skill, &top) {
            let key = (sprung.incompatibility, sprung.effect, sprung.line);
            match traps.iter_mut().find(|(known, _)| *known == key) {
                Some((_, ids)) => ids.push(&agent.id),
                None => traps.push((key, vec![&agent.id])),
            }
        }
    }
    for ((trap, effect, line), ids) in traps {
        entry.warn(
            line,
            format!("{}, so {} {effect}", trap, crate::some_of(ids)),
            trap.hint(),
        );
    }
    if strict {
        specification::check(&mut entry, package, &key_line);
    }

    let mut prompt = 0;
    for path in contents
        .files
        .keys()
        .map(|path| path.as_str())
        .filter(|_| contents.problems.is_empty())
    {
        let bytes = package.read(&contents, path)?.unwrap_or_default();
        let mut file = Findings {
            all: &mut all,
            file: path,
        };
        for (line, kind) in secrets::find(&bytes) {
            file.add(
                Severity::Error,
                line,
                format!("this looks like {kind}"),
                "take it out, or publish with `--allow-secrets`",
            );
        }
        if bytes.starts_with(LFS_POINTER) {
            file.warn(
                1,
                "this is a Git LFS pointer, not the file",
                "run `git lfs pull`",
            );
        }
        if bytes.contains(&0) {
            continue;
        }
        let text = &*String::from_utf8_lossy(&bytes);
        content::check(&mut file, text, package, &contents);
        if path == "skill.py" && counts("agent-code") {
            agent_code::check(&mut file, text);
        } else if let Some(name) = path
            .strip_prefix("actions/")
            .filter(|_| counts("agent-smith"))
        {
            agent_smith::check(&mut file, name, text, chosen);
        } else if !path.contains('/') && path.ends_with(".md") {
            let start = if path == package.entry {
                skill.head.body_offset
            } else {
                0
            };
            prompt += text.get(start..).unwrap_or(text).chars().count();
        }
    }
    if prompt > LEMONCLAW_CHARACTERS && counts("lemonclaw") {
        Findings { all: &mut all, file: &package.entry }.warn(
            1,
            format!("the top-level Markdown has {prompt} characters, and lemonclaw cuts the middle past 10,000"),
            "move some of it into references/",
        );
    }
    all.sort_by(|a, b| (a.severity, &a.file, a.line).cmp(&(b.severity, &b.file, b.line)));
    Ok(all)
}
