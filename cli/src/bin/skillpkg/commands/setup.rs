use std::process::ExitCode;

use serde::Serialize;
use skillpkg::ops::setup::{AsOf, Environment, Locking, SetupReport, SetupRequest, Skills, setup};
use skillpkg::ops::{Group, Offer, Permissions, Rebuild, SetupHint};
use skillpkg::{DryRun, Machine, Result, plural, some_of};

use super::{infer, typed};
use crate::errors::ProgramError;
use crate::session::{Questions, Report, Session};
use crate::terminal::{BOLD, GREEN, PLAIN, Terminal};

/// Give skills their own Python and Node packages
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg setup
  skillpkg setup --infer pdf
  skillpkg setup --lock --as-of release mcp-builder
  skillpkg setup weekly-report --mirror china")]
pub(crate) struct Args {
    /// Names, or paths of skills' folders [default: every installed skill]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Offer the packages that skills import and do not declare, and record those accepted
    #[arg(long)]
    infer: bool,
    /// Also take the packages that are optional, or that only examples use
    #[arg(long, requires = "infer")]
    optional: bool,
    /// Pin every package for the team, under skillpkg-locks/
    #[arg(long)]
    lock: bool,
    /// Lock the versions of a date, or with `release` those of each skill's own date
    #[arg(long, value_name = "DATE", requires = "lock")]
    as_of: Option<AsOf>,
    /// Also try each third-party import
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    options: Options,
    /// Build again what is ready; with `--lock`, choose all versions again
    #[arg(long)]
    force: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let questions = if self.dry_run {
            Questions::AssumeYes
        } else {
            session.questions
        };
        let last = if self.optional {
            Group::Example
        } else {
            Group::Needed
        };
        let choose = |skill: &str, offers: &mut [Offer]| {
            match questions {
                Questions::Ask => infer::ask(skill, offers, last)?,
                Questions::AssumeYes => infer::take(offers, last),
                Questions::Never => {}
            }
            Ok(())
        };
        let mut request = self.options.request();
        request.dry_run = self.dry_run.into();
        request.check = self.check;
        if !self.names.is_empty() {
            request.skills = Skills::Named(self.names);
        }
        if self.infer {
            request.infer = Some(&choose);
        }
        if self.lock {
            request.locking = Locking::Create { as_of: self.as_of };
        }
        if self.force {
            request.rebuild = Rebuild::Always;
        }
        let report = setup(session.context, &request, session.diagnostics)?;

        let offers = report.inferred.iter().flatten().flat_map(|it| &it.offers);
        let left: Vec<&Offer> = offers
            .filter(|it| !it.accepted && it.add.is_some())
            .collect();
        if questions == Questions::Never && left.iter().any(|offer| offer.group <= last) {
            session.diagnostics.problem(ProgramError::NobodyToAsk);
        } else if questions != Questions::Ask && !left.is_empty() {
            session.diagnostics.hint(ProgramError::OffersLeft);
        }
        session.finish(&report)
    }
}

#[derive(clap::Args)]
pub(super) struct Options {
    /// Let packages run code as they install: npm's scripts and Python source builds
    #[arg(long)]
    allow_scripts: bool,
    /// Let this Python package be built from source if it has no wheel (repeatable)
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    allow_build: Vec<String>,
    /// Also use the package indexes that a skill's requirements name
    #[arg(long)]
    allow_indexes: bool,
    /// Get packages from the mirrors in this place
    #[arg(long, value_parser = ["china"])]
    mirror: Option<String>,
}

impl Options {
    fn request(&self) -> SetupRequest<'static> {
        let allow = Permissions {
            scripts: self.allow_scripts,
            indexes: self.allow_indexes,
            builds: self.allow_build.clone(),
        };
        SetupRequest {
            allow,
            china: self.mirror.is_some(),
            ..SetupRequest::default()
        }
    }

    fn typed_flags(&self) -> impl Iterator<Item = &'static str> {
        typed([
            ("--allow-scripts", self.allow_scripts),
            ("--allow-build", !self.allow_build.is_empty()),
            ("--allow-indexes", self.allow_indexes),
            ("--mirror", self.mirror.is_some()),
        ])
    }
}

// The `--setup` of a command that installs skills.
#[derive(clap::Args)]
pub(super) struct ThenSetup {
    /// Also set up the skills' environments
    #[arg(long)]
    pub(super) setup: bool,
    #[command(flatten, next_help_heading = "With --setup")]
    options: Options,
}

impl ThenSetup {
    pub(super) fn hint(&self) -> SetupHint {
        if self.setup {
            SetupHint::Hide
        } else {
            SetupHint::Show
        }
    }

    /// Sets up if that was asked for, and ends the command.
    pub(super) fn finish(
        &self,
        session: &mut Session,
        installed: impl Report,
        locking: Locking,
        dry_run: DryRun,
    ) -> Result<ExitCode> {
        let mut report = WithSetup {
            installed,
            setup: None,
        };
        if !self.setup {
            for flag in self.options.typed_flags() {
                session.diagnostics.warn(ProgramError::NeedsSetup(flag));
            }
        } else if dry_run == DryRun::Yes {
            session.diagnostics.note(ProgramError::NoSetupInDryRun);
        } else {
            let request = SetupRequest {
                skills: Skills::Locked,
                locking,
                ..self.options.request()
            };
            // The skills are installed by now, so their report must not be lost.
            match setup(session.context, &request, session.diagnostics) {
                Ok(setup) => report.setup = Some(setup),
                Err(error) => session.diagnostics.problem(error),
            }
        }
        session.finish(&report)
    }
}

#[derive(Serialize)]
struct WithSetup<R> {
    #[serde(flatten)]
    installed: R,
    #[serde(skip_serializing_if = "Option::is_none")]
    setup: Option<SetupReport>,
}

impl<R: Report> Report for WithSetup<R> {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        self.installed.print(terminal, machine);
        if let Some(setup) = &self.setup {
            setup.print(terminal, machine);
        }
    }
}

impl Report for SetupReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let inferred = self.inferred.as_deref().unwrap_or_default();
        for skill in inferred {
            infer::show(terminal, skill, self.dry_run);
        }
        let is_done = |it: &&Environment| it.built && !it.has_failed;
        let done: Vec<&Environment> = self.environments.iter().filter(is_done).collect();
        let (set_up, locked) = if self.dry_run {
            ("Would set up", "Would lock")
        } else {
            ("Set up", "Locked")
        };
        if !done.is_empty() {
            terminal.summary(&format!("{set_up} {}", plural(done.len(), "skill")));
        } else if !self.has_failures && !self.has_undeclared && inferred.is_empty() {
            let ready = plural(self.environments.len(), "environment");
            terminal.summary(&format!("Nothing to set up: {ready} ready"));
        }
        for Environment { name, state, .. } in done {
            let languages = format!(" ({})", state.languages);
            terminal.status(&[(GREEN, &" + "), (BOLD, name), (PLAIN, &languages)]);
        }
        if !self.locked.is_empty() {
            let names = some_of(&self.locked);
            let line = format!("{locked} the packages of {names} in skillpkg-locks/");
            terminal.status(&[(PLAIN, &line)]);
        }
        if let Some(count) = self.checked_imports {
            terminal.status(&[(PLAIN, &format!("Checked {}", plural(count, "import")))]);
        }
    }
}
