//! Where many skills are added at once, one that needs what is nowhere must not stop the others.

use std::collections::BTreeMap;

use skillpkg_index_format::{Name, Range};

use super::errors::SyncError;
use crate::project::lockfile::Pins;
use crate::sources::registries::Registries;
use crate::system::Diagnostics;

/// Takes each such skill out of `new`, and those that need it. `is_known` says whether the project
/// has a skill already.
pub(crate) fn drop_unsatisfied(
    new: &mut Pins,
    is_known: impl Fn(&Name) -> bool,
    registries: &Registries,
    diagnostics: &mut Diagnostics,
) {
    let mut dependants: BTreeMap<Name, Vec<(Name, Range)>> = BTreeMap::new();
    for pin in new.values() {
        for (dependency, range) in &pin.dependencies {
            let needs = dependants.entry(dependency.clone()).or_default();
            needs.push((pin.name.clone(), range.clone()));
        }
    }
    let mut queue: Vec<Name> = dependants.keys().cloned().collect();
    while let Some(dependency) = queue.pop() {
        let versions = match new.get(&dependency) {
            Some(pin) => vec![pin.version.clone()],
            None if is_known(&dependency) => continue,
            None => match registries.first_with(&dependency) {
                Ok(Some((_, index))) => index.releases.into_iter().map(|it| it.version).collect(),
                Ok(None) => Vec::new(),
                // If a registry cannot say, the resolver reports that.
                Err(_) => continue,
            },
        };
        for (name, range) in dependants.get(&dependency).into_iter().flatten() {
            let is_met = versions
                .iter()
                .any(|version| range.is_any() || range.matches(version));
            if !is_met && new.remove(name).is_some() {
                queue.push(name.clone());
                let range = if versions.is_empty() {
                    None
                } else {
                    Some(range.clone())
                };
                diagnostics.problem(SyncError::MissingDependency {
                    name: name.clone(),
                    dependency: dependency.clone(),
                    range,
                });
            }
        }
    }
}
