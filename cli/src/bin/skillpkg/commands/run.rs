use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::run::command;

use crate::errors::ProgramError;
use crate::session::Session;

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
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let command = command(session.context, &self.words, session.diagnostics)?;
        session.print_diagnostics();
        let program = command.get_program().into();
        match skillpkg::hand_over(command) {
            Ok(code) => Ok(ExitCode::from(code)),
            Err(cause) => Err(ProgramError::DidNotStart { program, cause }.into()),
        }
    }
}
