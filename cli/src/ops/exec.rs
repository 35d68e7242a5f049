//! `exec`: any command, with the `python` shims first on its PATH.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use crate::environments::{RunError, shims};
use crate::system::{Machine, Result};

pub fn command(machine: &Machine, program: &OsStr, arguments: &[OsString]) -> Result<Command> {
    let (_earlier_shims, mut folders) = machine.split_path();
    folders.insert(0, shims::folder(machine)?);
    let path = std::env::join_paths(folders).map_err(RunError::BadSearchPath)?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&machine.cwd);
    command.env("PATH", path);
    Ok(command)
}
