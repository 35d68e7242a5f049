//! What a policy asks about a skill from a source. It is read from the source itself, because a
//! project can write anything into its lockfile.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, Name, Version};
use skillpkg_registry::{Address, disk};

use super::Sources;
use super::spec::web_url;
use crate::project::Context;
use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::system::Result;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// The name that its author gave it.
    pub name: Option<Name>,
    pub version: Version,
    /// An SPDX expression.
    pub license: Option<String>,
    pub committed: Option<Timestamp>,
}

/// The facts of the pins that a run has asked about, in any number of projects.
#[derive(Default)]
pub(crate) struct KnownFacts(BTreeMap<Digest, Result<Facts>>);

impl KnownFacts {
    pub(crate) fn get(&self, context: Context, pin: &Pin) -> Option<&Result<Facts>> {
        self.0.get(&key(context, pin))
    }

    /// The answers are kept on this machine, so a source is asked once about a pin. A folder is
    /// read each time, since the licence of the checkout around it is not pinned.
    pub(crate) fn learn(&mut self, sources: &mut Sources, pins: &[&Pin]) {
        let context = sources.context;
        let mut to_read = Vec::new();
        for pin in pins {
            let key = key(context, pin);
            if self.0.contains_key(&key) {
                continue;
            }
            let file = context
                .machine
                .data_dir
                .join("sources")
                .join(key.to_string());
            let bytes = std::fs::read(&file).unwrap_or_default();
            match serde_json::from_slice::<Facts>(&bytes).ok() {
                Some(kept) if !is_folder(pin) => {
                    self.0.insert(key, Ok(kept));
                }
                kept => to_read.push((pin, key, file, kept)),
            }
        }
        let places = to_read
            .iter()
            .filter_map(|(pin, ..)| Some((pin.source()?, pin.commit())));
        sources.prefetch(places);
        for (pin, key, file, kept) in to_read {
            let facts = read(sources, pin);
            if let Ok(facts) = &facts
                && kept.as_ref() != Some(facts)
                && let Ok(bytes) = serde_json::to_vec(facts)
            {
                // Without the file, the source is only asked again.
                disk::replace(&file, &bytes).ok();
            }
            // A folder that has changed no longer has what is pinned.
            self.0.insert(key, facts.or_else(|error| kept.ok_or(error)));
        }
    }
}

fn is_folder(pin: &Pin) -> bool {
    matches!(pin.source(), Some(Source::Dir { .. }))
}

fn key(context: Context, pin: &Pin) -> Digest {
    let place = pin.source().map(|source| {
        let address = address_of(context, source).map(|it| it.to_string());
        format!("{} {}", address.unwrap_or_default(), source.folder())
    });
    let (place, commit) = (place.unwrap_or_default(), pin.commit().unwrap_or_default());
    Digest::of(format!("{place} {commit} {}", pin.tree))
}

fn read(sources: &mut Sources, pin: &Pin) -> Result<Facts> {
    let _cache = sources.context.client.use_cache()?;
    let package = sources.pinned(pin)?;
    Ok(Facts {
        name: package.skill.name.clone(),
        version: package.version(&pin.tree),
        license: package.license()?,
        committed: package.commit_time(),
    })
}

/// Where a source of the scope's manifest is.
pub(crate) fn address_of(context: Context, source: &Source) -> Result<Address> {
    address_from(context, source, &context.scope.folder)
}

/// Where a source is, if its relative paths start at `base`.
pub(crate) fn address_from(context: Context, source: &Source, base: &Path) -> Result<Address> {
    let machine = context.machine;
    Ok(match source {
        Source::Git { url, .. } => machine.address(url, base)?,
        Source::Dir { location } => Address::local(&machine.expand(location, base)),
        Source::Zip { location, .. } | Source::Site { url: location } => match web_url(location) {
            Some(url) => Address::parse(url.as_str(), base)?,
            None => Address::local(&machine.expand(location, base)),
        },
    })
}
