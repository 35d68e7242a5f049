use std::ffi::OsString;
use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::exec::command;
use skillpkg_registry::platform::hand_over;

use crate::errors::ProgramError;
use crate::session::Session;

/// Start an agent so that its `python` finds each skill's packages
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg exec -- claude
  skillpkg exec python .claude/skills/weekly-report/scripts/report.py")]
pub(crate) struct Args {
    /// The command and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(mut self, session: &mut Session) -> Result<ExitCode> {
        let program = self.words.remove(0);
        session.print_diagnostics();
        let cause = hand_over(command(session.context.machine, &program, &self.words)?);
        Err(ProgramError::NoSuchCommand { program, cause }.into())
    }
}
