//! The uv that the tests use: one pinned release, fetched from PyPI the first time it is needed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::program;

const VERSION: &str = "0.13.15";

pub(super) fn uv() -> &'static Path {
    // A failure is kept too, so that each test reports it without trying again.
    static UV: OnceLock<Result<PathBuf, String>> = OnceLock::new();
    match UV.get_or_init(fetch) {
        Ok(path) => path,
        Err(reason) => panic!(
            "this test needs uv {VERSION}, and pip could not fetch it; check that \
             `python3 -m venv` works and that pip can reach a package index\n{reason}"
        ),
    }
}

fn fetch() -> Result<PathBuf, String> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("uv-{VERSION}"));
    fs::create_dir_all(&folder).unwrap();
    // Some test runners start a process for each test.
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let uv = folder.join("uv");
    if uv.is_file() {
        return Ok(uv);
    }
    // These keep the real home folder and variables, so the user's pip configuration counts.
    let venv = tempfile::tempdir_in(&folder).unwrap();
    run(Command::new(program("python3"))
        .args(["-m", "venv"])
        .arg(venv.path()))?;
    run(Command::new(venv.path().join("bin/python"))
        .args([
            "-m",
            "pip",
            "install",
            "--no-input",
            "--no-user",
            "--only-binary=:all:",
        ])
        .arg(format!("uv=={VERSION}")))?;
    fs::rename(venv.path().join("bin/uv"), &uv).map_err(|error| format!("bin/uv: {error}"))?;
    Ok(uv)
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command
        .output()
        .map_err(|error| format!("{command:?}: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(format!("{command:?} failed:\n{stdout}{stderr}"))
}
