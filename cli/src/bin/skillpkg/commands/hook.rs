use std::path::PathBuf;
use std::process::ExitCode;

use skillpkg::ops::hook::{self, HookReport, Hooks};
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::{PLAIN, Terminal};

/// Install the locked skills automatically, for an agent or git
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg hook install -a claude-code
  skillpkg hook install --git
  skillpkg hook remove")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a hook to an agent's personal settings, or to git
    #[command(group(clap::ArgGroup::new("hooks").args(["agents", "git"]).required(true).multiple(true)))]
    Install(Which),
    /// Take the hooks out again: those named, or else all
    #[command(visible_alias = "rm")]
    Remove(Which),
    /// Do what a hook does: install the locked skills, and never fail
    Run {
        /// Answer as this agent expects of a hook
        #[arg(short, long)]
        agent: Option<String>,
        /// Run as a hook of git, which gets no answer
        #[arg(long, conflicts_with = "agent")]
        git: bool,
        /// Restore only this project, and only from within its repository (repeatable)
        #[arg(long = "project", value_name = "DIR")]
        projects: Vec<PathBuf>,
    },
}

#[derive(clap::Args)]
struct Which {
    /// The session-start hook of this agent (repeatable)
    #[arg(short, long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
    /// The hooks of git for checkout, merge, rebase and new worktrees
    #[arg(long)]
    git: bool,
}

impl From<Which> for Hooks {
    fn from(Which { agents, git }: Which) -> Self {
        Self { agents, git }
    }
}

impl Args {
    pub(crate) fn is_run(&self) -> bool {
        matches!(self.action, Action::Run { .. })
    }

    pub(crate) fn is_install(&self) -> bool {
        matches!(self.action, Action::Install(_))
    }

    pub(crate) fn agent_to_answer(&self) -> Option<&str> {
        match &self.action {
            Action::Run { agent, .. } => agent.as_deref(),
            Action::Install(_) | Action::Remove(_) => None,
        }
    }

    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        match self.action {
            Action::Install(which) => {
                let report = hook::install(session.context, &which.into(), session.diagnostics)?;
                session.finish(&Done::Install(report))
            }
            Action::Remove(which) => {
                let report = hook::remove(session.context, &which.into(), session.diagnostics)?;
                session.finish(&Done::Remove(report))
            }
            Action::Run {
                agent, projects, ..
            } => crate::hook::run(session, agent.as_deref(), &projects),
        }
    }
}

/// A report, with the command that it is of.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum Done {
    Install(HookReport),
    Remove(HookReport),
}

impl Report for Done {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let (Self::Install(report) | Self::Remove(report)) = self;
        for hook in &report.hooks {
            let whose = hook.agent.as_deref().unwrap_or("git");
            let path = machine.show(&hook.path);
            let line = match self {
                Self::Install(_) if hook.changed => format!("Added a hook for {whose} to {path}"),
                Self::Install(_) => format!("{path} has the hook for {whose} already"),
                Self::Remove(_) => format!("Removed the hook for {whose} from {path}"),
            };
            terminal.status(&[(PLAIN, &line)]);
        }
        if matches!(self, Self::Remove(_)) && report.hooks.is_empty() {
            terminal.status(&[(PLAIN, &"No hook was removed")]);
        }
    }
}
