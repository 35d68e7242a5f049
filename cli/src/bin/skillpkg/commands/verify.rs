use std::process::ExitCode;

use skillpkg::ops::verify::{FolderState, Verified, verify};
use skillpkg::{Machine, Result, plural};

use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// Check every installed file against the lockfile
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg verify")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let verified = verify(session.context, session.diagnostics)?;
        session.finish(&verified)
    }
}

impl Report for Verified {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let intact = self
            .skills
            .iter()
            .filter(|skill| skill.state == FolderState::Ok)
            .count();
        terminal.summary(&format!(
            "Verified {intact} of {}",
            plural(self.skills.len(), "folder")
        ));
    }
}
