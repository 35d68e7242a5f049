//! Agent Code's `skill.py`, as far as its literals tell.

use serde_json::Value;

use super::Findings;
use crate::agents::agent_code::{keys, tools};
use crate::skill::python::{assigned, assignment};

pub(super) fn check(file: &mut Findings, source: &str) {
    let line = |name| assignment(source, name).map(|(line, _)| line);
    for name in ["SKILL", "TOOL_SCHEMAS", "TOOL_CALLABLES"]
        .into_iter()
        .filter(|name| !source.contains(name))
    {
        file.warn(
            1,
            format!("there is no `{name}`, which agent-code requires"),
            "define it at the top level",
        );
    }
    if let Some(Value::Object(skill)) = assigned(source, "SKILL") {
        for key in ["name", "description"]
            .into_iter()
            .filter(|key| !skill.contains_key(*key))
        {
            file.warn(
                line("SKILL").unwrap_or(1),
                format!("`SKILL` has no `{key}`"),
                "add it",
            );
        }
    }
    let grows = source.contains("TOOL_CALLABLES[") || source.contains("TOOL_CALLABLES.update");
    let Some(callables) = keys(source, "TOOL_CALLABLES").filter(|_| !grows) else {
        return;
    };
    for tool in tools(source)
        .iter()
        .filter(|tool| !callables.contains(tool))
    {
        let message = format!(
            "the tool `{tool}` has a schema but no callable, so agent-code would drop the skill"
        );
        file.warn(
            line("TOOL_SCHEMAS").unwrap_or(1),
            message,
            "add it to `TOOL_CALLABLES`",
        );
    }
}
