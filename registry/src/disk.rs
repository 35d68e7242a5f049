//! Writing files so that a crash leaves the old or the new, and taking turns with other processes.

use std::fs::TryLockError;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use fs_err as fs;
use tempfile::TempPath;

use crate::{Client, Result};

/// New contents for a file, written beside it but not yet in its place.
pub struct Pending {
    temp: TempPath,
    path: PathBuf,
}

impl Pending {
    /// Writes `bytes` for `path`. Only what cannot be made again is worth `sync`.
    pub fn new(path: &Path, bytes: &[u8], sync: bool) -> io::Result<Self> {
        Self::within(path.parent().unwrap_or(Path::new(".")), path, bytes, sync)
    }

    /// Like [`Pending::new`], but waits in `folder`, which must be on the file system of `path`.
    pub fn within(folder: &Path, path: &Path, bytes: &[u8], sync: bool) -> io::Result<Self> {
        let write = || {
            let create = |temp: &Path| std::fs::File::create_new(temp);
            let make = || {
                tempfile::Builder::new()
                    .prefix(".skillpkg-tmp-")
                    .make_in(folder, create)
            };
            let mut file = make().or_else(|_| fs::create_dir_all(folder).and_then(|()| make()))?;
            file.as_file_mut().write_all(bytes)?;
            if sync {
                if let Ok(old) = std::fs::metadata(path) {
                    file.as_file().set_permissions(old.permissions())?;
                }
                file.as_file().sync_all()?;
            }
            Ok(Self {
                temp: file.into_temp_path(),
                path: path.to_owned(),
            })
        };
        write().map_err(|error| failed_to_write(path, &error))
    }

    pub fn commit(self) -> io::Result<()> {
        self.temp
            .persist(&self.path)
            .map_err(|error| failed_to_write(&self.path, &error.error))
    }
}

fn failed_to_write(path: &Path, error: &io::Error) -> io::Error {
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
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Removes `.` and `..` from a path without asking the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.pop() || normal.has_root() => {}
            part => normal.push(part),
        }
    }
    normal
}

/// An exclusive lock. The system releases it when the process ends, however it ends.
pub struct Lock {
    _file: std::fs::File,
}

impl Lock {
    /// Waits for the lock at `path`, and says so if that takes a moment.
    pub fn acquire(client: &Client, path: &Path, what: &str) -> Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        // Opening a pipe would wait for ever.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            remove(path)?;
        }
        let file = fs::OpenOptions::new()
            .append(true)
            .create(true)
            .open(path)?
            .into_parts()
            .0;
        for attempt in 0_u64.. {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) => client.checkpoint()?,
                Err(TryLockError::Error(error)) => Err(failed_to_write(path, &error))?,
            }
            if attempt == 20 {
                client.progress.say(&format!(
                    "waiting for another skillpkg to finish with {what}"
                ));
            }
            std::thread::sleep(Duration::from_millis(attempt.clamp(1, 20)));
        }
        Ok(Self { _file: file })
    }
}
