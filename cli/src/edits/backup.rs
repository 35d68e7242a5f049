//! Copying folders, and saving one before it is replaced or removed.

use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;

use crate::{Machine, Result, platform};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Copying {
    Plain,
    /// Every file reaches the disk.
    Synced,
    /// Files are hard-linked where they can be, for a folder whose original is about to go.
    Linked,
}

/// Copies a file, link or folder as it is. A socket or pipe holds no bytes, and is passed over.
pub(crate) fn copy(from: &Path, to: &Path, how: Copying) -> io::Result<()> {
    let kind = fs::symlink_metadata(from)?.file_type();
    if kind.is_symlink() {
        return platform::symlink(&fs::read_link(from)?, to);
    } else if kind.is_dir() {
        if !to.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            create_like(from, to)?;
        }
        for child in fs::read_dir(from)? {
            let name = child?.file_name();
            copy(&from.join(&name), &to.join(&name), how)?;
        }
    } else if !kind.is_file() {
        return Ok(());
    } else if how != Copying::Linked || std::fs::hard_link(from, to).is_err() {
        fs::copy(from, to)?;
    }
    if how == Copying::Synced { platform::sync(to) } else { Ok(()) }
}

/// Makes a folder that is as private as `model` is.
pub(super) fn create_like(model: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    let permissions = fs::metadata(model)?.permissions();
    if permissions.readonly() { Ok(()) } else { fs::set_permissions(folder, permissions) }
}

/// Saves `path` as `backups/<time>-<random>/<name>`, and says where. An installed skill's
/// `node_modules` can be made again, so with `lean` it is left out.
pub(crate) fn save(
    machine: &Machine,
    path: &Path,
    name: &std::ffi::OsStr,
    lean: bool,
) -> Result<PathBuf> {
    let backups = machine.data_dir.join("backups");
    fs::create_dir_all(&backups)?;
    let time = jiff::Timestamp::now().strftime("%Y-%m-%d-%H%M%S-").to_string();
    let folder = tempfile::Builder::new().prefix(&time).tempdir_in(&backups)?;
    // It may hold a `.env`.
    platform::make_private(folder.path())?;
    let saved = folder.path().join(name);
    if lean {
        fs::create_dir(&saved)?;
        for child in fs::read_dir(path)? {
            let name = child?.file_name();
            if !crate::environments::is_our_node_modules(&path.join(&name)) {
                copy(&path.join(&name), &saved.join(&name), Copying::Synced)?;
            }
        }
        platform::sync(&saved)?;
    } else {
        copy(path, &saved, Copying::Synced)?;
    }
    platform::sync(&folder.keep())?;
    platform::sync(&backups)?;
    Ok(saved)
}
