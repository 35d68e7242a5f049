//! Running `uv pip`.

use std::path::Path;
use std::process::Command;

use super::installer::Installer;
use crate::environments::output::ToolFailure;
use crate::skill::packages::{Requirement, Requirements};
use crate::system::Result;

pub(super) fn install(installer: &Installer, uv: &Path, requirements: &Requirements) -> Result<()> {
    let result = run(installer, requirements, || {
        let mut command = command(installer, uv, "install");
        installer.add_requirements(&mut command, Some("-r"), requirements)?;
        Ok(command)
    })?;
    Ok(result.map_err(|failure| installer.error(failure))?)
}

pub(super) fn command(installer: &Installer, uv: &Path, subcommand: &str) -> Command {
    let mut command = installer.job.uv(uv);
    command.args(["pip", subcommand, "--python"]);
    command.arg(&installer.python);
    if installer.job.indexes.no_index {
        command.arg("--no-index");
    }
    command
}

/// Runs the command that `make` gives, and again whenever its failure shows what else it needs:
///
/// - `--no-binary` for a package that may be built. Passed at once, that would rule out its wheels.
/// - The certificates that pip trusts. A system may have none, so uv's own come first.
pub(super) fn run(
    installer: &Installer,
    requirements: &Requirements,
    make: impl Fn() -> Result<Command>,
) -> Result<Result<(), ToolFailure>> {
    // Once uv may build one package, it builds any address that it does not know the name of.
    let may_build = requirements.lines.iter().all(Requirement::is_from_index);
    let mut to_build: Vec<String> = Vec::new();
    let mut trusts_as_pip = false;
    loop {
        let mut command = make()?;
        command.args(to_build.iter().map(|name| format!("--no-binary={name}")));
        if trusts_as_pip {
            // The second is the name that older versions know.
            command.envs([("UV_SYSTEM_CERTS", "1"), ("UV_NATIVE_TLS", "1")]);
            let pips = installer.job.indexes.pips_certificates.as_ref();
            if let Some(file) = pips.filter(|path| path.is_file()) {
                command.env("SSL_CERT_FILE", file);
            }
        }
        let Err(failure) = installer.job.try_run(command)? else {
            return Ok(Ok(()));
        };
        match installer.package_to_build(&failure) {
            Some(package) if may_build && !to_build.contains(&package) => to_build.push(package),
            _ if failure.met_unknown_certificate() && !trusts_as_pip => {
                trusts_as_pip = true;
            }
            _ => return Ok(Err(failure)),
        }
    }
}
