//! Where many skills are added at once, one that needs what is nowhere must not stop the others.

use std::collections::BTreeMap;

use skillpkg_index_format::{Name, Range, Version};

use super::errors::SyncError;
use super::resolve::usable;
use crate::project::lockfile::Pins;
use crate::sources::registries::Registries;
use crate::system::Error;

/// Takes each such skill out of `new`, and those that need it, and gives the reason for each.
/// `is_known` says whether the project has a skill already.
pub(crate) fn drop_unsatisfied(
    new: &mut Pins,
    is_known: impl Fn(&Name) -> bool,
    registries: &Registries,
) -> Vec<Error> {
    let mut dropped = Vec::new();
    let mut dependants: BTreeMap<Name, Vec<(Name, Range)>> = BTreeMap::new();
    for pin in new.values() {
        for (dependency, range) in &pin.dependencies {
            let needs = dependants.entry(dependency.clone()).or_default();
            needs.push((pin.name.clone(), range.clone()));
        }
    }
    let mut queue: Vec<Name> = dependants.keys().cloned().collect();
    while let Some(dependency) = queue.pop() {
        // A skill from a source has the one version that it has, so `*` takes even a pre-release.
        let is_from_source = new.contains_key(&dependency);
        let versions: Option<Vec<Version>> = match new.get(&dependency) {
            Some(pin) => Some(vec![pin.version.clone()]),
            None if is_known(&dependency) => continue,
            None => match registries.first_with(&dependency) {
                Ok(Some((_, index))) => {
                    Some(usable(&index).iter().map(|it| it.version.clone()).collect())
                }
                Ok(None) => None,
                // If a registry cannot say, the resolver reports that.
                Err(_) => continue,
            },
        };
        for (name, range) in dependants.get(&dependency).into_iter().flatten() {
            let is_met = (is_from_source && range.is_any())
                || versions.iter().flatten().any(|it| range.matches(it));
            if !is_met && new.remove(name).is_some() {
                queue.push(name.clone());
                let range = if versions.is_some() {
                    Some(range.clone())
                } else {
                    None
                };
                dropped.push(Error::from(SyncError::MissingDependency {
                    name: name.clone(),
                    dependency: dependency.clone(),
                    range,
                }));
            }
        }
    }
    dropped
}
