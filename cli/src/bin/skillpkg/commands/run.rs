use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::run::command;

use crate::session::Session;

/// Run a skill's script in the skill's environment
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg run weekly-report scripts/report.py --since 2026-03-02
  skillpkg run .claude/skills/weekly-report/scripts/report.py
  skillpkg run weekly-report python -c 'import tabulate'
  skillpkg run docx node my-report.js")]
pub(crate) struct Args {
    /// Give `python` the packages of this script of the skill
    #[arg(long, value_name = "SCRIPT")]
    packages_of: Option<std::path::PathBuf>,
    /// NAME SCRIPT [ARG…], or PATH/TO/SCRIPT [ARG…]; all after the first word is the script's
    #[arg(value_name = "WORDS", required = true, trailing_var_arg = true)]
    words: Vec<std::ffi::OsString>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let packages_of = self.packages_of.as_deref();
        let command = command(
            session.context,
            &self.words,
            packages_of,
            session.diagnostics,
        )?;
        session.hand_over(command)
    }
}
