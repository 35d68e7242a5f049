//! The version that `--bump` gives a skill.

use skillpkg_index_format::{IndexFile, Release, Version};

#[derive(Clone, Copy)]
pub enum Bump {
    Patch,
    Minor,
    Major,
}

/// Of any status, and even if only a newer skillpkg can read its line.
fn highest(index: &IndexFile) -> Option<&Version> {
    index.statuses().map(|(version, _)| version).max()
}

/// The releases that a skill is compared with, to see whether it has changed.
pub(super) fn current(index: &IndexFile) -> Vec<&Release> {
    let mut releases = Vec::from_iter(highest(index).and_then(|version| index.get(version)));
    releases.extend(index.latest());
    releases.dedup_by_key(|release| &release.version);
    releases
}

/// `is_same` says whether a release has the skill's content, and `declared` is the version in its
/// files.
///
/// | case | version |
/// |---|---|
/// | it has no release yet | the declared one, or else 0.1.0 |
/// | its highest or its latest release has this content | that release's |
/// | the declared version is above all releases | the declared one |
/// | otherwise | the next after the highest |
pub(super) fn bumped(
    index: &IndexFile,
    mut is_same: impl FnMut(&Release) -> bool,
    declared: Option<&Version>,
    bump: Bump,
) -> Version {
    let Some(highest) = highest(index) else {
        return declared.cloned().unwrap_or(Version::new(0, 1, 0));
    };
    if let Some(release) = current(index).into_iter().find(|release| is_same(release)) {
        return release.version.clone();
    }
    match declared {
        Some(declared) if declared > highest => declared.clone(),
        _ => next(highest, bump),
    }
}

/// A pre-release leads up to its own numbers, so those are next if they are of the kind asked for.
fn next(version: &Version, bump: Bump) -> Version {
    let (major, minor, patch) = version.numbers();
    let is_of_that_kind = match bump {
        Bump::Patch => true,
        Bump::Minor => patch == 0,
        Bump::Major => patch == 0 && minor == 0,
    };
    if version.is_prerelease() && is_of_that_kind {
        return Version::new(major, minor, patch);
    }
    match bump {
        Bump::Patch => Version::new(major, minor, patch.saturating_add(1)),
        Bump::Minor => Version::new(major, minor.saturating_add(1), 0),
        Bump::Major => Version::new(major.saturating_add(1), 0, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pre_release_is_followed_by_its_own_numbers_where_those_fit() {
        for (version, expected) in [
            ("2.0.0-rc.1", ["2.0.0", "2.0.0", "2.0.0"]),
            ("2.1.0-rc.1", ["2.1.0", "2.1.0", "3.0.0"]),
            ("2.1.1-rc.1", ["2.1.1", "2.2.0", "3.0.0"]),
            ("2.0.0", ["2.0.1", "2.1.0", "3.0.0"]),
        ] {
            let bumped = |bump| next(&version.parse().unwrap(), bump).to_string();
            assert_eq!(
                [Bump::Patch, Bump::Minor, Bump::Major].map(bumped),
                expected
            );
        }
    }
}
