//! Reading a patch.
//!
//! Git and the libraries for this skip any line that they do not understand, so one damaged heading
//! drops a change in silence. Here only the description at the top is free text.

use std::iter::Peekable;
use std::str::SplitInclusive;

use skillpkg_index_format::{SkillPath, limits};

use super::errors::SyntaxFault;
use super::{PatchFault, binary};

const HEADER: &str = "diff --git ";

/// What a patch does to one file.
pub(super) struct Section {
    /// `None` if the file is added.
    pub old: Option<SkillPath>,
    /// `None` if it is deleted.
    pub new: Option<SkillPath>,
    /// `None` if its mode stays.
    pub executable: Option<bool>,
    pub change: Change,
}

pub(super) enum Change {
    Text(Vec<Hunk>),
    /// `old_id` is git's id for the contents that `bytes` replace.
    Binary {
        old_id: String,
        bytes: Vec<u8>,
    },
}

#[derive(Default)]
pub(super) struct Hunk {
    /// The number of its heading's line in the patch.
    pub line: usize,
    /// How many lines of the old file come before it.
    pub start: usize,
    pub old: String,
    pub new: String,
}

/// The text before the first file.
pub(super) fn description(text: &str) -> &str {
    let lines = text.split_inclusive('\n');
    let before = lines.take_while(|line| !line.starts_with(HEADER));
    &text[..before.map(str::len).sum()]
}

pub(super) fn parse(text: &str) -> Result<Vec<Section>, PatchFault> {
    let mut parser = Parser {
        lines: text.split_inclusive('\n').peekable(),
        number: 0,
        binary_bytes: 0,
    };
    if description(text) == text {
        return Err(PatchFault::Empty);
    }
    if !text.ends_with('\n') {
        parser.number = text.lines().count();
        return Err(parser.error(SyntaxFault::NoLineEnd));
    }
    let mut sections = Vec::new();
    while let Some(line) = parser.next() {
        if let Some(names) = line.strip_prefix(HEADER) {
            sections.push(parser.section(names)?);
        } else if is_part_of_a_change(line) || !(sections.is_empty() || line.trim().is_empty()) {
            return Err(parser.unexpected(line));
        }
    }
    Ok(sections)
}

fn is_part_of_a_change(line: &str) -> bool {
    let starts = [
        "@@ -",
        "GIT binary patch",
        "new mode ",
        "new file mode ",
        "deleted file mode ",
        "rename from ",
        "<<<<<<<",
    ];
    starts.iter().any(|start| line.starts_with(start))
}

/// What the lines between `diff --git` and the change say. The first three are as in [`Section`].
struct Header<'a> {
    old: Option<SkillPath>,
    new: Option<SkillPath>,
    executable: Option<bool>,
    /// Git's id for the old contents, or nothing.
    old_id: &'a str,
}

struct Parser<'a> {
    lines: Peekable<SplitInclusive<'a, char>>,
    /// Of the line that was read last.
    number: usize,
    /// The size of the binary files so far.
    binary_bytes: u64,
}

