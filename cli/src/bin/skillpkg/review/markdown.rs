//! Differences as the text of a pull request.
//!
//! All that comes from a skill or a publisher is inside a code block that it cannot close. So it
//! can show no link or image, mention nobody and hide nothing.

use std::collections::BTreeSet;

use skillpkg::ops::{Difference, FileDifference, ReleaseNotes, reveal};
use skillpkg::{plural, some_of};
use skillpkg_index_format::Name;

/// GitHub takes 65,536 characters as the text of a pull request.
pub(crate) const LIMIT: usize = 60_000;

/// Every skill's highlights and notes, and then the files. What would pass `limit` is counted.
///
/// Room goes first to the highlights of all skills, then to their lists of files and their notes,
/// and last to the patches.
pub(crate) fn render(differences: &[Difference], notes: &[ReleaseNotes], limit: usize) -> String {
    if differences.is_empty() {
        return "No skill has changed.\n".to_owned();
    }
    let mut page = Page {
        room: limit,
        left_out: Vec::new(),
    };
    let mut summaries = vec![String::new(); differences.len()];
    let mut without_highlights = Vec::new();
    for (difference, shown) in differences.iter().zip(&mut summaries) {
        if !page.replace(shown, summary(difference, Vec::new()), &difference.name) {
            without_highlights.push(&difference.name);
        }
    }
    for (difference, shown) in differences.iter().zip(&mut summaries) {
        if !shown.is_empty() {
            let whole = summary(difference, details(difference, notes));
            page.replace(shown, whole, &difference.name);
        }
    }
    let mut text = summaries.concat();
    for difference in differences {
        for changed in &difference.files {
            let mut shown = String::new();
            page.replace(&mut shown, file(difference, changed), &difference.name);
            text += &shown;
        }
    }
    text + &footer(&page.left_out, &without_highlights)
}

struct Page<'a> {
    /// How many more bytes fit.
    room: usize,
    /// The skill of each part that did not fit.
    left_out: Vec<&'a Name>,
}

impl<'a> Page<'a> {
    /// Puts `part` in place of what is `shown`, and returns whether there was room for that.
    fn replace(&mut self, shown: &mut String, part: String, skill: &'a Name) -> bool {
        let Some(room) = (self.room + shown.len()).checked_sub(part.len()) else {
            self.left_out.push(skill);
            return false;
        };
        self.room = room;
        *shown = part;
        true
    }
}

fn footer(left_out: &[&Name], without_highlights: &[&Name]) -> String {
    if left_out.is_empty() {
        return String::new();
    }
    let names = |names: &[&Name]| {
        let distinct = BTreeSet::from_iter(names);
        some_of(distinct.iter().map(|name| format!("`{name}`")))
    };
    let parts = plural(left_out.len(), "part");
    let mut text = format!(
        "**Too long to show here: {parts} of {}.** ",
        names(left_out)
    );
    if !without_highlights.is_empty() {
        text += &format!(
            "That includes the highlights of {}. ",
            names(without_highlights)
        );
    }
    text + "Run the same command with `--verbose` to see all.\n"
}

/// A skill's heading and highlights, and then `details`.
fn summary(difference: &Difference, details: Vec<String>) -> String {
    let Difference { name, from, to, .. } = difference;
    let mut lines = vec![format!("{from} -> {to}")];
    lines.extend(difference.highlights.iter().map(|it| format!("! {it}")));
    lines.extend(details);
    format!("### `{name}`\n\n{}", block("text", &lines))
}

/// A skill's list of files, and its notes.
fn details(difference: &Difference, notes: &[ReleaseNotes]) -> Vec<String> {
    let mut lines = Vec::new();
    for file in &difference.files {
        lines.push(format!("{} {}", file.change, file.path));
    }
    for notes in notes.iter().filter(|notes| notes.name == difference.name) {
        lines.extend([String::new(), format!("Notes of {}", notes.version)]);
        lines.extend(notes.text.lines().map(|line| format!("  {line}")));
    }
    lines
}

fn file(difference: &Difference, file: &FileDifference) -> String {
    let mut lines = vec![format!(
        "{}: {} {}",
        difference.name, file.change, file.path
    )];
    match &file.patch {
        Some(patch) => lines.extend(patch.lines().map(str::to_owned)),
        None => lines[0] += " (binary)",
    }
    block("diff", &lines)
}

/// A fence ends only at one that is as long, and this is longer than any in `lines`.
fn block(language: &str, lines: &[String]) -> String {
    let mut text = String::new();
    for line in lines {
        text += &reveal(line);
        text.push('\n');
    }
    let longest = text.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or_default().max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n\n")
}
