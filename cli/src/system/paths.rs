//! Comparing and spelling paths.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

pub(crate) use skillpkg_registry::disk::normalize;

/// As many links as Linux follows in one path.
const MAX_LINKS: u8 = 40;

/// Where a write to the absolute `path` would go. The path need not exist, and a dead link is
/// followed too. It is `None` if the links loop or lead above the top of the file system.
pub(crate) fn try_real(path: &Path) -> Option<PathBuf> {
    if let Ok(existing) = dunce::canonicalize(path) {
        return Some(existing);
    }
    gix_path::realpath_opts(path, Path::new(""), MAX_LINKS).ok()
}

/// `path` with its links resolved, to compare with another. To decide whether a write is allowed,
/// use [`try_real`].
pub(crate) fn real(path: &Path) -> PathBuf {
    try_real(path).unwrap_or_else(|| normalize(path))
}

/// Drops each path that leads to the same folder as an earlier one.
pub(crate) fn distinct(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert(real(path)));
    paths
}

/// The way from `base` to `path` as shared files spell it: with `/`, and starting with `.`.
pub(crate) fn relative(path: &Path, base: &Path) -> String {
    let is_same_drive = path.components().next() == base.components().next();
    let way = match pathdiff::diff_paths(path, base) {
        Some(way) if is_same_drive => way,
        _ => return path.display().to_string(),
    };
    let mut parts = Vec::new();
    if way.components().next() != Some(Component::ParentDir) {
        parts.push(".".into());
    }
    parts.extend(way.iter().map(|part| part.to_string_lossy()));
    parts.join("/")
}

/// A path as text, with `/` between its parts on every system.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The last part of a path, or nothing if it has none.
pub(crate) fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_starts_with_a_dot() {
        for (path, expected) in [
            ("/a/b", "."),
            ("/a/b/c/d", "./c/d"),
            ("/a", ".."),
            ("/x/y", "../../x/y"),
        ] {
            assert_eq!(relative(Path::new(path), Path::new("/a/b")), expected);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_dead_link_is_followed_and_a_loop_leads_nowhere() {
        let temp = tempfile::tempdir().unwrap();
        let top = real(temp.path());
        std::os::unix::fs::symlink("no/such/folder", top.join("dead")).unwrap();
        std::os::unix::fs::symlink("loop", top.join("loop")).unwrap();
        assert_eq!(
            try_real(&top.join("dead/file")),
            Some(top.join("no/such/folder/file"))
        );
        assert_eq!(try_real(&top.join("loop/file")), None);
    }
}
