use std::process::ExitCode;

use skillpkg::ops::check::{Check, CheckReport, check};
use skillpkg::{Machine, Result, Severity, plural};
use skillpkg_registry::disk::native;

use crate::session::{Report, Session};
use crate::terminal::{BOLD, DIM, PLAIN, Terminal, severity};

/// Find what would stop a publish, or what agents would misread
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg check skills/
  skillpkg check ./pdf --agent codex --strict")]
pub(crate) struct Args {
    /// A skill, a folder of skills, an archive or a repository
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// Check only this skill of those found (repeatable)
    #[arg(short, long = "skill", value_name = "NAME", value_delimiter = ',')]
    skills: Vec<String>,
    /// Check for this agent (repeatable) [default: all]
    #[arg(short, long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
    /// Add the Agent Skills specification, and fail on warnings
    #[arg(long)]
    strict: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let request = Check {
            paths: self.paths,
            skills: self.skills,
            agents: self.agents,
            strict: self.strict,
        };
        let report = check(session.context, &request, session.diagnostics)?;
        session.finish(&report)
    }
}

impl Report for CheckReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        for skill in &self.skills {
            for finding in &skill.findings {
                let file = format!("{}/{}", skill.path, finding.file);
                let place = format!("{}:{}: ", native(file.as_ref()), finding.line);
                terminal.sentence(&[
                    (BOLD, &place),
                    severity(finding.severity),
                    (PLAIN, &finding.message),
                    (DIM, &format!(" ({})", finding.hint)),
                ]);
            }
        }
        let skills = plural(self.skills.len(), "skill");
        let errors = plural(self.count(Severity::Error), "error");
        let warnings = plural(self.count(Severity::Warning), "warning");
        terminal.status(&[(PLAIN, &format!("Checked {skills}: {errors}, {warnings}"))]);
    }
}
