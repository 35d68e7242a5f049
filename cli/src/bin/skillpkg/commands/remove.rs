use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::remove::remove;
use skillpkg_index_format::Name;

use crate::session::Session;

/// Remove skills, and the dependencies that nothing else needs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg remove pdf")]
pub(crate) struct Args {
    #[arg(value_name = "NAME", required = true)]
    names: Vec<Name>,
    /// Changes nothing: a folder that you changed is always saved as a backup first
    #[arg(long, hide = true)]
    force: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let report = remove(
            session.context,
            &self.names,
            self.dry_run.into(),
            session.diagnostics,
        )?;
        session.finish(&report)
    }
}
