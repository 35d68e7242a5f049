//! `state.json`: what one checkout remembers for itself, and shares with nobody.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, Name};
use skillpkg_registry::disk;

use super::Scope;
use super::lockfile::Pins;
use crate::system::paths::normalize;
use crate::system::text::{MAX_BYTES, read_bytes};
use crate::system::{FormatOnly, NewerFormat, Result};

const FILE: &str = "state.json";
const FORMAT: u64 = 1;

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CheckoutState {
    format: u64,
    /// The agents that were asked for in this checkout alone.
    pub agents: BTreeSet<String>,
    /// What was installed in the scope's usual roots.
    pub roots: WrittenRoots,
    /// What was installed with `--root`.
    #[serde(skip_serializing_if = "WrittenRoots::is_empty")]
    pub given_roots: WrittenRoots,
    /// The contents that were installed. The first release of skillpkg does not write this.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    trees: BTreeSet<Digest>,
}

impl CheckoutState {
    /// A missing or damaged state is empty. That means less pruning and more backups, and forgets
    /// the agents that were added with `-a`.
    pub(crate) fn load(scope: &Scope) -> Result<Self> {
        let path = scope.private.join(FILE);
        let bytes = read_bytes(&path, MAX_BYTES).unwrap_or_default();
        let state: Self = serde_json::from_slice(&bytes).unwrap_or_else(|_| {
            // A later format need not have this one's shape.
            let FormatOnly { format } = serde_json::from_slice(&bytes).unwrap_or_default();
            Self {
                format,
                ..Self::default()
            }
        });
        if state.format > FORMAT {
            let format = state.format;
            return Err(NewerFormat { path, format }.into());
        }
        Ok(Self {
            format: FORMAT,
            ..state
        })
    }

    /// Writes the file, unless this is the same as what it holds, which is `saved`.
    pub(crate) fn save(&self, scope: &Scope, saved: &Self) -> Result<()> {
        if self != saved {
            disk::replace(
                &scope.private_path(FILE)?,
                &serde_json::to_vec_pretty(self)?,
            )?;
        }
        Ok(())
    }

    /// Whether this checkout is known to have installed `tree`.
    pub(crate) fn has_tree(&self, tree: &Digest) -> bool {
        self.trees.contains(tree)
    }

    pub(crate) fn record_trees(&mut self, pins: &Pins) {
        self.trees.extend(pins.values().map(|pin| pin.tree));
    }

    /// Forgets the usual roots and the contents, for when all of them are about to be recorded.
    pub(crate) fn forget_installs(&mut self) {
        self.roots.0.clear();
        self.trees.clear();
    }
}

/// Roots, each with the names written there. One inside the scope's folder is recorded by its
/// relative path, so that the project can move.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WrittenRoots(BTreeMap<String, BTreeSet<Name>>);

impl WrittenRoots {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self, scope: &Scope) -> impl Iterator<Item = (PathBuf, &BTreeSet<Name>)> {
        self.0
            .iter()
            .map(|(root, names)| (normalize(&scope.folder.join(root)), names))
    }

    pub(crate) fn record<'n>(
        &mut self,
        scope: &Scope,
        root: &Path,
        names: impl Iterator<Item = &'n Name>,
    ) {
        let key = scope.key_of(root);
        self.0.entry(key).or_default().extend(names.cloned());
    }

    /// Forgets each name that is no longer pinned, and each root that has none left.
    pub(crate) fn keep_only(&mut self, pins: &Pins) {
        self.0.retain(|_, names| {
            names.retain(|name| pins.contains_key(name));
            !names.is_empty()
        });
    }
}
