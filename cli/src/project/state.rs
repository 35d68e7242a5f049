//! What one checkout remembers for itself: the agents asked for here, and what it wrote where.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Name;
use skillpkg_registry::disk;

use crate::system::NewerFormat;
use crate::system::paths::relative;
use crate::system::text::read_start;
use crate::{Result, Scope};

const FILE: &str = "state.json";
const FORMAT: u64 = 1;

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CheckoutState {
    format: u64,
    pub agents: BTreeSet<String>,
    /// Relative to the project where they are inside it, so that it can move.
    roots: BTreeMap<String, BTreeSet<Name>>,
}

impl CheckoutState {
    /// A missing or damaged state is empty, which only means that less is pruned.
    pub(crate) fn load(scope: &Scope) -> Result<Self> {
        let path = scope.private.join(FILE);
        let bytes = read_start(&path, 16 << 20).unwrap_or_default();
        match serde_json::from_slice::<Self>(&bytes).unwrap_or_default() {
            state if state.format > FORMAT => {
                Err(NewerFormat { path, format: state.format }.into())
            }
            state => Ok(Self { format: FORMAT, ..state }),
        }
    }

    pub(crate) fn save(&self, scope: &Scope) -> Result<()> {
        if *self != Self::load(scope)? {
            disk::replace(&scope.private_path(FILE)?, &serde_json::to_vec_pretty(self)?)?;
        }
        Ok(())
    }

    pub(crate) fn roots(&self, scope: &Scope) -> Vec<(PathBuf, &BTreeSet<Name>)> {
        self.roots
            .iter()
            .map(|(root, names)| (disk::normalize(&scope.folder.join(root)), names))
            .collect()
    }

    pub(crate) fn record(
        &mut self,
        scope: &Scope,
        root: &Path,
        names: impl IntoIterator<Item = Name>,
    ) {
        let key = match root.starts_with(&scope.folder) {
            true => relative(root, &scope.folder),
            false => root.display().to_string(),
        };
        self.roots.entry(key).or_default().extend(names);
    }

    pub(crate) fn forget_roots(&mut self) {
        self.roots.clear();
    }
}
