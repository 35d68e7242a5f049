//! One spelling for each place on the disk.

use std::borrow::Borrow;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::{IGNORES_CASE, native};
use crate::disk::normalize;

/// As many links as Linux follows in one path.
const MAX_LINKS: u8 = 40;

/// An absolute path without links, spelled as the disk spells it. Two are equal if they are the
/// same place, and one starts with another if it is inside it.
///
/// On Windows it is `C:\…` or `\\server\share\…`, as other programs and people write it. The
/// standard library gives `\\?\C:\…`, which is equal to neither. So clippy allows no other way to
/// resolve a path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RealPath(PathBuf);

impl RealPath {
    /// The place of something that exists. A relative path starts at the current folder.
    #[expect(clippy::disallowed_methods, reason = "this is the one place")]
    pub fn of_existing(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self(native::plain_path(std::fs::canonicalize(path)?)))
    }

    /// Where a write to the absolute `path` would go. The path need not exist, and a dead link is
    /// followed too. It is `None` if the links loop or lead above the top of the file system.
    pub fn try_of(path: &Path) -> Option<Self> {
        if let Ok(existing) = Self::of_existing(path) {
            return Some(existing);
        }
        let resolved = gix::path::realpath_opts(path, Path::new(""), MAX_LINKS).ok()?;
        if IGNORES_CASE {
            return Some(Self(respell(native::plain_path(resolved))));
        }
        Some(Self(resolved))
    }

    /// Like [`RealPath::try_of`], but a path that leads nowhere is taken as it is. That is good
    /// enough to compare two, and not to decide whether a write is allowed.
    pub fn of(path: &Path) -> Self {
        Self::try_of(path).unwrap_or_else(|| Self(normalize(path)))
    }

    pub fn into_path(self) -> PathBuf {
        self.0
    }
}

/// Gives as much of `path` as exists the spelling that it has on the disk.
fn respell(path: PathBuf) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(RealPath(mut real)) = RealPath::of_existing(ancestor) {
            real.extend(path.components().skip(ancestor.components().count()));
            return real;
        }
    }
    path
}

/// A typed path as a teammate's system must be told it, who starts from the folder `base`.
///
/// Windows and macOS find `./Skills` for `./skills`, and Linux does not. They also have other
/// names for a whole folder, such as a mapped drive or `/tmp` for `/private/tmp`. Any other link on
/// the way is kept.
pub fn spelled_as_on_disk(path: PathBuf, base: &Path) -> PathBuf {
    if !IGNORES_CASE {
        return path;
    }
    let real = RealPath::of(&path);
    let lowercase = |path: &Path| path.to_string_lossy().to_lowercase();
    let is_other_name = real.starts_with(base) && !path.starts_with(base);
    if is_other_name || lowercase(&real) == lowercase(&path) {
        return real.0;
    }
    path
}

impl Deref for RealPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for RealPath {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl Borrow<Path> for RealPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_does_not_exist_is_inside_its_folder_however_long_it_is() {
        let temp = tempfile::tempdir().unwrap();
        let top = RealPath::of(temp.path());
        let long = top.join("a".repeat(150)).join("b".repeat(150));
        assert_eq!(*RealPath::of(&long), *long);
        std::fs::create_dir_all(&long).unwrap();
        assert_eq!(*RealPath::of(&long), *long);
        assert_eq!(*RealPath::of(&temp.path().join("x/../y")), *top.join("y"));
        assert!(!top.to_string_lossy().starts_with(r"\\?\"));
    }

    #[cfg(unix)]
    #[test]
    fn a_dead_link_is_followed_and_a_loop_leads_nowhere() {
        let temp = tempfile::tempdir().unwrap();
        let top = RealPath::of(temp.path());
        std::os::unix::fs::symlink("no/such/folder", top.join("dead")).unwrap();
        std::os::unix::fs::symlink("loop", top.join("loop")).unwrap();
        let followed = RealPath::try_of(&top.join("dead/file")).unwrap();
        assert_eq!(*followed, *top.join("no/such/folder/file"));
        assert_eq!(RealPath::try_of(&top.join("loop/file")), None);
    }
}
