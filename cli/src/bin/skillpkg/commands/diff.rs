use std::process::ExitCode;

use skillpkg::ops::diff::{Diff, diff};
use skillpkg::ops::{Difference, FileDifference, Spec};
use skillpkg::{Machine, Result};
use skillpkg_index_format::Name;

use crate::session::{Report, Session};
use crate::terminal::{BOLD, CYAN, GREEN, PLAIN, RED, Terminal, YELLOW};

/// Show your edits, or what changes between releases or lockfiles
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg diff pdf
  skillpkg diff pdf@2.0.1 pdf@2.0.4
  git show main:skillpkg.lock > old.lock && skillpkg diff --from old.lock")]
pub(crate) struct Args {
    /// NAME for your edits, NAME@VERSION to compare with the locked one, or two of those
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Compare this older lockfile with the current one
    #[arg(long, value_name = "OLD.lock")]
    from: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let specs = Spec::parse_all(&self.specs)?;
        let from = self.from.map(|path| session.path(&path));
        let report = diff(
            session.context,
            &specs,
            from.as_deref(),
            session.diagnostics,
        )?;
        session.finish(&report)
    }
}

impl Report for Diff {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        show(terminal, &self.differences);
        if self.differences.is_empty() && self.is_complete {
            terminal.status(&[(PLAIN, &"No differences")]);
        }
    }
}

/// Prints every skill's highlights, and then the files.
pub(super) fn show(terminal: &mut Terminal, differences: &[Difference]) {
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
