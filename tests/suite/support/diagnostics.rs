//! Reading the `problems` and `messages` of a JSON document.

use serde_json::Value;

/// The problems that have this code.
#[track_caller]
pub(crate) fn problems<'a>(document: &'a Value, code: &str) -> Vec<&'a Value> {
    let Some(all) = document["problems"].as_array() else {
        panic!("there are no `problems` in {document:#}");
    };
    all.iter()
        .filter(|problem| problem["code"] == code)
        .collect()
}

pub(crate) fn warnings(document: &Value) -> Vec<&Value> {
    let all = document["messages"].as_array().unwrap();
    all.iter()
        .filter(|message| message["level"] == "warning")
        .collect()
}

/// The warning that has this code and is about this skill.
#[track_caller]
pub(crate) fn warning<'a>(document: &'a Value, code: &str, skill: &str) -> &'a Value {
    let is_wanted = |warning: &&Value| warning["code"] == code && warning["skill"] == skill;
    let Some(found) = warnings(document).into_iter().find(is_wanted) else {
        panic!("no warning `{code}` is about `{skill}` in {document:#}");
    };
    found
}

/// The arguments of the first command in backticks that has `words`, in any message or hint.
#[track_caller]
pub(crate) fn suggested_command(value: &Value, words: &str) -> String {
    let text = value.to_string();
    let mut commands = text
        .split('`')
        .filter_map(|part| part.strip_prefix("skillpkg "));
    let Some(command) = commands.find(|command| command.contains(words)) else {
        panic!("no command with `{words}` is suggested in {value:#}");
    };
    // On Windows a word is in double quotes, which JSON has escaped.
    command.replace("\\\"", "'")
}
