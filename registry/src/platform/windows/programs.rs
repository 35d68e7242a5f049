//! Finding and starting programs on Windows.

use std::ffi::OsStr;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;

use fs_err as fs;
use win32job::{ExtendedLimitInfo, Job, JobError};

use super::files::rename;

pub const VENV_PROGRAMS: &str = "Scripts";
pub const VENV_PYTHON: &str = r"Scripts\python.exe";

/// Python's own installer makes no `python3`, and by default puts only `py` on the PATH. Without
/// `-3`, that would look for what a script's `#!` line names.
pub const PYTHON_COMMANDS: &[&str] = &["python", "python3", "py -3"];

/// Python would otherwise read files and write to pipes in the system's old code page.
pub const SCRIPT_VARIABLES: &[(&str, &str)] = &[("PYTHONUTF8", "1")];

/// npm before 11 takes that for a global install, and installs the current folder as a package.
pub const NPM_INSTALLS_IN_PREFIX: bool = false;

/// A command line may have 32,767 characters.
pub(crate) const REFSPECS_PER_RUN: usize = 200;

/// `PATHEXT` may list others, such as `.js`, which only a shell can start.
const STARTABLE: [&str; 4] = ["exe", "com", "cmd", "bat"];

/// Marks a folder of aliases.
const ALIASES_MARKER: &str = ".skillpkg-aliases";
const OLD_ALIAS: &str = "old";

pub fn python_command(minor: u32) -> String {
    format!("py -3.{minor}")
}

pub fn complete_venv(venv: &Path) -> io::Result<()> {
    let python = venv.join(VENV_PYTHON);
    let python3 = python.with_file_name("python3.exe");
    if !python3.exists() {
        fs::copy(python, python3)?;
    }
    Ok(())
}

/// Git's installer leaves its `bash` and `sh` off the PATH, so those come last.
pub fn find_programs<'a>(name: &'a str, search_path: &'a OsStr) -> impl Iterator<Item = PathBuf> {
    let of_git = std::iter::once_with(move || shell_of_git(name, search_path));
    on_path(name, search_path).chain(of_git.flatten())
}

fn on_path<'a>(name: &'a str, search_path: &'a OsStr) -> impl Iterator<Item = PathBuf> {
    let found = which::which_in_all(name, Some(search_path), ".");
    let found = found.into_iter().flatten();
    found.filter(|path| is_startable(path) && !is_stand_in(path))
}

fn is_startable(program: &Path) -> bool {
    let extension = program.extension().unwrap_or_default();
    STARTABLE
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}

/// Whether it is one of the programs that Windows has under the name of another.
///
/// | the program | in the folder | is |
/// |---|---|---|
/// | `bash` | `System32` or `WindowsApps` | WSL's, which cannot use Windows paths or a venv |
/// | `python`, `python3` | `WindowsApps` | a link to the Store, until Python is installed from there |
fn is_stand_in(program: &Path) -> bool {
    let lowercase =
        |name: Option<&OsStr>| name.unwrap_or_default().to_string_lossy().to_lowercase();
    let folder = program.with_file_name("");
    let (name, folder_name) = (
        lowercase(program.file_stem()),
        lowercase(folder.file_name()),
    );
    match (name.as_str(), folder_name.as_str()) {
        ("bash", "system32" | "windowsapps") => true,
        ("python" | "python3", "windowsapps") => !has_python_from_store(&folder),
        _ => false,
    }
}

/// Each package from the Store has a folder there with its own programs.
fn has_python_from_store(windows_apps: &Path) -> bool {
    let is_python = |package: std::fs::DirEntry| {
        let name = package.file_name();
        let program = package.path().join("python.exe");
        name.to_string_lossy()
            .starts_with("PythonSoftwareFoundation.")
            && program.symlink_metadata().is_ok()
    };
    let packages = std::fs::read_dir(windows_apps).into_iter().flatten();
    packages.flatten().any(is_python)
}

