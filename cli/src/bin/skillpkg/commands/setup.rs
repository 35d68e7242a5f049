use std::process::ExitCode;

use skillpkg::ops::setup::{Environment, SetupReport, SetupRequest, Skills, setup};
use skillpkg::ops::{Permissions, Rebuild};
use skillpkg::{Machine, Result, plural};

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
        let mut request = self.options.request();
        request.dry_run = self.dry_run.into();
        if !self.names.is_empty() {
            request.skills = Skills::Named(self.names);
        }
        if self.force {
            request.rebuild = Rebuild::Always;
        }
        let report = setup(session.context, &request, session.diagnostics)?;
        session.finish(&report)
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
        let is_done = |it: &&Environment| it.built && (self.dry_run || it.state.is_ready());
        let done: Vec<&Environment> = self.environments.iter().filter(is_done).collect();
        if !done.is_empty() {
            let verb = if self.dry_run {
                "Would set up"
            } else {
                "Set up"
            };
            terminal.summary(&format!("{verb} {}", plural(done.len(), "skill")));
        } else if !self.has_failures {
            let ready = plural(self.environments.len(), "environment");
            terminal.summary(&format!("Nothing to set up: {ready} ready"));
        }
        for Environment { name, state, .. } in done {
            let languages = format!(" ({})", state.languages);
            terminal.status(&[(GREEN, &" + "), (BOLD, name), (PLAIN, &languages)]);
        }
    }
}
