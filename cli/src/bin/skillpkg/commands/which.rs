use std::process::ExitCode;

use skillpkg::ops::list::{ListedSkill, which};
use skillpkg::{Machine, Result};

use super::list::{Detail, changes, details};
use crate::session::{Report, Session};
use crate::terminal::{DIM, PLAIN, Terminal};

/// Print the folder that a skill is loaded from
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg which pdf
  skillpkg which pdf --agent gemini-cli")]
pub(crate) struct Args {
    name: String,
    /// Look at the skills that this agent would load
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
        for change in changes(self) {
            terminal.status(&[(DIM, &change)]);
        }
        for (style, line) in details(self, Detail::All, machine) {
            terminal.status(&[(style, &line)]);
        }
    }
}
