use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::switch::enable;
use skillpkg_index_format::Name;

use crate::session::Session;

/// Switch skills or bundles on, in this checkout only
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg enable data-tools")]
pub(crate) struct Args {
    #[arg(value_name = "NAME", required = true)]
    names: Vec<Name>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let report = enable(
            session.context,
            &self.names,
            self.dry_run.into(),
            session.diagnostics,
        )?;
        session.finish(&report)
    }
}
