use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::switch::link;

use crate::session::Session;

/// Use a folder that you work on in place of the installed skill
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg link ../skills/pdf")]
pub(crate) struct Args {
    /// The folder of a skill that you are working on
    path: String,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let report = link(
            session.context,
            &session.path(&self.path),
            self.dry_run.into(),
            session.diagnostics,
        )?;
        session.finish(&report)
    }
}
