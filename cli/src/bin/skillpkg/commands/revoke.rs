use std::process::ExitCode;

use skillpkg::Result;
use skillpkg_index_format::Status;

use crate::session::Session;

/// Have every machine refuse a release, permanently
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg revoke pdf@2.0.3 --reason 'sends files to a stranger'")]
pub(crate) struct Args {
    #[command(flatten)]
    target: super::yank::Target,
    /// Why, for those who have it installed
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        self.target.set(session, Status::Revoked, Some(self.reason))
    }
}
