//! What is run, by which interpreter, and with which of the skill's packages.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Program, Run};
use crate::environments::errors::RunError;
use crate::environments::shims::script_among;
use crate::skill::packages::{Declared, PythonNeed};
use crate::skill::scripts::Shebang;
use crate::system::paths::real;
use crate::system::{Machine, Python, platform, program_in};

#[derive(PartialEq, Eq)]
pub(super) enum Interpreter {
    Python,
    Node,
    Other(String),
    /// The file has to run itself.
    None,
}

pub(super) struct Script {
    /// `None` if only the interpreter is run.
    pub file: Option<PathBuf>,
    /// The path in the skill of the script that will run, or whose packages are asked for.
    pub inside: Option<PathBuf>,
    pub interpreter: Interpreter,
    /// The rest of its `#!` line.
    flags: Vec<String>,
}

impl Script {
    pub(super) fn find(machine: &Machine, run: &Run) -> Result<Self, RunError> {
        let alone = |interpreter, inside| Self {
            file: None,
            inside,
            interpreter,
            flags: Vec::new(),
        };
        match &run.program {
            Program::Script(path) => {
                let file = real(path).into_path();
                let (interpreter, flags) = interpreter_of(&file);
                Ok(Self {
                    inside: Some(path_in_skill(run, &file)?),
                    file: Some(file),
                    interpreter,
                    flags,
                })
            }
            Program::Python {
                packages_of: Some(path),
            } => Ok(alone(Interpreter::Python, Some(path_in_skill(run, path)?))),
            Program::Python { packages_of: None } | Program::Shim(_) => {
                let named = script_among(run.arguments).map(|it| machine.cwd.join(it));
                let inside = named.and_then(|path| path_in_skill(run, &path).ok());
                Ok(alone(Interpreter::Python, inside))
            }
            Program::Node => Ok(alone(Interpreter::Node, None)),
        }
    }

    pub(super) fn may_start_any_script(&self) -> bool {
        self.interpreter != Interpreter::Python
    }

    /// A script needs only its own language's packages. A shell script may call either.
    pub(super) fn needs(&self, skill: &str, declared: &Declared) -> Result<Declared, RunError> {
        let mut needed = Declared::default();
        if self.interpreter != Interpreter::Node {
            needed.python.extend(self.python_need(declared).cloned());
        }
        if self.interpreter != Interpreter::Python {
            needed.node.clone_from(&declared.node);
        }
        let is_own_python = self.interpreter == Interpreter::Python && self.inside.is_none();
        if is_own_python && needed.python.is_empty() && !declared.python.is_empty() {
            let scripts = declared.python.iter().filter_map(|it| it.scripts.first());
            return Err(RunError::SeveralVenvs {
                name: skill.to_owned(),
                scripts: scripts.cloned().collect(),
            });
        }
        Ok(needed)
    }

    /// Its own venv, or else the skill's. Where there is only one, there is no doubt which a shell
    /// script or the user's own code means.
    fn python_need<'a>(&self, declared: &'a Declared) -> Option<&'a PythonNeed> {
        let is_python_file = self.interpreter == Interpreter::Python && self.file.is_some();
        match &declared.python[..] {
            [only] if !is_python_file => Some(only),
            _ => {
                let own = self
                    .inside
                    .as_ref()
                    .and_then(|it| declared.python_of_script(it));
                own.or(declared.shared_python())
            }
        }
    }

    /// `programs` are the folders of the skill's own programs, which come before the PATH.
    pub(super) fn command(
        &self,
        machine: &Machine,
        asked_for: &Program,
        venv: Option<&Path>,
        programs: &[PathBuf],
    ) -> Result<Command, RunError> {
        let find = |name: &str| program_in(programs, name).or_else(|| machine.program(name));
        let missing = |name: &str| RunError::NoInterpreter(name.to_owned());
        let named = |name: &str| find(name).map(Command::new).ok_or_else(|| missing(name));
        let mut command = match (&self.interpreter, venv, asked_for) {
            (Interpreter::Python, Some(venv), _) => Python::of_venv(venv).command(),
            (Interpreter::Python, None, Program::Shim(Some(python))) => python.command(),
            (Interpreter::Python, None, _) => Python::usual(find)
                .ok_or_else(|| missing(platform::PYTHON_COMMANDS[0]))?
                .command(),
            (Interpreter::Node, ..) => named("node")?,
            (Interpreter::Other(name), ..) => named(name)?,
            (Interpreter::None, ..) => {
                return Ok(Command::new(self.file.clone().unwrap_or_default()));
            }
        };
        command.args(&self.flags).args(&self.file);
        Ok(command)
    }
}

/// The path in the skill of one of its files.
fn path_in_skill(run: &Run, path: &Path) -> Result<PathBuf, RunError> {
    let name = run.copy.name.clone();
    let file = real(path);
    let Ok(script) = file.strip_prefix(real(&run.copy.path)).map(Path::to_owned) else {
        return Err(RunError::OutsideSkill {
            name,
            file: file.into_path(),
        });
    };
    if !file.is_file() {
        return Err(RunError::NoScript { name, script });
    }
    Ok(script)
}

/// What runs a file, and with which flags. A `#!` line counts before any extension but `.py`.
fn interpreter_of(file: &Path) -> (Interpreter, Vec<String>) {
    let shebang = Shebang::of(file);
    let named = shebang.as_ref().map(|shebang| shebang.program.as_str());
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
    (interpreter, shebang.map_or(Vec::new(), |it| it.flags))
}
