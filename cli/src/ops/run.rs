//! `run`: the command that runs a skill's script. A `python` shim is another way to ask for it.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use skillpkg_index_format::RECEIPT_FILE;

use super::errors::RunUsageError;
use crate::environments::run::{self, Program, Run};
pub use crate::environments::shims::ShimCall;
use crate::environments::shims::script_among;
use crate::environments::{self, Environments, Readiness};
use crate::installed::locked::LockedCopies;
use crate::installed::owner::Owners;
use crate::installed::scan::Installed;
use crate::project::{Context, Project, Scope};
use crate::skill::packages::Languages;
use crate::system::paths::{RealPath, normalize};
use crate::system::words::shell_word;
use crate::system::{Diagnostics, Result, ScopeKind};
use crate::trust::{copies_to_use, require_usable};

/// `words` are `NAME SCRIPT [ARG…]` or `PATH/TO/SCRIPT [ARG…]`.
pub fn command(
    context: Context,
    words: &[OsString],
    packages_of: Option<&Path>,
    diagnostics: &mut Diagnostics,
) -> Result<Command> {
    let project = Project::load(context, diagnostics)?;
    let Target {
        copy,
        program,
        arguments,
        named_by,
    } = Target::of(&project, words, packages_of)?;
    if packages_of.is_some() && !matches!(program, Program::Python { .. }) {
        return Err(RunUsageError::PackagesOfNeedsPython.into());
    }

    // A hand-made folder that was named by its path stands in for nothing.
    if named_by == NamedBy::Name || copy.receipt.is_some() {
        LockedCopies::of(&project).warn_if_other(&copy, diagnostics);
    }
    let owner = match named_by {
        NamedBy::Path => owner_of(&project, &copy)?,
        NamedBy::Name => None,
    };
    let environments = usable_environments(&project, owner.as_ref(), &copy, diagnostics)?;
    let setup_argument = if named_by == NamedBy::Name && copy.is_hand_made() {
        copy.name.clone()
    } else {
        setup_argument(&environments, owner.as_ref(), &copy)
    };
    let run = Run {
        setup_argument,
        copy: &copy,
        program,
        arguments,
    };
    Ok(run::command(&environments, &run, diagnostics)?)
}

/// What the words of `run` ask for.
struct Target<'a> {
    copy: Installed,
    program: Program,
    arguments: &'a [OsString],
    named_by: NamedBy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NamedBy {
    Name,
    /// That of the skill's folder, or of a script in it.
    Path,
}

impl<'a> Target<'a> {
    fn of(project: &Project, words: &'a [OsString], packages_of: Option<&Path>) -> Result<Self> {
        let (first, rest) = words.split_first().ok_or(RunUsageError::NoScript)?;
        let typed = first.to_string_lossy();
        let named_by = if typed.contains(['/', '\\', '.']) {
            NamedBy::Path
        } else {
            NamedBy::Name
        };
        let path = project.context.machine.cwd.join(first);
        if named_by == NamedBy::Path && !path.is_dir() {
            let script = normalize(&path);
            let copy = nearest_skill(script.ancestors().skip(1));
            return Ok(Self {
                copy: copy.ok_or_else(|| RunUsageError::NotInSkill(first.into()))?,
                program: Program::Script(script),
                arguments: rest,
                named_by,
            });
        }
        let (word, arguments) = rest.split_first().ok_or(RunUsageError::NoScript)?;
        let copy = copies_to_use(project, &typed)?.swap_remove(0);
        let script = copy.path.join(word);
        let program = match word.to_str() {
            _ if script.is_file() => Program::Script(script),
            Some("python" | "python3") => Program::Python {
                packages_of: packages_of.map(|script| copy.path.join(script)),
            },
            Some("node") => Program::Node,
            _ => Program::Script(script),
        };
        Ok(Self {
            copy,
            program,
            arguments,
            named_by,
        })
    }
}

/// A shim that was started for a script of a skill, or else from a folder of one.
pub struct ShimInSkill {
    pub call: ShimCall,
    copy: Installed,
    /// Whether the script is the skill's, and not only the current folder.
    has_script: bool,
}

