//! Running an installer for one skill: without a shell, in a scratch folder, into a log.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fs_err as fs;
use skillpkg_registry::Wait;

use super::errors::{SetupError, SetupWarning};
use super::indexes::Indexes;
use super::output::{Conflict, ToolFailure};
use super::setup::Permissions;
use crate::project::Context;
use crate::system::paths::file_name;
use crate::system::text::decode;
use crate::system::{Diagnostics, Error, Python, Result, Subject};

/// These would send packages somewhere other than the new environment.
const REDIRECTING_VARIABLES: [&str; 6] = [
    "VIRTUAL_ENV",
    "PYTHONHOME",
    "PYTHONPATH",
    "PIP_TARGET",
    "PIP_PREFIX",
    "UV_SYSTEM_PYTHON",
];

/// The setup of one skill.
pub(super) struct Job<'a> {
    pub context: Context<'a>,
    pub name: &'a str,
    /// What `setup` knows the skill by.
    pub argument: String,
    /// Whether a manifest can add packages to it, and lock them.
    pub has_entry: bool,
    pub allow: &'a Permissions,
    pub indexes: &'a Indexes,
    pub log: PathBuf,
    /// How long each tool may take.
    pub wait: Wait,
    /// Where tools start, so that they find no project's or skill's configuration.
    pub scratch: &'a Path,
    pub diagnostics: &'a mut Diagnostics,
    /// What the last tool that ran said, if it found that the requirements cannot be met.
    pub conflict: RefCell<Option<Conflict>>,
}

impl Job<'_> {
    /// uv looks for its settings in the folders above, and the cache may be inside a project.
    pub(super) fn hide_folders_above(&self) -> io::Result<()> {
        fs::write(self.scratch.join("pyproject.toml"), "")?;
        fs::write(self.scratch.join("uv.toml"), "")
    }

    pub(super) fn warn(&mut self, warning: SetupWarning) {
        let skill = Subject::Skill(self.name.to_owned());
        self.diagnostics.warn(Error::from(warning).about(skill));
    }

    pub(super) fn is_offline(&self) -> bool {
        self.context.client.settings.offline
    }

    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.scratch).stdin(Stdio::null());
        command.envs(&self.indexes.variables).env("NO_COLOR", "1");
        for variable in REDIRECTING_VARIABLES {
            command.env_remove(variable);
        }
        // The log is read as UTF-8.
        command.envs([("PIP_USER", "0"), ("PYTHONIOENCODING", "utf-8")]);
        if let Some(path) = self.context.machine.path_without_shims() {
            command.env("PATH", path);
        }
        command
    }

    pub(super) fn python(&self, python: &Python) -> Command {
        let mut command = self.command(&python.program);
        command.args(&python.option);
        command
    }

    pub(super) fn uv(&self, uv: &Path) -> Command {
        let mut command = self.command(uv);
        command.envs(&self.indexes.uv_variables);
        if self.is_offline() {
            command.arg("--offline");
        }
        command
    }

    /// Writes a file where the tools start. It is passed by its bare name, because uv splits a
    /// path at its spaces.
    pub(super) fn write<'n>(&self, name: &'n str, lines: &[String]) -> io::Result<&'n str> {
        fs::write(self.scratch.join(name), lines.join("\n") + "\n")?;
        Ok(name)
    }

    /// Runs a command to its end, and fails if it does.
    pub(super) fn run(&self, command: Command) -> Result<()> {
        Ok(self.try_run(command)?.map_err(SetupError::ToolFailed)?)
    }

    /// Runs a command to its end. The inner result is the tool's own, for the caller to look into.
    pub(super) fn try_run(&self, mut command: Command) -> Result<Result<(), ToolFailure>> {
        let client = self.context.client;
        client.checkpoint()?;
        let line = command_line(&command);
        client.progress.detail(&format!("running {line}"));
        let mut log = self.open_log()?;
        writeln!(log, "$ {line}")?;
        let start = log.metadata()?.len() as usize;

        let tool = file_name(Path::new(command.get_program()));
        let log = log.into_file();
        let child = match command.stdout(log.try_clone()?).stderr(log).spawn() {
            Ok(child) => child,
            Err(cause) => return Err(SetupError::DidNotStart { tool, cause }.into()),
        };
        if client.wait_for(&tool, child, self.wait)?.status.success() {
            self.conflict.take();
            return Ok(Ok(()));
        }
        let log = fs::read(&self.log)?;
        let output = decode(log.get(start..).unwrap_or_default()).into_owned();
        let failure = ToolFailure { tool, output };
        self.conflict.replace(failure.conflict());
        Ok(Err(failure))
    }

    pub(super) fn log_error(&self, error: &Error) -> io::Result<()> {
        let message = error.describe(self.context.machine);
        writeln!(self.open_log()?, "error: {}", message.text)
    }

    fn open_log(&self) -> io::Result<fs::File> {
        fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.log)
    }
}

fn command_line(command: &Command) -> String {
    let mut line = command.get_program().to_string_lossy().into_owned();
    for argument in command.get_args() {
        // An argument of several lines is a whole program.
        let argument = argument.to_string_lossy();
        line += &format!(" {}", argument.lines().next().unwrap_or_default());
    }
    line
}
