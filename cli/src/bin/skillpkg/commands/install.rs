use std::process::ExitCode;

use serde::Serialize;
use skillpkg::ops::install::{self, Install};
use skillpkg::ops::offered::{Available, available};
use skillpkg::ops::setup::{SetupReport, SetupRequest, setup};
use skillpkg::ops::{InstallReport, Spec};
use skillpkg::{Error, Machine, Result};

use crate::errors::ProgramError;
use crate::session::{Questions, Report, Session};
use crate::terminal::{BOLD, PLAIN, Terminal};
use crate::width::{brief, pad, widest};

/// Add skills, or with none make the roots match the lockfile
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg install weekly-report pdf@^2 -a claude-code
  skillpkg add obra/superpowers --skill brainstorming
  skillpkg install ./my-skills/draft
  skillpkg install --locked --setup")]
pub(crate) struct Args {
    /// NAME, NAME@RANGE, OWNER/REPO, a URL, or the path of a folder or zip
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Take this skill of a repository, folder or zip (repeatable; '*' for all)
    #[arg(short, long = "skill", value_name = "NAME", value_delimiter = ',', requires = "specs")]
    skills: Vec<String>,
    /// Only show the skills of a repository, folder or zip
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
    /// Settle merge conflicts in the lockfile, keeping the pins of both sides
    #[arg(long, conflicts_with = "locked")]
    merge_lockfile: bool,
    /// Also set up the skills' environments
    #[arg(long)]
    setup: bool,
    #[command(flatten)]
    setup_options: super::setup::Options,
    /// Replace folders that you changed or made, after saving a backup
    #[arg(long)]
    force: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let specs: Vec<Spec> =
            self.specs.iter().map(|spec| Spec::parse(spec)).collect::<Result<_>>()?;
        if self.list {
            return session.finish(&available(session.context, &specs)?);
        } else if !self.skills.is_empty()
            && !specs.iter().any(|spec| matches!(spec, Spec::Source(..)))
        {
            return Err(ProgramError::SkillNeedsSource.into());
        }
        let ask = |question: &str, items: &[String]| {
            let labels = items.iter().map(|item| crate::terminal::clean(item));
            let prompt = dialoguer::MultiSelect::new()
                .with_prompt(format!("{question} (space marks, enter goes on)"));
            let answer = prompt.items(labels).max_length(15).interact_opt();
            // The prompt hides the cursor, and does not show it again when it is interrupted.
            dialoguer::console::Term::stderr().show_cursor()?;
            answer.ok().flatten().ok_or_else(|| ProgramError::Cancelled.into())
        };
        let all = |_: &str, items: &[String]| Ok((0..items.len()).collect());
        let request = Install {
            specs,
            skills: self.skills,
            agents: self.agents,
            forget_agents: self.forget_agents,
            registry: self.registry,
            locked: self.locked,
            merge_lockfile: self.merge_lockfile,
            force: self.force,
            dry_run: self.dry_run,
            pick_skills: if session.questions == Questions::AssumeYes {
                Some(&all)
            } else {
                (session.questions == Questions::Ask).then_some(&ask)
            },
            pick_agents: (session.questions == Questions::Ask).then_some(&ask),
            setting_up: self.setup,
        };
        let mut install = install::install(session.context, &request)?;
        if !self.setup || self.dry_run {
            return session.finish(&install);
        }
        let setup = setup(
            session.context,
            &SetupRequest { only_locked: true, ..self.setup_options.request() },
        )?;
        install.problems.extend(setup.problems.clone());
        session.finish(&Both { install, setup })
    }
}

#[derive(Serialize)]
struct Both {
    #[serde(flatten)]
    install: InstallReport,
    setup: SetupReport,
}

impl Report for Both {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        self.install.print(terminal, machine);
        self.setup.print(terminal, machine);
    }

    fn problems(&self) -> &[Error] {
        &self.install.problems
    }
}

impl Report for Available {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let width = widest(self.skills.iter().map(|skill| &skill.name));
        let room = terminal.room(width + 2);
        for skill in &self.skills {
            terminal.stdout(&[
                (BOLD, &pad(&skill.name, width + 2)),
                (PLAIN, &brief(&skill.description, room)),
            ]);
        }
    }
}
