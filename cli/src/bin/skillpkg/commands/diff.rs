use std::process::ExitCode;

use skillpkg::ops::Spec;
use skillpkg::ops::diff::{Diff, Difference, diff};
use skillpkg::{Machine, Result};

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
        let specs: Vec<Spec> = self
            .specs
            .iter()
            .map(|spec| Spec::parse(spec))
            .collect::<Result<_>>()?;
        let from = self.from.map(|path| session.path(&path));
        session.finish(&diff(session.context, &specs, from.as_deref())?)
    }
}

impl Report for Diff {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        show(terminal, &self.differences);
        if self.differences.is_empty() {
            terminal.status(&[(PLAIN, &"No differences")]);
        }
    }
}

pub(super) fn show(terminal: &mut Terminal, differences: &[Difference]) {
    for Difference {
        name,
        from,
        to,
        highlights,
        ..
    } in differences
    {
        terminal.stdout(&[(BOLD, &format!("{name} {from} -> {to}"))]);
        highlights
            .iter()
            .for_each(|line| terminal.stdout(&[(YELLOW, &format!("  ! {line}"))]));
    }
    for (name, file) in differences
        .iter()
        .flat_map(|one| one.files.iter().map(|file| (&one.name, file)))
    {
        let binary = if file.patch.is_none() {
            " (binary)"
        } else {
            ""
        };
        terminal.stdout(&[(
            BOLD,
            &format!("\n{name}: {} {}{binary}", file.change, file.path),
        )]);
        for line in file.patch.iter().flat_map(|patch| patch.lines()) {
            let style = match line.as_bytes().first() {
                Some(b'+') => GREEN,
                Some(b'-') => RED,
                Some(b'@') => CYAN,
                _ => PLAIN,
            };
            // A reviewer must see what a terminal would hide.
            let hidden = |c: char| {
                c != '\t'
                    && c.escape_debug().to_string().starts_with("\\u")
                    && !matches!(c, '\u{300}'..='\u{1dff}' | '\u{fe0f}' | '\u{200d}')
            };
            let line: String = line
                .chars()
                .map(|c| {
                    if hidden(c) {
                        c.escape_unicode().to_string()
                    } else {
                        c.into()
                    }
                })
                .collect();
            terminal.stdout(&[(style, &line)]);
        }
    }
}
