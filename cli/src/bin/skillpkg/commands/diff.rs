use std::process::ExitCode;

use serde::Serialize;
use skillpkg::ops::Spec;
use skillpkg::ops::diff::{Diff, diff};
use skillpkg::{Machine, Result};

use crate::errors::ProgramError;
use crate::review::{self, markdown};
use crate::session::{Report, Session};
use crate::terminal::{PLAIN, Terminal};

/// Show your edits, or what changes between releases or lockfiles
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg diff pdf
  skillpkg diff pdf@2.0.1 pdf@2.0.4
  skillpkg diff --from main --format markdown")]
pub(crate) struct Args {
    /// NAME for your edits, NAME@VERSION to compare with the locked one, or two of those
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Compare an older lockfile, or the one at a git ref, with the current one
    #[arg(long, value_name = "FILE|REF")]
    from: Option<String>,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// For a pull request
    Markdown,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        if self.format != Format::Text && session.wants_json() {
            return Err(ProgramError::FormatWithJson.into());
        }
        let specs = Spec::parse_all(&self.specs)?;
        let from = self.from.as_deref();
        let report = diff(session.context, &specs, from, session.diagnostics)?;
        match self.format {
            Format::Text => session.finish(&report),
            Format::Markdown => session.finish(&AsMarkdown(report)),
        }
    }
}

impl Report for Diff {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        review::show(terminal, &self.differences);
        review::show_notes(terminal, &self.notes);
        if self.differences.is_empty() && self.is_complete {
            terminal.status(&[(PLAIN, &"No differences")]);
        }
    }
}

#[derive(Serialize)]
struct AsMarkdown(Diff);

impl Report for AsMarkdown {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let Diff {
            differences,
            notes,
            is_complete,
        } = &self.0;
        if differences.is_empty() && !is_complete {
            return;
        }
        let limit = if terminal.is_verbose() {
            usize::MAX
        } else {
            markdown::LIMIT
        };
        terminal.stdout(&[(
            PLAIN,
            &markdown::render(differences, notes, limit).trim_end(),
        )]);
    }
}
