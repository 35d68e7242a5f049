//! Differences as the text of a pull request.
//!
//! All that comes from a skill or a publisher is inside a code block that it cannot close. So it
//! can show no link or image, mention nobody and hide nothing.

use skillpkg::ops::{Difference, FileDifference, ReleaseNotes};
use skillpkg::plural;

use super::reveal;

/// GitHub takes 65,536 characters as the text of a pull request.
pub(crate) const LIMIT: usize = 60_000;

/// Every skill's highlights and notes, and then the files. What would pass `limit` is counted.
pub(crate) fn render(differences: &[Difference], notes: &[ReleaseNotes], limit: usize) -> String {
    if differences.is_empty() {
        return "No skill has changed.\n".to_owned();
    }
    let mut parts = Vec::new();
    for difference in differences {
        parts.push(summary(difference, notes));
    }
    for difference in differences {
        parts.extend(difference.files.iter().map(|it| file(difference, it)));
    }
    let mut text = String::new();
    let mut left_out = 0;
    for part in parts {
        if text.len() + part.len() <= limit {
            text += &part;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        let parts = plural(left_out, "part");
        text += &format!(
            "**Too long to show here: {parts}.** Run `skillpkg diff --from` to review all.\n"
        );
    }
    text
}

fn summary(difference: &Difference, notes: &[ReleaseNotes]) -> String {
    let Difference { name, from, to, .. } = difference;
    let mut lines = vec![format!("{from} -> {to}")];
    lines.extend(difference.highlights.iter().map(|it| format!("! {it}")));
    lines.extend(
        difference
            .files
            .iter()
            .map(|it| format!("{} {}", it.change, it.path)),
    );
    for notes in notes.iter().filter(|notes| notes.name == *name) {
        lines.extend([String::new(), format!("Notes of {}", notes.version)]);
        lines.extend(notes.text.lines().map(|line| format!("  {line}")));
    }
    format!("### `{name}`\n\n{}", block("text", &lines))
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
        text += &reveal(line).replace('\r', "\\r").replace('\n', "\\n");
        text.push('\n');
    }
    let longest = text.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or_default().max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n\n")
}
