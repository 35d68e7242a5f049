use std::process::ExitCode;

use skillpkg::ops::list::{ListedSkill, which};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::{DIM, PLAIN, Terminal};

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
        let agent = self.agent.as_deref();
        let winner = which(session.context, agent, &self.name, session.diagnostics)?;
        session.finish(&winner)
    }
}

impl Report for ListedSkill {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        terminal.stdout(&[(PLAIN, &self.path.display())]);
        if let Some(id) = &self.plugin {
            terminal.status(&[(DIM, &format!("from the plugin {id}"))]);
        }
        for (style, line) in super::list::details(self, machine) {
            terminal.status(&[(style, &line)]);
        }
    }
}
