//! What installing with uv and with pip have in common.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::interpreter;
use crate::environments::errors::SetupError;
use crate::environments::output::ToolFailure;
use crate::environments::tool::Job;
use crate::skill::packages::{PythonNeed, Requirements, leading_name, normalize_name};
use crate::system::paths::real;
use crate::system::{Result, platform};

pub(super) struct Installer<'a> {
    pub job: &'a Job<'a>,
    pub uv: Option<PathBuf>,
    pub venv: &'a Path,
    /// The venv's interpreter.
    pub python: PathBuf,
    /// Whether nothing but the lines themselves may be installed.
    pub is_exact: bool,
}

impl<'a> Installer<'a> {
    pub(super) fn create_venv(job: &'a Job, need: &PythonNeed, venv: &'a Path) -> Result<Self> {
        let uv = job.context.machine.program("uv");
        let mut range = need.requires_python.as_deref();
        let mut command;
        if let Some(uv) = &uv {
            // Given no range, uv would go by a `.python-version` in the folders above.
            let project = job.context.project;
            if project.is_some_and(|top| real(job.scratch).starts_with(top)) {
                range = range.or(Some(">=3"));
            }
            command = job.uv(uv);
            command.args(["venv", "--no-project"]);
            command.args(range.map(|range| format!("--python={range}")));
        } else {
            command = job.python(&interpreter::find(job, range)?);
            command.args(["-m", "venv"]);
        }
        command.arg(venv);
        job.run(command)?;
        platform::complete_venv(venv)?;
        Ok(Self {
            job,
            uv,
            venv,
            python: venv.join(platform::VENV_PYTHON),
            is_exact: need.is_exact,
        })
    }

    /// Gives `requirements` to a command that takes them as pip does, in a file after `flag`.
    pub(super) fn add_requirements(
        &self,
        command: &mut Command,
        flag: Option<&str>,
        requirements: &Requirements,
    ) -> Result<()> {
        let mut lines = requirements.index_options.clone();
        lines.extend(requirements.lines.iter().map(|line| line.text.clone()));
        command.args(flag);
        command.arg(self.job.write("requirements.txt", &lines)?);
        let constraints = &requirements.constraints;
        if !constraints.is_empty() {
            command.arg("-c");
            command.arg(self.job.write("constraints.txt", constraints)?);
        }
        if self.is_exact {
            command.arg("--no-deps");
        }
        if !self.job.allow.scripts {
            command.arg("--only-binary=:all:");
        }
        Ok(())
    }

    /// The package that a tool found no wheel for, if the user lets it be built.
    pub(super) fn package_to_build(&self, failure: &ToolFailure) -> Option<String> {
        let package = package_without_wheel(failure)?;
        let allow = self.job.allow;
        let is_allowed = allow.builds.iter().any(|it| normalize_name(it) == package);
        (is_allowed && !allow.scripts).then_some(package)
    }

    pub(super) fn error(&self, failure: ToolFailure) -> SetupError {
        let mut package = package_without_wheel(&failure);
        if self.job.allow.scripts || (package.is_none() && !failure.started_build()) {
            return SetupError::ToolFailed(failure);
        }
        if self.package_to_build(&failure).is_some() {
            package = None;
        }
        SetupError::MayNeedBuild { failure, package }
    }
}

pub(super) fn package_without_wheel(failure: &ToolFailure) -> Option<String> {
    let requirement = failure.requirement_without_wheel()?;
    Some(normalize_name(leading_name(requirement)))
}
