use std::process::ExitCode;

use skillpkg::ops::read::{File, read};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// Print a file of the copy of a skill that wins
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg read pdf
  skillpkg read weekly-report scripts/report.py")]
pub(crate) struct Args {
    name: String,
    /// A path inside the skill [default: its SKILL.md]
    file: Option<std::path::PathBuf>,
    /// Use this agent's roots, order and rule
    #[arg(short, long)]
    agent: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let (agent, file) = (self.agent.as_deref(), self.file.as_deref());
        let file = read(
            session.context,
            agent,
            &self.name,
            file,
            session.diagnostics,
        )?;
        session.finish(&file)
    }
}

impl Report for File {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        terminal.raw(&self.bytes);
    }
}
