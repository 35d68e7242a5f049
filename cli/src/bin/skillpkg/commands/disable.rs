use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::switch::disable;
use skillpkg_index_format::Name;

use crate::session::Session;

/// Switch skills or bundles off, in this checkout only
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg disable pdf frontend")]
pub(crate) struct Args {
    #[arg(value_name = "NAME", required = true)]
    names: Vec<Name>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let report = disable(
            session.context,
            &self.names,
            self.dry_run.into(),
            session.diagnostics,
        )?;
        session.finish(&report)
    }
}
