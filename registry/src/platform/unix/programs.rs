//! Finding and starting programs on Linux and macOS.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::disk;

/// The folder of a venv that holds its programs, and its interpreter there.
pub const VENV_PROGRAMS: &str = "bin";
pub const VENV_PYTHON: &str = "bin/python";

/// The commands that may start Python 3, the likeliest first.
pub const PYTHON_COMMANDS: &[&str] = &["python3", "python"];

/// What a skill's scripts need in order to work as on Linux, unless the user has set it.
pub const SCRIPT_VARIABLES: &[(&str, &str)] = &[];

/// Whether `npm install --prefix DIR` installs what the `package.json` there asks for.
pub const NPM_INSTALLS_IN_PREFIX: bool = true;

/// How many refspecs fit on one command line.
pub(crate) const REFSPECS_PER_RUN: usize = 10_000;

/// The command that starts Python 3.`minor`, if it is installed.
pub fn python_command(minor: u32) -> String {
    format!("python3.{minor}")
}

/// Gives a new venv both `python` and `python3`.
pub fn complete_venv(_venv: &Path) -> io::Result<()> {
    Ok(())
}

/// Each program of that name on `search_path`, in order. Relative folders start at the current one.
pub fn find_programs<'a>(name: &'a str, search_path: &'a OsStr) -> impl Iterator<Item = PathBuf> {
    let found = which::which_in_all(name, Some(search_path), ".");
    found.into_iter().flatten()
}

/// The command for a program that the user typed in `cwd`. The caller gives it `search_path`.
pub fn typed_command(program: &OsStr, _search_path: &OsStr, _cwd: &Path) -> Command {
    Command::new(program)
}

/// Makes `alias` start `program`, which can then tell the name that it was started under.
pub fn make_alias(program: &Path, alias: &Path) -> io::Result<()> {
    if is_alias(alias, program) {
        return Ok(());
    }
    disk::remove(alias)?;
    match fs_err::os::unix::fs::symlink(program, alias) {
        // Another process was quicker.
        Err(_) if is_alias(alias, program) => Ok(()),
        result => result,
    }
}

/// Whether `path` is an alias of the running program, whose file is `program`.
pub fn is_alias(path: &Path, program: &Path) -> bool {
    path.read_link().is_ok_and(|target| target == program)
}

/// Gives this process's streams, signals and exit code to `command`. It returns only if that did
/// not start.
pub fn hand_over(mut command: Command) -> io::Error {
    command.exec()
}

/// A number that stays the same across [`hand_over`].
pub fn lasting_process_id() -> u32 {
    std::process::id()
}

/// Has a process whose parent has ended count as our child, so that Ctrl-C can still find it.
pub fn adopt_orphans() {
    // Where the system cannot, only such a process is missed.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
}

/// Runs `main` with a stack of 8 MiB, as the first thread has here.
pub fn with_usual_stack<T: Send + 'static>(main: fn() -> T) -> T {
    main()
}
