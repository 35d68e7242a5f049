//! Saving a folder before it is replaced or removed.

use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::Serialize;

use super::is_our_node_modules;
use crate::system::copy::{CopyMode, copy};
use crate::system::{Machine, Result, platform};

#[derive(Serialize)]
pub struct Backup {
    /// Where it was.
    #[serde(serialize_with = "crate::system::json::path")]
    pub of: PathBuf,
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
}

/// How much of a folder is saved.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Whole,
    /// An installed skill, without the `node_modules` that `setup` can make again.
    Skill,
}

impl Backup {
    /// Saves what belongs at `of` and is now at `from`, as `backups/<time>-<random>/<its name>`.
    pub(crate) fn save(machine: &Machine, of: &Path, from: &Path, extent: Extent) -> Result<Self> {
        let backups = machine.data_dir.join("backups");
        fs::create_dir_all(&backups)?;
        let time = jiff::Timestamp::now()
            .strftime("%Y-%m-%d-%H%M%S-")
            .to_string();
        let folder = tempfile::Builder::new()
            .prefix(&time)
            .tempdir_in(&backups)?;
        // It may hold a `.env`.
        platform::make_private(folder.path())?;
        let path = folder.path().join(of.file_name().unwrap_or_default());
        match extent {
            Extent::Whole => copy(from, &path, CopyMode::Synced)?,
            Extent::Skill => copy_skill(from, &path)?,
        }
        platform::sync(&folder.keep())?;
        platform::sync(&backups)?;
        Ok(Self {
            of: of.to_owned(),
            path,
        })
    }
}

fn copy_skill(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir(to)?;
    for child in fs::read_dir(from)? {
        let child = child?;
        if !is_our_node_modules(&child.path()) {
            copy(&child.path(), &to.join(child.file_name()), CopyMode::Synced)?;
        }
    }
    platform::sync(to)
}
