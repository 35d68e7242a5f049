//! `exec`: any command, with the `python` shims first on its PATH.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use crate::environments::{RunError, shims};
use crate::system::{Machine, Result, platform};

pub fn command(machine: &Machine, program: &OsStr, arguments: &[OsString]) -> Result<Command> {
    let (_earlier_shims, mut folders) = machine.split_path();
    folders.insert(0, shims::folder(machine)?);
    let path = std::env::join_paths(folders).map_err(RunError::BadSearchPath)?;
    let mut command = platform::typed_command(program, &path, &machine.cwd);
    command.args(arguments).env("PATH", path);
    machine.start_here(&mut command);
    Ok(command)
}
