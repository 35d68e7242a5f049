use std::process::ExitCode;

use skillpkg::ops::outdated::{Outdated, outdated};
use skillpkg::{Machine, Result};
use skillpkg_index_format::{Name, Status, Version};

use crate::settings::Session;
use crate::terminal::{PLAIN, Report, Terminal, brief};

/// Show the skills that have newer versions, or were yanked or revoked
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg outdated")]
pub(crate) struct Args {
    /// The skills to look at [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<Name>,
}

impl Args {
    pub(crate) fn run(self, session: &Session, terminal: &mut Terminal) -> Result<ExitCode> {
        terminal.finish(session, &outdated(session.context, &self.names)?)
    }
}

impl Report for Outdated {
    fn problems(&self) -> &[skillpkg::Error] {
        &self.problems
    }

    fn text(&self, terminal: &mut Terminal, _: &Machine) {
        if self.skills.is_empty() && self.problems.is_empty() {
            return terminal.say(&[(PLAIN, &"All skills are up to date")]);
        }
        let shown =
            |version: &Option<Version>| version.as_ref().map_or("-".to_owned(), Version::to_string);
        let mut rows =
            vec![["Skill", "Locked", "Allowed", "Newest", "Source"].map(String::from).to_vec()];
        for skill in &self.skills {
            let commit =
                skill.commit.as_ref().map(|commit| format!(" at {commit:.10}")).unwrap_or_default();
            let reason = skill
                .reason
                .as_ref()
                .map(|reason| format!(": {}", brief(reason, 80)))
                .unwrap_or_default();
            let status = if skill.status == Status::Active {
                String::new()
            } else {
                format!("  ({}{reason})", skill.status)
            };
            let source = format!("{}{commit}{status}", skill.source);
            rows.push(vec![
                skill.name.to_string(),
                skill.locked.to_string(),
                shown(&skill.allowed),
                shown(&skill.newest),
                source,
            ]);
        }
        terminal.table(&rows);
    }
}
