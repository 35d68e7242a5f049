//! The programs that the tests run. Those that a new machine may lack are fetched into the build
//! folder the first time they are needed, without root.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::{VENV_PROGRAMS, python};

const UV_VERSION: &str = "0.13.15";

type Outcome = Result<(), String>;

fn tools() -> PathBuf {
    std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn openssh() -> PathBuf {
    tools().join("openssh")
}

/// This process's PATH, and then the OpenSSH that may have been fetched.
pub(super) fn search_path() -> OsString {
    let own = std::env::var_os("PATH").unwrap();
    let folders = std::env::split_paths(&own).chain([openssh().join("usr/bin")]);
    std::env::join_paths(folders).unwrap()
}

pub(super) fn on_path(name: &str) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) {
        &[".exe", ".cmd"]
    } else {
        &[""]
    };
    let files_in = |folder: PathBuf| {
        endings
            .iter()
            .map(move |it| folder.join(format!("{name}{it}")))
    };
    let path = search_path();
    let mut files = std::env::split_paths(&path).flat_map(files_in);
    files.find(|file| file.is_file())
}

/// Where a program is. A test that needs a missing one fails, and names it.
pub(crate) fn program(name: &str) -> PathBuf {
    // A failure is kept too, so that each test reports it without trying again.
    static UV: OnceLock<Outcome> = OnceLock::new();
    static OPENSSH: OnceLock<Outcome> = OnceLock::new();
    if name == "uv" {
        let folder = tools().join(format!("uv-{UV_VERSION}"));
        if let Err(reason) = UV.get_or_init(|| fetch(&folder, fetch_uv)) {
            panic!(
                "this test needs uv {UV_VERSION}, and pip could not fetch it; check that \
                 `python3 -m venv` works and that pip can reach a package index\n{reason}"
            );
        }
        return folder.join(format!("uv{EXE_SUFFIX}"));
    }
    if name.starts_with("ssh-")
        && cfg!(target_os = "linux")
        && on_path(name).is_none()
        && let Err(reason) = OPENSSH.get_or_init(|| fetch(&openssh(), fetch_openssh))
    {
        panic!("this test needs `{name}`; install your system's OpenSSH client\n{reason}");
    }
    on_path(name).unwrap_or_else(|| panic!("this test needs `{name}` on the PATH"))
}

/// Makes `folder` unless it exists. `make` is given a scratch folder, and the one to fill.
fn fetch(folder: &Path, make: fn(&Path, &Path) -> Outcome) -> Outcome {
    fs::create_dir_all(tools()).unwrap();
    // Some test runners start a process for each test.
    let lock = File::create(tools().join("tools.lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let scratch = tempfile::tempdir_in(tools()).unwrap();
        let result = scratch.path().join("result");
        fs::create_dir(&result).unwrap();
        make(scratch.path(), &result)?;
        fs::rename(result, folder).unwrap();
    }
    Ok(())
}

/// These commands keep the real home folder and variables, so the user's pip configuration counts.
fn fetch_uv(scratch: &Path, result: &Path) -> Outcome {
    let venv = scratch.join("venv");
    run(Command::new(python()).args(["-m", "venv"]).arg(&venv))?;
    let programs = venv.join(VENV_PROGRAMS);
    run(Command::new(programs.join("python"))
        .args(["-m", "pip", "install", "--no-input", "--no-user"])
        .args(["--only-binary=:all:", &format!("uv=={UV_VERSION}")]))?;
    let uv = format!("uv{EXE_SUFFIX}");
    fs::rename(programs.join(&uv), result.join(&uv)).map_err(|error| format!("{uv}: {error}"))
}

/// Git brings OpenSSH with it on most systems, but Debian and Ubuntu only recommend it. Their
/// package is unpacked, and not installed.
fn fetch_openssh(scratch: &Path, result: &Path) -> Outcome {
    fs::create_dir_all(scratch.join("lists/partial")).unwrap();
    let apt = |words: &[&str]| {
        run(Command::new("apt-get")
            .arg(format!("-oDir::State::Lists={}/lists", scratch.display()))
            .arg(format!("-oDir::Cache={}", scratch.display()))
            .args(words)
            .current_dir(scratch))
    };
    apt(&["update"])?;
    apt(&["download", "openssh-client"])?;
    let mut files = fs::read_dir(scratch).unwrap().map(|it| it.unwrap().path());
    let package = files.find(|file| file.extension().is_some_and(|end| end == "deb"));
    run(Command::new("dpkg-deb")
        .arg("--extract")
        .arg(package.ok_or("apt-get downloaded no package")?)
        .arg(result))
}

fn run(command: &mut Command) -> Outcome {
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
