//! Telling a new release of a skill from another skill that has its name. The user's edits and
//! settings go into the first, and never into the second.

use std::collections::BTreeMap;

use serde::Serialize;
use skillpkg_index_format::{Name, Release};

use crate::project::lockfile::{Locked, Pin, Pins};
use crate::project::manifest::Source;
use crate::sources::Sources;
use crate::sources::origin::{is_same_archive, is_same_place};
use crate::sources::registries::Registries;

/// Where each of the two skills is from.
#[derive(Debug, Clone, Serialize)]
pub struct Replaced {
    pub from: String,
    pub to: String,
}

pub(super) fn find(
    old: &Pins,
    new: &Pins,
    moved: &BTreeMap<Name, Source>,
    registries: &Registries,
    sources: &mut Sources,
) -> BTreeMap<Name, Replaced> {
    let mut replaced = BTreeMap::new();
    for (name, new) in new.iter().filter(|(name, _)| !moved.contains_key(*name)) {
        if let Some(old) = old.get(name)
            && !is_same_skill(old, new, registries, sources)
        {
            let (from, to) = (place_of(old), place_of(new));
            replaced.insert(name.clone(), Replaced { from, to });
        }
    }
    replaced
}

/// | the two pins | they are one skill |
/// |---|---|
/// | have the same content, or are of one registry | yes |
/// | are of one repository | unless their folders differ and both have a skill |
/// | are of one folder or site, or are versions of one archive | yes |
/// | one is of a registry that has published the other's content, or from its repository | yes |
/// | anything else, or it cannot be told | no |
fn is_same_skill(old: &Pin, new: &Pin, registries: &Registries, sources: &mut Sources) -> bool {
    if old.tree == new.tree || (old.registry(), old.source()) == (new.registry(), new.source()) {
        return true;
    }
    match (old.source(), new.source()) {
        (Some(a @ Source::Git { url, .. }), Some(b @ Source::Git { url: other, .. })) => {
            let is_same_folder = a.path() == b.path() || a.path().is_none() || b.path().is_none();
            is_same_place(url, other)
                && (is_same_folder
                    || matches!(sources.has_skill_at(&b.with_path(a.path())), Ok(false)))
        }
        (
            Some(Source::Zip { location, .. }),
            Some(Source::Zip {
                location: other, ..
            }),
        ) => is_same_archive(location, other),
        (Some(_), Some(_)) => false,
        _ => has_published(old, new, registries) || has_published(new, old, registries),
    }
}

/// Whether the registry of `pin` has a release with the content of `other`, or has `pin` from there.
fn has_published(pin: &Pin, other: &Pin, registries: &Registries) -> bool {
    let releases = releases_of(pin, registries);
    if releases.iter().any(|release| release.tree == other.tree) {
        return true;
    }
    let origin_of = |pin: &Pin, releases: &[Release]| {
        let release = releases.iter().find(|it| it.version == pin.version)?;
        release.origin.as_ref()?.url.clone()
    };
    let others = match other.source() {
        Some(
            Source::Git { url, .. } | Source::Site { url } | Source::Zip { location: url, .. },
        ) => Some(url.clone()),
        Some(Source::Dir { .. }) => None,
        None => origin_of(other, &releases_of(other, registries)),
    };
    match (origin_of(pin, &releases), others) {
        (Some(own), Some(others)) => is_same_place(&own, &others),
        _ => false,
    }
}

/// Those that this machine has accepted from the pin's registry.
fn releases_of(pin: &Pin, registries: &Registries) -> Vec<Release> {
    let index = || {
        registries
            .named(pin.registry()?)
            .ok()?
            .registry
            .index(&pin.name)
            .ok()
    };
    index().map(|index| index.releases).unwrap_or_default()
}

fn place_of(pin: &Pin) -> String {
    match &pin.from {
        Locked::Release { registry, .. } => format!("registry `{registry}`"),
        Locked::Source { source, .. } => match source.path() {
            Some(path) => format!("{source} ({path})"),
            None => source.to_string(),
        },
    }
}
