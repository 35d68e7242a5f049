use std::process::ExitCode;

use skillpkg::ops::setup::{SetupReport, SetupRequest, setup};
use skillpkg::ops::{Permissions, Readiness};
use skillpkg::{Error, Machine, Result, plural};

use crate::session::{Report, Session};
use crate::terminal::{BOLD, GREEN, PLAIN, Terminal};

/// Give skills their own Python and Node packages
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg setup
  skillpkg setup weekly-report --mirror china")]
pub(crate) struct Args {
    /// Names, or paths of skills' folders [default: every installed skill]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    options: Options,
    /// Build again what is ready
    #[arg(long)]
    force: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let Self {
            names,
            force,
            dry_run,
            options,
        } = self;
        session.finish(&setup(
            session.context,
            &SetupRequest {
                names,
                force,
                dry_run,
                ..options.request()
            },
        )?)
    }
}

#[derive(clap::Args)]
pub(super) struct Options {
    /// Let packages run code as they install: npm's scripts and Python source builds
    #[arg(long)]
    allow_scripts: bool,
    /// Also use the package indexes that a skill's requirements name
    #[arg(long)]
    allow_indexes: bool,
    /// Get packages from the mirrors in this place
    #[arg(long, value_parser = ["china"])]
    mirror: Option<String>,
}

impl Options {
    pub(super) fn request(&self) -> SetupRequest {
        let allow = Permissions {
            scripts: self.allow_scripts,
            indexes: self.allow_indexes,
        };
        SetupRequest {
            allow,
            china: self.mirror.is_some(),
            ..SetupRequest::default()
        }
    }
}

impl Report for SetupReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let done = |one: &&skillpkg::ops::setup::Environment| {
            one.built && (self.dry_run || one.state.readiness == Readiness::Ready)
        };
        let built: Vec<_> = self.environments.iter().filter(done).collect();
        let summary = match built.len() {
            0 if !self.problems.is_empty() => return,
            0 => format!(
                "Nothing to set up: {} ready",
                plural(self.environments.len(), "environment")
            ),
            count => format!(
                "{} {}",
                if self.dry_run {
                    "Would set up"
                } else {
                    "Set up"
                },
                plural(count, "skill")
            ),
        };
        terminal.summary(&summary);
        for one in built {
            terminal.status(&[
                (GREEN, &" + "),
                (BOLD, &one.name),
                (PLAIN, &format!(" ({})", one.state.kinds)),
            ]);
        }
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}
