use std::process::ExitCode;

use skillpkg::ops::doctor::{Diagnosis, Finding, doctor};
use skillpkg::{Machine, Result, Severity, plural};

use super::list::{describe_budget, remark_on};
use crate::session::{Report, Session};
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, Terminal, severity};

/// Find what keeps agents from loading or running their skills
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg doctor
  skillpkg doctor --agent codex")]
pub(crate) struct Args {
    /// Examine this agent (repeatable) [default: those in use]
    #[arg(short, long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let fail_on = if self.strict {
            Severity::Warning
        } else {
            Severity::Error
        };
        let diagnosis = doctor(session.context, &self.agents, fail_on, session.diagnostics)?;
        session.finish(&diagnosis)
    }
}

impl Report for Diagnosis {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        for agent in &self.agents {
            terminal.stdout(&[(BOLD, &agent.id)]);
            let is_verbose = terminal.is_verbose();
            for root in agent.roots.iter().filter(|root| root.exists || is_verbose) {
                terminal.stdout(&[
                    (PLAIN, &format!("  {}", machine.show(&root.path))),
                    (DIM, &remark_on(root)),
                ]);
            }
            if let Some(budget) = &agent.budget {
                terminal.sentence(&[(DIM, &format!("  {}", describe_budget(budget)))]);
            }
            show(terminal, &agent.findings);
        }
        if !self.findings.is_empty() {
            terminal.stdout(&[(BOLD, &"skills")]);
            show(terminal, &self.findings);
        }
        if self.count(Severity::Error) == 0 {
            let agents = match self.agents.len() {
                0 => ", and no agent in use".to_owned(),
                count => format!(" for {}", plural(count, "agent")),
            };
            let found = match self.count(Severity::Warning) {
                0 => "No problem".to_owned(),
                count => plural(count, "warning"),
            };
            terminal.status(&[(PLAIN, &format!("{found} found{agents}"))]);
        }
    }
}

fn show(terminal: &mut Terminal, findings: &[Finding]) {
    for finding in findings {
        terminal.sentence(&[
            (PLAIN, &"  "),
            severity(finding.severity),
            (PLAIN, &finding.message),
        ]);
        if !finding.hint.is_empty() {
            terminal.sentence(&[(CYAN, &"    hint: "), (PLAIN, &finding.hint)]);
        }
    }
}
