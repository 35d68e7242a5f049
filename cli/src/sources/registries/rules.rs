//! A project cannot switch off what the user demands of a registry, however it spells the address.

use skillpkg_registry::{Address, CanonicalAddress};

use crate::project::manifest::{Manifest, RegistryEntry};
use crate::system::Machine;

/// The entries of the user's manifest that have `signers` or `minimum-age`.
pub(super) struct UserRules(Vec<(CanonicalAddress, RegistryEntry)>);

impl UserRules {
    pub(super) fn of(user: &Manifest, machine: &Machine) -> Self {
        let mut rules = Vec::new();
        for entry in &user.registries {
            let has_rules = entry.signers.is_some() || entry.minimum_age.is_some();
            // An entry without a valid address is no place that a project could name.
            if has_rules && let Ok(address) = machine.address(&entry.url, &machine.config_dir) {
                rules.push((address.canonical(), entry.clone()));
            }
        }
        Self(rules)
    }

    /// Makes `entry` at least as strict as each of the user's entries for the same place.
    pub(super) fn apply(&self, entry: &mut RegistryEntry, address: &Address) {
        if self.0.is_empty() {
            return;
        }
        let canonical = address.canonical();
        for (_, own) in self.0.iter().filter(|(place, _)| *place == canonical) {
            tighten(entry, own);
        }
    }
}

/// Only a signer that both list counts, and the longer age.
fn tighten(entry: &mut RegistryEntry, own: &RegistryEntry) {
    if let Some(own_signers) = &own.signers {
        let mut signers = own_signers.clone();
        if let Some(listed) = &entry.signers {
            signers.retain(|signer| listed.contains(signer));
        }
        entry.signers = Some(signers);
    }
    let ages = entry.minimum_age.iter().chain(&own.minimum_age);
    entry.minimum_age = ages.max_by_key(|age| age.duration).cloned();
}
