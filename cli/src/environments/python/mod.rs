//! Building one venv, with uv where it is installed and with `venv` and pip where it is not.

mod hashes;
mod installer;
pub(super) mod interpreter;
mod lock;
mod pip;
mod uv;
mod wheels;

use std::path::{Path, PathBuf};

pub(super) use lock::lock;

use self::installer::Installer;
use super::errors::{RunsCode, SetupError, SetupWarning};
use super::tool::Job;
use crate::skill::packages::{Origin, PythonNeed, Requirements};
use crate::system::Result;

pub(super) fn build(job: &mut Job, need: &PythonNeed, venv: &Path) -> Result<()> {
    let requirements = permitted(job, need)?;
    let installer = Installer::create_venv(job, need, venv)?;
    if requirements.lines.is_empty() {
        return Ok(());
    }
    match &installer.uv {
        Some(program) => uv::install(&installer, program, &requirements),
        None => pip::install(&installer, requirements),
    }
}

/// The requirements of `need` as the user's permissions allow them, with a warning for each change.
fn permitted(job: &mut Job, need: &PythonNeed) -> Result<Requirements> {
    if let Some(error) = &job.indexes.python_error {
        return Err(error.clone());
    }
    let mut requirements = need.requirements.clone();
    let lines = &mut requirements.lines;
    // An export lists the project beside its packages, and scripts find its code where it lies.
    let is_export = lines.iter().any(|line| line.origin == Origin::Project)
        && lines.iter().any(|line| line.origin != Origin::Project);
    if is_export && !job.allow.scripts {
        lines.retain(|line| line.origin != Origin::Project);
        job.warn(SetupWarning::SkippedProject {
            argument: job.argument.clone(),
        });
    }
    check(job, &requirements, need.requires_python.as_deref())?;
    warn_of_settings(job, &requirements);
    if !job.allow.indexes {
        requirements.index_options.clear();
    }
    Ok(requirements)
}

fn check(job: &Job, requirements: &Requirements, range: Option<&str>) -> Result<(), SetupError> {
    let Requirements { lines, faults, .. } = requirements;
    if let Some(fault) = faults.first() {
        return Err(SetupError::BadRequirements(fault.clone()));
    }
    if !job.allow.scripts
        && let Some(line) = lines.iter().find(|line| line.runs_build_code())
    {
        let requirement = line.text.clone();
        return Err(SetupError::NeedsScripts(RunsCode::Python { requirement }));
    }
    if let Some(range) = range
        && !interpreter::is_range(range)
    {
        return Err(SetupError::BadPythonRange(range.to_owned()));
    }
    Ok(())
}

fn warn_of_settings(job: &mut Job, requirements: &Requirements) {
    for setting in &requirements.ignored {
        job.warn(SetupWarning::IgnoredSetting(setting.clone()));
    }
    for line in &requirements.lines {
        if !line.is_from_index() {
            let requirement = line.without_hashes().to_owned();
            job.warn(SetupWarning::NotFromIndex { requirement });
        }
    }
    for option in &requirements.index_options {
        if job.allow.indexes {
            job.warn(SetupWarning::UsedIndexOption(option.clone()));
        } else {
            job.warn(SetupWarning::IgnoredIndexOption(option.clone()));
        }
    }
}

/// Whether a venv has the files of a module, such as `google.cloud.storage`.
pub(super) fn has_module(venv: &Path, module: &str) -> bool {
    let (package, last) = module.rsplit_once('.').unwrap_or(("", module));
    let is_it = |child: PathBuf| child.file_prefix().is_some_and(|name| name == last);
    let mut libraries = vec![venv.join("Lib")];
    libraries.extend(children(venv.join("lib")));
    libraries.iter().any(|library| {
        let folder = library
            .join("site-packages")
            .join(package.replace('.', "/"));
        folder.join(last).exists() || children(folder).any(is_it)
    })
}

fn children(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}
