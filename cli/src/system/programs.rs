//! Finding programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::platform;

/// A program in the first of `folders` that has it.
pub(crate) fn program_in(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    if folders.is_empty() || name.contains(['/', '\\']) {
        return None;
    }
    let search_path = std::env::join_paths(folders).ok()?;
    platform::find_programs(name, &search_path).next()
}

/// How one Python is started.
#[derive(Clone)]
pub(crate) struct Python {
    pub program: PathBuf,
    /// What tells a launcher which of its Pythons is meant.
    pub option: Option<String>,
}

impl Python {
    /// What a command such as `python3` or `py -3` starts, if `find` finds its program.
    pub(crate) fn find(command: &str, find: impl FnOnce(&str) -> Option<PathBuf>) -> Option<Self> {
        let mut words = command.split(' ');
        Some(Self {
            program: find(words.next()?)?,
            option: words.next().map(str::to_owned),
        })
    }

    /// The one that this system's users most likely mean.
    pub(crate) fn usual(find: impl Fn(&str) -> Option<PathBuf>) -> Option<Self> {
        let mut commands = platform::PYTHON_COMMANDS.iter();
        commands.find_map(|command| Self::find(command, &find))
    }

    pub(crate) fn of_venv(venv: &Path) -> Self {
        Self {
            program: venv.join(platform::VENV_PYTHON),
            option: None,
        }
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.option);
        command
    }
}
