//! A file that could not be merged: marking it for the user, and reading what they made of it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use skillpkg_index_format::Digest;

use super::lines::{Piece, lines, pieces};
use super::merge::{is_binary, saved_like};
use crate::system::words::plural;

const START: &[u8] = b"<<<<<<< yours";
const MIDDLE: &[u8] = b"=======";
const END: &[u8] = b">>>>>>> new release";
const ADVICE: &[u8] = b"This file is binary. Replace it with one of the files beside it.\n";

/// How much of a file's conflicts a message shows.
const SHOWN_CONFLICTS: usize = 3;
const SHOWN_LINES: usize = 8;
const SHOWN_CHARACTERS: usize = 200;

/// A file on which the user, or their patch, and the new release disagree.
#[derive(Debug, Clone)]
pub(crate) struct FileConflict {
    /// Its path in the skill.
    pub file: PathBuf,
    pub kind: ConflictKind,
    /// `None` if no choice of contents can settle it.
    pub sides: Option<Arc<Sides>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ConflictKind {
    BothEdited,
    BothAdded,
    DeletedHere,
    DeletedInRelease,
    /// The old release, which is the base of a merge, is not available.
    NoBase,
    TooLarge,
}

/// The versions of a file. One that is `None` does not exist.
#[derive(Debug)]
pub(crate) struct Sides {
    pub base: Option<Vec<u8>>,
    pub ours: Option<Vec<u8>>,
    pub theirs: Option<Vec<u8>>,
}

/// What the user has decided on for a file.
pub(crate) enum Settlement {
    Contents(Vec<u8>),
    Deleted,
}

/// A file's lines with conflict markers.
#[derive(Default)]
struct Marked {
    lines: Vec<Vec<u8>>,
    /// The lines of the two sides of each conflict. A marker is before, between and after them.
    conflicts: Vec<[Range<usize>; 2]>,
}

impl Sides {
    /// It is the same for as long as neither side changes.
    pub(crate) fn digest(&self) -> Digest {
        let [ours, theirs] = [&self.ours, &self.theirs].map(|it| it.as_ref().map(Digest::of));
        let name = |side: Option<Digest>| side.map(|it| it.to_string()).unwrap_or_default();
        Digest::of(format!("{} {}", name(ours), name(theirs)))
    }

    pub(crate) fn is_binary(&self) -> bool {
        self.ours.iter().chain(&self.theirs).any(|it| is_binary(it))
    }

    pub(crate) fn has_deletion(&self) -> bool {
        self.ours.is_none() || self.theirs.is_none()
    }

    /// The file with conflict markers. For a binary file it is only the markers, around advice.
    pub(crate) fn marked(&self) -> Vec<u8> {
        self.mark().lines.concat()
    }

    fn mark(&self) -> Marked {
        let mut marked = Marked::default();
        if self.is_binary() {
            marked.push_conflict(&[ADVICE], &[]);
            return marked;
        }
        let theirs = self.theirs.as_deref().unwrap_or_default();
        let ours = self.ours.as_deref().unwrap_or_default();
        let ours = saved_like(self.base.as_deref().unwrap_or(theirs), ours);
        if !self.has_deletion() {
            let base = self.base.as_deref().unwrap_or_default();
            marked.push_pieces(pieces(base, &ours, theirs));
        }
        // The user must still have something to decide.
        if marked.conflicts.is_empty() {
            marked = Marked::default();
            marked.push_conflict(&lines(&ours), &lines(theirs));
        }
        marked
    }

    /// The start of the first few conflicts, with their lines' numbers in the marked file.
    pub(crate) fn excerpt(&self) -> Vec<String> {
        let mut shown = Vec::new();
        if self.is_binary() {
            return shown;
        }
        let marked = self.mark();
        for [ours, theirs] in marked.conflicts.iter().take(SHOWN_CONFLICTS) {
            for side in [ours, theirs] {
                let end = side.end.min(side.start + SHOWN_LINES);
                shown.extend((side.start - 1..end).map(|index| marked.numbered(index)));
                if end < side.end {
                    shown.push(format!("     | ({})", plural(side.end - end, "more line")));
                }
            }
            shown.push(marked.numbered(theirs.end));
        }
        if marked.conflicts.len() > SHOWN_CONFLICTS {
            let count = marked.conflicts.len() - SHOWN_CONFLICTS;
            shown.push(format!("and {}", plural(count, "more conflict")));
        }
        shown
    }

