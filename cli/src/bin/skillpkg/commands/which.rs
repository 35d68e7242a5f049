use std::process::ExitCode;

use serde::Serialize;
use skillpkg::ops::list::{Listed, which};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::{PLAIN, Terminal};

/// Print the folder of the copy of a skill that wins
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg which pdf
  skillpkg which pdf --agent gemini-cli")]
pub(crate) struct Args {
    name: String,
    /// Use this agent's roots, order and rule
    #[arg(short, long)]
    agent: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        session.finish(&Winner(which(session.context, self.agent.as_deref(), &self.name)?))
    }
}

#[derive(Serialize)]
struct Winner(Listed);

impl Report for Winner {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        terminal.stdout(&[(PLAIN, &self.0.path.display())]);
        super::list::details(&self.0, machine)
            .iter()
            .for_each(|(style, line)| terminal.status(&[(*style, line)]));
    }
}
