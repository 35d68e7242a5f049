//! Versions.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::Digest;
use crate::value::{InvalidValue, serde_as_text};

/// Keeps `<name>-<version>.zip` within the 255 bytes that file systems allow a name.
const MAX_BYTES: usize = 128;

/// A SemVer version. Build metadata is printed but ignored in comparisons, so it never makes a
/// new release.
#[derive(Debug, Clone)]
pub struct Version(pub(crate) semver::Version);

impl Version {
    /// The version `major.minor.patch`.
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self(semver::Version::new(major, minor, patch))
    }

    /// Reads a version as authors type it: `1`, `1.10`, `v1.0.2` and `2026.01.28` all have a
    /// SemVer meaning.
    pub fn lenient(text: &str) -> Result<Self, InvalidValue> {
        let bare = text.trim().trim_start_matches(['v', 'V']);
        let (numbers, suffix) = bare.split_at(bare.find(['-', '+']).unwrap_or(bare.len()));
        let parts: Result<Vec<u64>, _> = numbers.split('.').map(str::parse).collect();
        match parts.as_deref() {
            // A date such as 2026-01-28 is not a pre-release of version 2026.
            Ok([major]) if suffix.is_empty() => format!("{major}.0.0").parse(),
            Ok([major, minor]) => format!("{major}.{minor}.0{suffix}").parse(),
            Ok([major, minor, patch]) => format!("{major}.{minor}.{patch}{suffix}").parse(),
            _ => Err(InvalidValue::new("version", text, "write it like 1.2.0")),
        }
    }

    /// The stand-in for a skill that declares no version: `0.0.0+<first 7 digits of its tree>`.
    pub fn of_tree(tree: &Digest) -> Self {
        let build = semver::BuildMetadata::new(&tree.to_string()[..7]).unwrap_or_default();
        Self(semver::Version {
            build,
            ..semver::Version::new(0, 0, 0)
        })
    }

    /// Major, minor and patch.
    pub fn numbers(&self) -> (u64, u64, u64) {
        (self.0.major, self.0.minor, self.0.patch)
    }

    /// Whether it has a pre-release part, as `3.0.0-rc.1` has.
    pub fn is_prerelease(&self) -> bool {
        !self.0.pre.is_empty()
    }
}

impl FromStr for Version {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        if text.len() > MAX_BYTES {
            return Err(InvalidValue::new(
                "version",
                text,
                "use at most 128 characters",
            ));
        }
        text.parse()
            .map(Self)
            .map_err(|error| InvalidValue::new("version", text, error))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp_precedence(&other.0)
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

serde_as_text!(Version);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_as_authors_type_them() {
        for (typed, meant) in [
            ("1", "1.0.0"),
            ("1.10", "1.10.0"),
            ("v1.0.2", "1.0.2"),
            ("2026.01.28", "2026.1.28"),
            ("1.0-beta", "1.0.0-beta"),
        ] {
            assert_eq!(Version::lenient(typed).unwrap().to_string(), meant);
        }
        for bad in ["", "latest", "1.2.3.4", "2026-01-28", "1..2"] {
            assert!(Version::lenient(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn build_metadata_makes_no_new_release() {
        assert_eq!("1.0.0+a".parse::<Version>(), "1.0.0+b".parse::<Version>());
    }
}
