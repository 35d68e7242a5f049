use std::process::ExitCode;

use skillpkg::ops::available::available;
use skillpkg::ops::install::{Install, install};
use skillpkg::ops::setup::Locking;
use skillpkg::ops::{Available, Existing, Item, LockMode, Picker, Spec};
use skillpkg::{Age, Machine, Result};
use skillpkg_index_format::Name;

use super::setup::ThenSetup;
use super::typed;
use crate::errors::ProgramError;
use crate::picker::pick;
use crate::session::{Questions, Report, Session};
use crate::terminal::{BOLD, DIM, PLAIN, Terminal};
use crate::width::{brief, pad, widest};

/// Add skills, or with no name install what the lockfile has
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg install weekly-report pdf@^2 -a claude-code
  skillpkg add obra/superpowers --skill brainstorming
  skillpkg add openai/skills --skill skill-creator --as openai-creator
  skillpkg install ./my-skills/draft
  skillpkg install --locked --setup")]
pub(crate) struct Args {
    /// NAME, NAME@RANGE, OWNER/REPO, a URL, or the path of a folder or archive
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Take this skill of a source, by its name or path (repeatable; '*' for all)
    #[arg(
        short,
        long = "skill",
        value_name = "NAME",
        value_delimiter = ',',
        requires = "specs"
    )]
    skills: Vec<String>,
    /// Install the skill under this name, which agents then see
    #[arg(
        long = "as",
        value_name = "NAME",
        requires = "specs",
        conflicts_with = "list"
    )]
    alias: Option<Name>,
    /// Only show the skills of a source
    #[arg(short, long, requires = "specs")]
    list: bool,
    /// Install for this agent too (repeatable, or comma-separated)
    #[arg(short, long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
    /// Stop installing for an agent that a bare `install -a` added to this checkout
    #[arg(long = "forget-agent", value_name = "AGENT", value_delimiter = ',')]
    forget_agents: Vec<String>,
    /// Take the skills from this registry
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
    /// Fail if the lockfile is missing or would change, or a folder is modified
    #[arg(long, visible_alias = "frozen")]
    locked: bool,
    /// Resolve merge conflicts in the lockfile, keeping the pins of both sides
    #[arg(long, conflicts_with = "locked")]
    merge_lockfile: bool,
    /// Use this `minimum-age`; 0 takes a new release at once
    #[arg(long, value_name = "AGE")]
    minimum_age: Option<Age>,
    /// Replace folders that you changed or made, after saving a backup
    #[arg(long)]
    force: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    setup: ThenSetup,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let specs = Spec::parse_all(&self.specs)?;
        if self.list {
            for flag in self.flags_for_installing() {
                session.diagnostics.warn(ProgramError::IgnoredWith {
                    flag,
                    other: "--list",
                });
            }
            let report = available(session.context, &specs, &self.agents, session.diagnostics)?;
            return session.finish(&report);
        }
        if !self.skills.is_empty() && !specs.iter().any(|spec| matches!(spec, Spec::Source(..))) {
            return Err(ProgramError::SkillNeedsSource.into());
        }
        // `--yes` takes every skill, but does not sign a project up for every agent.
        let (pick_skills, pick_agents): (Option<Picker>, Option<Picker>) = match session.questions {
            Questions::Ask => (Some(&pick), Some(&pick)),
            Questions::AssumeYes => (Some(&take_all), None),
            Questions::Never => (None, None),
        };
        let request = Install {
            specs,
            skills: self.skills,
            alias: self.alias,
            agents: self.agents,
            forget_agents: self.forget_agents,
            registry: self.registry,
            minimum_age: self.minimum_age,
            lockfile: if self.locked {
                LockMode::Locked
            } else {
                LockMode::Update
            },
            expects_edits: false,
            merge_lockfile: self.merge_lockfile,
            existing: Existing::of_force_flag(self.force),
            dry_run: self.dry_run.into(),
            setup_hint: self.setup.hint(),
            pick_skills,
            pick_agents,
            confirm: session.confirm(),
        };
        let sync = install(session.context, &request, session.diagnostics)?;
        let locking = if self.locked {
            Locking::Frozen
        } else {
            Locking::Refresh
        };
        self.setup.finish(session, sync, locking, request.dry_run)
    }

    fn flags_for_installing(&self) -> impl Iterator<Item = &'static str> {
        typed([
            ("--skill", !self.skills.is_empty()),
            ("--registry", self.registry.is_some()),
            ("--locked", self.locked),
            ("--force", self.force),
            ("--setup", self.setup.setup),
        ])
    }
}

fn take_all(_question: &str, items: &[Item]) -> Result<Vec<usize>> {
    Ok((0..items.len()).collect())
}

impl Report for Available {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let mut skills = Vec::from_iter(&self.skills);
        if terminal.is_verbose() {
            skills.extend(&self.others);
        }
        let width = widest(skills.iter().map(|skill| &skill.name));
        for skill in skills {
            let remark = skill
                .remark
                .as_ref()
                .map(|remark| format!("({}) ", brief(remark, 500)));
            let remark = remark.unwrap_or_default();
            let room = terminal.room(width + 2 + widest([&remark]));
            terminal.stdout(&[
                (BOLD, &pad(&skill.name, width + 2)),
                (DIM, &remark),
                (PLAIN, &brief(&skill.description, room)),
            ]);
        }
    }
}
