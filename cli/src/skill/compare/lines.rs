//! Comparing and merging texts line by line, in time that grows with their length.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// How many unchanged lines a patch shows on each side of a change.
const CONTEXT: usize = 3;

/// Lines of the old text, and those of the new one that replace them.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

pub(crate) fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

fn changes(old: &[&[u8]], new: &[&[u8]]) -> Vec<Change> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    let changes = diff.hunks().map(|hunk| Change {
        old: widen(hunk.before),
        new: widen(hunk.after),
    });
    changes.collect()
}

/// A unified diff of the file at `path`, as `diff` shows it.
pub(crate) fn patch(path: &str, old: &str, new: &str) -> String {
    let (a, b) = (file_name("a", path), file_name("b", path));
    let mut patch = format!("--- {a}\n+++ {b}\n");
    for line in hunks(old, new).split_inclusive('\n') {
        // The released format has no space before an empty line of context.
        patch += if line == " \n" { "\n" } else { line };
    }
    patch
}

/// The part of a unified diff that follows the file's names.
pub(crate) fn hunks(old: &str, new: &str) -> String {
    let (old, new) = (lines(old.as_bytes()), lines(new.as_bytes()));
    let mut patch = String::new();
    let is_near = |a: &Change, b: &Change| b.old.start - a.old.end <= 2 * CONTEXT;
    for hunk in changes(&old, &new).chunk_by(is_near) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let before = first.old.start.min(CONTEXT);
        let after = (old.len() - last.old.end).min(CONTEXT);
        let old_span = span(first.old.start - before..last.old.end + after);
        let new_span = span(first.new.start - before..last.new.end + after);
        patch += &format!("@@ -{old_span} +{new_span} @@\n");
        let mut shown = first.old.start - before;
        for change in hunk {
            push_lines(&mut patch, ' ', &old[shown..change.old.start]);
            push_lines(&mut patch, '-', &old[change.old.clone()]);
            push_lines(&mut patch, '+', &new[change.new.clone()]);
            shown = change.old.end;
        }
        push_lines(&mut patch, ' ', &old[shown..shown + after]);
    }
    patch
}

/// A name that could be misread is quoted, as git does it.
fn file_name(side: &str, path: &str) -> String {
    let name = format!("{side}/{path}");
    if name.contains(['\n', '\r', '\t', '"', '\\']) {
        return format!("{name:?}");
    }
    name
}

/// Lines as a hunk's heading names them.
fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn push_lines(patch: &mut String, sign: char, lines: &[&[u8]]) {
    for line in lines {
        patch.push(sign);
        *patch += &String::from_utf8_lossy(line);
        if !line.ends_with(b"\n") {
            *patch += "\n\\ No newline at end of file\n";
        }
    }
}

/// One side of a merge.
struct MergeCursor<'a> {
    lines: Vec<&'a [u8]>,
    /// Its changes to the base that have not been taken yet, the last first.
    changes: Vec<Change>,
    /// The last that was taken, or an empty one at the start.
    taken: Change,
}

impl<'a> MergeCursor<'a> {
    fn new(base: &[&[u8]], text: &'a [u8]) -> Self {
        let lines = lines(text);
        let mut changes = changes(base, &lines);
        changes.reverse();
        let taken = Change {
            old: 0..0,
            new: 0..0,
        };
        Self {
            lines,
            changes,
            taken,
        }
    }

    fn next_start(&self) -> Option<usize> {
        self.changes.last().map(|change| change.old.start)
    }

    /// Takes the next change if it starts by the base's line `end`, and returns where it ends.
    fn take_up_to(&mut self, end: usize) -> Option<usize> {
        self.taken = self.changes.pop_if(|change| change.old.start <= end)?;
        Some(self.taken.old.end)
    }

    /// Where a line of the base is here. It must lie between the changes taken and the others.
    fn position(&self, line: usize) -> usize {
        self.taken.new.end + (line - self.taken.old.end)
    }
}

/// A stretch of the result of a merge.
pub(super) enum Piece<'a> {
    Merged(Vec<&'a [u8]>),
    /// The sides change the same or adjacent lines in different ways.
    Conflict {
        ours: Vec<&'a [u8]>,
        theirs: Vec<&'a [u8]>,
    },
}

