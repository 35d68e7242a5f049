use std::process::ExitCode;

use skillpkg::ops::doctor::{Diagnosis, Symptom, doctor};
use skillpkg::{Error, Machine, Result, plural};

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
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        session.finish(&doctor(session.context, &self.agents)?)
    }
}

impl Report for Diagnosis {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        for agent in &self.agents {
            terminal.stdout(&[(BOLD, &agent.id)]);
            for root in &agent.roots {
                terminal.stdout(&[
                    (PLAIN, &format!("  {}", machine.show(&root.path))),
                    (DIM, &if root.exists { "" } else { " (missing)" }),
                ]);
            }
            show(terminal, &agent.findings);
        }
        if !self.findings.is_empty() {
            terminal.stdout(&[(BOLD, &"skills")]);
            show(terminal, &self.findings);
        }
        if self.problems.is_empty() {
            terminal.status(&[(
                PLAIN,
                &format!("No problem found, with {} in use", plural(self.agents.len(), "agent")),
            )]);
        }
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}

fn show(terminal: &mut Terminal, findings: &[Symptom]) {
    for finding in findings {
        terminal.stdout(&[(PLAIN, &"  "), severity(finding.severity), (PLAIN, &finding.message)]);
        terminal.stdout(&[(CYAN, &"    cure: "), (PLAIN, &finding.cure)]);
    }
}
