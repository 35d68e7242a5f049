//! Building one venv, with uv where it is installed and with `venv` and pip where it is not.

mod hashes;
mod interpreter;

use std::path::{Path, PathBuf};
use std::process::Command;

use fs_err as fs;

use super::errors::{RunsCode, SetupError, SetupWarning};
use super::output::NO_BUILDS;
use super::tool::Job;
use crate::skill::packages::{PythonNeed, Requirements};
use crate::system::{Result, platform};

pub(super) fn build(job: &mut Job, need: &PythonNeed, venv: &Path) -> Result<()> {
    let requirements = &need.requirements;
    if let Some(error) = &job.indexes.python_error {
        return Err(error.clone());
    }
    check(job, need)?;
    warn_of_settings(job, requirements);
    let installer = Installer {
        job,
        uv: job.context.machine.program("uv"),
        venv,
        python: venv.join(platform::VENV_PYTHON),
    };
    installer.create_venv(need.requires_python.as_deref())?;
    if requirements.lines.is_empty() {
        return Ok(());
    }
    let constraints = &requirements.constraints;
    match &installer.uv {
        Some(uv) => installer.resolve(installer.uv_install(uv), requirements, constraints),
        None if hashes::are_listed(constraints) => installer.download_and_check(requirements),
        None => installer.resolve(installer.pip("install"), requirements, constraints),
    }
}

fn check(job: &Job, need: &PythonNeed) -> Result<(), SetupError> {
    let Requirements { lines, faults, .. } = &need.requirements;
    if let Some(fault) = faults.first() {
        return Err(SetupError::BadRequirements(fault.clone()));
    }
    if !job.allow.scripts
        && let Some(line) = lines.iter().find(|line| line.runs_build_code())
    {
        let requirement = line.text.clone();
        return Err(SetupError::NeedsScripts(RunsCode::Python { requirement }));
    }
    if let Some(range) = &need.requires_python
        && !interpreter::is_range(range)
    {
        return Err(SetupError::BadPythonRange(range.clone()));
    }
    Ok(())
}

fn warn_of_settings(job: &mut Job, requirements: &Requirements) {
    for setting in &requirements.ignored {
        job.warn(SetupWarning::IgnoredSetting(setting.clone()));
    }
    for line in &requirements.lines {
        if !line.is_from_index() {
            let requirement = line.text.clone();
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

struct Installer<'a> {
    job: &'a Job<'a>,
    uv: Option<PathBuf>,
    venv: &'a Path,
    /// The venv's interpreter.
    python: PathBuf,
}

impl Installer<'_> {
    fn create_venv(&self, range: Option<&str>) -> Result<()> {
        let mut command;
        if let Some(uv) = &self.uv {
            command = self.job.command(uv);
            command.args(["venv", "--no-project"]);
            if let Some(range) = range {
                command.arg(format!("--python={range}"));
            }
            if self.job.is_offline() {
                command.arg("--offline");
            }
        } else {
            command = self.job.command(&interpreter::find(self.job, range)?);
            command.args(["-m", "venv"]);
        }
        command.arg(self.venv);
        self.job.run(command)
    }

    fn uv_install(&self, uv: &Path) -> Command {
        let mut command = self.job.command(uv);
        command
            .args(["pip", "install", "--python"])
            .arg(&self.python);
        if self.job.indexes.no_index {
            command.arg("--no-index");
        }
        if self.job.is_offline() {
            command.arg("--offline");
        }
        command
    }

    fn pip(&self, subcommand: &str) -> Command {
        let mut command = self.job.command(&self.python);
        if self.job.allow.scripts {
            command.args(["-m", "pip"]);
        } else {
            command.arg("-c").arg(pip_without_builds());
        }
        command.args([subcommand, "--disable-pip-version-check", "--no-input"]);
        if self.job.is_offline() {
            command.arg("--no-index");
        }
        command
    }

    /// pip takes no hashes from constraints, so it only downloads, and the files are checked here.
    fn download_and_check(&self, requirements: &Requirements) -> Result<()> {
        let downloads = self.venv.join("downloads");
        let mut download = self.pip("download");
        download.arg("--dest").arg(&downloads);
        self.resolve(
            download,
            requirements,
            &hashes::strip(&requirements.constraints),
        )?;
        let mut install = self.pip("install");
        install.arg("--no-deps");
        install.args(hashes::checked_files(
            &downloads,
            &requirements.constraints,
        )?);
        self.job.run(install)?;
        Ok(fs::remove_dir_all(downloads)?)
    }

    /// Runs a command that takes requirements and constraints as pip does.
    fn resolve(
        &self,
        mut command: Command,
        requirements: &Requirements,
        constraints: &[String],
    ) -> Result<()> {
        let allow = self.job.allow;
        let mut lines = Vec::new();
        if allow.indexes {
            lines.extend(requirements.index_options.iter().cloned());
        }
        lines.extend(requirements.lines.iter().map(|line| line.text.clone()));
        command
            .arg("-r")
            .arg(self.write("requirements.txt", &lines)?);
        if !constraints.is_empty() {
            command
                .arg("-c")
                .arg(self.write("constraints.txt", constraints)?);
        }
        if !allow.scripts {
            command.arg("--only-binary=:all:");
        }
        match self.job.try_run(command)? {
            Ok(()) => Ok(()),
            Err(failure) if !allow.scripts && failure.may_need_build() => {
                Err(SetupError::MayNeedBuild(failure).into())
            }
            Err(failure) => Err(SetupError::ToolFailed(failure).into()),
        }
    }

    /// Writes a file where the tool starts. It is passed by its bare name, because uv splits a
    /// path at its spaces.
    fn write<'n>(&self, name: &'n str, lines: &[String]) -> Result<&'n str> {
        fs::write(self.job.scratch.join(name), lines.join("\n") + "\n")?;
        Ok(name)
    }
}

/// `--only-binary` does not stop pip from building what a wheel names by URL. Every build starts a
/// second interpreter, so that is what this program refuses.
fn pip_without_builds() -> String {
    format!(
        "import runpy, sys; \
         sys.addaudithook(lambda event, args: event == 'subprocess.Popen' \
         and sys.executable in args[1][:1] and sys.exit('{NO_BUILDS}')); \
         runpy.run_module('pip', run_name='__main__', alter_sys=True)"
    )
}