impl<'a> Parser<'a> {
    /// The next line, without its end.
    fn next(&mut self) -> Option<&'a str> {
        self.next_after("")
    }

    /// The rest of the next line, if that starts with `prefix`.
    fn next_after(&mut self, prefix: &str) -> Option<&'a str> {
        let line = self.lines.next_if(|line| line.starts_with(prefix))?;
        self.number += 1;
        line[prefix.len()..].strip_suffix('\n')
    }

    fn error(&self, reason: SyntaxFault) -> PatchFault {
        PatchFault::Syntax {
            line: self.number,
            reason,
        }
    }

    fn unexpected(&self, line: &str) -> PatchFault {
        if line.starts_with("<<<<<<<") {
            self.error(SyntaxFault::MergeConflict)
        } else if line.starts_with("Binary files ") {
            self.error(SyntaxFault::BinaryMissing)
        } else {
            self.error(SyntaxFault::Unexpected)
        }
    }

    /// Reads what follows `diff --git` and its `names`.
    fn section(&mut self, names: &str) -> Result<Section, PatchFault> {
        let Header {
            mut old,
            mut new,
            executable,
            old_id,
        } = self.header(names)?;
        let change = if self.next_after("GIT binary patch").is_some() {
            let (old_id, bytes) = (old_id.to_owned(), self.binary_file()?);
            Change::Binary { old_id, bytes }
        } else if self.file_line("--- ", "a/", &mut old)? {
            if !self.file_line("+++ ", "b/", &mut new)? {
                return Err(self.error(SyntaxFault::NoNewFileLine));
            }
            Change::Text(self.hunks()?)
        } else if old == new && executable.is_none() {
            return Err(self.error(SyntaxFault::NoChange));
        } else {
            Change::Text(Vec::new())
        };
        Ok(Section {
            old,
            new,
            executable,
            change,
        })
    }

    fn header(&mut self, names: &str) -> Result<Header<'a>, PatchFault> {
        // Git names one file twice, except for a rename, which has lines of its own.
        let own = match names.split_at_checked(names.len() / 2) {
            Some((a, b)) if a.replacen("a/", "b/", 1) == b.trim_start() => self.path(a, "a/"),
            _ => Err(self.error(SyntaxFault::NotOneFile)),
        };
        let (mut old, mut new) = (Some(own.clone()), Some(own));
        let (mut executable, mut old_id) = (None, "");
        loop {
            if let Some(mode) = self.next_after("new file mode ") {
                (old, executable) = (None, Some(self.is_executable(mode)?));
            } else if self.next_after("deleted file mode ").is_some() {
                new = None;
            } else if let Some(mode) = self.next_after("new mode ") {
                executable = Some(self.is_executable(mode)?);
            } else if let Some(name) = self.next_after("rename from ") {
                old = Some(self.path(name, ""));
            } else if let Some(name) = self.next_after("rename to ") {
                new = Some(self.path(name, ""));
            } else if let Some(ids) = self.next_after("index ") {
                old_id = ids.split("..").next().unwrap_or_default();
            } else if self.next_after("old mode ").is_none()
                && self.next_after("similarity index ").is_none()
            {
                break;
            }
        }
        Ok(Header {
            old: old.transpose()?,
            new: new.transpose()?,
            executable,
            old_id,
        })
    }

    fn is_executable(&self, mode: &str) -> Result<bool, PatchFault> {
        match mode {
            "100644" => Ok(false),
            "100755" => Ok(true),
            _ => Err(self.error(SyntaxFault::NotRegularFile)),
        }
    }

    /// The path that `name` has after `side`. Git quotes one that is not ASCII.
    fn path(&self, name: &str, side: &'static str) -> Result<SkillPath, PatchFault> {
        let unquoted = gix_quote::ansi_c::undo(name.as_bytes().into());
        let (name, _) = unquoted.map_err(|_| self.error(SyntaxFault::BadQuoting))?;
        let name = str::from_utf8(&name).map_err(|_| self.error(SyntaxFault::NameNotUtf8))?;
        match name.strip_prefix(side) {
            Some(path) => path
                .parse()
                .map_err(|error| self.error(SyntaxFault::BadPath(error))),
            None => Err(self.error(SyntaxFault::NoPrefix(side))),
        }
    }

    /// Reads a `---` or `+++` line, if one is next. It must name the file at `path`, or none.
    fn file_line(
        &mut self,
        mark: &str,
        side: &'static str,
        path: &mut Option<SkillPath>,
    ) -> Result<bool, PatchFault> {
        let Some(name) = self.next_after(mark) else {
            return Ok(false);
        };
        if name == "/dev/null" {
            *path = None;
        } else if Some(self.path(name.trim_end_matches('\t'), side)?) != *path {
            return Err(self.error(SyntaxFault::OtherFile));
        }
        Ok(true)
    }

    fn hunks(&mut self) -> Result<Vec<Hunk>, PatchFault> {
        let mut hunks = Vec::new();
        while let Some(heading) = self.next_after("@@ -") {
            hunks.push(self.hunk(heading)?);
        }
        if hunks.is_empty() {
            return Err(self.error(SyntaxFault::NoHunk));
        }
        Ok(hunks)
    }

    fn hunk(&mut self, heading: &str) -> Result<Hunk, PatchFault> {
        let spans = heading
            .split(" @@")
            .next()
            .and_then(|it| it.split_once(" +"));
        let spans = spans.and_then(|(old, new)| span(old).zip(span(new)));
        let Some(((start, mut old_left), (_, mut new_left))) = spans else {
            return Err(self.error(SyntaxFault::BadHeading));
        };
        let mut hunk = Hunk {
            line: self.number,
            start,
            ..Hunk::default()
        };
        while old_left > 0 || new_left > 0 {
            let Some(line) = self.next() else {
                return Err(self.error(SyntaxFault::EndsInHunk));
            };
            // An editor may have trimmed the space that starts an empty line.
            let (sign, text) = line.split_at_checked(1).unwrap_or((" ", line));
            let (is_old, is_new) = (sign != "+", sign != "-");
            let is_over_count = (is_old && old_left == 0) || (is_new && new_left == 0);
            let has_sign = line.is_empty() || line.starts_with([' ', '-', '+']);
            if !has_sign || is_over_count {
                return Err(self.unexpected(line));
            }
            let end = if self.next_after("\\").is_some() {
                ""
            } else {
                "\n"
            };
            if is_old {
                hunk.old.extend([text, end]);
                old_left -= 1;
            }
            if is_new {
                hunk.new.extend([text, end]);
                new_left -= 1;
            }
        }
        Ok(hunk)
    }

    fn binary_file(&mut self) -> Result<Vec<u8>, PatchFault> {
        if self.next_after("delta ").is_some() {
            return Err(self.error(SyntaxFault::BinaryDelta));
        }
        let size = self.next_after("literal ").and_then(|it| it.parse().ok());
        let size: u64 = size.ok_or_else(|| self.error(SyntaxFault::NoBinarySize))?;
        self.binary_bytes = self.binary_bytes.saturating_add(size);
        if self.binary_bytes > limits::UNPACKED_BYTES {
            return Err(self.error(SyntaxFault::BinaryTooLarge));
        }
        let bytes = binary::inflate(&self.binary_lines()?, size);
        let bytes = bytes.ok_or_else(|| self.error(SyntaxFault::BinaryDamaged))?;
        // Git adds a block that undoes the change.
        if self
            .next_after("literal ")
            .or_else(|| self.next_after("delta "))
            .is_some()
        {
            self.binary_lines()?;
        }
        Ok(bytes)
    }

    fn binary_lines(&mut self) -> Result<Vec<u8>, PatchFault> {
        let mut deflated = Vec::new();
        while let Some(line) = self.next().filter(|line| !line.is_empty()) {
            deflated.extend(binary::decode_line(line).ok_or_else(|| self.unexpected(line))?);
        }
        Ok(deflated)
    }
}

/// How many lines come before a span such as `3,2`, and how many are in it.
fn span(text: &str) -> Option<(usize, usize)> {
    let (first, count) = text.split_once(',').unwrap_or((text, "1"));
    let (first, count): (usize, usize) = (first.parse().ok()?, count.parse().ok()?);
    // An empty span is named by the line before it.
    let before = if count == 0 {
        first
    } else {
        first.checked_sub(1)?
    };
    Some((before, count))
}
