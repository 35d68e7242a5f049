use std::process::ExitCode;

use skillpkg::ops::Agent;
use skillpkg::ops::agents::{AgentTable, agents};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// List the agents that skillpkg knows, with their folders
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg agents --json")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let table = agents(session.context, session.diagnostics)?;
        session.finish(&table)
    }
}

impl Report for AgentTable {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let row = |agent: &Agent| {
            [
                agent.id.clone(),
                agent.project.as_deref().unwrap_or("-").to_owned(),
                agent.user.as_deref().unwrap_or("-").to_owned(),
                agent.duplicates.to_string(),
            ]
        };
        let rows: Vec<_> = self.agents.iter().map(row).collect();
        terminal.table(
            ["Agent", "Project root", "User root", "With two of a name"],
            &rows,
        );
    }
}
