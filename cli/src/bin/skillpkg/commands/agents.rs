use std::process::ExitCode;

use skillpkg::ops::list::{AgentTable, agents};
use skillpkg::{Machine, Result};

use crate::settings::Session;
use crate::terminal::{Report, Terminal};

/// List the agents that skillpkg knows, with their folders
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg agents --json")]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, session: &Session, terminal: &mut Terminal) -> Result<ExitCode> {
        terminal.finish(session, &agents(session.context)?)
    }
}

impl Report for AgentTable {
    fn text(&self, terminal: &mut Terminal, _: &Machine) {
        let mut rows = vec![
            ["Agent", "Project root", "User root", "With two of a name"].map(String::from).to_vec(),
        ];
        for agent in &self.agents {
            let [project, user] = [&agent.project, &agent.user]
                .map(|root| root.clone().unwrap_or_else(|| "-".to_owned()));
            rows.push(vec![agent.id.clone(), project, user, agent.duplicates.to_string()]);
        }
        terminal.table(&rows);
    }
}