    /// What the user means by a marked file that they have saved as `bytes`, unless it is not
    /// settled. A side may itself have lines that look like markers.
    pub(crate) fn settled_by(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let sides = || self.ours.iter().chain(&self.theirs);
        if sides().any(|side| side == bytes) {
            return Some(bytes.to_vec());
        }
        // No marker would be seen in a text that was saved as UTF-16.
        if is_binary(bytes) && !self.is_binary() {
            return None;
        }
        if self.is_binary() && memchr::memmem::find(bytes, ADVICE.trim_ascii()).is_some() {
            return None;
        }
        let bytes = saved_like(sides().next_back()?, bytes);
        for marker in [START, MIDDLE, END] {
            let count = |text: &[u8]| {
                let lines = lines(text).into_iter();
                lines.filter(|it| it.trim_ascii() == marker).count()
            };
            if sides().all(|side| count(&bytes) > count(side)) {
                return None;
            }
        }
        Some(bytes.into_owned())
    }
}

impl Marked {
    fn push_pieces(&mut self, pieces: Vec<Piece>) {
        for piece in pieces {
            match piece {
                Piece::Merged(lines) => self.lines.extend(lines.into_iter().map(<[u8]>::to_vec)),
                Piece::Conflict { ours, theirs } => self.push_conflict(&ours, &theirs),
            }
        }
    }

    fn push_conflict(&mut self, ours: &[&[u8]], theirs: &[&[u8]]) {
        let sides = [self.push_side(START, ours), self.push_side(MIDDLE, theirs)];
        self.push_line(END);
        self.conflicts.push(sides);
    }

    fn push_side(&mut self, marker: &[u8], lines: &[&[u8]]) -> Range<usize> {
        self.push_line(marker);
        let start = self.lines.len();
        for line in lines {
            self.push_line(line);
        }
        start..self.lines.len()
    }

    fn push_line(&mut self, line: &[u8]) {
        let text = line.strip_suffix(b"\n").unwrap_or(line);
        self.lines.push([text, b"\n"].concat());
    }

    fn numbered(&self, index: usize) -> String {
        let line = String::from_utf8_lossy(self.lines[index].trim_ascii_end());
        let mut shown: String = line.chars().take(SHOWN_CHARACTERS).collect();
        if shown.len() < line.len() {
            shown.push('…');
        }
        format!("{:>4} | {shown}", index + 1).trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides(base: &str, ours: &str, theirs: &str) -> Sides {
        let [base, ours, theirs] = [base, ours, theirs].map(|it| Some(it.as_bytes().to_vec()));
        Sides { base, ours, theirs }
    }

    fn marked(sides: &Sides) -> String {
        String::from_utf8(sides.marked()).unwrap()
    }

    #[test]
    fn only_the_lines_that_differ_are_marked() {
        let sides = sides("a\nb\nc\nd\ne", "a\nx\n1\nd\ne", "a\nx\n2\nd\nE");
        let expected = "a\nx\n<<<<<<< yours\n1\n=======\n2\n>>>>>>> new release\nd\nE";
        assert_eq!(marked(&sides), expected);
        assert_eq!(sides.excerpt()[..2], ["   3 | <<<<<<< yours", "   4 | 1"]);
    }

    #[test]
    fn a_deletion_conflicts_with_the_whole_file() {
        let sides = Sides {
            theirs: None,
            ..sides("a\n", "a\nb", "")
        };
        let expected = "<<<<<<< yours\na\nb\n=======\n>>>>>>> new release\n";
        assert_eq!(marked(&sides), expected);
    }

    #[test]
    fn a_file_is_settled_once_every_marker_of_ours_is_gone() {
        let sides = sides(
            "Heading\n=======\n0\n",
            "Heading\n=======\n1\n",
            "Heading\n=======\n2\n",
        );
        let settled = |text: &str| sides.settled_by(text.as_bytes());
        assert_eq!(settled(&marked(&sides)), None);
        assert_eq!(settled(&marked(&sides).replace('\n', "\r\n")), None);
        assert_eq!(settled("Heading\n=======\n1\n=======\n2\n"), None);
        assert_eq!(settled("H\0e\0"), None);
        let from_notepad = settled("\u{feff}Heading\r\n=======\r\n3\r\n");
        assert_eq!(from_notepad.unwrap(), b"Heading\n=======\n3\n");
    }
}
