//! Copying files, links and folders as they are, and removing them whatever their permissions.

use std::io;
use std::path::Path;

use fs_err as fs;
use skillpkg_registry::disk;

use crate::system::platform;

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
pub(crate) fn create_like(model: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    let permissions = fs::metadata(model)?.permissions();
    if permissions.readonly() { Ok(()) } else { fs::set_permissions(folder, permissions) }
}

/// Removes a folder of ours, even if the user had made parts of it read-only.
pub(crate) fn discard(folder: &Path) -> io::Result<()> {
    fn open_up(folder: &Path) {
        if folder.symlink_metadata().is_ok_and(|found| found.is_dir())
            && platform::make_private(folder).is_ok()
        {
            std::fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .for_each(|child| open_up(&child.path()));
        }
    }
    disk::remove(folder).or_else(|_| {
        open_up(folder);
        disk::remove(folder)
    })
}
