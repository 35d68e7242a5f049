//! Copying files, links and folders as they are, and removing them whatever their permissions.

use std::io;
use std::path::Path;

use fs_err as fs;
use skillpkg_index_format::Digest;
use skillpkg_registry::disk;

use super::platform;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CopyMode {
    Plain,
    /// Every file reaches the disk.
    Synced,
    /// Files are hard-linked where they can be, for a folder whose original is about to go.
    Linked,
}

/// Copies a file, link or folder as it is. A socket or pipe holds no bytes, and is skipped.
pub(crate) fn copy(from: &Path, to: &Path, mode: CopyMode) -> io::Result<()> {
    let kind = fs::symlink_metadata(from)?.file_type();
    if kind.is_symlink() {
        return platform::copy_link(from, to);
    }
    if kind.is_dir() {
        copy_folder(from, to, mode)?;
    } else if kind.is_file() {
        copy_file(from, to, mode)?;
    } else {
        return Ok(());
    }
    if mode == CopyMode::Synced {
        platform::sync(to)?;
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path, mode: CopyMode) -> io::Result<()> {
    if !is_folder(to) {
        create_like(from, to)?;
    }
    for child in fs::read_dir(from)? {
        let name = child?.file_name();
        copy(&from.join(&name), &to.join(&name), mode)?;
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path, mode: CopyMode) -> io::Result<()> {
    if mode == CopyMode::Linked && std::fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    fs::copy(from, to)?;
    Ok(())
}

/// Whether `path` is a folder, and not a link to one.
pub(crate) fn is_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

/// Whether anything is at `path`, even a dead link.
pub(crate) fn is_occupied(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// A digest of the names, sizes and times of all that is at `path`. Moving it changes nothing.
pub(crate) fn fingerprint(path: &Path) -> io::Result<Digest> {
    let metadata = fs::symlink_metadata(path)?;
    if !metadata.is_dir() {
        let mark = format!("{} {:?}", metadata.len(), metadata.modified()?);
        return Ok(Digest::of(mark));
    }
    let mut children = Vec::new();
    for child in fs::read_dir(path)? {
        let child = child?;
        children.push(format!(
            "{:?} {}",
            child.file_name(),
            fingerprint(&child.path())?
        ));
    }
    children.sort();
    Ok(Digest::of(children.join("\n")))
}

/// Makes a folder that is as private as `model` is.
pub(crate) fn create_like(model: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    let permissions = fs::metadata(model)?.permissions();
    if permissions.readonly() {
        // It has yet to be filled, so its owner keeps every right.
        return platform::narrow_like(model, folder);
    }
    fs::set_permissions(folder, permissions)
}

/// Removes a folder of ours, even if the user had made parts of it read-only.
pub(crate) fn discard(folder: &Path) -> io::Result<()> {
    disk::remove(folder).or_else(|_| {
        make_writable(folder);
        disk::remove(folder)
    })
}

/// Does what it can. The removal that follows reports what is left.
fn make_writable(folder: &Path) {
    if !is_folder(folder) || platform::make_private(folder).is_err() {
        return;
    }
    for child in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        make_writable(&child.path());
    }
}

#[cfg(test)]
mod tests {
    #[cfg(unix)]
    #[test]
    fn a_folder_like_a_private_read_only_one_is_private_and_can_be_filled() {
        use std::os::unix::fs::PermissionsExt;

        use super::*;

        let temp = tempfile::tempdir().unwrap();
        let (model, folder) = (temp.path().join("model"), temp.path().join("folder"));
        fs::create_dir(&model).unwrap();
        fs::set_permissions(&model, std::fs::Permissions::from_mode(0o500)).unwrap();
        create_like(&model, &folder).unwrap();
        let mode = fs::metadata(&folder).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700);
    }
}
