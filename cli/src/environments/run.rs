//! The command that runs a skill's script in the skill's environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::errors::{NotReady, RunError, UnusedScriptBlock};
use super::store::Store;
use super::{State, Variables, state};
use crate::agents::Locations;
use crate::installed::scan::Installed;
use crate::skill::packages::{Declared, PythonNeed, has_script_block};
use crate::system::paths::real;
use crate::system::text::read_text;
use crate::system::{Diagnostics, Machine, Result, platform};

/// How much of a script is read for its `#!` line.
const SHEBANG_BYTES: u64 = 256;

pub(crate) struct Run<'a> {
    pub copy: Installed,
    /// A file in the copy, or `python` at its top for the interpreter alone.
    pub script: PathBuf,
    pub arguments: &'a [OsString],
    /// What `setup` knows the copy by.
    pub setup_argument: String,
}

#[derive(PartialEq, Eq)]
enum Interpreter {
    Python,
    Node,
    Other(String),
    /// The file has to run itself.
    None,
}

struct Script {
    /// `None` if only the interpreter is run.
    file: Option<PathBuf>,
    /// Its path in the skill.
    inside: PathBuf,
    interpreter: Interpreter,
    /// The rest of its `#!` line.
    flags: Vec<String>,
}

pub(crate) fn command(
    locations: Locations,
    run: &Run,
    diagnostics: &mut Diagnostics,
) -> Result<Command> {
    let (machine, copy) = (locations.machine, &run.copy);
    let script = Script::find(run)?;
    let declared = Declared::in_folder(&copy.path, &copy.files);
    if declared.python_of_script(&script.inside).is_none()
        && script.file.as_deref().is_some_and(has_script_block)
    {
        diagnostics.warn(UnusedScriptBlock);
    }
    let needed = script.needs(&declared);
    let store = Store::of(locations, copy);
    if let Some(unready) = state::worst(&store, &copy.path, &needed) {
        let error = NotReady {
            name: copy.name.clone(),
            state: State::new(&store, &declared, Some(unready)),
            argument: run.setup_argument.clone(),
        };
        return Err(error.into());
    }
    let venv = needed.python.first().and_then(|need| store.venv(need).ok());

    let mut command = script.command(machine, venv.as_deref())?;
    command.args(run.arguments).current_dir(&machine.cwd);
    let top = real(&copy.path);
    let mut programs = Vec::new();
    if let Some(venv) = &venv {
        programs.push(venv.join(platform::VENV_PROGRAMS));
        command.env("VIRTUAL_ENV", venv).env_remove("PYTHONHOME");
    }
    for need in &needed.node {
        programs.push(top.join(need.folder).join("node_modules/.bin"));
    }
    command.env("PATH", prepend(machine, "PATH", programs)?);
    command.env("SKILL_DIR", &top);
    if script.imports_from_top(copy) {
        command.env("PYTHONPATH", prepend(machine, "PYTHONPATH", vec![top])?);
    }

    let variables = Variables::load(locations, diagnostics);
    command.envs(variables.for_run(copy));
    if let Some(missing) = variables.missing_config(copy) {
        diagnostics.warn(missing);
    }
    Ok(command)
}

/// The value of a search path, with `folders` before what it has.
fn prepend(machine: &Machine, name: &str, mut folders: Vec<PathBuf>) -> Result<OsString, RunError> {
    if let Some(value) = machine.var(name) {
        folders.extend(std::env::split_paths(value));
    }
    std::env::join_paths(folders).map_err(RunError::BadSearchPath)
}

impl Script {
    fn find(run: &Run) -> Result<Self, RunError> {
        let name = run.copy.name.clone();
        let file = real(&run.script);
        let Ok(inside) = file.strip_prefix(real(&run.copy.path)).map(Path::to_owned) else {
            return Err(RunError::OutsideSkill { name, file });
        };
        if file.is_file() {
            let (interpreter, flags) = interpreter_of(&file);
            return Ok(Self {
                file: Some(file),
                inside,
                interpreter,
                flags,
            });
        }
        if run.script != run.copy.path.join("python") {
            return Err(RunError::NoScript {
                name,
                script: inside,
            });
        }
        Ok(Self {
            file: None,
            inside,
            interpreter: Interpreter::Python,
            flags: Vec::new(),
        })
    }

    /// A script needs only its own language's packages. A shell script may call either.
    fn needs(&self, declared: &Declared) -> Declared {
        let mut needed = Declared::default();
        if self.interpreter != Interpreter::Node {
            needed.python.extend(self.python_need(declared).cloned());
        }
        if self.interpreter != Interpreter::Python {
            needed.node.clone_from(&declared.node);
        }
        needed
    }

    /// Its own venv, or else the skill's. Where there is only one, there is no doubt which a shell
    /// script or the user's own code means.
    fn python_need<'a>(&self, declared: &'a Declared) -> Option<&'a PythonNeed> {
        let is_python_file = self.interpreter == Interpreter::Python && self.file.is_some();
        match &declared.python[..] {
            [only] if !is_python_file => Some(only),
            _ => declared
                .python_of_script(&self.inside)
                .or(declared.shared_python()),
        }
    }

    /// Skills import their own packages from their top, as in `from core import x`. But a loose
    /// module there could hide one of the standard library's.
    fn imports_from_top(&self, copy: &Installed) -> bool {
        let has_loose_modules = copy.files.iter().any(|name| name.ends_with(".py"));
        self.interpreter == Interpreter::Python && (self.file.is_none() || !has_loose_modules)
    }

    fn command(&self, machine: &Machine, venv: Option<&Path>) -> Result<Command, RunError> {
        let find = |names: &[&str]| {
            let found = names.iter().find_map(|name| machine.program(name));
            found.ok_or_else(|| RunError::NoInterpreter(names[0].to_owned()))
        };
        let program = match (&self.interpreter, venv) {
            (Interpreter::Python, Some(venv)) => venv.join(platform::VENV_PYTHON),
            (Interpreter::Python, None) => find(&["python3", "python"])?,
            (Interpreter::Node, _) => find(&["node"])?,
            (Interpreter::Other(name), _) => find(&[name])?,
            (Interpreter::None, _) => {
                return Ok(Command::new(self.file.as_ref().unwrap_or(&self.inside)));
            }
        };
        let mut command = Command::new(program);
        command.args(&self.flags).args(&self.file);
        Ok(command)
    }
}

/// What runs a file, and with which flags. A `#!` line counts before any extension but `.py`.
fn interpreter_of(file: &Path) -> (Interpreter, Vec<String>) {
    let start = read_text(file, SHEBANG_BYTES).unwrap_or_default();
    let shebang = start
        .strip_prefix("#!")
        .and_then(|rest| rest.lines().next());
    let mut words = shebang
        .unwrap_or_default()
        .split_whitespace()
        .skip_while(|word| word.ends_with("/env") || *word == "-S");
    let named = words.next().and_then(|program| program.rsplit('/').next());
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    let other = |name: &str| Interpreter::Other(name.to_owned());
    let interpreter = match (named, &*extension) {
        (Some("uv"), _) | (_, "py") => return (Interpreter::Python, Vec::new()),
        (Some(name), _) if name.starts_with("python") => Interpreter::Python,
        (Some("node"), _) | (None, "js" | "mjs" | "cjs" | "ts" | "mts") => Interpreter::Node,
        (Some(name), _) => other(name),
        (None, "sh" | "bash") => other("bash"),
        (None, "ps1") => other("pwsh"),
        (None, "rb") => other("ruby"),
        (None, _) => Interpreter::None,
    };
    (interpreter, words.map(str::to_owned).collect())
}
