use std::process::ExitCode;

use skillpkg::ops::import::{Imported, import};
use skillpkg::{Machine, Result, plural};

use crate::changes::{print_backups, print_changes};
use crate::session::{Report, Session};
use crate::terminal::{BOLD, PLAIN, Terminal, YELLOW};

/// Take over the skills that `npx skills`, apm or `gh` installed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg import --dry-run
  skillpkg import -g")]
pub(crate) struct Args {
    /// Import only this lockfile [default: all that are found]
    file: Option<String>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let file = self.file.map(|file| session.path(&file));
        let dry_run = self.dry_run.into();
        let report = import(
            session.context,
            file.as_deref(),
            dry_run,
            session.diagnostics,
        )?;
        session.finish(&report)
    }
}

impl Report for Imported {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let skills = plural(self.pinned.len(), "skill");
        let folders = plural(self.adopted.len(), "folder");
        let summary = if self.dry_run {
            format!("Would pin {skills}, and take over {folders}")
        } else {
            format!("Pinned {skills}, and took over {folders}")
        };
        terminal.status(&[(BOLD, &summary)]);
        print_changes(terminal, machine, &self.changes, self.dry_run);
        print_backups(terminal, machine, &self.backups);
        for path in &self.differing {
            let text = format!(
                "{} differs from its source, and was left alone: ",
                machine.show(path)
            );
            let force = machine.command("install --force");
            let hint = format!("{force} replaces it, after a backup");
            terminal.sentence(&[(YELLOW, &text), (PLAIN, &hint)]);
        }
        for skill in &self.untraced {
            let text = format!("`{}` has no known source; to share it: ", skill.name);
            terminal.stdout(&[(PLAIN, &text), (BOLD, &skill.command)]);
        }
    }
}
