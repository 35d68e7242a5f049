//! Following a guide's `console` blocks, which must be what the program prints. `UPDATE_DOCS=1`
//! rewrites the output that differs.

use regex::Regex;
use serde_json::Value;

use super::{Run, User, as_on_unix, checkout, program, write};

const PROMPT: &str = "\n$ ";

pub(crate) struct Guide {
    path: &'static str,
    page: String,
    /// How many of its bytes have been followed.
    done: usize,
}

impl Guide {
    pub(crate) fn open(path: &'static str) -> Self {
        let page = std::fs::read_to_string(checkout().join(path)).unwrap();
        Self {
            path,
            page,
            done: 0,
        }
    }

    /// The text of the next code block in this language.
    #[track_caller]
    pub(crate) fn next_block(&self, language: &str) -> &str {
        let (_, rest) = self.page[self.done..]
            .split_once(&format!("```{language}\n"))
            .unwrap();
        rest.split_once("```").unwrap().0
    }

    #[track_caller]
    pub(crate) fn finish(self) {
        assert!(!self.page[self.done..].contains(PROMPT));
    }

    /// Runs the next commands, up to and including `last`.
    #[track_caller]
    pub(crate) fn follow_to(&mut self, user: &User, last: &str) {
        while self.follow_one(user) != last {}
    }

    /// Does all that the page says, as a reader would: it writes each block that is marked
    /// `file=PATH`, and runs each command.
    #[track_caller]
    #[cfg(unix)]
    pub(crate) fn follow_all(mut self, mut user: User) {
        let file_block = Regex::new(r"(?s)\n```\w+ file=(\S+)\n(.*?)```").unwrap();
        while let Some(distance) = self.page[self.done..].find(PROMPT) {
            for block in file_block.captures_iter(&self.page[self.done..][..distance]) {
                user.write(&block[1], &block[2]);
            }
            if let Some(folder) = self.follow_one(&user).strip_prefix("cd ") {
                user.project = super::paths::real(user.path(folder));
            }
        }
    }

    /// Runs the next command, and gives it.
    #[track_caller]
    fn follow_one(&mut self, user: &User) -> String {
        let find = |text: &str, from: usize| Some(from + self.page[from..].find(text)?);
        let start = find(PROMPT, self.done).unwrap() + PROMPT.len();
        let middle = find("\n", start).unwrap();
        let ends = [find(PROMPT, middle), find("\n```", middle)];
        let end = ends.into_iter().flatten().min().unwrap();

        let command = self.page[start..middle].to_owned();
        let printed = output_of(user, &command);
        if steady(&printed) != steady(&self.page[middle..end]) {
            let may_rewrite = std::env::var_os("UPDATE_DOCS").is_some();
            assert!(
                may_rewrite,
                "{}: `{command}` printed:\n{printed}",
                self.path
            );
            self.page
                .replace_range(middle..end, format!("\n{printed}").trim_end());
            write(checkout().join(self.path), &self.page);
        }
        self.done = middle;
        command
    }
}

fn output_of(user: &User, command: &str) -> String {
    let printed = match command.strip_prefix("skillpkg ") {
        Some(line) if line.ends_with("--json") => {
            as_example(serde_json::from_str(&user.run(line).stdout).unwrap())
        }
        Some(line) => {
            let run = user.run(line);
            as_on_unix(&format!("{}{}", run.stdout, run.stderr))
        }
        None => {
            let run = Run::of(user.command(program("sh")).args(["-c", command]));
            run.ok().stdout.clone()
        }
    };
    printed.replace(user.outside("").to_str().unwrap(), "/")
}

/// A document as the reference shows it: short, and without what all have, unless it failed.
fn as_example(mut document: Value) -> String {
    if document.get("error").is_none() {
        for field in ["schema", "problems", "messages"] {
            document
                .as_object_mut()
                .unwrap()
                .shift_remove(field)
                .unwrap();
        }
    }
    shorten(&mut document);
    laid_out(&document, 0)
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('\n') && text.chars().count() > 60 => {
            *text = text.chars().take(59).chain(['…']).collect();
        }
        Value::Array(items) => {
            if items.iter().any(Value::is_object) {
                items.truncate(1);
            }
            items.iter_mut().for_each(shorten);
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}

/// A list of plain values is on one line.
fn laid_out(value: &Value, depth: usize) -> String {
    let (inner, outer) = ("  ".repeat(depth + 1), "  ".repeat(depth));
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let line = |(name, value)| format!("{inner}{name:?}: {}", laid_out(value, depth + 1));
            let lines = Vec::from_iter(fields.iter().map(line)).join(",\n");
            format!("{{\n{lines}\n{outer}}}")
        }
        Value::Array(items) => {
            let items = Vec::from_iter(items.iter().map(|item| laid_out(item, depth)));
            format!("[{}]", items.join(", "))
        }
        plain => plain.to_string(),
    }
}

/// The output without durations, times, the names of backups, the cache's sizes, and spaces at the
/// ends of lines.
fn steady(output: &str) -> String {
    let varying = [
        r" in [\d.]+ ?m?s$",
        r"\d{4}-\d\d-\d\dT[\d:.]+Z",
        r"backups/[\w-]+",
        r#""(entries|bytes)": \d+"#,
        r" +$",
    ];
    let varying = Regex::new(&format!("(?m){}", varying.join("|"))).unwrap();
    varying.replace_all(output.trim(), "").into_owned()
}
