//! A finished process, and what can be asserted of it.

use std::process::{Command, Output};

use super::paths::{as_on_unix, json_as_on_unix};

pub(super) fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(index, part)| {
            if index % 2 == 0 {
                part.split_whitespace().collect()
            } else {
                vec![part]
            }
        })
        .collect()
}

fn contains(output: &str, text: &str) -> bool {
    as_on_unix(output).contains(&as_on_unix(text))
}

#[must_use]
#[derive(Debug)]
pub(crate) struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }
}

/// A run whose exit code has been checked.
pub(crate) struct Checked(Run);

impl std::ops::Deref for Checked {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.0
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"))
            .into()
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Checked {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        Checked(self)
    }

    #[track_caller]
    pub(crate) fn ok(self) -> Checked {
        self.exits(0)
    }

    /// Asserts that a run with `--json` failed with this error code, and the exit code for it.
    #[track_caller]
    pub(crate) fn fails(self, code: &str) -> Checked {
        let exit = match code {
            "usage" => 2,
            "digest-mismatch" | "bad-signature" | "revoked" | "index-rewritten" | "modified"
            | "policy" => 3,
            _ => 1,
        };
        let run = self.exits(exit);
        assert_eq!(run.json()["error"]["code"], code, "{}", run.stdout);
        run
    }
}

impl Checked {
    /// Asserts that stderr has this text.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            contains(&self.stderr, text),
            "stderr lacks {text:?}:\n{}",
            self.stderr
        );
        self
    }

    /// Asserts that stdout has this text.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(
            contains(&self.stdout, text),
            "stdout lacks {text:?}:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that neither stream has this text.
    #[track_caller]
    pub(crate) fn never(self, text: &str) -> Self {
        assert!(
            !contains(&self.stdout, text) && !contains(&self.stderr, text),
            "found {text:?}:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        let mut document: serde_json::Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!(document["schema"], 1);
        json_as_on_unix(&mut document);
        document
    }
}
