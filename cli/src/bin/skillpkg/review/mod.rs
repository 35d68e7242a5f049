//! What a reviewer is shown: differences and release notes.

pub(crate) mod markdown;

use skillpkg::ops::{Difference, FileDifference, ReleaseNotes, reveal};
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
            terminal.stdout(&[(PLAIN, &format!("  {}", reveal(line)))]);
        }
    }
}

/// Prints every skill's highlights, and then the files.
pub(crate) fn show(terminal: &mut Terminal, differences: &[Difference]) {
    for difference in differences {
        let Difference { name, from, to, .. } = difference;
        terminal.stdout(&[(BOLD, &reveal(&format!("{name} {from} -> {to}")))]);
        for highlight in &difference.highlights {
            terminal.stdout(&[(YELLOW, &reveal(&format!("  ! {highlight}")))]);
        }
    }
    for difference in differences {
        for file in &difference.files {
            show_file(terminal, &difference.name, file);
        }
    }
}

fn show_file(terminal: &mut Terminal, name: &Name, file: &FileDifference) {
    let heading = format!("\n{name}: {} {}", file.change, reveal(&file.path));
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
