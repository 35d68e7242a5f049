//! Pinning one venv's packages for every system, with `uv pip compile`.

use std::path::Path;

use fs_err as fs;

use super::installer::Installer;
use super::{hashes, interpreter, permitted, uv, wheels};
use crate::environments::errors::SetupError;
use crate::environments::setup::Resolution;
use crate::environments::tool::Job;
use crate::skill::packages::{PackageLock, PythonNeed, Requirement, Requirements, file_url};
use crate::system::text::decode;
use crate::system::{Python, Result};

/// A lock holds for Python 3 from this minor version on, if the packages allow.
const OLDEST_MINOR: u32 = 10;

const OUTPUT: &str = "pins.txt";

/// Adds the pins for `need` to `lock`.
pub(in crate::environments) fn lock(
    job: &mut Job,
    skill: &Path,
    need: &PythonNeed,
    resolution: &Resolution,
    lock: &mut PackageLock,
) -> Result<()> {
    let machine = job.context.machine;
    let program = machine.program("uv").ok_or(SetupError::NoUv)?;
    let requirements = permitted(job, need)?;
    let venv = tempfile::tempdir_in(job.scratch)?.keep().join("venv");
    let installer = Installer::create_venv(job, need, &venv)?;
    let mut preferred = resolution.preferred.python_pins(skill, need);
    preferred.constraints = hashes::pins(&requirements);
    let compiler = Compiler {
        installer: &installer,
        uv: &program,
        requirements: hashes::strip(&requirements),
        preferred: hashes::pins(&preferred),
        resolution,
    };
    let oldest_python = compiler.compile(need.requires_python.as_deref())?;

    let pins = fs::read(job.scratch.join(OUTPUT))?;
    lock.set_python(need, &oldest_python, &portable(&decode(&pins), skill));
    let mut pinned = lock.python_pins(skill, need);
    let unhashed = pinned.without_hash();
    if !unhashed.is_empty() {
        return Err(SetupError::NoHashes(unhashed).into());
    }
    pinned.index_options = requirements.index_options;
    pinned.lines.retain(Requirement::is_from_index);
    for warning in wheels::check(&installer, &program, &pinned)? {
        job.warn(warning);
    }
    Ok(())
}

struct Compiler<'a> {
    installer: &'a Installer<'a>,
    uv: &'a Path,
    requirements: Requirements,
    /// uv keeps these versions where it can, and their hashes with them.
    preferred: Vec<String>,
    resolution: &'a Resolution,
}

impl Compiler<'_> {
    /// Writes [`OUTPUT`], and returns the oldest Python that it holds for. Failing all else, that
    /// is the one on this machine.
    fn compile(&self, range: Option<&str>) -> Result<String> {
        let own =
            interpreter::minor_version(self.installer.job, &Python::of_venv(self.installer.venv))?;
        let is_allowed = |minor: &u32| range.is_none_or(|it| interpreter::has(it, &[3, *minor]));
        let mut minor = (OLDEST_MINOR..own).find(is_allowed).unwrap_or(own);
        loop {
            let python = format!("3.{minor}");
            let result = uv::run(self.installer, &self.requirements, || self.command(&python))?;
            match result {
                Ok(()) => return Ok(python),
                Err(failure) if minor < own && failure.conflict().is_some() => minor += 1,
                Err(failure) => return Err(self.installer.error(failure).into()),
            }
        }
    }

    fn command(&self, python: &str) -> Result<std::process::Command> {
        let installer = self.installer;
        let mut command = uv::command(installer, self.uv, "compile");
        command.args(["--universal", "--generate-hashes", "--quiet"]);
        // These would put this machine's indexes and paths into the file.
        command.args(["--no-header", "--no-annotate", "--no-emit-index-url"]);
        command.args(["--no-emit-find-links", "--no-emit-index-annotation"]);
        command.args(["--no-emit-build-options", "--python-version", python]);
        command.arg("--output-file");
        command.arg(installer.job.write(OUTPUT, &self.preferred)?);
        if let Some(time) = self.resolution.as_of {
            command.arg(format!("--exclude-newer={time}"));
        }
        installer.add_requirements(&mut command, None, &self.requirements)?;
        Ok(command)
    }
}

/// `pins` with the skill's own files named from its top, as pip and uv take them there.
fn portable(pins: &str, skill: &Path) -> String {
    let top = file_url(skill);
    let mut text = String::new();
    for line in pins.lines() {
        match line.split_once(&top) {
            Some((name, path)) => {
                let name = if path.contains(".whl") { "" } else { name };
                let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
                text += &format!("{name}.{path}\n");
            }
            None => text += &format!("{line}\n"),
        }
    }
    text
}
