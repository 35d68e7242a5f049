//! Installing with pip.

use std::process::Command;

use fs_err as fs;
use skillpkg_registry::disk;

use super::hashes;
use super::installer::Installer;
use crate::environments::errors::SetupError;
use crate::environments::output::{NO_BUILDS, ToolFailure};
use crate::skill::packages::{HASH, Requirement, Requirements, name_in, without_hashes};
use crate::system::Result;

const PIP_WITHOUT_BUILDS: &str = include_str!("pip_without_builds.py");

/// Whether pip may run a package's own code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Builds {
    AsPermitted,
    Allowed,
}

/// A package that may be built is built alone, and its wheel then takes its place.
pub(super) fn install(installer: &Installer, mut requirements: Requirements) -> Result<()> {
    let mut built = Vec::new();
    loop {
        let Err(failure) = try_install(installer, &requirements)? else {
            return Ok(());
        };
        match installer.package_to_build(&failure) {
            Some(package) if !built.contains(&package) => {
                let wheel = build_wheel(installer, &requirements, &package, &failure)?;
                requirements.forget(&package);
                requirements.lines.push(wheel);
                built.push(package);
            }
            _ => return Err(installer.error(failure).into()),
        }
    }
}

fn command(installer: &Installer, subcommand: &str, builds: Builds) -> Command {
    let job = installer.job;
    let mut command = job.command(&installer.python);
    if job.allow.scripts || builds == Builds::Allowed {
        command.args(["-m", "pip"]);
    } else {
        command.args(["-c", PIP_WITHOUT_BUILDS, NO_BUILDS]);
    }
    command.args([subcommand, "--disable-pip-version-check", "--no-input"]);
    if subcommand == "install" {
        command.args(job.indexes.pip_install_options(installer.venv));
    }
    if job.is_offline() {
        command.arg("--no-index");
    }
    command
}

fn try_install(
    installer: &Installer,
    requirements: &Requirements,
) -> Result<Result<(), ToolFailure>> {
    // One hash makes pip demand them of every package, and it takes none from a constraint.
    let hashed = requirements
        .lines
        .iter()
        .filter(|it| it.is_hashed())
        .count();
    let are_mixed = hashed > 0 && hashed < requirements.lines.len();
    if are_mixed || hashes::are_listed(&requirements.constraints) {
        return download_and_check(installer, requirements);
    }
    let mut install = command(installer, "install", Builds::AsPermitted);
    installer.add_requirements(&mut install, Some("-r"), requirements)?;
    installer.job.try_run(install)
}

/// pip only downloads, and the files are checked here.
fn download_and_check(
    installer: &Installer,
    requirements: &Requirements,
) -> Result<Result<(), ToolFailure>> {
    let downloads = installer.venv.join("downloads");
    let mut download = command(installer, "download", Builds::AsPermitted);
    download.arg("--dest").arg(&downloads);
    installer.add_requirements(&mut download, Some("-r"), &hashes::strip(requirements))?;
    if let Err(failure) = installer.job.try_run(download)? {
        return Ok(Err(failure));
    }
    let mut install = command(installer, "install", Builds::AsPermitted);
    install.arg("--no-deps");
    install.args(hashes::checked_files(&downloads, requirements)?);
    // A folder is not downloaded.
    let folders = requirements.lines.iter().filter(|line| line.is_folder);
    install.args(folders.map(Requirement::without_hashes));
    installer.job.run(install)?;
    disk::remove(&downloads)?;
    Ok(Ok(()))
}

fn build_wheel(
    installer: &Installer,
    requirements: &Requirements,
    package: &str,
    failure: &ToolFailure,
) -> Result<Requirement> {
    let job = installer.job;
    let mut lines: Vec<String> = requirements
        .lines
        .iter()
        .map(|it| it.text.clone())
        .collect();
    lines.extend(requirements.constraints.iter().cloned());
    lines.retain(|line| name_in(line).as_deref() == Some(package));
    if lines.iter().any(|line| line.contains(HASH)) {
        lines.retain(|line| line.contains(HASH));
    } else if let Some(asked) = failure.requirement_without_wheel() {
        lines.push(without_hashes(asked).to_owned());
    }
    lines.extend(requirements.index_options.iter().cloned());

    let folder = tempfile::tempdir_in(job.scratch)?.keep();
    let mut wheel = command(installer, "wheel", Builds::Allowed);
    wheel.args(["--no-deps", "--only-binary=:all:", "--no-binary", package]);
    wheel.arg("-r").arg(job.write("source.txt", &lines)?);
    wheel.arg("--wheel-dir").arg(&folder);
    job.run(wheel)?;
    match fs::read_dir(folder)?.next() {
        Some(file) => Ok(Requirement::of_wheel(package, &file?.path())),
        None => Err(SetupError::ToolFailed(failure.clone()).into()),
    }
}
