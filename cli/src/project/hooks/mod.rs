//! The hooks that restore a scope's lockfile: where each is kept, and the command that it runs.
//!
//! A hook names its project, so that one in the user's settings for all projects never acts on a
//! stranger's clone. A file that belongs to the repository has the path from the checkout's top,
//! and any other has the whole path in the main checkout. Both hold for every worktree.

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
use crate::system::words::shell_word;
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
    pub(crate) fn of_hook(machine: &Machine, named: &Path) -> Option<Self> {
        let top = checkout::top(&machine.cwd);
        if named.is_relative() {
            return Some(Self::project_at(&real(
                &top.unwrap_or(&machine.cwd).join(named),
            )));
        }
        let named = real(named);
        let position = Position::of(&named);
        if let Some(top) = top
            && checkout::main_top(top) == Some(position.top)
        {
            return Some(Self::project_at(&real(&top.join(position.inside))));
        }
        machine
            .cwd
            .starts_with(&named)
            .then(|| Self::project_at(&named))
    }
}

/// This program, by the path that is likeliest to last: the one on the PATH, which may be a link
/// that an upgrade keeps.
struct Program {
    path: String,
    is_on_path: bool,
}

impl Program {
    fn find(machine: &Machine) -> Result<Self> {
        let own = RealPath::of_existing(std::env::current_exe()?)?;
        let on_path = machine.program("skillpkg").filter(|it| real(it) == own);
        Ok(Self {
            path: portable(on_path.as_deref().unwrap_or(&own)),
            is_on_path: on_path.is_some(),
        })
    }

    /// The agents use several shells, and PowerShell does not run a word that is in quotes.
    fn word_for_any_shell(&self) -> String {
        let word = shell_word(&self.path);
        if word != self.path && self.is_on_path {
            return "skillpkg".to_owned();
        }
        word
    }
}
