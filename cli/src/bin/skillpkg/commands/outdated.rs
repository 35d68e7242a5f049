use std::process::ExitCode;

use skillpkg::ops::outdated::{Outdated, OutdatedSkill, outdated};
use skillpkg::{Machine, Result};
use skillpkg_index_format::{Name, Status, Version};

use crate::review;
use crate::session::{Report, Session};
use crate::terminal::{PLAIN, Terminal};
use crate::width::brief;

/// Show the skills that have newer versions or were withdrawn
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg outdated
  skillpkg outdated --exit-code")]
pub(crate) struct Args {
    /// The skills to look at [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<Name>,
    /// Exit with 1 if any skill is listed
    #[arg(long)]
    exit_code: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let report = outdated(session.context, &self.names, session.diagnostics)?;
        if self.exit_code {
            report.require_none(session.diagnostics);
        }
        session.finish(&report)
    }
}

impl Report for Outdated {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        if self.skills.is_empty() {
            if self.is_complete {
                terminal.status(&[(PLAIN, &"All skills are up to date")]);
            }
            return;
        }
        let rows: Vec<_> = self.skills.iter().map(row).collect();
        terminal.table(["Skill", "Locked", "Allowed", "Newest", "Source"], &rows);
        for skill in &self.skills {
            review::show_notes(terminal, &skill.notes);
        }
    }
}

fn row(skill: &OutdatedSkill) -> [String; 5] {
    let or_dash =
        |version: &Option<Version>| version.as_ref().map_or("-".to_owned(), Version::to_string);
    let mut source = skill.source.clone();
    if let Some(commit) = &skill.commit {
        source += &format!(" at {commit:.10}");
    }
    match (skill.status, &skill.reason) {
        (Status::Active, _) => {}
        (status, None) => source += &format!(" ({status})"),
        (status, Some(reason)) => source += &format!(" ({status}: {})", brief(reason, 80)),
    }
    if let Some(deprecation) = &skill.deprecated {
        source += &format!(" ({})", brief(&deprecation.to_string(), 160));
    }
    [
        skill.name.to_string(),
        skill.locked.to_string(),
        or_dash(&skill.allowed),
        or_dash(&skill.newest),
        source,
    ]
}
