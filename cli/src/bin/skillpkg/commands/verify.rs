use std::process::ExitCode;

use skillpkg::ops::verify::{Verified, verify};
use skillpkg::{Error, Machine, Result, plural};

use crate::settings::Session;
use crate::terminal::{BOLD, DIM, Report, Terminal};

/// Check every installed file against the lockfile
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg verify")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, session: &Session, terminal: &mut Terminal) -> Result<ExitCode> {
        terminal.finish(session, &verify(session.context)?)
    }
}

impl Report for Verified {
    fn text(&self, terminal: &mut Terminal, _: &Machine) {
        let sound = self.skills.iter().filter(|skill| skill.state == "ok").count();
        terminal.say(&[
            (BOLD, &format!("Verified {sound} of {}", plural(self.skills.len(), "folder"))),
            (DIM, &format!(" in {}", terminal.elapsed())),
        ]);
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}
