//! Reading a `requirements.txt`, and the files that it includes.

use std::path::Path;

use super::errors::Limit;
use super::requirement::{Requirement, file_url};
use super::{Fault, IgnoredSetting, Requirements};
use crate::system::paths::{RealPath, file_name, is_same_drive, normalize, real, with_slashes};
use crate::system::text::{MAX_BYTES, read_text};

/// These count a file each time that it is included, and so does [`MAX_BYTES`].
pub(super) const MAX_INCLUDES: usize = 100;
pub(super) const MAX_LINES: usize = 100_000;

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
        open: Vec::new(),
        includes: 0,
        bytes: 0,
        lines: 0,
    };
    if let Err(limit) = reader.read(file, Role::Requirements) {
        let file = file_name(file);
        all.faults.push(Fault::TooLarge { file, limit });
    }
}

struct Reader<'a> {
    all: &'a mut Requirements,
    skill: &'a Path,
    /// The files that are being read, the outermost first.
    open: Vec<RealPath>,
    includes: usize,
    bytes: u64,
    lines: usize,
}

impl Reader<'_> {
    fn include(&mut self, file: &Path, role: Role) -> Result<(), Limit> {
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            return Err(Limit::Includes);
        }
        self.read(file, role)
    }

    fn read(&mut self, file: &Path, role: Role) -> Result<(), Limit> {
        let text = match self.text_of(file) {
            Ok(text) => text,
            Err(fault) => {
                self.all.faults.push(fault);
                return Ok(());
            }
        };
        self.bytes += text.len() as u64;
        if self.bytes > MAX_BYTES {
            return Err(Limit::Bytes);
        }
        let lines: Vec<String> = logical_lines(&text).take(MAX_LINES + 1).collect();
        self.lines += lines.len();
        if self.lines > MAX_LINES {
            return Err(Limit::Lines);
        }
        self.open.push(real(file));
        for line in &lines {
            self.add_line(file, line, role)?;
        }
        self.open.pop();
        Ok(())
    }

    fn text_of(&self, file: &Path) -> Result<String, Fault> {
        // A link is called by its own name.
        let shown = || match normalize(file).strip_prefix(self.skill) {
            Ok(inside) => with_slashes(inside),
            Err(_) => file_name(file),
        };
        if !is_same_drive(file, self.skill) || !real(file).starts_with(real(self.skill)) {
            return Err(Fault::IncludeOutside { file: shown() });
        }
        if !file.exists() {
            return Err(Fault::IncludeMissing { file: shown() });
        }
        if self.open.contains(&real(file)) {
            return Err(Fault::IncludeLoop { file: shown() });
        }
        Ok(read_text(file, MAX_BYTES)?)
    }

    fn add_line(&mut self, file: &Path, line: &str, role: Role) -> Result<(), Limit> {
        let (flag, value) = split_option(line);
        let beside = file.with_file_name("").join(value);
        match flag {
            "" => {}
            "-r" | "--requirement" => self.include(&beside, role)?,
            "-c" | "--constraint" => self.include(&beside, Role::Constraints)?,
            "-e" | "--editable" => self.all.add(self.skill, file, value),
            "-i" | "--index-url" | "--extra-index-url" | "-f" | "--find-links"
                if !value.contains([' ', '\t', '$']) =>
            {
                let place = if is_same_drive(&beside, self.skill) && beside.exists() {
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
        Ok(())
    }
}

/// A file's lines without comments, and with those that end in `\` joined to the next. None is empty.
pub(super) fn logical_lines(text: &str) -> impl Iterator<Item = String> {
    let mut lines = text
        .lines()
        .flat_map(|line| line.split(LINE_ENDS))
        .peekable();
    std::iter::from_fn(move || {
        let mut joined = String::new();
        loop {
            let line = lines.next()?;
            // A comment that ends in `\` does not swallow the next line.
            if !line.trim_start().starts_with('#') {
                joined += line;
            }
            if joined.ends_with('\\') && lines.peek().is_some() {
                joined.pop();
                joined.push(' ');
                continue;
            }
            match without_comment(&joined) {
                "" => joined.clear(),
                line => return Some(line.to_owned()),
            }
        }
    })
}

fn without_comment(mut line: &str) -> &str {
    for mark in [" #", "\t#"] {
        if let Some((before, _comment)) = line.split_once(mark) {
            line = before;
        }
    }
    line.trim()
}

/// A line's first word and the rest. A short option needs nothing between the two.
fn split_option(line: &str) -> (&str, &str) {
    let (flag, value) = match line.split_at_checked(2) {
        Some((flag, value)) if flag.starts_with('-') && flag != "--" => (flag, value),
        _ => line.split_once(['=', ' ', '\t']).unwrap_or((line, "")),
    };
    (flag, value.trim())
}
