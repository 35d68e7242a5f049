//! Why a policy cannot be read, and the sentences for it.

use std::path::{Path, PathBuf};

use crate::system::{Code, Diagnostic, Error, Machine, Message};

#[derive(Debug)]
struct BadPolicy {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug)]
pub(super) enum Fault {
    Unreadable(Error),
    NoTable,
    StrayKey(String),
    Source(String),
}

pub(super) fn bad(path: &Path, fault: Fault) -> Error {
    let path = path.to_owned();
    BadPolicy { path, fault }.into()
}

impl Diagnostic for BadPolicy {
    fn describe(&self, machine: &Machine) -> Message {
        let file = machine.show(&self.path);
        let (why, hint) = match &self.fault {
            Fault::Unreadable(cause) => (
                cause.describe(machine).text,
                "fix that file; no command runs without its policy",
            ),
            Fault::NoTable => (
                format!("{file} has no [policy] table"),
                "put the line `[policy]` above its rules",
            ),
            Fault::StrayKey(key) => (
                format!("{file} has `{key}` outside its [policy] table"),
                "move it under the line `[policy]`, or remove it",
            ),
            Fault::Source(text) => (
                format!("{file} has `{text}` in `sources`, which is not an address"),
                "write the start of one, with no `*`, such as \"https://git.example.com/acme/\", \
                 \"./skills\" or \"builtin\"",
            ),
        };
        Message::new(Code::BadPolicy, format!("a policy cannot be read: {why}"))
            .hint(hint)
            .path(&self.path)
    }
}
