//! Files and folders on Linux and macOS.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fs_err::os::unix::fs::OpenOptionsExt;

use crate::disk::failed_to_write;

/// Whether files have an executable bit.
pub const HAS_MODES: bool = true;

/// Whether the time of a [`change_mark`] is one that programs cannot set.
pub const HAS_CHANGE_TIME: bool = true;

/// A path that the system has resolved, as other programs would write it.
pub(crate) fn plain_path(path: PathBuf) -> PathBuf {
    path
}

/// Creates a file that must not exist yet.
pub fn create(path: &Path, executable: bool) -> io::Result<fs_err::File> {
    let mode = if executable { 0o777 } else { 0o666 };
    fs_err::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
}

/// Whether a file may be run, or `None` where the system has no such bit.
pub fn is_executable(file: &Metadata) -> Option<bool> {
    Some(file.mode() & 0o100 != 0)
}

/// Keeps other users out of a folder.
pub fn make_private(folder: &Path) -> io::Result<()> {
    fs_err::set_permissions(folder, Permissions::from_mode(0o700))
}

/// Closes `path` to the group and to others where `model` is wholly closed to them, if both exist.
pub fn narrow_like(model: &Path, path: &Path) -> io::Result<()> {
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

/// When a file last changed in any way, and which file it is.
pub fn change_mark(file: &Metadata) -> (SystemTime, u64) {
    let since = Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
    (SystemTime::UNIX_EPOCH + since, file.ino())
}

pub fn same_file_system(a: &Path, b: &Path) -> io::Result<bool> {
    Ok(fs_err::metadata(a)?.dev() == fs_err::metadata(b)?.dev())
}

/// Makes `to` a link with the target of the link `from`.
pub fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(fs_err::read_link(from)?, to)
}

/// Makes `link` lead to the folder at the absolute path `target`.
pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Flushes a file or folder to the disk.
pub fn sync(path: &Path) -> io::Result<()> {
    sync_file(fs_err::File::open(path)?.file()).map_err(|error| failed_to_write(path, &error))
}

/// On macOS the standard library asks for a full flush, which a network share may not know.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(_) if cfg!(target_os = "macos") => Ok(rustix::fs::fsync(file)?),
        result => result,
    }
}

/// What an entry of a folder is now. A link is not followed.
pub fn metadata_of(entry: &fs_err::DirEntry) -> io::Result<Metadata> {
    entry.metadata()
}

/// Moves a file or folder, over any file that is at `to`.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs_err::rename(from, to)
}

/// Removes the file, link or whole folder at `path`, which is as `found`.
pub(crate) fn remove(path: &Path, found: &Metadata) -> io::Result<()> {
    if found.is_dir() {
        fs_err::remove_dir_all(path)
    } else {
        fs_err::remove_file(path)
    }
}

/// Swaps two paths in one step. It gives `false` where the file system cannot.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn exchange(a: &Path, b: &Path) -> io::Result<bool> {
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
pub fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

/// Opens the file of a lock, and creates it if need be.
pub(crate) fn open_lock(path: &Path) -> io::Result<File> {
    let mut options = fs_err::OpenOptions::new();
    let file = options.read(true).append(true).create(true).open(path)?;
    Ok(file.into_file())
}

/// Releases a lock and deletes its file, in such a way that two never hold it at once.
pub(crate) fn delete_lock(file: File, path: &Path) -> io::Result<()> {
    fs_err::remove_file(path)?;
    drop(file);
    Ok(())
}

/// Whether the last holder has deleted the file. A lock on it then keeps nobody out.
pub(crate) fn is_deleted_lock(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.nlink() == 0)
}
