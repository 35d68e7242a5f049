//! What a reviewer is shown: differences and release notes.

pub(crate) mod markdown;

use skillpkg::ops::{Difference, FileDifference, ReleaseNotes};
use skillpkg_index_format::Name;

use crate::terminal::{BOLD, CYAN, GREEN, PLAIN, RED, Terminal, YELLOW};

pub(crate) fn show_notes(terminal: &mut Terminal, notes: &[ReleaseNotes]) {
    for ReleaseNotes {
        name,
        version,
        text,
    } in notes
    {
        terminal.stdout(&[(BOLD, &format!("Notes of {name} {version}"))]);
        for line in text.lines() {
            terminal.stdout(&[(PLAIN, &format!("  {line}"))]);
        }
    }
}

/// Prints every skill's highlights, and then the files.
pub(crate) fn show(terminal: &mut Terminal, differences: &[Difference]) {
    for difference in differences {
        let Difference { name, from, to, .. } = difference;
        terminal.stdout(&[(BOLD, &format!("{name} {from} -> {to}"))]);
        for highlight in &difference.highlights {
            terminal.stdout(&[(YELLOW, &format!("  ! {highlight}"))]);
        }
    }
    for difference in differences {
        for file in &difference.files {
            show_file(terminal, &difference.name, file);
        }
    }
}

fn show_file(terminal: &mut Terminal, name: &Name, file: &FileDifference) {
    let heading = format!("\n{name}: {} {}", file.change, file.path);
    let Some(patch) = &file.patch else {
        return terminal.stdout(&[(BOLD, &format!("{heading} (binary)"))]);
    };
    terminal.stdout(&[(BOLD, &heading)]);
    for line in patch.lines() {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => CYAN,
            _ => PLAIN,
        };
        terminal.stdout(&[(style, &reveal(line))]);
    }
}

/// A line with each character that a terminal would hide spelled out, for a reviewer to see.
fn reveal(line: &str) -> String {
    if line.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return line.to_owned();
    }
    let mut shown = String::new();
    for c in line.chars() {
        let is_unprintable = c.escape_debug().to_string().starts_with("\\u");
        let is_part_of_a_letter = matches!(c, '\u{300}'..='\u{1dff}' | '\u{fe0f}' | '\u{200d}');
        if is_unprintable && !is_part_of_a_letter {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}
