use std::fs::{Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use fs_err::os::unix::fs::OpenOptionsExt;

/// The folder of a venv that holds its programs, and its interpreter there.
pub(crate) const VENV_PROGRAMS: &str = "bin";
pub(crate) const VENV_PYTHON: &str = "bin/python";

/// Creates a file that must not exist yet.
pub(crate) fn create(path: &Path, executable: bool) -> io::Result<fs_err::File> {
    let mode = if executable { 0o777 } else { 0o666 };
    fs_err::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
}

/// Whether a file may be run, or `None` where the system has no such bit.
pub(crate) fn is_executable(file: &Metadata) -> Option<bool> {
    Some(file.mode() & 0o100 != 0)
}

/// Keeps other users out of a folder.
pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    fs_err::set_permissions(folder, Permissions::from_mode(0o700))
}

/// Closes `path` to the group and to others where `model` is wholly closed to them, if both exist.
pub(crate) fn narrow_like(model: &Path, path: &Path) -> io::Result<()> {
    let (Ok(model), Ok(found)) = (model.symlink_metadata(), path.symlink_metadata()) else {
        return Ok(());
    };
    let closed: u32 = [0o070, 0o007]
        .into_iter()
        .filter(|bits| model.mode() & bits == 0)
        .sum();
    if found.mode() & closed == 0 || found.is_symlink() {
        return Ok(());
    }
    fs_err::set_permissions(path, Permissions::from_mode(found.mode() & !closed))
}

/// When a file last changed in any way, by a clock that programs cannot set, and which file it is.
pub(crate) fn change_mark(file: &Metadata) -> (SystemTime, u64) {
    let since = Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
    (SystemTime::UNIX_EPOCH + since, file.ino())
}

pub(crate) fn same_file_system(a: &Path, b: &Path) -> io::Result<bool> {
    Ok(fs_err::metadata(a)?.dev() == fs_err::metadata(b)?.dev())
}

pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(target, link)
}

/// Flushes a file or folder to the disk.
pub(crate) fn sync(path: &Path) -> io::Result<()> {
    fs_err::File::open(path)?.sync_all()
}

/// Swaps two paths in one step. It gives `false` where the file system cannot.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(crate) fn exchange(a: &Path, b: &Path) -> io::Result<bool> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(error) => {
            let message = format!("failed to replace `{}`: {error}", b.display());
            Err(io::Error::new(error.kind(), message))
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(crate) fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

/// Gives this process's streams, signals and exit code to `command`, by becoming it.
pub fn hand_over(mut command: Command) -> io::Result<u8> {
    Err(command.exec())
}

/// Has a process whose parent has ended count as our child, so that Ctrl-C can still find it.
pub fn adopt_orphans() {
    // Where the system cannot, only such a process is missed.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
}