/// The three-way merge, or `None` if it has a conflict.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let mut merged = Vec::new();
    for piece in pieces(base, ours, theirs) {
        let Piece::Merged(lines) = piece else {
            return None;
        };
        merged.extend(lines);
    }
    Some(merged.concat())
}

/// The three-way merge, with its conflicts.
pub(super) fn pieces<'a>(base: &'a [u8], ours: &'a [u8], theirs: &'a [u8]) -> Vec<Piece<'a>> {
    let base = lines(base);
    let (mut ours, mut theirs) = (
        MergeCursor::new(&base, ours),
        MergeCursor::new(&base, theirs),
    );
    let mut pieces = Vec::new();
    let mut end = 0;
    while let Some(start) = ours
        .next_start()
        .into_iter()
        .chain(theirs.next_start())
        .min()
    {
        pieces.push(Piece::Merged(base[end..start].to_vec()));
        let (our_start, their_start) = (ours.position(start), theirs.position(start));
        end = start;
        while let Some(taken) = ours.take_up_to(end).or_else(|| theirs.take_up_to(end)) {
            end = end.max(taken);
        }
        let old = &base[start..end];
        let our_lines = &ours.lines[our_start..ours.position(end)];
        let their_lines = &theirs.lines[their_start..theirs.position(end)];
        if our_lines == old {
            pieces.push(Piece::Merged(their_lines.to_vec()));
        } else if their_lines == old || their_lines == our_lines {
            pieces.push(Piece::Merged(our_lines.to_vec()));
        } else {
            pieces.extend(narrow_conflict(our_lines, their_lines));
        }
    }
    pieces.push(Piece::Merged(base[end..].to_vec()));
    pieces
}

/// A conflict, between the lines that both of its sides start and end with.
fn narrow_conflict<'a>(ours: &[&'a [u8]], theirs: &[&'a [u8]]) -> [Piece<'a>; 3] {
    let start = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
    let (before, ours, theirs) = (&ours[..start], &ours[start..], &theirs[start..]);
    let backwards = ours.iter().rev().zip(theirs.iter().rev());
    let shared = backwards.take_while(|(a, b)| a == b).count();
    let (ours, after) = ours.split_at(ours.len() - shared);
    [
        Piece::Merged(before.to_vec()),
        Piece::Conflict {
            ours: ours.to_vec(),
            theirs: theirs[..theirs.len() - shared].to_vec(),
        },
        Piece::Merged(after.to_vec()),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each character is a line.
    fn merged(base: &str, ours: &str, theirs: &str) -> Option<String> {
        let [base, ours, theirs] = [base, ours, theirs]
            .map(|text| Vec::from_iter(text.bytes().flat_map(|byte| [byte, b'\n'])));
        let merged = String::from_utf8(merge(&base, &ours, &theirs)?).unwrap();
        Some(merged.replace('\n', ""))
    }

    #[test]
    fn changes_with_a_line_between_them_are_merged() {
        assert_eq!(merged("abc", "Abc", "abC").unwrap(), "AbC");
        assert_eq!(merged("abcde", "xyabde", "abcdez").unwrap(), "xyabdez");
        assert_eq!(merged("abcde", "aXcde", "aXcd").unwrap(), "aXcd");
        assert_eq!(merged("", "", "a").unwrap(), "a");
    }

    #[test]
    fn changes_that_overlap_or_touch_conflict() {
        assert_eq!(merged("abc", "aXc", "aYc"), None);
        assert_eq!(merged("abc", "Abc", "aBc"), None);
        assert_eq!(merged("abc", "abcx", "abcy"), None);
        assert_eq!(merged("abcde", "ae", "abXde"), None);
        assert_eq!(merged("", "a", "b"), None);
    }

    #[test]
    fn a_patch_has_context_and_marks_a_missing_line_end() {
        let old = "1\n2\n\n4\n5\n6\n7\n8\n9\n10";
        let new = "0\n1\n2\n\n4\n5\n6\n7\n8\n9\n10\n";
        let expected = "--- a/f\n+++ b/f\n@@ -1,3 +1,4 @@\n+0\n 1\n 2\n\n\
            @@ -7,4 +8,4 @@\n 7\n 8\n 9\n-10\n\\ No newline at end of file\n+10\n";
        assert_eq!(patch("f", old, new), expected);
        assert_eq!(
            patch("f", "", "a\n"),
            "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+a\n"
        );
    }
}
