//! Files and folders on Windows.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::FileTypeExt;
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::{Duration, Instant, SystemTime};

use fs_err::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};

use crate::disk::is_same_drive;
use crate::platform::RealPath;

pub const HAS_MODES: bool = false;

/// The standard library gives only the times that any program can set.
pub const HAS_CHANGE_TIME: bool = false;

/// How long another program may keep a file open. A virus scanner or an indexer opens each new file
/// for a moment, and no folder above it can be moved meanwhile.
const IN_USE_TIMEOUT: Duration = Duration::from_secs(5);

/// Access denied, a sharing violation, a lock violation, and a folder that is not empty because a
/// deleted file in it is still open.
const IN_USE: [i32; 4] = [5, 32, 33, 145];

const FILE_SHARE_READ: u32 = 1;
const FILE_SHARE_WRITE: u32 = 2;

/// Drops the `\\?\`, unless a name such as `a.` or `nul` would then mean something else. A long
/// path can do without it, since the standard library puts it back for each call.
pub(crate) fn plain_path(path: PathBuf) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else {
        return path;
    };
    let mut plain = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => PathBuf::from(format!("{}:", char::from(letter))),
        Prefix::VerbatimUNC(server, share) => {
            PathBuf::from(format!(r"\\{}\{}", server.display(), share.display()))
        }
        _ => return path,
    };
    plain.extend(parts);
    if std::path::absolute(&plain).is_ok_and(|meant| meant == plain) {
        return plain;
    }
    path
}

pub fn create(path: &Path, _executable: bool) -> io::Result<fs_err::File> {
    fs_err::File::create_new(path)
}

pub fn is_executable(_: &Metadata) -> Option<bool> {
    None
}

/// A user's profile is private already.
pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn narrow_like(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}

pub fn change_mark(file: &Metadata) -> (SystemTime, u64) {
    (file.modified().unwrap_or_else(|_| SystemTime::now()), 0)
}

/// A volume that is mounted on a folder is missed. A move into it then fails, and changes nothing.
pub fn same_file_system(a: &Path, b: &Path) -> io::Result<bool> {
    Ok(is_same_drive(&RealPath::of(a), &RealPath::of(b)))
}

/// Most users may make no symbolic link, so the links to folders that they have are junctions.
pub fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    let target = fs_err::read_link(from)?;
    if !fs_err::symlink_metadata(from)?.file_type().is_symlink_dir() {
        return symlink_file(target, to);
    }
    match symlink_dir(&target, to) {
        Err(_) if target.is_absolute() => junction::create(target, to),
        result => result,
    }
}

pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    // Wine reports success, and makes nothing.
    if symlink_dir(target, link).is_ok() && link.is_symlink() {
        return Ok(());
    }
    junction::create(target, link)
}

/// Windows flushes only what is open for writing, which no folder or read-only file can be.
pub fn sync(path: &Path) -> io::Result<()> {
    let found = fs_err::metadata(path)?;
    if found.is_dir() || found.permissions().readonly() {
        return Ok(());
    }
    let what = || format!("write `{}`", path.display());
    retry_while_in_use(what, || File::options().write(true).open(path)?.sync_all())
}

pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// The size and times in the folder's own list may be behind, until the file is next opened.
pub fn metadata_of(entry: &fs_err::DirEntry) -> io::Result<Metadata> {
    fs_err::symlink_metadata(entry.path())
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let what = || format!("move `{}` to `{}`", from.display(), to.display());
    retry_while_in_use(what, || std::fs::rename(from, to))
}

/// A link to a folder counts as a folder here. `remove_dir_all` does not follow it.
pub(crate) fn remove(path: &Path, found: &Metadata) -> io::Result<()> {
    let what = || format!("remove `{}`", path.display());
    let remove = || {
        if found.is_dir() || found.file_type().is_symlink_dir() {
            std::fs::remove_dir_all(path)
        } else {
            std::fs::remove_file(path)
        }
    };
    if remove().is_ok() {
        return Ok(());
    }
    // If that fails, so does the removal, which says why.
    make_writable(path).ok();
    retry_while_in_use(what, remove)
}

/// On FAT or a network share, a read-only file such as a pack of git's cannot be deleted.
#[expect(
    clippy::permissions_set_readonly_false,
    reason = "it is only an attribute here"
)]
fn make_writable(path: &Path) -> io::Result<()> {
    let found = std::fs::symlink_metadata(path)?;
    let mut permissions = found.permissions();
    if permissions.readonly() && !found.is_symlink() {
        permissions.set_readonly(false);
        std::fs::set_permissions(path, permissions)?;
    }
    if found.is_dir() {
        for child in std::fs::read_dir(path)? {
            make_writable(&child?.path())?;
        }
    }
    Ok(())
}

pub fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

/// A file that is open only for appending cannot be locked. One that is not shared for deleting
/// stays for as long as anyone holds it or waits for it.
pub(crate) fn open_lock(path: &Path) -> io::Result<File> {
    let mut options = fs_err::OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    options.share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
    // Its last holder may be deleting it. A second refusal is a missing permission.
    let file = options.open(path).or_else(|_| {
        std::thread::sleep(Duration::from_millis(50));
        options.open(path)
    })?;
    Ok(file.into_file())
}

pub(crate) fn delete_lock(file: File, path: &Path) -> io::Result<()> {
    drop(file);
    fs_err::remove_file(path)
}

pub(crate) fn is_deleted_lock(_: &File) -> io::Result<bool> {
    Ok(false)
}

/// Tries again for as long as another program seems to have the file open. Windows has the same
/// error for that as for a missing permission, so the message names both.
fn retry_while_in_use<T>(
    what: impl FnOnce() -> String,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    let start = Instant::now();
    let mut pause = Duration::from_millis(5);
    loop {
        let error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        if !error.raw_os_error().is_some_and(|it| IN_USE.contains(&it)) {
            let message = format!("failed to {}: {error}", what());
            return Err(io::Error::new(error.kind(), message));
        }
        if start.elapsed() > IN_USE_TIMEOUT {
            let cause = "another program is using it or a file in it, or it is write-protected";
            let message = format!("failed to {}: {cause}", what());
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, message));
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(200));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_use_is_tried_again_and_no_other_failure_is() {
        let attempts = |mut errors: Vec<i32>| {
            let next = || {
                errors
                    .pop()
                    .map_or(Ok(()), |it| Err(io::Error::from_raw_os_error(it)))
            };
            retry_while_in_use(String::new, next).map_err(|error| error.kind())
        };
        assert_eq!(attempts(IN_USE.to_vec()), Ok(()));
        assert_eq!(attempts(vec![2]), Err(io::ErrorKind::NotFound));
    }

    #[test]
    fn a_network_share_is_another_drive() {
        let skill = Path::new(r"C:\skills\pdf");
        assert!(is_same_drive(&skill.join(r"..\a.txt"), skill));
        for other in [
            r"\\server\share\a",
            "//server/share/a",
            r"\\?\UNC\server\share",
            r"D:\a",
        ] {
            assert!(!is_same_drive(&skill.join(other), skill), "{other}");
        }
    }

    #[test]
    fn a_resolved_path_is_written_as_people_write_it() {
        for (resolved, plain) in [
            (r"\\?\C:\", r"C:\"),
            (r"\\?\C:\技能\a b", r"C:\技能\a b"),
            (r"\\?\UNC\server\share\a", r"\\server\share\a"),
            (r"\\?\C:\a.\b", r"\\?\C:\a.\b"),
            (r"C:\a", r"C:\a"),
        ] {
            assert_eq!(plain_path(resolved.into()).to_str(), Some(plain));
        }
    }
}
