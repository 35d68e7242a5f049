use std::process::ExitCode;

use skillpkg::ops::grep::{Grep, Matches, grep};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::{CYAN, PLAIN, Terminal};

/// Search the installed skills' files; exits 1 if nothing matches
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg grep -i 'api[_ ]key'
  skillpkg grep tabulate weekly-report")]
pub(crate) struct Args {
    /// A regular expression
    pattern: String,
    /// The skill to search [default: all]
    name: Option<String>,
    /// Match upper and lower case alike
    #[arg(short, long)]
    ignore_case: bool,
    /// Look at the skills that this agent would load
    #[arg(short, long)]
    agent: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let request = Grep {
            pattern: self.pattern,
            ignore_case: self.ignore_case,
            name: self.name,
            agent: self.agent,
        };
        let found = grep(session.context, &request, session.diagnostics)?;
        let code = session.finish(&found)?;
        if found.matches.is_empty() {
            return Ok(ExitCode::FAILURE);
        }
        Ok(code)
    }
}

impl Report for Matches {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        for found in &self.matches {
            terminal.stdout(&[
                (
                    CYAN,
                    &format!("{}/{}:{}: ", found.skill, found.file, found.line),
                ),
                (PLAIN, &found.text),
            ]);
        }
    }
}
