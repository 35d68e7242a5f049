//! Where things are in a registry.

use serde::{Deserialize, Serialize};

use crate::{Digest, Name};

/// The branch that holds the index.
pub const INDEX_BRANCH: &str = "skillpkg/index";
/// The branch that holds the archives in its history.
pub const ARCHIVES_BRANCH: &str = "skillpkg/archives";
/// The branch that holds the plugin marketplace, if [`Config::marketplace`] asks for one.
pub const MARKETPLACE_BRANCH: &str = "skillpkg/marketplace";
/// The registry's [`Config`], at the top of the index.
pub const CONFIG_FILE: &str = "config.json";
/// The folder of the index that holds one folder a [`shard`].
pub const SKILLS_FOLDER: &str = "skills";

/// The two hex digits that spread skills over 256 folders.
pub fn shard(name: &Name) -> String {
    Digest::of(name.folded()).short()[..2].to_owned()
}

/// The path of a skill's file in the index: `skills/<xx>/<name>.jsonl`.
pub fn index_path(name: &Name) -> String {
    format!("{SKILLS_FOLDER}/{}/{}.jsonl", shard(name), name.folded())
}

/// The path of an archive in an object store or a static site.
pub fn archive_path(sha256: &Digest) -> String {
    format!("archives/{sha256}.zip")
}

/// The contents of [`CONFIG_FILE`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Config {
    /// The version of the registry's layout.
    pub format: u64,
    /// Where archives are, if not on [`ARCHIVES_BRANCH`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archives: Option<ObjectStore>,
    /// The name of the plugin marketplace that publishers keep on [`MARKETPLACE_BRANCH`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marketplace: Option<String>,
}

impl Config {
    /// The layout that this crate reads and writes.
    pub const FORMAT: u64 = 1;
}

impl Default for Config {
    fn default() -> Self {
        Self {
            format: Self::FORMAT,
            archives: None,
            marketplace: None,
        }
    }
}

/// An S3-compatible store that holds each archive at its [`archive_path`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ObjectStore {
    /// `s3://bucket` or `s3://bucket/prefix`.
    pub url: String,
    /// The store's address, if it is not AWS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
    /// The bucket's region.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// A web address that serves the same objects without credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_url: Option<String>,
}
