//! Getting the pins' archives into the cache, and out of it.

use std::collections::BTreeMap;

use skillpkg_index_format::{Name, Release};
use skillpkg_registry::VerifiedArchive;

use super::errors::{ArchivePart, SyncError};
use super::{OnBlocked, Request};
use crate::installed::original::original;
use crate::installed::receipt::Receipt;
use crate::project::Context;
use crate::project::lockfile::{Locked, Pin, Pins};
use crate::skill::file_set::{self, FileSet};
use crate::skill::patch::Patch;
use crate::sources::Sources;
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::system::{Diagnostics, Error, Result, Subject};
use crate::trust::check_pin;

pub(super) struct Archives<'a> {
    context: Context<'a>,
    registries: &'a Registries<'a>,
    /// The pins as they were.
    locked: &'a Pins,
    /// The patch of each pin that has one, or why it cannot be used.
    patches: &'a BTreeMap<Name, Result<Patch>>,
    on_blocked: OnBlocked,
}

impl<'a> Archives<'a> {
    pub(super) fn new(request: &'a Request, patches: &'a BTreeMap<Name, Result<Patch>>) -> Self {
        Self {
            context: request.project.context,
            registries: request.registries,
            locked: &request.project.lockfile.pins,
            patches,
            on_blocked: request.options.on_blocked,
        }
    }

    /// Brings the archives of `pins` into the cache, with one request to each git registry or
    /// repository. It gives the skills that their sources fail to deliver, or whose patches cannot
    /// be used. A registry's failure is an error, unless the command only warns and needs nothing
    /// new from it.
    pub(super) fn fetch(
        &self,
        pins: &[&Pin],
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<(Name, Error)>> {
        let mut lost = Vec::new();
        for registry in self.registries.iter() {
            let mut missing = pins.to_vec();
            missing.retain(|pin| {
                pin.registry() == Some(registry.name()) && !is_cached(self.context, pin)
            });
            let Err(error) = download_all(registry, &missing, diagnostics) else {
                continue;
            };
            self.context.client.checkpoint()?;
            let are_locked = missing
                .iter()
                .all(|pin| self.locked.get(&pin.name) == Some(pin));
            if self.on_blocked != OnBlocked::Warn || !are_locked {
                return Err(error);
            }
            missing.retain(|pin| !is_cached(self.context, pin));
            for pin in missing {
                let error = error.clone().about(Subject::Skill(pin.name.to_string()));
                lost.push((pin.name.clone(), error));
            }
        }
        let mut missing = pins.to_vec();
        missing.retain(|pin| pin.source().is_some() && !is_cached(self.context, pin));
        sources.prefetch_pins(missing.iter().copied());
        for pin in pins {
            if let Some(Err(error)) = self.patches.get(&pin.name) {
                lost.push((pin.name.clone(), error.clone()));
            }
        }
        for pin in missing {
            if let Err(error) = sources.archive(pin) {
                self.context.client.checkpoint()?;
                let error = error.about(Subject::Skill(pin.name.to_string()));
                lost.push((pin.name.clone(), error));
            }
        }
        Ok(lost)
    }

    /// The archive of a pin that has been fetched. A damaged release is downloaded again.
    pub(super) fn open(&self, pin: &Pin) -> Result<VerifiedArchive> {
        let cache = self.context.client.cache();
        let cached = match &pin.from {
            Locked::Source { .. } => cache.load_packed(&pin.tree),
            Locked::Release {
                registry, sha256, ..
            } => {
                if let Some(archive) = cache.load(sha256) {
                    return Ok(archive);
                }
                let registry = self.registries.named(registry)?;
                registry.registry.download(&[&listed(registry, pin)?])?;
                cache.load(sha256)
            }
        };
        Ok(cached.ok_or_else(|| SyncError::NotCached { pin: pin.clone() })?)
    }

    pub(super) fn patch(&self, pin: &Pin) -> Result<Option<&Patch>> {
        let patch = self.patches.get(&pin.name).map(Result::as_ref);
        patch.transpose().map_err(Error::clone)
    }

    /// The files that a folder was installed with, if they are available.
    pub(super) fn original(&self, receipt: &Receipt) -> Option<FileSet> {
        original(self.context, self.locked, self.registries, receipt)
    }
}

fn download_all(
    registry: &ConfiguredRegistry,
    pins: &[&Pin],
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let mut releases = Vec::new();
    for pin in pins {
        releases.push(listed(registry, pin)?);
    }
    let downloaded = registry.registry.download(&Vec::from_iter(&releases));
    if let Some(warning) = downloaded.map_err(|error| registry.error(error))? {
        diagnostics.note(warning);
    }
    Ok(())
}

pub(super) fn is_cached(context: Context, pin: &Pin) -> bool {
    let cache = context.client.cache();
    match &pin.from {
        Locked::Release { sha256, size, .. } => cache.has(sha256, *size),
        Locked::Source { .. } => cache.load_packed(&pin.tree).is_some(),
    }
}

/// The files of one pin as they were published, from the cache if it has them.
pub(crate) fn published_files(
    context: Context,
    registries: &Registries,
    sources: &mut Sources,
    pin: &Pin,
) -> Result<FileSet> {
    let cached = match &pin.from {
        Locked::Release { sha256, .. } => context.client.cache().load(sha256),
        Locked::Source { .. } => None,
    };
    let archive = cached.map_or_else(|| download(registries, sources, pin), Ok)?;
    unpack_checked(&archive, pin)
}

/// Fails unless `archive` has the content that `pin` names.
pub(super) fn unpack_checked(archive: &VerifiedArchive, pin: &Pin) -> Result<FileSet> {
    let files = file_set::unpack(archive)?;
    if file_set::list(&files).tree() != pin.tree {
        let (pin, part) = (pin.clone(), ArchivePart::Contents);
        return Err(SyncError::WrongArchive { pin, part }.into());
    }
    Ok(files)
}

/// The archive of one pin, once its registry has confirmed it.
pub(super) fn download(
    registries: &Registries,
    sources: &mut Sources,
    pin: &Pin,
) -> Result<VerifiedArchive> {
    let Locked::Release { registry: name, .. } = &pin.from else {
        return sources.archive(pin);
    };
    let registry = registries.named(name)?;
    let index = registry.current(pin.published_name())?;
    let Some(release) = index.get(&pin.version) else {
        return Err(SyncError::NotListed { pin: pin.clone() }.into());
    };
    check_pin(pin, release, name)?;
    Ok(registry.registry.archive(release)?)
}

/// The index line that says where a pin's archive is.
fn listed(registry: &ConfiguredRegistry, pin: &Pin) -> Result<Release> {
    let index = registry.registry.index(pin.published_name())?;
    let release = index
        .releases
        .into_iter()
        .find(|release| release.version == pin.version);
    Ok(release.ok_or_else(|| SyncError::NotCached { pin: pin.clone() })?)
}
