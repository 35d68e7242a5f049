//! Reading a `requirements.txt`, and the files that it includes.

use std::path::Path;

use super::requirement::{Requirement, file_url};
use super::{Fault, IgnoredSetting, Requirements};
use crate::system::paths::{file_name, real};
use crate::system::text::read_text;

const FILE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: u8 = 4;
const MAX_LINES: usize = 10_000;

/// All the line ends that Python knows beside `\n`, so the installer sees no line that we did not.
const LINE_ENDS: [char; 9] = [
    '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
];

/// What a file's packages are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Requirements,
    Constraints,
}

pub(super) fn read(all: &mut Requirements, skill: &Path, file: &Path) {
    let mut reader = Reader {
        all,
        skill,
        depth: 0,
    };
    reader.include(file, Role::Requirements);
}

struct Reader<'a> {
    all: &'a mut Requirements,
    skill: &'a Path,
    /// How many files are being read.
    depth: u8,
}

impl Reader<'_> {
    fn include(&mut self, file: &Path, role: Role) {
        let Some(text) = self.text_of(file) else {
            let file = file_name(file);
            return self.all.faults.push(Fault::Unreadable { file });
        };
        self.depth += 1;
        for line in logical_lines(&text) {
            self.add_line(file, &line, role);
        }
        self.depth -= 1;
    }

    fn text_of(&self, file: &Path) -> Option<String> {
        let lines = self.all.lines.len() + self.all.faults.len();
        let is_in_skill = real(file).starts_with(real(self.skill));
        if self.depth >= MAX_DEPTH || lines >= MAX_LINES || !is_in_skill {
            return None;
        }
        read_text(file, FILE_BYTES).ok()
    }

    fn add_line(&mut self, file: &Path, line: &str, role: Role) {
        let (flag, value) = split_option(line);
        let beside = file.with_file_name("").join(value);
        match flag {
            "" => {}
            "-r" | "--requirement" => self.include(&beside, role),
            "-c" | "--constraint" => self.include(&beside, Role::Constraints),
            "-e" | "--editable" => self.all.add(self.skill, file, value),
            "-i" | "--index-url" | "--extra-index-url" | "-f" | "--find-links"
                if !value.contains([' ', '\t', '$']) =>
            {
                let place = if beside.exists() {
                    file_url(&beside)
                } else {
                    value.to_owned()
                };
                self.all.index_options.push(format!("{flag} {place}"));
            }
            _ if line.starts_with('-') => {
                let setting = IgnoredSetting::Option(line.to_owned());
                self.all.ignored.push(setting);
            }
            _ if role == Role::Constraints => {
                // A constraint may limit a version, but not say where a package comes from.
                if let Ok(constraint) = Requirement::parse(self.skill, file, line)
                    && constraint.is_from_index()
                {
                    self.all.constraints.push(constraint.text);
                }
            }
            _ => self.all.add(self.skill, file, line),
        }
    }
}

/// A file's lines without comments, and with those that end in `\` joined to the next.
pub(super) fn logical_lines(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace(LINE_ENDS, "\n");
    let mut lines = Vec::new();
    for line in text.lines() {
        // A comment that ends in `\` does not swallow the next line.
        let is_comment = line.trim_start().starts_with('#');
        lines.push(if is_comment { "" } else { line });
    }
    let joined = lines.join("\n").replace("\\\n", " ");
    joined.lines().map(without_comment).collect()
}

fn without_comment(mut line: &str) -> String {
    for mark in [" #", "\t#"] {
        if let Some((before, _comment)) = line.split_once(mark) {
            line = before;
        }
    }
    line.trim().to_owned()
}

/// A line's first word and the rest. A short option needs nothing between the two.
fn split_option(line: &str) -> (&str, &str) {
    let (flag, value) = match line.split_at_checked(2) {
        Some((flag, value)) if flag.starts_with('-') && flag != "--" => (flag, value),
        _ => line.split_once(['=', ' ', '\t']).unwrap_or((line, "")),
    };
    (flag, value.trim())
}
