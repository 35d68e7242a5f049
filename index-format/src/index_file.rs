//! One skill's file in the index: one JSON line a release.
//!
//! Edits are made to the text, so fields and lines that this version does not know are kept.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Deprecation, Name, Release, Status, Version};

/// A line in a format newer than [`Release::FORMAT`]. These fields mean the same in every format.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct NewerRelease {
    /// The version of the line's format.
    pub v: u64,
    /// The skill's name.
    pub name: Name,
    /// The release's version.
    pub version: Version,
    /// Whether it may be used.
    #[serde(default)]
    pub status: Status,
}

/// A line that is not a release of this skill.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct BadLine {
    line: usize,
    reason: String,
}

/// The parsed index file of one skill.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IndexFile {
    /// The releases, lowest version first.
    pub releases: Vec<Release>,
    /// Releases that only a newer skillpkg can install.
    pub newer: Vec<NewerRelease>,
    /// Lines that could not be read.
    pub bad: Vec<BadLine>,
}

impl IndexFile {
    /// Reads the file of the skill `name`.
    pub fn parse(name: &Name, bytes: &[u8]) -> Self {
        let mut file = Self::default();
        let mut versions = BTreeSet::new();
        for (index, line) in bytes.split(|byte| *byte == b'\n').enumerate() {
            if line.trim_ascii().is_empty() {
                continue;
            }
            if let Err(reason) = file.add_line(name, line, &mut versions) {
                file.bad.push(BadLine {
                    line: index + 1,
                    reason,
                });
            }
        }
        file.releases.sort_by(|a, b| a.version.cmp(&b.version));
        file
    }

    /// Adds the release on `line`, or says why it is not one. `versions` are those added so far.
    fn add_line(
        &mut self,
        name: &Name,
        line: &[u8],
        versions: &mut BTreeSet<Version>,
    ) -> Result<(), String> {
        let reason = match serde_json::from_slice::<Release>(line) {
            Ok(release) if release.v == Release::FORMAT => {
                check_name(&release.name, name)?;
                add_version(&release.version, versions)?;
                self.releases.push(release);
                return Ok(());
            }
            Ok(_) => "`v` must be 1".to_owned(),
            Err(error) => error.to_string(),
        };
        match serde_json::from_slice::<NewerRelease>(line) {
            Ok(newer) if newer.v > Release::FORMAT => {
                check_name(&newer.name, name)?;
                add_version(&newer.version, versions)?;
                self.newer.push(newer);
                Ok(())
            }
            _ => Err(reason),
        }
    }

    /// Whether the file has no line at all.
    pub fn is_empty(&self) -> bool {
        self.releases.is_empty() && self.newer.is_empty() && self.bad.is_empty()
    }

    /// The release with this version.
    pub fn get(&self, version: &Version) -> Option<&Release> {
        let releases = &self.releases;
        match releases.binary_search_by(|release| release.version.cmp(version)) {
            Ok(position) => Some(&releases[position]),
            // A caller may have put them in another order.
            Err(_) => releases.iter().find(|release| release.version == *version),
        }
    }

    /// Every version with its status, in whatever format its line is.
    pub fn statuses(&self) -> impl Iterator<Item = (&Version, Status)> {
        let known = self
            .releases
            .iter()
            .map(|release| (&release.version, release.status));
        known.chain(
            self.newer
                .iter()
                .map(|newer| (&newer.version, newer.status)),
        )
    }

    /// The status of this version, if it is published.
    pub fn status(&self, version: &Version) -> Option<Status> {
        if let Some(release) = self.get(version) {
            return Some(release.status);
        }
        let newer = self.newer.iter().find(|newer| newer.version == *version);
        newer.map(|newer| newer.status)
    }

    /// The release to show for the skill: the highest active one, a pre-release only if there is
    /// no other.
    pub fn latest(&self) -> Option<&Release> {
        let active = self
            .releases
            .iter()
            .filter(|release| release.status == Status::Active);
        active.max_by_key(|release| (!release.version.is_prerelease(), &release.version))
    }

    /// Why the skill is retired, if it is. Any line may say so, and the highest that does counts, so
    /// a later release does not end it.
    pub fn deprecation(&self) -> Option<&Deprecation> {
        let mut highest_first = self.releases.iter().rev();
        highest_first.find_map(|release| release.deprecated.as_ref())
    }

    /// Adds a line for `release` to a file's text.
    pub fn append(text: &mut Vec<u8>, release: &Release) -> serde_json::Result<()> {
        if text.last().is_some_and(|byte| *byte != b'\n') {
            text.push(b'\n');
        }
        serde_json::to_writer(&mut *text, release)?;
        text.push(b'\n');
        Ok(())
    }

    /// Changes the fields of one version's line, and leaves the other lines as they are.
    pub fn amend(
        text: &[u8],
        version: &Version,
        mut change: impl FnMut(&mut Map<String, Value>),
    ) -> Vec<u8> {
        let mut amended = Vec::with_capacity(text.len());
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(mut fields) if version_on(line).as_ref() == Some(version) => {
                    change(&mut fields);
                    amended.extend(format!("{}\n", Value::Object(fields)).bytes());
                }
                _ => amended.extend(line),
            }
        }
        amended
    }
}

/// `None` for a malformed line. Writing one that repeats a field again would make it valid.
fn version_on(line: &[u8]) -> Option<Version> {
    let found: NewerRelease = serde_json::from_slice(line).ok()?;
    if found.v > Release::FORMAT || serde_json::from_slice::<Release>(line).is_ok() {
        return Some(found.version);
    }
    None
}

fn check_name(found: &Name, expected: &Name) -> Result<(), String> {
    if found != expected {
        return Err(format!("it names `{found}`, not `{expected}`"));
    }
    Ok(())
}

fn add_version(version: &Version, versions: &mut BTreeSet<Version>) -> Result<(), String> {
    if !versions.insert(version.clone()) {
        return Err(format!("version {version} is listed twice"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amending_does_not_make_a_malformed_line_take_the_place_of_a_release() {
        let digest = "0".repeat(64);
        let line = |more: &str| {
            format!(
                r#"{{"v":1,"name":"a","version":"1.0.0","sha256":"{digest}","size":1,
                "tree":"{digest}","published":"2026-01-01T00:00:00Z"{more}}}"#
            )
            .replace('\n', "")
        };
        let text = format!("{}\n{}\n", line(r#","size":2"#), line(""));
        let amended = IndexFile::amend(text.as_bytes(), &Version::new(1, 0, 0), |fields| {
            fields.insert("status".to_owned(), "yanked".into());
        });
        let file = IndexFile::parse(&"a".parse().unwrap(), &amended);
        let release = &file.releases[0];
        assert_eq!((release.size, release.status), (1, Status::Yanked));
        assert_eq!(file.bad.len(), 1);
    }
}
