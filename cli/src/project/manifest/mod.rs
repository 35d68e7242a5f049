//! `skillpkg.toml`: what a scope wants.

mod age;
mod edit;
mod requirement;
mod settings;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Deserializer, de};
use skillpkg_index_format::Name;
use skillpkg_index_format::signature::Signer;

pub use age::Age;
pub use requirement::Source;
pub(crate) use requirement::{Requirement, Requirements, SourceKeys};
pub(crate) use settings::{PatchPath, Settings};

use self::requirement::Entry;
use super::ProjectError;
use super::errors::{ManifestError, ManifestFault};
use super::policy::Rules;
use crate::agents::{Agent, Layout};
use crate::skill::packages::Added;
use crate::system::text::TextFile;
use crate::system::{Code, Result};

/// The name of the registry that is built into skillpkg.
pub(crate) const BUILTIN: &str = "builtin";

/// The top-level keys that count in any manifest.
const SHARED_KEYS: [&str; 6] = [
    "agents",
    "roots",
    "gitignore",
    "registry",
    "skills",
    "policy",
];
/// Those that count only in the user's, because a project may come from a stranger.
const USER_KEYS: [&str; 5] = [
    "credentials",
    "mirrors",
    "agent",
    "always-use-git",
    "allow-build",
];

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Contents {
    pub(crate) agents: Vec<String>,
    pub(crate) roots: Vec<ListedRoot>,
    /// Whether git is kept ignoring the installed folders.
    pub(crate) gitignore: bool,
    #[serde(rename = "registry")]
    pub(crate) registries: Vec<RegistryEntry>,
    /// `[skills]`, until it is split into the next three.
    #[serde(rename = "skills")]
    entries: BTreeMap<SpelledName, Entry>,
    #[serde(skip)]
    pub(crate) skills: Requirements,
    /// It has each entry that adds something, or that is there for nothing else.
    #[serde(skip)]
    pub(crate) added: BTreeMap<Name, Added>,
    #[serde(skip)]
    pub(crate) settings: Settings,
    pub(crate) policy: Option<Rules>,
    /// For each host, the variable that holds its token.
    #[serde(deserialize_with = "credentials")]
    pub credentials: BTreeMap<String, String>,
    pub(crate) mirrors: Mirrors,
    #[serde(rename = "agent")]
    pub(crate) own_agents: Vec<Agent>,
    #[serde(rename = "always-use-git")]
    pub always_use_git: bool,
    /// The Python packages that may be built from source.
    #[serde(rename = "allow-build")]
    pub(crate) allow_build: Vec<String>,
}

/// A key under `[skills]`. As names, `a-b` and `a_b` are equal, and a map would keep only one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "Name")]
struct SpelledName {
    name: Name,
    spelling: String,
}

impl From<Name> for SpelledName {
    fn from(name: Name) -> Self {
        let spelling = name.to_string();
        Self { name, spelling }
    }
}

/// The usual error would quote the value, which may be a token.
fn credentials<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    BTreeMap::deserialize(from).map_err(|_| {
        de::Error::custom("`credentials` must be a table that names a variable for each host")
    })
}

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a root is a path, or { path = \"…\", layout = \"plain\" or \"versioned\" }")]
pub(crate) enum ListedRoot {
    Path(String),
    Table {
        path: String,
        layout: Option<Layout>,
    },
}

impl ListedRoot {
    pub(crate) fn path(&self) -> &str {
        match self {
            Self::Path(path) | Self::Table { path, .. } => path,
        }
    }

    pub(super) fn layout(&self) -> Option<Layout> {
        match self {
            Self::Path(_) => None,
            Self::Table { layout, .. } => *layout,
        }
    }
}

/// A mistyped `signers` must not switch the check off, so unknown keys are errors here.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RegistryEntry {
    pub name: String,
    pub url: String,
    pub signers: Option<Vec<Signer>>,
    pub minimum_age: Option<Age>,
}