impl ShimInSkill {
    /// Gives the call back if it is about no skill. That must be quick, so it opens no file.
    pub fn find(call: ShimCall, cwd: &Path) -> Result<Self, ShimCall> {
        if call.is_repeated() {
            return Err(call);
        }
        let script = script_among(&call.arguments).and_then(|it| RealPath::of_existing(it).ok());
        let may_be_skill = |folder: &&Path| {
            [RECEIPT_FILE, "SKILL.md"]
                .iter()
                .any(|it| folder.join(it).exists())
        };
        let skill_around = |path: &Path| nearest_skill(path.ancestors().filter(may_be_skill));
        let of_script = script.and_then(|script| skill_around(&script));
        let has_script = of_script.is_some();
        match of_script.or_else(|| skill_around(cwd)) {
            Some(copy) => Ok(Self {
                call,
                copy,
                has_script,
            }),
            None => Err(call),
        }
    }

    /// `None` means the user's own Python, untouched. A hand-made skill may be a folder that the user
    /// works in, so it counts only once they have set it up. One with no Python packages counts only
    /// for its own scripts, since any cloned folder can claim to be installed.
    pub fn command(
        &self,
        context: Context,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Command>> {
        let Self {
            call,
            copy,
            has_script,
        } = self;
        // What is odd about the manifest is not for every `python` to say.
        let project = match Project::load(context, &mut Diagnostics::default()) {
            Err(_) if copy.is_hand_made() => return Ok(None),
            project => project?,
        };
        let owner = owner_of(&project, copy)?;
        let environments = usable_environments(&project, owner.as_ref(), copy, diagnostics)?;
        let state = environments.state(copy);
        let state = state.filter(|state| state.languages != Languages::Node);
        let takes_part = match state {
            _ if copy.is_hand_made() && !environments.is_linked(copy) => {
                state.is_some_and(|it| it.readiness != Readiness::Absent)
            }
            Some(_) => true,
            None => *has_script,
        };
        if !takes_part {
            return Ok(None);
        }
        let run = Run {
            copy,
            program: Program::Shim(call.users_python()),
            arguments: &call.arguments,
            setup_argument: setup_argument(&environments, owner.as_ref(), copy),
        };
        match run::command(&environments, &run, diagnostics) {
            Ok(mut command) => {
                call.guard(&mut command);
                Ok(Some(command))
            }
            Err(doubt @ environments::RunError::SeveralVenvs { .. }) => {
                diagnostics.warn(doubt);
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// The nearest skill that skillpkg installed, or else the nearest of any kind. An installed skill
/// may hold another `SKILL.md` deeper down.
fn nearest_skill<'a>(folders: impl Iterator<Item = &'a Path>) -> Option<Installed> {
    let skills = folders.filter_map(Installed::at);
    skills.min_by_key(|copy| copy.receipt.is_none())
}

/// The project that a copy belongs to, if that is not the one that the command was run in.
fn owner_of(project: &Project, copy: &Installed) -> Result<Option<Scope>> {
    let scope = Owners::new(project.context).scope_of(copy);
    let (Some(receipt), Some(ScopeKind::Project)) = (&copy.receipt, scope) else {
        return Ok(None);
    };
    let owner = Scope::project_around(&copy.path);
    let Some(owner) = owner.filter(|it| project.context.project != Some(&it.folder)) else {
        return Ok(None);
    };
    // A project may have a root in the folder of another.
    if let Some(pin) = project.lockfile.pins.get(&receipt.name)
        && LockedCopies::of(project).is_managed(pin, copy)?
    {
        return Ok(None);
    }
    Ok(Some(owner))
}

/// The environments that a copy's is among. It fails unless code from the copy may run.
fn usable_environments<'a>(
    project: &Project<'a>,
    owner: Option<&'a Scope>,
    copy: &Installed,
    diagnostics: &mut Diagnostics,
) -> Result<Environments<'a>> {
    require_usable(project, copy, diagnostics)?;
    let Some(scope) = owner else {
        return Ok(Environments::of(project));
    };
    let context = project.context.in_project(scope);
    Ok(Environments::of(&Project::load(
        context,
        &mut Diagnostics::default(),
    )?))
}

fn setup_argument(environments: &Environments, owner: Option<&Scope>, copy: &Installed) -> String {
    let argument = environments.setup_argument(copy);
    match owner {
        Some(owner) => format!(
            "{argument} -C {}",
            shell_word(&owner.folder.to_string_lossy())
        ),
        None => argument,
    }
}
