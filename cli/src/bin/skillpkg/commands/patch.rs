use std::process::ExitCode;

use skillpkg::ops::patch::{self, PatchReport};
use skillpkg::{Machine, Result};

use crate::changes::{print_backups, print_changes};
use crate::session::{Report, Session};
use crate::terminal::{PLAIN, Terminal};

/// Save your edits to a skill as a patch, for the whole team
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg patch review
  skillpkg patch review --remove")]
pub(crate) struct Args {
    /// The skill, or the folder of the copy whose edits count
    name: String,
    /// Delete the patch after saving a backup, and install the skill without it
    #[arg(long)]
    remove: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let (context, dry_run) = (session.context, self.dry_run.into());
        let report = if self.remove {
            patch::remove(context, &self.name, dry_run, session.diagnostics)?
        } else {
            patch::save(context, &self.name, dry_run, session.diagnostics)?
        };
        session.finish(&report)
    }
}

impl Report for PatchReport {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let (name, dry_run) = (&self.name, self.sync.dry_run);
        terminal.summary(
            &match (self.patch.as_ref().map(|it| machine.show(it)), dry_run) {
                (Some(file), false) => format!("Saved the patch of {name} as {file}"),
                (Some(file), true) => format!("Would save the patch of {name} as {file}"),
                (None, false) => format!("Removed the patch of {name}"),
                (None, true) => format!("Would remove the patch of {name}"),
            },
        );
        for file in &self.files {
            terminal.status(&[(PLAIN, &format!("  {} {}", file.change, file.path))]);
        }
        let others = self.sync.changes.iter().filter(|it| it.name != *name);
        print_changes(terminal, machine, &Vec::from_iter(others.cloned()), dry_run);
        print_backups(terminal, machine, &self.sync.backups);
    }
}
