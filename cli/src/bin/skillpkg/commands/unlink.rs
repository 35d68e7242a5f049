use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::switch::unlink;
use skillpkg_index_format::Name;

use crate::session::Session;

/// Go back from a linked folder to the installed skill
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg unlink pdf")]
pub(crate) struct Args {
    name: Name,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let report = unlink(
            session.context,
            &self.name,
            self.dry_run.into(),
            session.diagnostics,
        )?;
        session.finish(&report)
    }
}
