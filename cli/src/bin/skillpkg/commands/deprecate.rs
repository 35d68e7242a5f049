use std::process::ExitCode;

use skillpkg::ops::deprecate::{Deprecate, DeprecateReport, deprecate};
use skillpkg::{Machine, Result};
use skillpkg_index_format::{Deprecation, Name};

use crate::errors::ProgramError;
use crate::session::{Report, Session};
use crate::terminal::{BOLD, Terminal};

/// Retire a skill and name its successor
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg deprecate pdf --use documents --reason 'merged into documents'
  skillpkg deprecate pdf --undo")]
pub(crate) struct Args {
    name: Name,
    /// The skill to use in its place
    #[arg(long = "use", value_name = "OTHER", conflicts_with = "undo")]
    successor: Option<Name>,
    /// Why, for those who have it installed
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Take the deprecation back
    #[arg(long)]
    undo: bool,
    /// Change it in this registry [default: the first that has the name]
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        if self.undo && self.reason.is_some() {
            let (flag, other) = ("--reason", "--undo");
            session
                .diagnostics
                .warn(ProgramError::IgnoredWith { flag, other });
        }
        let deprecation = match self.reason {
            Some(reason) if !self.undo => Some(Deprecation::new(reason, self.successor)),
            _ => None,
        };
        let request = Deprecate {
            name: self.name,
            deprecation,
            registry: self.registry,
            dry_run: self.dry_run.into(),
        };
        let report = deprecate(session.context, request, session.diagnostics)?;
        session.finish(&report)
    }
}

impl Report for DeprecateReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let state = match (self.deprecated.is_some(), self.changed, self.dry_run) {
            (true, false, _) => "was already deprecated",
            (true, true, true) => "would be deprecated",
            (true, true, false) => "is now deprecated",
            (false, false, _) => "was not deprecated",
            (false, true, true) => "would no longer be deprecated",
            (false, true, false) => "is no longer deprecated",
        };
        terminal.status(&[(BOLD, &format!("{} {state}", self.name))]);
    }
}
