//! Telling a new release of a skill from another skill that has its name. The user's edits and
//! settings go into the first, and never into the second.

use std::collections::BTreeMap;

use serde::Serialize;
use skillpkg_index_format::{Name, Origin, Release};

use crate::project::lockfile::{Locked, Pin, Pins};
use crate::project::manifest::Source;
use crate::sources::Sources;
use crate::sources::origin::{OriginChange, is_same_archive, is_same_origin};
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
/// | have the same content, the same source, or one name in one registry | yes |
/// | are of one repository, or of versions of one archive | if they have one folder, or an update would follow the old to the new |
/// | one is of a registry that has published the other's content, or from its place | yes |
/// | anything else, or it cannot be told | no |
fn is_same_skill(old: &Pin, new: &Pin, registries: &Registries, sources: &mut Sources) -> bool {
    let is_same_release_line = old.registry().is_some()
        && (old.registry(), old.published_name()) == (new.registry(), new.published_name());
    let is_same_source = old.source().is_some() && old.source() == new.source();
    if old.tree == new.tree || is_same_release_line || is_same_source {
        return true;
    }
    let (Some(a), Some(b)) = (old.source(), new.source()) else {
        return has_published(old, new, registries) || has_published(new, old, registries);
    };
    let is_one_place = match (a, b) {
        (Source::Git { url: a, .. }, Source::Git { url: b, .. }) => is_same_origin(a, b),
        (Source::Zip { location: a, .. }, Source::Zip { location: b, .. }) => is_same_archive(a, b),
        _ => false,
    };
    is_one_place && (a.path() == b.path() || sources.has_moved_to(old, new))
}

/// Whether the registry of `pin` has it from the place of `other`, or has a release from the same
/// origin with the content of `other`.
fn has_published(pin: &Pin, other: &Pin, registries: &Registries) -> bool {
    let releases = releases_of(pin, registries);
    let origin = origin_of(pin, &releases);
    let is_earlier_release = |release: &Release| {
        release.tree == other.tree && OriginChange::of(release.origin.as_ref(), origin).is_none()
    };
    if releases.iter().any(is_earlier_release) {
        return true;
    }
    let Some(Origin {
        url: Some(own),
        path: own_path,
        ..
    }) = origin
    else {
        return false;
    };
    let is_at = |url: &str, path: Option<&str>| {
        let is_other_folder = own_path.as_deref().zip(path).is_some_and(|(a, b)| a != b);
        is_same_origin(own, url) && !is_other_folder
    };
    match other.source() {
        Some(Source::Dir { .. }) => false,
        Some(
            source @ (Source::Git { url, .. }
            | Source::Site { url }
            | Source::Zip { location: url, .. }),
        ) => is_at(url, source.path()),
        None => match origin_of(other, &releases_of(other, registries)) {
            Some(Origin {
                url: Some(url),
                path,
                ..
            }) => is_at(url, path.as_deref()),
            _ => false,
        },
    }
}

fn origin_of<'a>(pin: &Pin, releases: &'a [Release]) -> Option<&'a Origin> {
    let release = releases.iter().find(|it| it.version == pin.version)?;
    release.origin.as_ref()
}

/// Those that this machine has accepted from the pin's registry.
fn releases_of(pin: &Pin, registries: &Registries) -> Vec<Release> {
    let index = || {
        registries
            .named(pin.registry()?)
            .ok()?
            .registry
            .index(pin.published_name())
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