/// The `git` on the PATH is in `cmd`, `bin` or `mingw64\bin` of its installation.
fn shell_of_git(name: &str, search_path: &OsStr) -> Option<PathBuf> {
    if !["bash", "sh"].contains(&name) {
        return None;
    }
    let git = on_path("git", search_path).next()?;
    let mut folders = git.ancestors().skip(2).take(2);
    let installation = folders.find(|it| it.join(r"cmd\git.exe").is_file())?;
    let shell = installation.join(format!(r"bin\{name}.exe"));
    shell.is_file().then_some(shell)
}

/// The standard library looks only for an `.exe`, and npm installs each program as a `.cmd`.
pub fn typed_command(program: &OsStr, search_path: &OsStr, cwd: &Path) -> Command {
    let path = Path::new(program);
    let typed = if path.file_name() == Some(program) {
        path.to_owned()
    } else {
        cwd.join(path)
    };
    let found = typed
        .to_str()
        .and_then(|name| find_programs(name, search_path).next());
    Command::new(found.unwrap_or(typed))
}

/// An alias is a copy, since most users may make no symbolic link. One of an earlier version may be
/// running, and can then be moved but not deleted.
pub fn make_alias(program: &Path, alias: &Path) -> io::Result<()> {
    let original = fs::metadata(program)?;
    let time = original.modified()?;
    let is_current = || {
        let copy = std::fs::metadata(alias);
        copy.is_ok_and(|it| it.len() == original.len() && it.modified().ok() == Some(time))
    };
    if is_current() {
        return Ok(());
    }
    let folder = alias.with_file_name("");
    fs::write(folder.join(ALIASES_MARKER), "")?;
    let mut copy = tempfile::Builder::new().make_in(&folder, |it| std::fs::File::create_new(it))?;
    io::copy(&mut fs::File::open(program)?, &mut copy)?;
    copy.as_file().set_modified(time)?;
    let copy = copy.into_temp_path();
    // If it cannot be moved aside, it cannot be replaced either, and that says why.
    std::fs::rename(alias, copy.with_extension(OLD_ALIAS)).ok();
    let result = rename(&copy, alias);
    remove_old_aliases(&folder);
    match result {
        // Another process was quicker.
        Err(_) if is_current() => Ok(()),
        result => result,
    }
}

/// One that is still running stays until the next time.
fn remove_old_aliases(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.path().extension() == Some(OLD_ALIAS.as_ref()) {
            std::fs::remove_file(entry.path()).ok();
        }
    }
}

/// An alias of any other copy of skillpkg counts too.
pub fn is_alias(path: &Path, _program: &Path) -> bool {
    path.with_file_name(ALIASES_MARKER).exists()
}

/// No process can become another here, so this one waits, and exits as the other did.
#[expect(clippy::exit, reason = "an exit code here has 32 bits")]
pub fn hand_over(command: Command) -> io::Error {
    match run_to_its_end(command) {
        Ok(code) => std::process::exit(code),
        Err(error) => error,
    }
}

fn run_to_its_end(mut command: Command) -> io::Result<i32> {
    // Ctrl-C reaches every process of the console, and what it means is for the child to say.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    let mut child = command.spawn()?;
    // Without it the child runs just the same, and only outlives a kill of this process.
    let _job = end_with_this_process(&child);
    Ok(child.wait()?.code().unwrap_or(1))
}

/// What the child starts in turn is left alone, as it is on Unix.
fn end_with_this_process(child: &Child) -> Result<Job, JobError> {
    let mut limits = ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close().limit_silent_breakaway_ok();
    let job = Job::create_with_limit_info(&limits)?;
    job.assign_process(child.as_raw_handle() as isize)?;
    Ok(job)
}

/// Each hand-over starts a new process, so all count as one.
pub fn lasting_process_id() -> u32 {
    0
}

pub fn adopt_orphans() {}

/// The first thread has 1 MiB here.
pub fn with_usual_stack<T: Send + 'static>(main: fn() -> T) -> T {
    let Ok(thread) = std::thread::Builder::new().stack_size(8 << 20).spawn(main) else {
        return main();
    };
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
