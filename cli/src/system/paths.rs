//! Comparing and spelling paths.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

pub(crate) use skillpkg_registry::disk::{is_same_drive, native, normalize, portable};
pub(crate) use skillpkg_registry::platform::RealPath;

/// See [`RealPath::of`].
pub(crate) fn real(path: &Path) -> RealPath {
    RealPath::of(path)
}

/// Whether the absolute `path` is reached through no link, and is spelled as the disk spells it.
pub(crate) fn is_real(path: &Path) -> bool {
    RealPath::try_of(path).is_some_and(|real| *real == *path)
}

/// Drops each path that leads to the same folder as an earlier one.
pub(crate) fn distinct(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert(real(path)));
    paths
}

/// Whether what the user typed is a path by its looks, and not a name or an address.
pub(crate) fn looks_like_path(typed: &str) -> bool {
    let first_part = typed.split(['/', ':']).next().unwrap_or_default();
    typed.starts_with(['.', '/', '~'])
        || first_part.contains('\\')
        || Path::new(typed).is_absolute()
}

/// The way from `base` to `path` as shared files spell it: with `/`, and starting with `.`.
pub(crate) fn relative(path: &Path, base: &Path) -> String {
    let way = match pathdiff::diff_paths(path, base) {
        Some(way) if is_same_drive(path, base) => way,
        _ => return portable(path),
    };
    let mut parts = Vec::new();
    if way.components().next() != Some(Component::ParentDir) {
        parts.push(".".into());
    }
    parts.extend(way.iter().map(|part| part.to_string_lossy()));
    parts.join("/")
}

/// A path as text, with `/` between its parts. Unlike [`portable`], it takes `\` for a separator on
/// Unix too, which suits a path inside a skill, where no name may have one.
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
}
