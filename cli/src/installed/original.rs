//! Finding the files that a folder was installed with, to merge or compare with.

use skillpkg_index_format::{IndexFile, Release};
use skillpkg_registry::VerifiedArchive;

use super::receipt::Receipt;
use crate::project::Context;
use crate::project::lockfile::{Locked, Pins};
use crate::skill::alias;
use crate::skill::file_set::{self, FileSet};
use crate::sources::Sources;
use crate::sources::registries::{ConfiguredRegistry, Registries};

/// The files as the receipt lists them, if they are available.
pub(crate) fn original(
    context: Context,
    locked: &Pins,
    registries: &Registries,
    receipt: &Receipt,
) -> Option<FileSet> {
    let mut files = before_alias(context, locked, registries, receipt)?;
    if receipt.alias_of.is_some() {
        alias::rename(&mut files, &receipt.name).ok()?;
    }
    Some(files)
}

/// The published files with the receipt's patch.
///
/// It tries the cache, the pin's source and each registry. A place that fails is one that does not
/// have it, and the caller says that the release is not available.
pub(crate) fn before_alias(
    context: Context,
    locked: &Pins,
    registries: &Registries,
    receipt: &Receipt,
) -> Option<FileSet> {
    let archive = (context.client.cache().load_packed(&receipt.tree))
        .or_else(|| from_pin(context, locked, receipt))
        .or_else(|| {
            registries
                .iter()
                .find_map(|registry| from_registry(registry, receipt))
        })?;
    let published = file_set::unpack(&archive).ok()?;
    match &receipt.patch {
        Some(patch) => patch.apply(&published).ok(),
        None => Some(published),
    }
}

fn from_pin(context: Context, locked: &Pins, receipt: &Receipt) -> Option<VerifiedArchive> {
    let pin = locked
        .get(&receipt.name)
        .filter(|pin| pin.tree == receipt.tree)?;
    match &pin.from {
        Locked::Release { sha256, .. } => context.client.cache().load(sha256),
        Locked::Source { .. } => Sources::new(context).archive(pin).ok(),
    }
}

fn from_registry(configured: &ConfiguredRegistry, receipt: &Receipt) -> Option<VerifiedArchive> {
    let find = |index: IndexFile| -> Option<Release> {
        index
            .releases
            .into_iter()
            .find(|release| release.tree == receipt.tree)
    };
    let accepted = configured
        .registry
        .index(receipt.published_name())
        .ok()
        .and_then(find);
    let release = accepted.or_else(|| find(configured.current(receipt.published_name()).ok()?))?;
    configured.registry.archive(&release).ok()
}
