use std::process::ExitCode;
use std::time::Duration;

use skillpkg::ops::cache::{CacheReport, Part, Prune, cache};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::{BOLD, CYAN, Terminal};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// Show or prune the cache
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg cache
  skillpkg cache prune --days 7")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let (prune, dry_run) = match self.action {
            None => (Prune::Nothing, false),
            Some(Action::Clean) => (Prune::Everything, false),
            Some(Action::Prune { days: 0, dry_run }) => (Prune::Everything, dry_run),
            Some(Action::Prune { days, dry_run }) => (Prune::Unused(DAY * days), dry_run),
        };
        let report = cache(session.context, prune, dry_run.into(), session.diagnostics)?;
        session.finish(&report)
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove what has not been used lately, except what the lockfile has
    Prune {
        /// How long something may go unused; 0 removes everything
        #[arg(long, value_name = "N", default_value_t = 30)]
        days: u32,
        /// Show what would happen, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Remove everything
    Clean,
}

impl Report for CacheReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let size = |bytes| indicatif::HumanBytes(bytes).to_string();
        terminal.stdout(&[(CYAN, &self.path.display())]);
        let row = |part: &Part| {
            [
                part.name.to_owned(),
                part.entries.to_string(),
                size(part.bytes),
            ]
        };
        let rows: Vec<_> = self.parts.iter().map(row).collect();
        terminal.table(["Part", "Entries", "Size"], &rows);
        if self.freed_bytes > 0 {
            let verb = if self.is_dry_run {
                "Would free"
            } else {
                "Freed"
            };
            terminal.status(&[(BOLD, &format!("{verb} {}", size(self.freed_bytes)))]);
        }
    }
}
