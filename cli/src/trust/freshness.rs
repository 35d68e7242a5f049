//! How new the evidence is.

use std::collections::BTreeSet;

use skillpkg_index_format::Name;
use skillpkg_registry::Client;

use crate::project::lockfile::Pin;
use crate::sources::registries::ConfiguredRegistry;

/// Whether an index is known to be what the registry says now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freshness {
    Current,
    /// It is what this machine last accepted, which may be nothing.
    LastAccepted,
}

impl Freshness {
    /// Asks a registry for news of `names`, unless there are none or it is out of reach offline.
    pub(crate) fn refresh(
        client: &Client,
        registry: &ConfiguredRegistry,
        names: &[Name],
    ) -> skillpkg_registry::Result<Self> {
        if names.is_empty() {
            return Ok(Self::LastAccepted);
        }
        registry.registry.refresh(names)?;
        Ok(Self::after_refresh(client, registry))
    }

    /// The same for a command that can do without news, and so waits only a moment.
    pub(crate) fn refresh_quickly(
        client: &Client,
        registry: &ConfiguredRegistry,
        names: &[Name],
    ) -> skillpkg_registry::Result<Self> {
        registry.registry.refresh_quickly(names)?;
        Ok(Self::after_refresh(client, registry))
    }

    fn after_refresh(client: &Client, registry: &ConfiguredRegistry) -> Self {
        if client.settings.offline && registry.registry.is_remote() {
            return Self::LastAccepted;
        }
        Self::Current
    }
}

/// The names of the registries that a command has refreshed.
#[derive(Default)]
pub(crate) struct Refreshed(BTreeSet<String>);

impl Refreshed {
    /// Like [`Freshness::refresh`], and remembers the answer.
    pub(crate) fn refresh(
        &mut self,
        client: &Client,
        registry: &ConfiguredRegistry,
        names: &[Name],
    ) -> skillpkg_registry::Result<()> {
        if Freshness::refresh(client, registry, names)? == Freshness::Current {
            self.0.insert(registry.name().to_owned());
        }
        Ok(())
    }

    pub(crate) fn freshness_of(&self, pin: &Pin) -> Freshness {
        match pin.registry() {
            Some(name) if self.0.contains(name) => Freshness::Current,
            _ => Freshness::LastAccepted,
        }
    }
}
