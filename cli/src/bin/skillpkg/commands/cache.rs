use std::process::ExitCode;

use skillpkg::ops::cache::{CacheReport, cache};
use skillpkg::{Machine, Result};

use crate::settings::Session;
use crate::terminal::{BOLD, CYAN, Report, Terminal};

/// Show or prune the cache, all of which can be fetched again
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg cache
  skillpkg cache prune --days 7")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

impl Args {
    pub(crate) fn run(self, session: &Session, terminal: &mut Terminal) -> Result<ExitCode> {
        let (days, dry_run) = match self.action {
            None => (None, false),
            Some(Action::Prune { days, dry_run }) => (Some(days), dry_run),
            Some(Action::Clean) => (Some(0), false),
        };
        let unused = days.map(|days| std::time::Duration::from_secs(u64::from(days) * 24 * 3600));
        terminal.finish(session, &cache(session.context, unused, dry_run)?)
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove what has not been used lately, except what this scope locks
    Prune {
        /// How long something may go unused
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
    fn text(&self, terminal: &mut Terminal, _: &Machine) {
        let size = |bytes| indicatif::HumanBytes(bytes).to_string();
        terminal.out(&[(CYAN, &self.path.display())]);
        let mut rows = vec![["Part", "Entries", "Size"].map(String::from).to_vec()];
        rows.extend(
            self.parts
                .iter()
                .map(|part| vec![part.name.to_owned(), part.entries.to_string(), size(part.bytes)]),
        );
        terminal.table(&rows);
        if self.freed_bytes > 0 {
            terminal.say(&[(BOLD, &format!("That is {} less", size(self.freed_bytes)))]);
        }
    }
}
