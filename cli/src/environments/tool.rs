//! Running an installer for one skill: without a shell, in a neutral folder, into a log.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fs_err as fs;

use super::indexes::Indexes;
use super::setup::Permissions;
use crate::{Code, Error, Note, Result, Workspace};

pub(super) const ALLOW_HINT: &str = "if you trust it, run `setup` again with `--allow-scripts`";

pub(super) struct Job<'a> {
    pub workspace: &'a Workspace<'a>,
    pub name: &'a str,
    pub allow: Permissions,
    pub indexes: &'a Indexes,
    pub log: PathBuf,
    /// Where tools start, so that they find no project's or skill's configuration.
    pub neutral: &'a Path,
}

impl Job<'_> {
    pub(super) fn note(&self, text: impl std::fmt::Display) {
        self.workspace
            .client
            .note(Note::warning(format!("`{}`: {text}", self.name)));
    }

    pub(super) fn program(&self, name: &str, cure: &str) -> Result<PathBuf> {
        let missing =
            || Error::new(Code::SetupFailed, format!("`{name}` is not on the PATH")).hint(cure);
        self.workspace.machine.program(name).ok_or_else(missing)
    }

    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.neutral)
            .stdin(Stdio::null())
            .envs(self.indexes.variables.iter().cloned());
        // These would send packages somewhere other than the new environment.
        for variable in [
            "VIRTUAL_ENV",
            "PYTHONHOME",
            "PYTHONPATH",
            "PIP_USER",
            "PIP_TARGET",
            "PIP_PREFIX",
            "UV_SYSTEM_PYTHON",
        ] {
            command.env_remove(variable);
        }
        command.env("NO_COLOR", "1");
        command
    }

    /// Runs a command to its end. A failure carries the last lines that it printed.
    pub(super) fn run(&self, command: &mut Command) -> Result<()> {
        let client = self.workspace.client;
        client.checkpoint()?;
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let line = words
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>()
            .join(" ");
        client.progress.detail(&format!("running {line}"));
        let mut log = fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.log)?;
        writeln!(log, "$ {line}")?;
        let start = log.metadata()?.len() as usize;
        let (log, _) = log.into_parts();
        let tool = Path::new(command.get_program())
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        let status = command.stdout(log.try_clone()?).stderr(log).status();
        let status = status.map_err(|error| {
            Error::new(
                Code::SetupFailed,
                format!("`{tool}` did not start: {error}"),
            )
        })?;
        client.checkpoint()?;
        if status.success() {
            return Ok(());
        }
        let printed = fs::read(&self.log)?;
        let printed = String::from_utf8_lossy(printed.get(start..).unwrap_or_default());
        let lines: Vec<&str> = printed
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        let tail: String = lines[lines.len().saturating_sub(8)..]
            .iter()
            .map(|line| format!("\n  {line}"))
            .collect();
        Err(Error::new(
            Code::SetupFailed,
            format!("`{tool}` failed{tail}"),
        ))
    }

    /// The error for something that runs code, which the user has not allowed.
    pub(super) fn needs_scripts(&self, what: impl std::fmt::Display) -> Error {
        Error::new(
            Code::SetupFailed,
            format!("installing {what} would run its own code"),
        )
        .hint(ALLOW_HINT)
    }
}
