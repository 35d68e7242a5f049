use std::process::ExitCode;

use skillpkg::ops::Spec;
use skillpkg::ops::read::{File, Read, read};
use skillpkg::{Machine, Result};

use crate::errors::ProgramError;
use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// Print a file of an installed skill, a release or a source
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg read pdf
  skillpkg read weekly-report scripts/report.py
  skillpkg read pdf@2.0.1
  skillpkg read obra/superpowers --skill brainstorming")]
pub(crate) struct Args {
    /// An installed skill, or anything that `install` takes
    #[arg(value_name = "SPEC")]
    name: String,
    /// A path inside the skill [default: its SKILL.md]
    file: Option<std::path::PathBuf>,
    /// Look at the skills that this agent would load
    #[arg(short, long)]
    agent: Option<String>,
    /// Read this skill of a repository, folder or archive
    #[arg(short, long, value_name = "NAME")]
    skill: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let request = Read {
            spec: &self.name,
            file: self.file.as_deref(),
            agent: self.agent.as_deref(),
            skill: self.skill.as_ref(),
        };
        if self.skill.is_some() && !matches!(Spec::parse(&self.name)?, Spec::Source(_)) {
            return Err(ProgramError::SkillNeedsSource.into());
        }
        let file = read(session.context, &request, session.diagnostics)?;
        session.finish(&file)
    }
}

impl Report for File {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        terminal.raw(&self.bytes);
    }
}
