//! The version that `--bump` gives a skill.

use skillpkg_index_format::{Digest, IndexFile, Version};

#[derive(Clone, Copy)]
pub enum Bump {
    Patch,
    Minor,
    Major,
}

/// `tree` is the skill's content now, and `declared` the version in its files.
///
/// | case | version |
/// |---|---|
/// | it has no release yet | the declared one, or else 0.1.0 |
/// | its highest or its latest release has this content | that release's |
/// | the declared version is above all releases | the declared one |
/// | otherwise | the next after the highest |
pub(super) fn bumped(
    index: &IndexFile,
    tree: &Digest,
    declared: Option<&Version>,
    bump: Bump,
) -> Version {
    let Some(highest) = index.statuses().map(|(version, _)| version).max() else {
        return declared.cloned().unwrap_or(Version::new(0, 1, 0));
    };
    for release in [index.get(highest), index.latest()].into_iter().flatten() {
        if release.tree == *tree {
            return release.version.clone();
        }
    }
    match declared {
        Some(declared) if declared > highest => declared.clone(),
        _ => next(highest, bump),
    }
}

fn next(version: &Version, bump: Bump) -> Version {
    let (major, minor, patch) = version.numbers();
    match bump {
        Bump::Patch if version.is_prerelease() => Version::new(major, minor, patch),
        Bump::Patch => Version::new(major, minor, patch.saturating_add(1)),
        Bump::Minor => Version::new(major, minor.saturating_add(1), 0),
        Bump::Major => Version::new(major.saturating_add(1), 0, 0),
    }
}
