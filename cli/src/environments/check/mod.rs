//! Trying a skill's third-party imports in its environment. The scripts themselves are not run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use fs_err as fs;
use serde::Serialize;

use super::Environments;
use super::errors::{FailedImport, FailedImports, ReleaseDate, SetupError};
use super::needs::Needs;
use super::store::Store;
use super::tool::Job;
use crate::installed::scan::Installed;
use crate::skill::imports::{Ecosystem, Import, ThirdParty};
use crate::skill::scripts::split;
use crate::system::{Python, Result};

/// Each takes a file that lists imports, and writes to a second one an error or `null` for each.
const PYTHON_PROGRAM: &str = include_str!("try_imports.py");
const NODE_PROGRAM: &str = include_str!("try_imports.mjs");

/// Where an import is tried.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Runtime {
    /// With this venv, or else with the user's Python, as `run` would.
    Python(Option<PathBuf>),
    /// From this folder.
    Node(PathBuf),
}

#[derive(Serialize)]
struct Attempt<'a> {
    module: &'a str,
    names: &'a [String],
    fallbacks: &'a [String],
}

/// Returns how many were tried.
pub(super) fn imports(
    job: &mut Job,
    environments: &Environments,
    store: &Store,
    copy: &Installed,
) -> Result<usize> {
    let imports = environments.imports(copy);
    let needs = environments.needs_with(copy, &imports);
    let mut by_runtime: BTreeMap<Runtime, Vec<ThirdParty>> = BTreeMap::new();
    for found in imports.third_party(&needs.declared) {
        let runtime = Runtime::of(&found, &needs, store, copy);
        let list = by_runtime.entry(runtime).or_default();
        let is_same =
            |it: &Import| it.module == found.import.module && it.names == found.import.names;
        if !list.iter().any(|other| is_same(other.import)) {
            list.push(found);
        }
    }
    let mut failed = Vec::new();
    for (runtime, list) in &by_runtime {
        for (found, error) in list.iter().zip(runtime.try_all(job, list)?) {
            if let Some(error) = error {
                let place = format!("{}:{}", found.script, found.import.line);
                failed.push(FailedImport { place, error });
            }
        }
    }
    if !failed.is_empty() {
        let undeclared = environments.inspect(copy).undeclared;
        let date = match environments.additions_for(copy) {
            Some((additions, name)) if additions.undated.contains(name) => {
                Some(ReleaseDate::Unknown)
            }
            Some(_) => Some(ReleaseDate::Known),
            None => None,
        };
        job.diagnostics.problem(FailedImports {
            name: copy.name.clone(),
            argument: environments.setup_argument(copy),
            failed,
            has_undeclared: undeclared.iter().any(|import| !import.optional),
            date,
        });
    }
    Ok(by_runtime.values().map(Vec::len).sum())
}

impl Runtime {
    fn of(found: &ThirdParty, needs: &Needs, store: &Store, copy: &Installed) -> Self {
        match found.ecosystem {
            Ecosystem::Python => {
                let need = found.need.and_then(|need| needs.wanted_for(need));
                Self::Python(need.and_then(|need| store.venv(need).ok()))
            }
            Ecosystem::Node => Self::Node(copy.path.join(split(found.script).0)),
        }
    }

    fn command(&self, job: &Job) -> Result<Command> {
        let machine = job.context.machine;
        let mut command;
        match self {
            Self::Python(venv) => {
                let python = match venv {
                    Some(venv) => Some(Python::of_venv(venv)),
                    None => Python::usual(|name| machine.program(name)),
                };
                command = job.python(&python.ok_or(SetupError::NoPython { range: None })?);
                // A version manager's `python.bat` can take no argument of several lines.
                command.arg(job.write("try-imports.py", &[PYTHON_PROGRAM.to_owned()])?);
            }
            Self::Node(folder) => {
                command = job.command(&machine.program("node").ok_or(SetupError::NoNode)?);
                command.args(["--input-type=module", "--eval", NODE_PROGRAM]);
                command.current_dir(folder);
            }
        }
        Ok(command)
    }

    /// For each import, the error that it raises.
    fn try_all(&self, job: &Job, list: &[ThirdParty]) -> Result<Vec<Option<String>>> {
        let attempts = list.iter().map(|found| Attempt {
            module: &found.import.module,
            names: &found.import.names,
            fallbacks: &found.import.fallbacks,
        });
        let folder = tempfile::tempdir_in(job.scratch)?;
        let [input, output] = ["imports.json", "errors.json"].map(|it| folder.path().join(it));
        fs::write(&input, serde_json::to_vec(&Vec::from_iter(attempts))?)?;
        let mut command = self.command(job)?;
        command.arg(&input).arg(&output);
        job.run(command)?;
        Ok(serde_json::from_slice(&fs::read(output)?)?)
    }
}
