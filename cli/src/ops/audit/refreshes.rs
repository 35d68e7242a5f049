//! Asking each registry once, however many projects have it.

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::Name;
use skillpkg_registry::Client;

use super::Opened;
use crate::sources::registries::ConfiguredRegistry;
use crate::trust::Freshness;

/// How each refresh went, by the registry's address.
pub(super) struct Refreshes(BTreeMap<String, skillpkg_registry::Result<Freshness>>);

impl Refreshes {
    pub(super) fn run(client: &Client, projects: &[&Opened]) -> Self {
        let mut wanted: BTreeMap<String, (&ConfiguredRegistry, BTreeSet<Name>)> = BTreeMap::new();
        for project in projects {
            for registry in project.registries_to_ask() {
                let (_, names) = wanted
                    .entry(key(registry))
                    .or_insert((registry, BTreeSet::new()));
                names.extend(project.pins().map(|pin| pin.published_name().clone()));
            }
        }
        let mut results = BTreeMap::new();
        for (key, (registry, names)) in wanted {
            let names = Vec::from_iter(names);
            results.insert(key, Freshness::refresh(client, registry, &names));
        }
        Self(results)
    }

    pub(super) fn of(
        &self,
        registry: &ConfiguredRegistry,
    ) -> Result<Freshness, &skillpkg_registry::Error> {
        match self.0.get(&key(registry)) {
            Some(answer) => answer.as_ref().copied(),
            None => Ok(Freshness::LastAccepted),
        }
    }
}

/// Two addresses that only may be one place are asked apart, since they may answer differently.
fn key(registry: &ConfiguredRegistry) -> String {
    registry.registry.address().to_string()
}
