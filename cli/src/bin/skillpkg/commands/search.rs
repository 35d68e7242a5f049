use std::process::ExitCode;

use skillpkg::ops::search::{Found, Hit, search};
use skillpkg::{Machine, Result};

use crate::errors::ProgramError;
use crate::session::{Report, Session};
use crate::terminal::{PLAIN, Terminal};
use crate::width::{brief, widest};

/// Find skills in the registries
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg search git report
  skillpkg search how do I merge two PDF files")]
pub(crate) struct Args {
    /// Keywords, or a sentence [default: list skills by name]
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// Search only this registry
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
    /// Show at most this many
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let query = self.words.join(" ");
        let registry = self.registry.as_deref();
        let found = search(
            session.context,
            &query,
            registry,
            self.limit,
            session.diagnostics,
        )?;
        if found.has_more {
            let shown = found.skills.len();
            session.diagnostics.note(ProgramError::MoreHits { shown });
        }
        session.finish(&found)
    }
}

impl Report for Found {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        if self.skills.is_empty() {
            if !self.has_more {
                terminal.status(&[(PLAIN, &"No skill matches")]);
            }
            return;
        }
        let width = |heading: &str, cell: fn(&Hit) -> String| {
            widest(self.skills.iter().map(cell)).max(heading.len()) + 2
        };
        let room = terminal.room(
            width("Skill", |hit| hit.row.name.to_string())
                + width("Version", |hit| hit.row.version.to_string())
                + width("Registry", |hit| hit.registry.clone()),
        );
        let row = |hit: &Hit| {
            let description = match &hit.row.deprecated {
                Some(deprecation) => format!("({deprecation})"),
                None => hit.row.description.clone(),
            };
            [
                hit.row.name.to_string(),
                hit.row.version.to_string(),
                hit.registry.clone(),
                brief(&description, room),
            ]
        };
        let rows: Vec<_> = self.skills.iter().map(row).collect();
        terminal.table(["Skill", "Version", "Registry", "Description"], &rows);
    }
}
