//! Snapshots of all that a command prints, as text and as JSON, in `tests/snapshots/`.
//!
//! `SNAPSHOTS=overwrite` rewrites them. It never touches the released contract, against which
//! each case is checked first: see [`super::contract`].

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::contract::{self, Cases};
use super::paths::{as_on_unix, file_url, json_as_on_unix};
use super::{User, checkout};

/// What differs between runs or machines, and what stands in its place.
static VARYING: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        // A path needs quotes on Windows, and nowhere else.
        (r#"(--root|-C) \\?"([^ "\\]*)\\?""#, "$1 $2"),
        (r"127\.0\.0\.1:\d+", "[server]"),
        (r"\b(home|project)-\d+", "teammates-$1"),
        (r"\d{4}-\d\d-\d\d-\d{6}-\w+", "[backup]"),
        (
            r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?",
            "[time]",
        ),
        (r"\b\d+(\.\d+)? ?(ms|s)\b", "[duration]"),
        (r"\b\d+(\.\d+)? (bytes|B|KiB|MiB)\b", "[size]"),
        (
            r#""(size|bytes|freed_bytes)": [1-9]\d*"#,
            r#""$1": "[size]""#,
        ),
        (r"\b[0-9a-f]{64}\b", "[digest]"),
        (r"\b[0-9a-f]{40}\b", "[commit]"),
        (r"SHA256:[\w+/]{43}", "[fingerprint]"),
        (r"ssh-ed25519 [\w+/]+", "[key]"),
        (r#"-----BEGIN SSH SIGNATURE-----[^"]*"#, "[signature]"),
    ];
    patterns
        .map(|(pattern, name)| (Regex::new(pattern).unwrap(), name))
        .into()
});

/// Plays `scenario` twice, as it is and with `--json`, and compares what it recorded with
/// `<name>.txt` and `<name>.json.txt`.
pub(crate) fn snapshot(name: &str, scenario: impl Fn(&mut Transcript)) {
    for (json, extension) in [(true, "json.txt"), (false, "txt")] {
        let mut transcript = Transcript {
            json,
            text: String::new(),
            cases: Cases::new(),
            commits: Vec::new(),
            left_out: Vec::new(),
        };
        scenario(&mut transcript);
        if json {
            contract::check(name, &transcript.cases, &transcript.left_out);
        }
        let file = checkout().join(format!("tests/snapshots/{name}.{extension}"));
        let mut expected = snapbox::Data::read_from(&file, Some(snapbox::data::DataFormat::Text));
        for title in &transcript.left_out {
            expected = without_case(&expected.to_string(), title).into();
        }
        let actual = format!("{}\n", transcript.text.trim_end());
        snapbox::Assert::new()
            .action_env("SNAPSHOTS")
            .eq(actual, expected.raw());
    }
}

fn without_case(snapshot: &str, title: &str) -> String {
    let (before, rest) = snapshot.split_once(&format!("# {title}\n$ ")).unwrap();
    let next = Regex::new(r"(?m)^# .*\n\$ ").unwrap().find(rest);
    let after = next.map_or("", |found| &rest[found.start()..]);
    format!("{}\n", format!("{before}{after}").trim_end())
}

pub(crate) struct Transcript {
    json: bool,
    text: String,
    cases: Cases,
    commits: Vec<String>,
    left_out: Vec<&'static str>,
}

impl Transcript {
    /// Runs a command that must exit with `exit`, and records it. The contract knows the case by
    /// its `title`, so that must stay as it is.
    #[track_caller]
    pub(crate) fn case(&mut self, title: &str, user: &User, line: &str, exit: i32) {
        let line = if self.json {
            format!("--json {line}")
        } else {
            line.to_owned()
        };
        let run = user.run(&line).exits(exit);
        let mut stdout = as_on_unix(&run.stdout);
        if let (true, Ok(mut document)) = (self.json, serde_json::from_str(&run.stdout)) {
            json_as_on_unix(&mut document);
            stdout = format!("{document:#}");
        }
        stdout = self.redact(user, &stdout);
        if self.json {
            let document = serde_json::from_str(&run.stdout).ok();
            let earlier = self
                .cases
                .insert(title.to_owned(), contract::facts(exit, document));
            assert!(earlier.is_none(), "two cases have the title {title:?}");
            if let Ok(document) = serde_json::from_str(&stdout) {
                stdout = compact(&document, 0) + "\n";
            }
        }
        let (line, stderr) = (
            self.redact(user, &line),
            self.redact(user, &as_on_unix(&run.stderr)),
        );
        writeln!(self.text, "# {title}\n$ skillpkg {line}\nexit {exit}").unwrap();
        for (stream, text) in [("stdout", stdout), ("stderr", stderr)] {
            if !text.is_empty() {
                write!(self.text, "--- {stream}\n{text}").unwrap();
            }
        }
        self.text.push('\n');
    }

    /// Leaves out of the comparison the cases that only Unix can play.
    #[cfg(windows)]
    pub(crate) fn leave_out(&mut self, titles: &[&'static str]) {
        self.left_out.extend(titles);
    }

    /// Also redacts this commit where it is abbreviated, which no pattern could tell from a word.
    pub(crate) fn redact_commit(&mut self, commit: &str) {
        self.commits.push(commit[..7].to_owned());
    }

    fn redact(&self, user: &User, original: &str) -> String {
        let temp = user.outside("");
        let temp = temp.to_str().unwrap().trim_end_matches('/');
        let mut text = original.replace(&file_url(temp), "file://[temp]");
        text = text.replace(temp, "[temp]");
        for (pattern, name) in VARYING.iter() {
            text = pattern.replace_all(&text, *name).into_owned();
        }
        for commit in &self.commits {
            let pattern = Regex::new(&format!("{commit}[0-9a-f]*")).unwrap();
            text = pattern.replace_all(&text, "[commit]").into_owned();
        }
        // The padding of a table depends on the length of what was redacted.
        if text != original {
            let padding = Regex::new(r"(\S) {3,}").unwrap();
            text = padding.replace_all(&text, "$1  ").into_owned();
        }
        text
    }
}

/// JSON in which whatever is short enough takes one line.
fn compact(value: &Value, depth: usize) -> String {
    let (open, close, items): (_, _, Vec<String>) = match value {
        Value::Array(items) => (
            '[',
            ']',
            items.iter().map(|item| compact(item, depth + 1)).collect(),
        ),
        Value::Object(fields) => {
            let field = |(key, value)| format!("{key:?}: {}", compact(value, depth + 1));
            ('{', '}', fields.iter().map(field).collect())
        }
        _ => return value.to_string(),
    };
    let (indent, line) = ("  ".repeat(depth), items.join(", "));
    if indent.len() + line.len() <= 100 {
        return format!("{open}{line}{close}");
    }
    format!(
        "{open}\n{indent}  {}\n{indent}{close}",
        items.join(&format!(",\n{indent}  "))
    )
}
