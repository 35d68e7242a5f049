//! What a released version did in each snapshot case, and so what scripts may rely on: its exit
//! code, its error code, and the path and type of every JSON field.
//!
//! Each scenario's record is in `tests/fixtures/format-1/contract/`. More fields, and cases or
//! scenarios that have no record, pass. `RECORD_CONTRACT=1` writes the record of a scenario that
//! has none; nothing rewrites one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io::ErrorKind;

use serde_json::Value;

use super::{checkout, write};

/// The facts of each case, by its title. A fact is a line such as `changes[].name: string`.
pub(super) type Cases = BTreeMap<String, BTreeSet<String>>;

/// The fields that hold one of a fixed set of words. Their values are facts too.
const KEYWORD_FIELDS: [&str; 6] = ["code", "action", "change", "outcome", "state", "status"];

pub(super) fn facts(exit: i32, document: Option<Value>) -> BTreeSet<String> {
    let mut facts = BTreeSet::from([format!("(exit {exit})")]);
    if let Some(Value::Object(fields)) = document {
        if !fields.contains_key("error") {
            facts.insert("(no error)".to_owned());
        }
        for (key, value) in &fields {
            describe(key, value, &mut facts);
        }
    }
    facts
}

fn describe(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(word) => {
            if KEYWORD_FIELDS.contains(&path.rsplit('.').next().unwrap()) {
                facts.insert(format!("{path} = {word}"));
            }
            "string"
        }
        Value::Array(items) => {
            for item in items {
                describe(&format!("{path}[]"), item, facts);
            }
            "array"
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                describe(&format!("{path}.{key}"), value, facts);
            }
            "object"
        }
    };
    facts.insert(format!("{path}: {kind}"));
}

pub(super) fn check(scenario: &str, cases: &Cases, left_out: &[&str]) {
    let file = checkout().join(format!("tests/fixtures/format-1/contract/{scenario}.txt"));
    match std::fs::read_to_string(&file) {
        Ok(record) => {
            let mut broken = broken(&record, cases);
            broken.retain(|fact| {
                !left_out
                    .iter()
                    .any(|it| fact.starts_with(&format!("{it}: ")))
            });
            let broken = broken.join("\n");
            assert!(
                broken.is_empty(),
                "{} no longer holds:\n{broken}",
                file.display()
            );
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            if std::env::var_os("RECORD_CONTRACT").is_some() {
                write(file, record(cases));
            }
        }
        Err(error) => panic!("{}: {error}", file.display()),
    }
}

fn record(cases: &Cases) -> String {
    let mut record = String::new();
    for (title, facts) in cases {
        writeln!(record, "# {title}").unwrap();
        for fact in facts {
            writeln!(record, "  {fact}").unwrap();
        }
    }
    record
}

/// The facts of `record` that `cases` lack.
fn broken(record: &str, cases: &Cases) -> Vec<String> {
    let (mut title, mut broken) = ("", Vec::new());
    for line in record.lines().map(str::trim) {
        if let Some(next) = line.strip_prefix("# ") {
            title = next;
        } else if !cases.get(title).is_some_and(|facts| facts.contains(line)) {
            broken.push(format!("{title}: {line}"));
        }
    }
    broken
}

#[test]
fn only_additions_keep_a_contract() {
    use serde_json::json;

    let case = |exit, document| Cases::from([("a".to_owned(), facts(exit, Some(document)))]);
    let released = record(&case(0, json!({ "list": [{ "state": "ready", "n": 1 }] })));
    let added = case(
        0,
        json!({ "list": [{ "state": "ready", "n": 2, "more": 1 }], "new": [] }),
    );
    assert!(broken(&released, &added).is_empty());
    for (exit, document, fact) in [
        (
            1,
            json!({ "list": [{ "state": "ready", "n": 1 }] }),
            "a: (exit 0)",
        ),
        (
            0,
            json!({ "list": [{ "state": "ready" }] }),
            "a: list[].n: number",
        ),
        (
            0,
            json!({ "list": [{ "state": "ready", "n": "1" }] }),
            "a: list[].n: number",
        ),
        (
            0,
            json!({ "list": [{ "state": "built", "n": 1 }] }),
            "a: list[].state = ready",
        ),
    ] {
        assert_eq!(broken(&released, &case(exit, document)), [fact]);
    }
    assert_eq!(
        broken(&released, &Cases::new()).len(),
        released.lines().count() - 1
    );
}
