use std::process::ExitCode;

use skillpkg::ops::Existing;
use skillpkg::ops::setup::Locking;
use skillpkg::ops::update::{Update, UpdateReport, update};
use skillpkg::{Age, Machine, Result};
use skillpkg_index_format::Name;

use super::setup::ThenSetup;
use crate::review;
use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// Move skills to the newest versions allowed, keeping your edits
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg update --setup
  skillpkg update pdf --latest --diff --dry-run
  skillpkg update pdf --continue")]
pub(crate) struct Args {
    /// The skills to move [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<Name>,
    /// Go past the manifest's ranges, and raise them
    #[arg(long)]
    latest: bool,
    /// Finish an update after you have resolved its conflicts
    #[arg(long = "continue", conflicts_with_all = ["latest", "force", "minimum_age"])]
    continues: bool,
    /// Show what the new releases change
    #[arg(long)]
    diff: bool,
    /// Use this `minimum-age`; 0 takes a new release at once
    #[arg(long, value_name = "AGE")]
    minimum_age: Option<Age>,
    /// Replace folders that you changed or made, after saving a backup
    #[arg(long)]
    force: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    setup: ThenSetup,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let request = Update {
            names: self.names,
            latest: self.latest,
            continues: self.continues,
            diff: self.diff,
            minimum_age: self.minimum_age,
            existing: Existing::of_force_flag(self.force),
            dry_run: self.dry_run.into(),
            setup_hint: self.setup.hint(),
        };
        let report = update(session.context, &request, session.diagnostics)?;
        self.setup
            .finish(session, report, Locking::Refresh, request.dry_run)
    }
}

impl Report for UpdateReport {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        review::show(terminal, &self.differences);
        review::show_notes(terminal, &self.notes);
        self.sync.print(terminal, machine);
    }
}
