use std::process::ExitCode;

use skillpkg::ops::run::command;
use skillpkg::{Code, Error, Result};

use crate::settings::Session;
use crate::terminal::Terminal;

/// Run a skill's script in the skill's environment
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg run weekly-report scripts/report.py --since 2026-03-02
  skillpkg run .claude/skills/weekly-report/scripts/report.py
  skillpkg run weekly-report python -c 'import tabulate'")]
pub(crate) struct Args {
    /// NAME SCRIPT [ARG…], or PATH/TO/SCRIPT [ARG…]; all after the first word is the script's
    #[arg(value_name = "WORDS", required = true, trailing_var_arg = true)]
    words: Vec<std::ffi::OsString>,
}

impl Args {
    pub(crate) fn run(self, session: &Session, terminal: &mut Terminal) -> Result<ExitCode> {
        let command = command(session.context, &self.words)?;
        terminal.notes(session.context.client.take_notes());
        let program = command.get_program().display().to_string();
        skillpkg::hand_over(command).map(ExitCode::from).map_err(|error| {
            Error::new(Code::Io, format!("{program} did not start: {error}"))
                .hint("a script needs a known extension or a `#!` line")
        })
    }
}