impl RegistryEntry {
    /// An entry that demands nothing of the registry's releases.
    pub(crate) fn new(name: &str, url: &str) -> Self {
        Self {
            name: name.to_owned(),
            url: url.to_owned(),
            signers: None,
            minimum_age: None,
        }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mirrors {
    pub pypi: Option<String>,
    pub npm: Option<String>,
}

/// It dereferences to its [`Contents`], which change only together with its text.
#[derive(Clone)]
pub struct Manifest {
    file: TextFile,
    /// The text with this run's edits.
    text: String,
    contents: Contents,
    keys: Vec<String>,
}

impl std::ops::Deref for Manifest {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.contents
    }
}

impl Manifest {
    /// Reads a manifest. A missing one is empty.
    pub fn load(path: &Path) -> Result<Self> {
        let file = TextFile::read_unless_lost(path, Code::BadManifest)?;
        Ok(Self::parse(file).map_err(|fault| ManifestError {
            path: path.to_owned(),
            fault,
        })?)
    }

    fn parse(file: TextFile) -> Result<Self, ManifestFault> {
        if let Some(line) = file.conflict_line() {
            return Err(ManifestFault::MergeConflict { line });
        }
        let (mut contents, keys) = file
            .toml_with_keys::<Contents>()
            .map_err(ManifestFault::Syntax)?;
        contents.split_entries()?;
        contents.validate()?;
        Ok(Self {
            text: file.text.clone().unwrap_or_default(),
            keys,
            file,
            contents,
        })
    }

    pub(crate) fn exists(&self) -> bool {
        self.file.exists()
    }

    pub(super) fn unknown_keys(&self) -> Vec<String> {
        self.keys
            .iter()
            .filter(|key| !is_key(key))
            .cloned()
            .collect()
    }

    pub(super) fn user_keys(&self) -> Vec<String> {
        self.keys
            .iter()
            .filter(|key| USER_KEYS.contains(&key.as_str()))
            .cloned()
            .collect()
    }
}

impl Contents {
    /// Whether the entry of `name` says more than which release to install.
    pub(crate) fn has_extras(&self, name: &Name) -> bool {
        self.added.contains_key(name) || self.settings.names().contains(name)
    }

    fn split_entries(&mut self) -> Result<(), ManifestFault> {
        fn keep<T>(map: &mut BTreeMap<Name, T>, name: &Name, value: Option<T>) {
            if let Some(value) = value {
                map.insert(name.clone(), value);
            }
        }
        let mut previous: Option<(Name, Entry)> = None;
        for (SpelledName { name, .. }, entry) in std::mem::take(&mut self.entries) {
            if let Some((other, its_entry)) = previous.replace((name.clone(), entry.clone()))
                && other == name
                && its_entry != entry
            {
                return Err(ManifestFault::ListedTwice([other, name]));
            }
            if entry.requirement.is_none() || !entry.added.is_empty() {
                self.added.insert(name.clone(), entry.added);
            }
            keep(&mut self.skills, &name, entry.requirement);
            keep(&mut self.settings.aliases, &name, entry.alias_of);
            keep(&mut self.settings.patches, &name, entry.patch);
            keep(&mut self.settings.agents, &name, entry.agents);
            keep(&mut self.settings.enabled, &name, entry.enabled);
        }
        Ok(())
    }

    fn validate(&self) -> Result<(), ManifestFault> {
        if self.own_agents.iter().any(|agent| agent.id.is_empty()) {
            return Err(ManifestFault::AgentWithoutId);
        }
        if let Some(names) = self.settings.sharing_a_patch() {
            return Err(ManifestFault::SharedPatch(names));
        }
        for (index, entry) in self.registries.iter().enumerate() {
            check_registry_name(&entry.name).map_err(ManifestFault::RegistryName)?;
            if self.registries[..index]
                .iter()
                .any(|earlier| earlier.name == entry.name)
            {
                return Err(ManifestFault::DuplicateRegistry {
                    name: entry.name.clone(),
                });
            }
        }
        Ok(())
    }
}

/// Whether a manifest may have `key` at its top.
pub(super) fn is_key(key: &str) -> bool {
    SHARED_KEYS.contains(&key) || USER_KEYS.contains(&key)
}

pub(crate) fn check_registry_name(name: &str) -> Result<(), ProjectError> {
    let is_valid = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if name == BUILTIN || name.is_empty() || name.starts_with('.') || !name.chars().all(is_valid) {
        return Err(ProjectError::InvalidRegistryName {
            name: name.to_owned(),
        });
    }
    Ok(())
}
