//! Saving a folder before it is replaced or removed.

use std::path::{Path, PathBuf};

use fs_err as fs;

use crate::system::copy::{CopyMode, copy};
use crate::system::platform;
use crate::{Machine, Result};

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
                copy(&path.join(&name), &saved.join(&name), CopyMode::Synced)?;
            }
        }
        platform::sync(&saved)?;
    } else {
        copy(path, &saved, CopyMode::Synced)?;
    }
    platform::sync(&folder.keep())?;
    platform::sync(&backups)?;
    Ok(saved)
}
