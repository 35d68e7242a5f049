//! A release: one line of the index.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Digest, Name, Range, Version};

/// The skills that a skill needs, with the versions that will do.
pub type Dependencies = BTreeMap<Name, Range>;

/// One published version of a skill.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Release {
    /// The version of the line's format.
    pub v: u64,
    /// The skill's name.
    pub name: Name,
    /// The release's version.
    pub version: Version,
    /// The digest of the archive's bytes.
    pub sha256: Digest,
    /// The archive's length in bytes.
    pub size: u64,
    /// The digest of the contents; see [`FileList::tree`](crate::FileList::tree).
    pub tree: Digest,
    /// The skills that it needs.
    #[serde(default)]
    pub dependencies: Dependencies,
    /// Whether it is a bundle, which stands for its dependencies and gets no folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bundle: bool,
    /// When it was published, by the publisher's clock.
    pub published: Timestamp,
    /// The archive's git object id; absent when archives are in an object store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<String>,
    /// What the skill is for.
    #[serde(default)]
    pub description: String,
    /// Words to find it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Its licence, in the author's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// Its licence as an SPDX expression, where `license` is not that already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "if_well_formed")]
    pub spdx: Option<String>,
    /// What it changes, in the publisher's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "if_well_formed")]
    pub notes: Option<String>,
    /// It is about the whole skill; see [`IndexFile::deprecation`](crate::IndexFile::deprecation).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "if_well_formed")]
    pub deprecated: Option<Deprecation>,
    /// What it needs from the machine.
    #[serde(default, skip_serializing_if = "Requires::is_empty")]
    pub requires: Requires,
    /// Where it was published from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Whether it may be used.
    #[serde(default)]
    pub status: Status,
    /// Why it was yanked or revoked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Armoured SSH signatures; see [`signature`](crate::signature).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<String>,
}

impl Release {
    /// The line format that this crate reads and writes.
    pub const FORMAT: u64 = 1;

    /// An active release of `archive`, with no dependencies and no details for display.
    pub fn new(
        name: Name,
        version: Version,
        archive: &crate::archive::Packed,
        published: Timestamp,
    ) -> Self {
        Self {
            v: Self::FORMAT,
            name,
            version,
            sha256: Digest::of(&archive.bytes),
            size: archive.bytes.len() as u64,
            tree: archive.files.tree(),
            dependencies: Dependencies::new(),
            bundle: false,
            published,
            blob: None,
            description: String::new(),
            tags: Vec::new(),
            license: None,
            spdx: None,
            notes: None,
            deprecated: None,
            requires: Requires::default(),
            origin: None,
            status: Status::Active,
            reason: None,
            signatures: Vec::new(),
        }
    }

    /// Its licence: `spdx` where it has that, and otherwise `license`.
    pub fn recorded_license(&self) -> Option<&str> {
        self.spdx.as_deref().or(self.license.as_deref())
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.name, self.version)
    }
}

/// A malformed value is read as absent, because older versions ignore these fields and accept the
/// line.
fn if_well_formed<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    Ok(serde_json::from_value(serde_json::Value::deserialize(from)?).ok())
}

/// That a skill is retired. Its releases can still be installed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deprecation {
    /// Why.
    pub reason: String,
    /// The skill to use in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<Name>,
}

impl Deprecation {
    /// One for this reason, with this successor.
    pub fn new(reason: String, successor: Option<Name>) -> Self {
        Self { reason, successor }
    }
}

impl fmt::Display for Deprecation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.successor {
            Some(successor) => write!(f, "deprecated, use `{successor}`: {}", self.reason),
            None => write!(f, "deprecated: {}", self.reason),
        }
    }
}

/// Whether a release may be used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It may be picked.
    #[default]
    Active,
    /// It is not picked for a new install, and a locked install warns.
    Yanked,
    /// It is refused everywhere, permanently.
    Revoked,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Active => "active",
            Self::Yanked => "yanked",
            Self::Revoked => "revoked",
        })
    }
}

/// What a skill needs from the machine that it runs on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Requires {
    /// Variables that must be set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    /// Programs that must all be there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bins: Vec<String>,
    /// Programs of which one must be there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub any_bins: Vec<String>,
    /// Systems that it runs on; any, if empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub os: Vec<String>,
}

impl Requires {
    /// Whether nothing is needed.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The git source that a release was published from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Origin {
    /// The repository or zip, without credentials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The skill's folder in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}
