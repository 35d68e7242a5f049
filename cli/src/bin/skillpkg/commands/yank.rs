use std::process::ExitCode;

use skillpkg::ops::status::{SetStatus, StatusReport, set_status};
use skillpkg::{Machine, Result};
use skillpkg_index_format::{Name, Status, Version};

use crate::session::{Report, Session};
use crate::terminal::{BOLD, Terminal};

/// Keep a release out of new lockfiles; existing ones still work
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg yank pdf@2.0.3 --reason 'drops tables'
  skillpkg yank pdf@2.0.3 --undo")]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Why, for those who have it installed
    #[arg(long, value_name = "TEXT", conflicts_with = "undo")]
    reason: Option<String>,
    /// Let the release be picked again
    #[arg(long)]
    undo: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let status = if self.undo {
            Status::Active
        } else {
            Status::Yanked
        };
        self.target.set(session, status, self.reason)
    }
}

#[derive(clap::Args)]
pub(super) struct Target {
    #[arg(value_name = "NAME@VERSION", value_parser = release)]
    release: (Name, Version),
    /// Change it in this registry [default: the first that has the name]
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

fn release(text: &str) -> Result<(Name, Version), Box<dyn std::error::Error + Send + Sync>> {
    let (name, version) = text
        .split_once('@')
        .ok_or("name one release, like pdf@2.0.3")?;
    Ok((name.parse()?, version.trim_start_matches('v').parse()?))
}

impl Target {
    pub(super) fn set(
        self,
        session: &mut Session,
        status: Status,
        reason: Option<String>,
    ) -> Result<ExitCode> {
        let (name, version) = self.release;
        let request = SetStatus {
            name,
            version,
            status,
            reason,
            registry: self.registry,
            confirm: session.confirm(),
            dry_run: self.dry_run.into(),
        };
        let report = set_status(session.context, request, session.diagnostics)?;
        session.finish(&report)
    }
}

impl Report for StatusReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let verb = match (self.changed, self.dry_run) {
            (false, _) => "was already",
            (true, true) => "would be",
            (true, false) => "is now",
        };
        terminal.status(&[(
            BOLD,
            &format!("{} {} {verb} {}", self.name, self.version, self.status),
        )]);
    }
}
