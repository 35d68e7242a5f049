use std::process::ExitCode;

use skillpkg::ops::Agent;
use skillpkg::ops::agents::{AgentTable, agents};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// List the known agents, and where their skills are installed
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
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let row = |agent: &Agent| {
            [
                agent.id.clone(),
                agent.project.as_deref().unwrap_or("-").to_owned(),
                match self.user_roots.get(&agent.id) {
                    Some(root) => machine.show(root),
                    None => "-".to_owned(),
                },
            ]
        };
        let mut rows: Vec<_> = self.agents.iter().map(row).collect();
        rows.sort();
        terminal.table(["Agent", "In a project", "With -g"], &rows);
    }
}
