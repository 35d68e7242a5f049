//! One locked skill.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use skillpkg_index_format::{Dependencies, Digest, Name, Release, Version};

use crate::project::manifest::Source;
use crate::skill::alias::{self, AuthorsName};

pub(crate) type Pins = BTreeMap<Name, Pin>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Pin {
    pub name: Name,
    pub version: Version,
    pub from: Locked,
    /// The digest of the published content, which is what revocations and signatures name.
    pub tree: Digest,
    pub dependencies: Dependencies,
    /// Whether it only stands for its dependencies, and gets no folder.
    pub is_bundle: bool,
    /// It is there if `name` is an alias.
    pub alias_of: Option<AuthorsName>,
    /// The digest of the team's patch.
    pub patch: Option<Digest>,
    /// The digest of what belongs on disk, if a patch or an alias has a say in that.
    pub installed_tree: Option<Digest>,
}

/// Where a pin's content comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Locked {
    Release {
        registry: String,
        sha256: Digest,
        size: u64,
    },
    Source {
        source: Source,
        commit: Option<String>,
    },
}

impl Pin {
    pub(crate) fn of(release: &Release, registry: &str) -> Self {
        Self {
            name: release.name.clone(),
            version: release.version.clone(),
            from: Locked::Release {
                registry: registry.to_owned(),
                sha256: release.sha256,
                size: release.size,
            },
            tree: release.tree,
            dependencies: release.dependencies.clone(),
            is_bundle: release.bundle,
            alias_of: None,
            patch: None,
            installed_tree: None,
        }
    }

    /// The name that a registry has it under.
    pub(crate) fn published_name(&self) -> &Name {
        alias::published_name(&self.name, self.alias_of.as_ref())
    }

    /// The name that its source has it under, which may not be a valid one.
    pub(crate) fn authors_name(&self) -> &str {
        let alias = self.alias_of.as_ref();
        alias.map_or(self.name.as_str(), AuthorsName::as_str)
    }

    /// The digest of what belongs on disk.
    pub(crate) fn tree_on_disk(&self) -> Digest {
        self.installed_tree.unwrap_or(self.tree)
    }

    /// Whether both are the same release from the same place, whatever is done to it.
    pub(crate) fn has_release_of(&self, other: &Self) -> bool {
        (&self.version, &self.from, self.tree) == (&other.version, &other.from, other.tree)
    }

    /// The size of its archive, if it is from a registry.
    pub(crate) fn size(&self) -> Option<u64> {
        match self.from {
            Locked::Release { size, .. } => Some(size),
            Locked::Source { .. } => None,
        }
    }

    pub(crate) fn registry(&self) -> Option<&str> {
        match &self.from {
            Locked::Release { registry, .. } => Some(registry),
            Locked::Source { .. } => None,
        }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        match &self.from {
            Locked::Release { .. } => None,
            Locked::Source { source, .. } => Some(source),
        }
    }

    pub(crate) fn commit(&self) -> Option<&str> {
        match &self.from {
            Locked::Release { .. } => None,
            Locked::Source { commit, .. } => commit.as_deref(),
        }
    }

    /// Whether the `ref` of its source is the locked commit itself, so that no update moves it.
    pub(crate) fn is_held_by_ref(&self) -> bool {
        match (self.source(), self.commit()) {
            (
                Some(Source::Git {
                    revision: Some(revision),
                    ..
                }),
                Some(commit),
            ) => revision.len() >= 7 && commit.starts_with(revision),
            _ => false,
        }
    }

    /// The pin of [`example_release`], in the registry `team`.
    #[cfg(test)]
    pub(crate) fn example(name: &str, version: &str) -> Self {
        Self::of(&example_release(name, version), "team")
    }
}

/// The skills in `queue` and all that they need, by way of only those that `pass`.
pub(crate) fn reachable<'a>(
    pins: &'a Pins,
    mut queue: Vec<&'a Name>,
    pass: impl Fn(&Name) -> bool,
) -> BTreeSet<&'a Name> {
    let mut found = BTreeSet::new();
    while let Some(name) = queue.pop() {
        if let Some(pin) = pins.get(name)
            && pass(name)
            && found.insert(&pin.name)
        {
            queue.extend(pin.dependencies.keys());
        }
    }
    found
}

/// The skills among `pins` that depend on `name`.
pub(crate) fn dependants(pins: &Pins, name: &Name) -> Vec<Name> {
    let needing = pins
        .values()
        .filter(|pin| pin.dependencies.contains_key(name));
    needing.map(|pin| pin.name.clone()).collect()
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.name, self.version)
    }
}

/// An active release for unit tests, published long ago. Each version has its own digests.
#[cfg(test)]
pub(crate) fn example_release(name: &str, version: &str) -> Release {
    let digest = Digest::of(format!("{name} {version}"));
    let line = serde_json::json!({
        "v": 1, "name": name, "version": version, "sha256": digest, "size": 1, "tree": digest,
        "dependencies": {}, "published": "2020-01-01T00:00:00Z", "status": "active",
    });
    serde_json::from_str(&line.to_string()).unwrap()
}
