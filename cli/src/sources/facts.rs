//! What a policy asks about a skill from a source. It is read from the source itself, because a
//! project can write anything into its lockfile.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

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
    pub is_bundle: bool,
    /// An SPDX expression.
    pub license: Option<String>,
    pub committed: Option<Timestamp>,
}

/// The facts of the pins that a run has asked about, in any number of projects.
#[derive(Default)]
pub(crate) struct KnownFacts(BTreeMap<Digest, Result<Facts>>);

impl KnownFacts {
    pub(crate) fn get(&self, context: Context, pin: &Pin) -> Option<&Result<Facts>> {
        self.0.get(&key(context, pin)?)
    }

    /// The answers are kept on this machine, so a source is asked once about a pin. A folder is
    /// read each time, since the licence of the checkout around it is not pinned.
    pub(crate) fn learn(&mut self, sources: &mut Sources, pins: &[&Pin]) {
        let context = sources.context;
        let mut to_read = Vec::new();
        for pin in pins {
            if let Some(key) = key(context, pin)
                && !self.0.contains_key(&key)
            {
                match load(context, &key) {
                    Some(kept) if !is_folder(pin) => {
                        self.0.insert(key, Ok(kept));
                    }
                    _ => to_read.push((key, pin)),
                }
            }
        }
        sources.prefetch_pins(to_read.iter().map(|(_, pin)| **pin));
        for (key, pin) in to_read {
            let facts = match read(sources, pin) {
                Ok(facts) => {
                    keep(context, &key, &facts);
                    Ok(facts)
                }
                // A folder that has changed no longer has what is pinned.
                Err(error) => load(context, &key).ok_or(error),
            };
            self.0.insert(key, facts);
        }
    }
}

fn is_folder(pin: &Pin) -> bool {
    matches!(pin.source(), Some(Source::Dir { .. }))
}

/// `None` unless the pin has a source with a valid address.
fn key(context: Context, pin: &Pin) -> Option<Digest> {
    let source = pin.source()?;
    let (address, folder) = (address_of(context, source).ok()?, source.folder());
    let commit = pin.commit().unwrap_or_default();
    Some(Digest::of(format!(
        "{address} {folder} {commit} {}",
        pin.tree
    )))
}

fn file_of(context: Context, key: &Digest) -> PathBuf {
    context
        .machine
        .data_dir
        .join("sources")
        .join(key.to_string())
}

/// Without the file, the source is only asked again, so a failure is not reported.
fn load(context: Context, key: &Digest) -> Option<Facts> {
    serde_json::from_slice(&std::fs::read(file_of(context, key)).ok()?).ok()
}

/// As with [`load`], a failure is not reported.
fn keep(context: Context, key: &Digest, facts: &Facts) {
    if load(context, key).as_ref() != Some(facts)
        && let Ok(bytes) = serde_json::to_vec(facts)
    {
        disk::replace(&file_of(context, key), &bytes).ok();
    }
}

/// Fails unless the source really has what is pinned.
fn read(sources: &mut Sources, pin: &Pin) -> Result<Facts> {
    let _cache = sources.context.client.use_cache()?;
    let package = sources.pinned(pin)?;
    Ok(Facts {
        name: package.skill.name.clone(),
        version: package.version(&pin.tree),
        is_bundle: package.skill.head.bundle,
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
