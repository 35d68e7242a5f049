//! The command that runs a skill's script, or an interpreter, in the skill's environment.

mod node;
mod script;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::script::{Interpreter, Script};
use super::errors::{NotReady, RunError, UnusedScriptBlock};
use super::needs::{Built, Needs};
use super::store::Store;
use super::{Environments, State, Variables, shims, state};
use crate::installed::scan::Installed;
use crate::installed::unlocked::prepare_to_run;
use crate::skill::imports::{Imports, UndeclaredImports};
use crate::skill::packages::{Declared, lists_own_packages};
use crate::system::paths::{real, with_slashes};
use crate::system::{Diagnostics, Machine, Python, platform};

pub(crate) struct Run<'a> {
    pub copy: &'a Installed,
    pub program: Program,
    pub arguments: &'a [OsString],
    /// What `setup` knows the copy by.
    pub setup_argument: String,
}

pub(crate) enum Program {
    /// A file of the skill.
    Script(PathBuf),
    /// The interpreter alone. It has the packages of this script of the skill, or else of the one
    /// that its arguments name.
    Python {
        packages_of: Option<PathBuf>,
    },
    /// `python` as a shim was asked for it. It has the one to use where the skill has no venv.
    Shim(Option<Python>),
    Node,
}

pub(crate) fn command(
    environments: &Environments,
    run: &Run,
    diagnostics: &mut Diagnostics,
) -> Result<Command, RunError> {
    let (machine, copy) = (environments.locations.machine, run.copy);
    let script = Script::find(machine, run)?;
    let imports = environments.imports(copy);
    let needs = environments.needs_with(copy, &imports);
    let store = Store::of(environments, copy);
    let needed = script.needs(&copy.name, &needs.wanted)?;
    require_ready(run, &store, &needs, &needed)?;
    let mut bytecode = prepare_to_run(machine, copy, environments.home_of(copy), diagnostics)
        .map_err(RunError::Unlocked)?;
    if environments.is_linked(copy) {
        bytecode = Some(machine.cache_dir.join("tmp").join("bytecode-of-links"));
    }
    if copy.receipt.is_some() && script.interpreter != Interpreter::Python {
        node::warn_of_packages_above(copy, diagnostics);
    }
    node::check_module_type(&script, copy)?;
    if let Some(inside) = &script.inside {
        let built = Built {
            needs: &needs,
            store: &store,
        };
        warn_of_packages(&imports, run, inside, &built, diagnostics);
    }

    let top = real(&copy.path);
    let venv = needed.python.first().and_then(|need| store.venv(need).ok());
    let mut programs = Vec::from_iter(venv.as_ref().map(|it| it.join(platform::VENV_PROGRAMS)));
    programs.extend(needed.node.iter().map(|it| super::node::programs(&top, it)));
    let mut command = script.command(machine, &run.program, venv.as_deref(), &programs)?;
    if let Program::Node = run.program {
        node::add_packages(&mut command, machine, &top, &needed.node)?;
    }
    command.args(run.arguments);
    machine.start_here(&mut command);
    for (name, value) in platform::SCRIPT_VARIABLES {
        command.env(name, machine.var(name).unwrap_or(value));
    }
    if let Some(venv) = &venv {
        command.env("VIRTUAL_ENV", venv).env_remove("PYTHONHOME");
    }
    // Only a shim can give each script that this one starts its own venv.
    let needs_shims = script.may_start_any_script() && needs.wanted.python.len() > 1;
    command.env("PATH", search_path(machine, programs, needs_shims)?);
    command.env("SKILL_DIR", &*top);
    if let Some(folder) = bytecode {
        command.env("PYTHONPYCACHEPREFIX", folder);
    }
    if script.imports_from_top(run) {
        command.env(
            "PYTHONPATH",
            prepend(machine, "PYTHONPATH", vec![top.into_path()])?,
        );
    }

    let variables = Variables::load(environments, diagnostics);
    command.envs(variables.for_run(copy, diagnostics));
    // An agent runs many a `python -c` from a skill's folder, and need not hear this each time.
    let is_shim_without_script = matches!(run.program, Program::Shim(_)) && script.inside.is_none();
    if !is_shim_without_script && let Some(missing) = variables.missing_config(copy) {
        diagnostics.warn(missing);
    }
    Ok(command)
}

fn require_ready(
    run: &Run,
    store: &Store,
    needs: &Needs,
    needed: &Declared,
) -> Result<(), RunError> {
    let unready = state::worst(store, &run.copy.path, needed);
    if needed.is_empty() || (unready.is_none() && !needs.has_outdated_lock) {
        return Ok(());
    }
    Err(RunError::NotReady(Box::new(NotReady {
        name: run.copy.name.clone(),
        state: State::new(store, needs, unready),
        argument: run.setup_argument.clone(),
        is_hand_made: run.copy.is_hand_made(),
    })))
}

/// Says beforehand what the script at the path `inside` the skill will not find.
fn warn_of_packages(
    imports: &Imports,
    run: &Run,
    inside: &Path,
    built: &Built,
    diagnostics: &mut Diagnostics,
) {
    let declared = &built.needs.declared;
    if declared.python_of_script(inside).is_none()
        && lists_own_packages(&run.copy.path.join(inside))
    {
        diagnostics.warn(UnusedScriptBlock {
            skill: run.copy.name.clone(),
            script: run.copy.path.join(inside),
        });
    }
    let script = with_slashes(inside);
    let reached = imports.reached_from(&script);
    let mut undeclared = imports.undeclared(declared, built);
    undeclared.retain(|it| it.needed_by.iter().any(|by| reached.contains(by.as_str())));
    let argument = Some(run.setup_argument.as_str());
    if let Some(warning) = UndeclaredImports::of(&run.copy.name, argument, undeclared) {
        diagnostics.warn(warning);
    }
}

/// The PATH with `programs` first. Only shims come before them, since one skill may start another's
/// script.
fn search_path(
    machine: &Machine,
    programs: Vec<PathBuf>,
    needs_shims: bool,
) -> Result<OsString, RunError> {
    let (mut folders, others) = machine.split_path();
    if needs_shims && folders.is_empty() {
        folders.push(shims::folder(machine)?);
    }
    folders.extend(programs);
    folders.extend(others);
    std::env::join_paths(folders).map_err(RunError::BadSearchPath)
}

/// The value of a search path, with `folders` before what it has.
fn prepend(machine: &Machine, name: &str, mut folders: Vec<PathBuf>) -> Result<OsString, RunError> {
    if let Some(value) = machine.var(name) {
        folders.extend(std::env::split_paths(value));
    }
    std::env::join_paths(folders).map_err(RunError::BadSearchPath)
}

impl Script {
    /// Skills import their own packages from their top, as in `from core import x`. But a loose
    /// module there could hide one of the standard library's from the skill's own scripts.
    fn imports_from_top(&self, run: &Run) -> bool {
        let has_loose_modules = run.copy.files.iter().any(|name| name.ends_with(".py"));
        let is_own_code = self.inside.is_none() || matches!(run.program, Program::Python { .. });
        self.interpreter == Interpreter::Python && (is_own_code || !has_loose_modules)
    }
}
