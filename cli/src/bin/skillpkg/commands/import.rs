use std::process::ExitCode;

use skillpkg::ops::import::{Imported, import};
use skillpkg::{Error, Machine, Result, plural};

use crate::session::{Report, Session};
use crate::terminal::{BOLD, GREEN, PLAIN, Terminal, YELLOW};

/// Take over the skills that the `skills` installer put here
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg import --dry-run
  skillpkg import -g")]
pub(crate) struct Args {
    /// Its lockfile [default: skills-lock.json, or with -g ~/.agents/.skill-lock.json]
    file: Option<String>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let file = self.file.map(|file| session.path(&file));
        session.finish(&import(session.context, file.as_deref(), self.dry_run)?)
    }
}

impl Report for Imported {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let (pin, take) = if self.dry_run { ("Would pin", "take") } else { ("Pinned", "took") };
        terminal.status(&[(
            BOLD,
            &format!(
                "{pin} {}, and {take} over {}",
                plural(self.pinned.len(), "skill"),
                plural(self.adopted.len(), "folder")
            ),
        )]);
        self.pinned.iter().for_each(|name| terminal.status(&[(GREEN, &" + "), (BOLD, name)]));
        for path in &self.differing {
            let cure = "`skillpkg install --force` replaces it, after a backup";
            terminal.stdout(&[
                (
                    YELLOW,
                    &format!(
                        "{} differs from its source, and was left alone: ",
                        machine.show(path)
                    ),
                ),
                (PLAIN, &cure),
            ]);
        }
        for skill in &self.untraced {
            terminal.stdout(&[
                (PLAIN, &format!("`{}` has no known source; to share it: ", skill.name)),
                (BOLD, &skill.command),
            ]);
        }
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}
