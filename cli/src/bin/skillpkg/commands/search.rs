use std::process::ExitCode;

use skillpkg::ops::lookup::{Found, search};
use skillpkg::{Machine, Result};

use crate::settings::Session;
use crate::terminal::{PLAIN, Report, Terminal, brief};

/// Find skills in the registries by name, tags and description
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg search git report")]
pub(crate) struct Args {
    /// Words that must all match [default: list skills by name]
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
    pub(crate) fn run(self, session: &Session, terminal: &mut Terminal) -> Result<ExitCode> {
        terminal.finish(
            session,
            &search(session.context, &self.words.join(" "), self.registry.as_deref(), self.limit)?,
        )
    }
}

impl Report for Found {
    fn text(&self, terminal: &mut Terminal, _: &Machine) {
        if self.skills.is_empty() {
            return terminal.say(&[(PLAIN, &"No skill matches")]);
        }
        let mut rows =
            vec![["Skill", "Version", "Registry", "Description"].map(String::from).to_vec()];
        let room = terminal.room(
            self.skills.iter().map(|hit| hit.row.name.as_str().len()).max().unwrap_or(0) + 22,
        );
        for hit in &self.skills {
            rows.push(vec![
                hit.row.name.to_string(),
                hit.row.version.to_string(),
                hit.registry.clone(),
                brief(&hit.row.description, room),
            ]);
        }
        terminal.table(&rows);
    }
}
