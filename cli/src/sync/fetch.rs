//! Vetting pins against their registries, and getting their archives into the cache.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use rayon::prelude::*;
use skillpkg_index_format::{Name, Release, Status};
use skillpkg_registry::VerifiedArchive;

use super::Obstacles;
use crate::installed::receipt::Receipt;
use crate::project::lockfile::{Locked, Pin, Pins};
use crate::sources::Sources;
use crate::sources::registries::{BUILTIN, ConfiguredRegistry, Registries, refuse_revoked};
use crate::{Code, Error, Note, Result, Workspace};

/// How long a restore may go without asking for news of revocations.
const FRESH: SignedDuration = SignedDuration::from_hours(1);

pub(crate) struct Fetcher<'a, 'w> {
    workspace: &'a Workspace<'w>,
    registries: &'a Registries<'w>,
    /// The index lines of the pins that have been vetted.
    releases: BTreeMap<Name, (&'a ConfiguredRegistry<'w>, Release)>,
}

impl<'a, 'w> Fetcher<'a, 'w> {
    pub(crate) fn new(workspace: &'a Workspace<'w>, registries: &'a Registries<'w>) -> Self {
        Self { workspace, registries, releases: BTreeMap::new() }
    }

    /// Checks every pin against what its registry says, and gives those that are revoked. The
    /// index is refreshed if it is stale or one of `wanted` has to be downloaded anyway.
    pub(crate) fn vet(&mut self, pins: &Pins, wanted: &[&Pin]) -> Result<Obstacles> {
        let client = self.workspace.client;
        let mut groups: BTreeMap<&str, Vec<&Pin>> = BTreeMap::new();
        for (registry, pin) in pins.values().filter_map(|pin| Some((pin.registry()?, pin))) {
            groups.entry(registry).or_default().push(pin);
        }
        let mut revoked = Obstacles::new();
        for (name, pins) in groups {
            let known = self
                .registries
                .named(name)
                .map_err(|error| error.context(format!("{} is locked, but", pins[0])))?;
            let names: Vec<Name> = pins.iter().map(|pin| pin.name.clone()).collect();
            let must_download = wanted.iter().any(|pin| {
                matches!(&pin.from, Locked::Release { registry, sha256, size } if registry == name && !client.cache().has(sha256, *size))
            });
            let read = || {
                names
                    .par_iter()
                    .with_min_len(8)
                    .map(|name| Ok(known.registry.index(name)?))
                    .collect::<Result<Vec<_>>>()
            };
            // A registry on this machine costs no network, so its news is never late.
            let fresh = known.registry.address().path().is_none()
                && known.registry.age(&names)?.is_some_and(|age| age < FRESH);
            let lists_all = |files: &Vec<skillpkg_index_format::IndexFile>| {
                pins.iter().zip(files).all(|(pin, file)| {
                    file.get(&pin.version).is_some_and(|r| known.check_signature(r).is_ok())
                })
            };
            let accepted =
                (fresh && !must_download).then(read).and_then(Result::ok).filter(lists_all);
            let (files, current) = match accepted.ok_or_else(|| known.refresh(&names)) {
                Ok(files) => (files, true),
                Err(Ok(())) => (read()?, !(client.settings.offline && known.registry.is_remote())),
                Err(Err(error))
                    if must_download
                        || error.said().code.is_integrity()
                        || error.said().code == Code::Interrupted =>
                {
                    return Err(error);
                }
                Err(Err(error)) => {
                    if error.said().code != Code::Offline {
                        client.note(Note::warning(format!(
                            "going on without news of revocations: {error}"
                        )));
                    }
                    (read()?, false)
                }
            };
            for (pin, file) in pins.into_iter().zip(files) {
                if let Err(error) = refuse_revoked(&file, pin) {
                    revoked.insert(pin.name.clone(), error);
                    continue;
                }
                let Some(release) = file.get(&pin.version) else {
                    if current || known.entry.signers.is_some() {
                        return Err(unlisted(pin, name, file.status(&pin.version).is_some()));
                    }
                    continue;
                };
                known.check_pin(pin, release)?;
                known.check_signature(release)?;
                if release.status == Status::Yanked {
                    let reason =
                        release.reason.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
                    client.note(Note::warning(format!(
                        "{pin} was yanked{reason}: `skillpkg update {}` moves off it, if its range has another",
                        pin.name
                    )));
                }
                self.releases.insert(pin.name.clone(), (known, release.clone()));
            }
        }
        Ok(revoked)
    }

    /// Brings the archives of `pins` into the cache, with one request to each git registry.
    pub(crate) fn download(&self, pins: &[&Pin], sources: &mut Sources) -> Result<()> {
        for known in &self.registries.0 {
            let here = pins.iter().filter(|pin| pin.registry() == Some(&known.entry.name));
            let releases: Vec<&Release> =
                here.filter_map(|pin| Some(&self.releases.get(&pin.name)?.1)).collect();
            if let Some(warning) = known.registry.download(&releases)? {
                self.workspace.client.note(Note::plain(warning.to_string()));
            }
        }
        pins.iter()
            .filter(|pin| pin.source().is_some())
            .try_for_each(|pin| sources.archive(pin).map(drop))
    }

    /// The archive of a pin that has been downloaded. A damaged one is downloaded again.
    pub(crate) fn archive(&self, pin: &Pin) -> Result<VerifiedArchive> {
        let cache = self.workspace.client.cache();
        let cached = match (&pin.from, self.releases.get(&pin.name)) {
            (Locked::Release { .. }, Some((known, release))) => {
                return Ok(known.registry.archive(release)?);
            }
            (Locked::Release { sha256, .. }, None) => cache.load(sha256),
            (Locked::Source { .. }, _) => cache.load_packed(&pin.tree),
        };
        cached.ok_or_else(|| {
            Error::new(Code::Offline, format!("{pin} is not in the cache"))
                .hint("run the command again, online")
        })
    }

    /// The archive that an installed folder was unpacked from, if it can be had.
    pub(crate) fn original(&self, receipt: &Receipt) -> Option<VerifiedArchive> {
        let Workspace { context, lockfile, .. } = self.workspace;
        let pin = lockfile.pins.get(&receipt.name).filter(|pin| pin.tree == receipt.tree);
        let from_pin = || match &pin?.from {
            Locked::Release { sha256, .. } => context.client.cache().load(sha256),
            Locked::Source { .. } => Sources::new(*context).archive(pin?).ok(),
        };
        let from_registry = |known: &ConfiguredRegistry| {
            let listed = |file: skillpkg_index_format::IndexFile| {
                file.releases.into_iter().find(|r| r.tree == receipt.tree)
            };
            let accepted = known.registry.index(&receipt.name).ok().and_then(listed);
            known
                .registry
                .archive(&accepted.or_else(|| listed(known.current(&receipt.name).ok()?))?)
                .ok()
        };
        let cached = context.client.cache().load_packed(&receipt.tree);
        cached.or_else(from_pin).or_else(|| self.registries.0.iter().find_map(from_registry))
    }
}

fn unlisted(pin: &Pin, registry: &str, too_new: bool) -> Error {
    match too_new || registry == BUILTIN {
        true => Error::new(Code::NewerFormat, format!("{pin} is too new for this skillpkg"))
            .hint("upgrade skillpkg"),
        false => Error::new(
            Code::NotFound,
            format!("{pin} is locked, but registry `{registry}` is not known to have it"),
        )
        .hint(format!(
            "check the registry's address, or move on with `skillpkg update {}`",
            pin.name
        )),
    }
}
