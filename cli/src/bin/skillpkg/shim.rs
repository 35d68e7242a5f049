//! The program as `python`, which it is started as under `exec`.

use std::process::ExitCode;

use skillpkg::Result;
use skillpkg::ops::run::{ShimCall, ShimInSkill};
use skillpkg_registry::platform::{self, RealPath};

use crate::commands::Command;
use crate::errors::StartError;
use crate::outcome::Outcome;
use crate::session::{self, Session};
use crate::settings::Global;
use crate::terminal::{Output, Terminal};

/// What a shell exits with for a command that it cannot find.
const NOT_FOUND: u8 = 127;

pub(crate) fn run(call: ShimCall) -> ExitCode {
    let Ok(cwd) = RealPath::of_existing(".") else {
        return pass_on(&call);
    };
    match ShimInSkill::find(call, &cwd) {
        Ok(shim) => session::run(Command::Shim(Box::new(shim)), &Global::default()),
        Err(call) => pass_on(&call),
    }
}

pub(crate) fn run_in_skill(shim: &ShimInSkill, session: &mut Session) -> Result<ExitCode> {
    match shim.command(session.context, session.diagnostics)? {
        Some(command) => session.hand_over(command),
        None => {
            session.print_diagnostics();
            Ok(pass_on(&shim.call))
        }
    }
}

fn pass_on(call: &ShimCall) -> ExitCode {
    let name = call.name().to_string();
    let error = match call.pass_on().map(platform::hand_over) {
        Some(cause) => StartError::PythonDidNotStart { name, cause },
        None => StartError::NoPython { name },
    };
    Outcome::failed(error.describe()).print_failure(&mut Terminal::new(Output::default()));
    ExitCode::from(NOT_FOUND)
}
