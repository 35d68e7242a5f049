use std::process::ExitCode;

use skillpkg::ops::verify::{Verified, verify};
use skillpkg::{Error, Machine, Result, plural};

use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// Check every installed file against the lockfile
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg verify")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        session.finish(&verify(session.context)?)
    }
}

impl Report for Verified {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let sound = self.skills.iter().filter(|skill| skill.state == "ok").count();
        terminal.summary(&format!("Verified {sound} of {}", plural(self.skills.len(), "folder")));
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}
