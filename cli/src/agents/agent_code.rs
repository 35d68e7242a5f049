//! Agent Code, which imports each skill's `skill.py`.

use std::collections::BTreeMap;

use super::behavior::EntryFile;
use super::{Agent, AgentWarning, Behavior, Loaded, PythonUse};
use crate::skill::python::assigned;
use crate::system::paths::file_name;
use crate::system::text::read_text;

const SOURCE_BYTES: u64 = 4 << 20;

/// The names in `TOOL_SCHEMAS`.
pub(crate) fn tools(source: &str) -> Vec<String> {
    let schemas = assigned(source, "TOOL_SCHEMAS").unwrap_or_default();
    let schemas = schemas.as_array().into_iter().flatten();
    schemas
        .filter_map(|schema| Some(schema["function"]["name"].as_str()?.to_owned()))
        .collect()
}

/// The keys of the dict that is assigned to `name`, if it is a literal.
pub(crate) fn keys(source: &str, name: &str) -> Option<Vec<String>> {
    Some(
        assigned(source, name)?
            .as_object()?
            .keys()
            .cloned()
            .collect(),
    )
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
    fn examine(&self, _: &Agent, loaded: &Loaded) -> Vec<AgentWarning> {
        let mut definitions: BTreeMap<(&str, String), Vec<String>> = BTreeMap::new();
        for folder in &loaded.skills {
            let Ok(source) = read_text(&folder.path.join("skill.py"), SOURCE_BYTES) else {
                continue;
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
        (definitions.into_iter())
            .filter(|(_, skills)| skills.len() > 1)
            .map(|((kind, name), skills)| AgentWarning::DefinedTwice { kind, name, skills })
            .collect()
    }
}
