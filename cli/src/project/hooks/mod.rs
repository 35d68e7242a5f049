//! The hooks that restore a scope's lockfile: where each is kept, and the command that it runs.
//!
//! A hook names its project, so that one in the user's settings for all projects never acts on a
//! stranger's clone. An agent's hook has the project's whole path in the main checkout, and git's
//! has the way from the checkout's top. Both hold for every worktree.

mod agent;
mod errors;
mod git;

use std::path::{Path, PathBuf};

use skillpkg_registry::checkout;

pub(crate) use agent::AgentHook;
pub(crate) use errors::{HookError, HookNote};
pub(crate) use git::GitHooks;

use super::Scope;
use crate::system::paths::{RealPath, normalize, portable, real, relative};
use crate::system::{Machine, Result};

/// Where a project is in its repository. Without one, the project's folder stands in for the top.
struct Position {
    /// The top of the main checkout.
    top: PathBuf,
    /// The way from there to the project.
    inside: String,
}

impl Position {
    fn of(project: &Path) -> Self {
        let own_top = checkout::top(project).unwrap_or(project);
        Self {
            top: checkout::main_top(project).unwrap_or_else(|| project.to_owned()),
            inside: relative(project, own_top),
        }
    }

    fn whole_path(&self) -> String {
        portable(&normalize(&self.top.join(&self.inside)))
    }
}

impl Scope {
    /// The project that a hook's `--project` means in the current folder, if it means one here.
    ///
    /// | the path | it means |
    /// |---|---|
    /// | is relative | that place from the top of this checkout |
    /// | is in a worktree of this repository | the same place in this worktree |
    /// | holds the current folder | itself |
    /// | is any other | nothing, since this may be a stranger's clone |
    pub(crate) fn of_hook(machine: &Machine, named: &Path) -> Option<Self> {
        let here = checkout::top(&machine.cwd);
        let (top, inside) = if named.is_relative() {
            (here.unwrap_or(&machine.cwd), named.to_owned())
        } else {
            let repository = here.and_then(checkout::repository);
            match here.zip(checkout::top(named)) {
                Some((here, there))
                    if repository.is_some() && repository == checkout::repository(there) =>
                {
                    (here, named.strip_prefix(there).ok()?.to_owned())
                }
                _ if machine.cwd.starts_with(named) => (named, PathBuf::new()),
                _ => return None,
            }
        };
        // A commit can turn the project's folder into a link.
        let folder = real(&top.join(inside));
        folder.starts_with(top).then(|| Self::project_at(&folder))
    }
}

/// This program, by the path that is likeliest to last: the one on the PATH, which may be a link
/// that an upgrade keeps.
fn own_program(machine: &Machine) -> Result<String> {
    let own = RealPath::of_existing(std::env::current_exe()?)?;
    let on_path = machine.program("skillpkg").filter(|it| real(it) == own);
    Ok(portable(on_path.as_deref().unwrap_or(&own)))
}

/// Whether the start of a hook's command is only a program, as we write it. Anything more is the
/// user's.
fn is_only_a_program(start: &str) -> bool {
    let word = start
        .strip_prefix("& ")
        .unwrap_or(start)
        .replace(r"'\''", "");
    let is_in = |quote: char| {
        let inside = word
            .strip_prefix(quote)
            .and_then(|it| it.strip_suffix(quote));
        inside.is_some_and(|inside| !inside.contains(quote))
    };
    is_in('\'') || is_in('"') || !word.contains([' ', '\t', ';', '&', '|', '#'])
}
