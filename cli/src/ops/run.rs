//! `run`: the command that runs a skill's script.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::errors::RunError;
use crate::environments::run::{self, Run};
use crate::installed::locked::LockedCopies;
use crate::installed::scan::Installed;
use crate::project::{Context, Project};
use crate::system::paths::{normalize, relative};
use crate::system::words::shell_word;
use crate::system::{Diagnostics, Machine, Result};
use crate::trust::{copies_to_use, require_usable};

/// How far above a script its skill is looked for.
const MAX_DEPTH: usize = 16;

/// `words` are `NAME SCRIPT [ARG…]` or `PATH/TO/SCRIPT [ARG…]`.
pub fn command(
    context: Context,
    words: &[OsString],
    diagnostics: &mut Diagnostics,
) -> Result<Command> {
    let project = Project::load(context, diagnostics)?;
    let machine = context.machine;
    let (first, rest) = words.split_first().ok_or(RunError::NoScript)?;
    let typed = first.to_string_lossy();
    let is_path = typed.contains(['/', '\\', '.']);
    let (copy, script, arguments) = if is_path && !machine.cwd.join(first).is_dir() {
        let script = normalize(&machine.cwd.join(first));
        let copy = skill_around(&script).ok_or_else(|| RunError::NotInSkill(first.into()))?;
        (copy, script, rest)
    } else {
        let (script, arguments) = rest.split_first().ok_or(RunError::NoScript)?;
        let copy = copies_to_use(&project, &typed)?.swap_remove(0);
        let script = copy.path.join(script);
        (copy, script, arguments)
    };

    // A hand-made folder that was named by its path stands in for nothing.
    let mut setup_argument = copy.name.clone();
    if is_path && copy.receipt.is_none() {
        setup_argument = as_typed(machine, &copy.path);
    } else {
        LockedCopies::of(&project).warn_if_other(&copy, diagnostics);
    }
    require_usable(&project, &copy, diagnostics)?;
    let run = Run {
        copy,
        script,
        arguments,
        setup_argument,
    };
    run::command(context.locations(), &run, diagnostics)
}

/// The nearest skill that skillpkg installed, or else the nearest of any kind. An installed skill
/// may hold another `SKILL.md` deeper down.
fn skill_around(script: &Path) -> Option<Installed> {
    let folders = script.ancestors().skip(1).take(MAX_DEPTH);
    let skills = folders.filter_map(Installed::at);
    skills.min_by_key(|copy| copy.receipt.is_none())
}

fn as_typed(machine: &Machine, folder: &Path) -> String {
    shell_word(&relative(folder, &machine.cwd))
}
