use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

pub(crate) const VENV_PROGRAMS: &str = "Scripts";
pub(crate) const VENV_PYTHON: &str = "Scripts/python.exe";

pub(crate) fn create(path: &Path, _executable: bool) -> io::Result<fs_err::File> {
    fs_err::OpenOptions::new()
        .write(true)
        .create_new(true)
        .open(path)
}

pub(crate) fn is_executable(_: &Metadata) -> Option<bool> {
    None
}

/// A user's profile is private already.
pub(crate) fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn narrow_like(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn change_mark(file: &Metadata) -> (SystemTime, u64) {
    (file.modified().unwrap_or_else(|_| SystemTime::now()), 0)
}

pub(crate) fn same_file_system(a: &Path, b: &Path) -> io::Result<bool> {
    let (a, b) = (fs_err::canonicalize(a)?, fs_err::canonicalize(b)?);
    Ok(a.components().next() == b.components().next())
}

pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    if link.with_file_name(target).is_dir() {
        fs_err::os::windows::fs::symlink_dir(target, link)
    } else {
        fs_err::os::windows::fs::symlink_file(target, link)
    }
}

/// Windows flushes only files, and only those that can be opened for writing.
pub(crate) fn sync(path: &Path) -> io::Result<()> {
    fs_err::OpenOptions::new()
        .write(true)
        .open(path)
        .map_or(Ok(()), |file| file.sync_all())
}

pub(crate) fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

pub fn hand_over(mut command: Command) -> io::Result<u8> {
    Ok(command
        .status()?
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .unwrap_or(1))
}

pub fn adopt_orphans() {}
