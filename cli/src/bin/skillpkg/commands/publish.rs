use std::process::ExitCode;

use skillpkg::ops::publish::{Bump, Outcome, Publish, PublishReport, publish};
use skillpkg::{Machine, Result, plural, some_of};

use crate::review;
use crate::session::{Report, Session};
use crate::terminal::{BOLD, GREEN, PLAIN, Terminal};

/// Release skills to a registry
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg publish ./pdf --version 1.0.0
  skillpkg publish skills/ --bump patch --sign ~/.ssh/id_ed25519
  skillpkg publish obra/superpowers --bump patch --keep-going
  skillpkg publish --from-lock --bump patch --dry-run --diff")]
pub(crate) struct Args {
    /// A skill, a folder of skills, an archive or a repository
    #[arg(value_name = "PATH", required_unless_present = "from_lock")]
    paths: Vec<String>,
    /// Publish what this project pins, with its patches, aliases and packages
    #[arg(long, conflicts_with_all = ["paths", "name"])]
    from_lock: bool,
    /// Publish to this registry [default: the first configured]
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
    #[command(flatten)]
    options: super::pack::Options,
    /// Release the skills whose content changed, each under its next version
    #[arg(long, value_enum, conflicts_with = "version")]
    bump: Option<Part>,
    /// Say what the new releases change [default: their sections of CHANGELOG.md]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    notes: Option<String>,
    /// Show what the new releases change in the files
    #[arg(long)]
    diff: bool,
    /// Sign with this SSH key; for one in the agent, give its .pub file
    #[arg(long, value_name = "KEY")]
    sign: Option<String>,
    /// Publish an installed copy even if that undoes newer releases
    #[arg(long)]
    force: bool,
    /// Publish the good skills even if others have problems
    #[arg(long)]
    keep_going: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let request = Publish {
            selection: self.options.select(self.paths),
            registry: self.registry,
            bump: self.bump.map(|part| match part {
                Part::Patch => Bump::Patch,
                Part::Minor => Bump::Minor,
                Part::Major => Bump::Major,
            }),
            notes: self.notes,
            diff: self.diff,
            sign: self.sign.map(|key| session.path(&key)),
            force: self.force,
            confirm: session.confirm(),
            keep_going: self.keep_going,
            dry_run: self.dry_run.into(),
        };
        let report = publish(session.context, &request, session.diagnostics)?;
        session.finish(&report)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    Patch,
    Minor,
    Major,
}

impl Report for PublishReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        review::show(terminal, self.differences.as_deref().unwrap_or_default());
        let with = |outcome| self.releases.iter().filter(move |it| it.outcome == outcome);
        let verb = if self.dry_run {
            "Would publish"
        } else {
            "Published"
        };
        let releases = plural(with(Outcome::Published).count(), "release");
        let mut summary = format!("{verb} {releases} to {}", self.registry);
        for (outcome, words) in [
            (Outcome::Signed, "newly signed"),
            (Outcome::Unchanged, "unchanged"),
        ] {
            let count = with(outcome).count();
            if count > 0 {
                summary += &format!(", {count} {words}");
            }
        }
        terminal.summary(&summary);
        if terminal.is_too_long(with(Outcome::Published).count()) {
            let names = some_of(with(Outcome::Published).map(|release| &release.name));
            return terminal.status(&[(GREEN, &" + "), (PLAIN, &names)]);
        }
        for release in with(Outcome::Published) {
            let version = format!(" {}", release.version);
            terminal.status(&[(GREEN, &" + "), (BOLD, &release.name), (PLAIN, &version)]);
        }
    }
}
