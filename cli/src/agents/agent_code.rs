//! Agent Code, which imports each skill's `skill.py`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use super::behavior::EntryFile;
use super::lints::Audience;
use super::{Agent, AgentLint, AgentWarning, Behavior, Loaded, PythonUse};
use crate::skill::lints::{Findings, LintedSkill};
use crate::skill::python::{assigned, assignment};
use crate::system::Result;
use crate::system::paths::file_name;
use crate::system::text::{MAX_BYTES, decode, read_text};

const SOURCE: &str = "skill.py";

/// The names in `TOOL_SCHEMAS`.
fn tools(source: &str) -> Vec<String> {
    let schemas = assigned(source, "TOOL_SCHEMAS").unwrap_or_default();
    let schemas = schemas.as_array().into_iter().flatten();
    schemas
        .filter_map(|schema| Some(schema["function"]["name"].as_str()?.to_owned()))
        .collect()
}

/// The keys of the dict that is assigned to `name`, if it is a literal.
fn keys(source: &str, name: &str) -> Option<Vec<String>> {
    let dict = assigned(source, name)?;
    Some(dict.as_object()?.keys().cloned().collect())
}

pub(super) struct AgentCode;

impl Behavior for AgentCode {
    fn entry_file(&self) -> EntryFile {
        EntryFile::Python
    }

    fn python(&self) -> PythonUse {
        PythonUse::Imported
    }

    /// All skills' tools share one namespace, and so do their commands.
    fn examine(&self, agent: &Agent, loaded: &Loaded) -> Vec<AgentWarning> {
        let mut definitions: BTreeMap<(&str, String), Vec<String>> = BTreeMap::new();
        let mut warnings = Vec::new();
        for folder in &loaded.skills {
            let source = match read_text(&folder.path.join(SOURCE), MAX_BYTES) {
                Ok(source) => source,
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                Err(cause) => {
                    let agent = agent.id.clone();
                    warnings.push(AgentWarning::ToolsNotChecked { agent, cause });
                    continue;
                }
            };
            let commands = keys(&source, "COMMANDS").unwrap_or_default();
            for (kind, names) in [("tool", tools(&source)), ("command", commands)] {
                for name in names {
                    definitions
                        .entry((kind, name))
                        .or_default()
                        .push(file_name(folder.path));
                }
            }
        }
        for ((kind, name), skills) in definitions {
            if skills.len() > 1 {
                warnings.push(AgentWarning::DefinedTwice { kind, name, skills });
            }
        }
        warnings
    }

    /// Checks `skill.py`, as far as its literals tell.
    fn lint(&self, linted: &LintedSkill, _: Audience, findings: &mut Findings) -> Result<()> {
        if !linted.files.contains(&SOURCE) {
            return Ok(());
        }
        let Some(bytes) = linted.read_if_text(SOURCE)? else {
            return Ok(());
        };
        let source = decode(&bytes);
        let line_of = |name| assignment(&source, name).map_or(1, |(line, _)| line);
        for name in ["SKILL", "TOOL_SCHEMAS", "TOOL_CALLABLES"] {
            if !source.contains(name) {
                findings.warn(SOURCE, 1, AgentLint::MissingDefinition(name));
            }
        }
        if let Some(known) = keys(&source, "SKILL") {
            for key in ["name", "description"] {
                if !known.iter().any(|known| known == key) {
                    findings.warn(SOURCE, line_of("SKILL"), AgentLint::MissingSkillKey(key));
                }
            }
        }
        let schemas_line = line_of("TOOL_SCHEMAS");
        for tool in tools_without_callable(&source) {
            findings.warn(SOURCE, schemas_line, AgentLint::NoCallable(tool));
        }
        Ok(())
    }
}

/// There are none if the callables cannot be known without running the code.
fn tools_without_callable(source: &str) -> Vec<String> {
    if source.contains("TOOL_CALLABLES[") || source.contains("TOOL_CALLABLES.update") {
        return Vec::new();
    }
    let Some(callables) = keys(source, "TOOL_CALLABLES") else {
        return Vec::new();
    };
    let callables = BTreeSet::from_iter(callables);
    let mut tools = tools(source);
    tools.retain(|tool| !callables.contains(tool));
    tools
}
