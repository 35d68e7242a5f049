use std::process::ExitCode;

use skillpkg::Severity;
use skillpkg::ops::check::{CheckReport, check};
use skillpkg::{Error, Machine, Result, plural};

use crate::session::{Report, Session};
use crate::terminal::{BOLD, DIM, PLAIN, Terminal, severity};

/// Say what would stop a publish, and what agents would drop or misread
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg check skills/
  skillpkg check ./pdf --agent codex --strict")]
pub(crate) struct Args {
    /// A skill, a folder of skills, a zip or a repository
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// Check for this agent (repeatable) [default: all]
    #[arg(short, long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
    /// Add the Agent Skills specification, and fail on warnings
    #[arg(long)]
    strict: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        session.finish(&check(
            session.context,
            &self.paths,
            &self.agents,
            self.strict,
        )?)
    }
}

impl Report for CheckReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let all = || {
            self.skills
                .iter()
                .flat_map(|skill| skill.findings.iter().map(move |finding| (skill, finding)))
        };
        for (skill, finding) in all() {
            let place = format!("{}/{}:{}: ", skill.path, finding.file, finding.line);
            terminal.stdout(&[
                (BOLD, &place),
                severity(finding.severity),
                (PLAIN, &finding.message),
                (DIM, &format!(" ({})", finding.cure)),
            ]);
        }
        let count = |wanted, noun| {
            plural(
                all()
                    .filter(|(_, finding)| finding.severity == wanted)
                    .count(),
                noun,
            )
        };
        let (errors, warnings) = (
            count(Severity::Error, "error"),
            count(Severity::Warning, "warning"),
        );
        terminal.status(&[(
            PLAIN,
            &format!(
                "Checked {}: {errors}, {warnings}",
                plural(self.skills.len(), "skill")
            ),
        )]);
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}
