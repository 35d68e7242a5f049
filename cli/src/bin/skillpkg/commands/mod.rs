//! One file a command: its arguments, its one call, and the text of its report.

mod agents;
mod audit;
mod cache;
mod check;
mod completions;
mod deprecate;
mod diff;
mod disable;
mod doctor;
mod enable;
mod exec;
mod grep;
mod hook;
mod import;
mod infer;
mod info;
mod install;
mod link;
mod list;
mod new;
mod outdated;
mod pack;
mod patch;
mod publish;
mod read;
mod registry;
mod remove;
mod revoke;
mod run;
mod search;
mod setup;
mod unlink;
mod update;
mod verify;
mod which;
mod why;
mod yank;

use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::run::ShimInSkill;

use crate::session::Session;

#[derive(clap::Subcommand)]
// Only the command that was typed has its arguments built.
#[command(defer = true)]
pub(crate) enum Command {
    #[command(visible_aliases = ["add", "i"])]
    Install(install::Args),
    #[command(visible_aliases = ["rm", "uninstall"])]
    Remove(remove::Args),
    Update(update::Args),
    Outdated(outdated::Args),
    Diff(diff::Args),
    Patch(patch::Args),
    Enable(enable::Args),
    Disable(disable::Args),
    Link(link::Args),
    Unlink(unlink::Args),
    #[command(visible_alias = "ls")]
    List(list::Args),
    Which(which::Args),
    Why(why::Args),
    Read(read::Args),
    Grep(grep::Args),
    Search(search::Args),
    Info(info::Args),
    Verify(verify::Args),
    Audit(audit::Args),
    Doctor(doctor::Args),
    Agents(agents::Args),
    Setup(setup::Args),
    Run(run::Args),
    Exec(exec::Args),
    Hook(hook::Args),
    New(new::Args),
    Check(check::Args),
    Pack(pack::Args),
    Publish(publish::Args),
    Yank(yank::Args),
    Revoke(revoke::Args),
    Deprecate(deprecate::Args),
    Registry(registry::Args),
    Import(import::Args),
    Cache(cache::Args),
    Completions(completions::Args),
    /// `python`, for a script or from a folder of a skill.
    #[command(skip)]
    Shim(Box<ShimInSkill>),
}

impl Command {
    /// Whether it becomes another program, which then gets the signals.
    pub(crate) fn hands_over(&self) -> bool {
        matches!(self, Self::Run(_) | Self::Exec(_) | Self::Shim(_))
    }

    /// Whether an agent or git has started it.
    pub(crate) fn is_hook(&self) -> bool {
        matches!(self, Self::Hook(args) if args.is_run())
    }

    /// The agent that has started it as a hook.
    pub(crate) fn agent_of_hook(&self) -> Option<&str> {
        match self {
            Self::Hook(args) => args.agent_to_answer(),
            _ => None,
        }
    }

    /// If not, it needs none of the user's settings, and works even if those cannot be read.
    pub(crate) fn may_use_network(&self) -> bool {
        use Command::*;
        match self {
            Hook(args) => args.is_run(),
            New(_) | Exec(_) | Shim(_) | Cache(_) | Completions(_) => false,
            _ => true,
        }
    }

    /// Whether it matters to its user that it is run in a project.
    pub(crate) fn is_about_a_scope(&self) -> bool {
        use Command::*;
        match self {
            Registry(args) => !args.is_init(),
            Exec(_) | Shim(_) | Audit(_) | Agents(_) | New(_) | Pack(_) | Cache(_)
            | Completions(_) => false,
            _ => true,
        }
    }

    /// Whether it only arranges for other runs of skillpkg, which get none of its flags.
    pub(crate) fn starts_later_runs(&self) -> bool {
        match self {
            Self::Exec(_) => true,
            Self::Hook(args) => args.is_install(),
            _ => false,
        }
    }

    /// Whether its arguments may be a pattern, or are for another program.
    pub(crate) fn takes_any_text(&self) -> bool {
        matches!(self, Self::Run(_) | Self::Exec(_) | Self::Grep(_))
    }

    /// Whether it could fail if the cache were cleaned while it runs.
    pub(crate) fn needs_cache(&self) -> bool {
        use Command::*;
        let only_reads = matches!(
            self,
            List(_) | Which(_) | Why(_) | Read(_) | Grep(_) | Agents(_)
        );
        // A hook takes its own turn, for which it waits only a moment.
        let is_apart = matches!(self, New(_) | Hook(_) | Cache(_) | Completions(_));
        !only_reads && !self.hands_over() && !is_apart
    }

    /// Whether it changes a scope, a registry or the user's files.
    pub(crate) fn writes(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Install(_)
                | Remove(_)
                | Update(_)
                | Patch(_)
                | Enable(_)
                | Disable(_)
                | Link(_)
                | Unlink(_)
                | Setup(_)
                | Hook(_)
                | Pack(_)
                | Publish(_)
                | Yank(_)
                | Revoke(_)
                | Deprecate(_)
                | Registry(_)
                | Import(_)
                | New(_)
                | Cache(_)
        )
    }

    pub(crate) fn creates_manifest(&self) -> bool {
        matches!(self, Self::Install(_) | Self::Registry(_) | Self::Import(_))
    }

    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        match self {
            Self::Install(args) => args.run(session),
            Self::Remove(args) => args.run(session),
            Self::Update(args) => args.run(session),
            Self::Outdated(args) => args.run(session),
            Self::Diff(args) => args.run(session),
            Self::Patch(args) => args.run(session),
            Self::Enable(args) => args.run(session),
            Self::Disable(args) => args.run(session),
            Self::Link(args) => args.run(session),
            Self::Unlink(args) => args.run(session),
            Self::List(args) => args.run(session),
            Self::Which(args) => args.run(session),
            Self::Why(args) => args.run(session),
            Self::Read(args) => args.run(session),
            Self::Grep(args) => args.run(session),
            Self::Search(args) => args.run(session),
            Self::Info(args) => args.run(session),
            Self::Verify(args) => args.run(session),
            Self::Audit(args) => args.run(session),
            Self::Doctor(args) => args.run(session),
            Self::Agents(args) => args.run(session),
            Self::Setup(args) => args.run(session),
            Self::Run(args) => args.run(session),
            Self::Exec(args) => args.run(session),
            Self::Shim(shim) => crate::shim::run_in_skill(&shim, session),
            Self::Hook(args) => args.run(session),
            Self::New(args) => args.run(session),
            Self::Check(args) => args.run(session),
            Self::Pack(args) => args.run(session),
            Self::Publish(args) => args.run(session),
            Self::Yank(args) => args.run(session),
            Self::Revoke(args) => args.run(session),
            Self::Deprecate(args) => args.run(session),
            Self::Registry(args) => args.run(session),
            Self::Import(args) => args.run(session),
            Self::Cache(args) => args.run(session),
            Self::Completions(args) => args.run(session),
        }
    }
}

/// Of some flags, each with whether it was typed, those that were.
fn typed<const N: usize>(flags: [(&'static str, bool); N]) -> impl Iterator<Item = &'static str> {
    let typed = flags.into_iter().filter(|(_, is_typed)| *is_typed);
    typed.map(|(flag, _)| flag)
}
