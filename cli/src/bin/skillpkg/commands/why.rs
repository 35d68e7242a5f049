use std::process::ExitCode;

use skillpkg::ops::why::{Why, why};
use skillpkg::{Machine, Result};
use skillpkg_index_format::Name;

use crate::session::{Report, Session};
use crate::terminal::{BOLD, DIM, PLAIN, Terminal};

/// Show what needs a skill
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg why pdf")]
pub(crate) struct Args {
    name: Name,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let report = why(session.context, &self.name, session.diagnostics)?;
        session.finish(&report)
    }
}

impl Report for Why {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        for skill in &self.skills {
            let mut remarks = Vec::new();
            if skill.bundle {
                remarks.push("a bundle".to_owned());
            }
            remarks.extend(skill.off.map(|reason| reason.to_string()));
            let mut remark = String::new();
            if !remarks.is_empty() {
                remark = format!(" ({})", remarks.join(", "));
            }
            terminal.stdout(&[
                (BOLD, &skill.name),
                (PLAIN, &format!(" {}", skill.version)),
                (DIM, &remark),
            ]);
            if let Some(range) = &skill.in_manifest {
                terminal.stdout(&[(PLAIN, &format!("  the manifest asks for {range}"))]);
            }
            for need in &skill.needed_by {
                terminal.stdout(&[(PLAIN, &format!("  {} needs {}", need.name, need.range))]);
            }
            if skill.in_manifest.is_none() && skill.needed_by.is_empty() {
                let install = machine.command("install");
                let line = format!("  nothing needs it, so the next {install} removes it");
                terminal.sentence(&[(PLAIN, &line)]);
            }
        }
    }
}
