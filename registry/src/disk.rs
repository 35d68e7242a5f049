//! Writing files so that a crash leaves the old or the new, and taking turns with other processes.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Component, MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::time::{Duration, Instant};

use fs_err as fs;
use tempfile::{NamedTempFile, TempPath};

use crate::error::SystemError;
use crate::{Client, Result, Wait, platform};

/// New contents for a file, written beside it but not yet in its place.
pub struct Pending {
    temp: TempPath,
    path: PathBuf,
}

impl Pending {
    /// Writes `bytes` for `path`. With `sync` they are on the disk when this returns, and keep the
    /// old file's permissions. Only what cannot be made again is worth that.
    pub fn new(path: &Path, bytes: &[u8], sync: bool) -> io::Result<Self> {
        Self::within(path.parent().unwrap_or(Path::new(".")), path, bytes, sync)
    }

    /// Like [`Pending::new`], but waits in `folder`, which must be on the file system of `path`.
    pub fn within(folder: &Path, path: &Path, bytes: &[u8], sync: bool) -> io::Result<Self> {
        let write = || {
            let mut file = create_temp(folder)?;
            file.as_file_mut().write_all(bytes)?;
            if sync {
                if let Ok(old) = std::fs::metadata(path) {
                    file.as_file().set_permissions(old.permissions())?;
                }
                platform::sync_file(file.as_file())?;
            }
            Ok(Self {
                temp: file.into_temp_path(),
                path: path.to_owned(),
            })
        };
        write().map_err(|error| failed_to_write(path, &error))
    }

    pub fn commit(mut self) -> io::Result<()> {
        platform::rename(&self.temp, &self.path)?;
        self.temp.disable_cleanup(true);
        Ok(())
    }
}

/// Makes a temporary file with the usual permissions, and `folder` too if that is missing.
fn create_temp(folder: &Path) -> io::Result<NamedTempFile> {
    let create = || {
        tempfile::Builder::new()
            .prefix(".skillpkg-tmp-")
            .make_in(folder, |path| File::create_new(path))
    };
    create().or_else(|_| {
        fs::create_dir_all(folder)?;
        create()
    })
}

pub(crate) fn failed_to_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(
        error.kind(),
        format!("failed to write `{}`: {error}", path.display()),
    )
}

/// Replaces a file that can be made again.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Pending::new(path, bytes, false)?.commit()
}

/// A file's bytes, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Removes a file, link or folder, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) => platform::remove(path, &found),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Removes `.` and `..` from a path without asking the disk, and gives it this system's separators.
/// A relative path keeps each `..` that leads above its start.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => match normal.components().next_back() {
                Some(Component::Normal(_)) => {
                    normal.pop();
                }
                Some(Component::RootDir) => {}
                _ => normal.push(".."),
            },
            part => normal.push(part),
        }
    }
    normal
}

/// A whole path as shared files spell it: with `/` for this system's separator.
pub fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A path as messages spell it: with this system's separator, whatever it was joined from.
pub fn native(path: &Path) -> String {
    path.to_string_lossy().replace('/', MAIN_SEPARATOR_STR)
}

/// Whether two absolute paths start alike. On Windows one may be `\\server\share`, and merely
/// looking at that sends the user's login to the server.
pub fn is_same_drive(a: &Path, b: &Path) -> bool {
    a.components().next() == b.components().next()
}

/// A lock on a file. The system releases it when the process ends, however it ends.
pub struct Lock {
    file: File,
    path: PathBuf,
}

type TryLock = fn(&File) -> Result<(), TryLockError>;

impl Lock {
    /// Waits until nobody else holds the lock at `path`, and says so if that takes a moment.
    pub fn acquire(client: &Client, path: &Path, what: &str) -> Result<Self> {
        Self::wait(client, path, what, File::try_lock)
    }

    /// Like [`Lock::acquire`], but others may hold it in this way at the same time.
    pub fn share(client: &Client, path: &Path, what: &str) -> Result<Self> {
        Self::wait(client, path, what, File::try_lock_shared)
    }

    fn wait(client: &Client, path: &Path, what: &str, try_lock: TryLock) -> Result<Self> {
        let (start, limit) = (Instant::now(), client.time_left_for(Wait::Lock));
        let mut attempt = 0_u64;
        loop {
            if let Some(lock) = Self::try_at(path, try_lock)? {
                return Ok(lock);
            }
            client.checkpoint()?;
            if start.elapsed() > limit {
                let what = what.to_owned();
                return Err(SystemError::LockTimedOut { what, limit }.into());
            }
            attempt += 1;
            if attempt == 20 {
                client.progress.say(&format!(
                    "waiting for another skillpkg to finish with {what}"
                ));
            }
            let pause = Duration::from_millis(attempt.min(20));
            std::thread::sleep(pause);
            client.change_lost_time(|lost| lost.to_locks += pause);
        }
    }

    /// `None` if someone else holds it.
    fn try_at(path: &Path, try_lock: TryLock) -> io::Result<Option<Self>> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        // Opening a pipe would wait for ever.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            remove(path)?;
        }
        let file = match platform::open_lock(path) {
            Ok(file) => file,
            // The last holder has just removed the folder.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
        match try_lock(&file) {
            Ok(()) if platform::is_deleted_lock(&file)? => Ok(None),
            Ok(()) => Ok(Some(Self {
                file,
                path: path.to_owned(),
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed_to_write(path, &error)),
        }
    }

    /// Releases it and deletes its file. That may fail if another process is waiting for it.
    pub fn delete(self) -> io::Result<()> {
        platform::delete_lock(self.file, &self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_cancels_only_a_name() {
        for (path, normal) in [
            ("a/./b/../c", "a/c"),
            ("../x", "../x"),
            ("../../x", "../../x"),
            ("a/../../../x", "../../x"),
            ("/../x", "/x"),
        ] {
            assert_eq!(portable(&normalize(Path::new(path))), normal);
        }
    }
}
