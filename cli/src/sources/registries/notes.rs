//! What the publishers say of the releases between two versions.

use serde::Serialize;
use skillpkg_index_format::{IndexFile, Name, Version};

use super::Registries;
use crate::project::lockfile::Pins;
use crate::system::Result;

#[derive(Serialize)]
pub struct ReleaseNotes {
    pub name: Name,
    pub version: Version,
    pub text: String,
}

/// Those of the releases after `old`, up to and including `new`. The highest comes first.
pub(crate) fn between(
    name: &Name,
    index: &IndexFile,
    old: &Version,
    new: &Version,
) -> Vec<ReleaseNotes> {
    let mut notes = Vec::new();
    for release in index.releases.iter().rev() {
        let version = &release.version;
        let is_passed = old < version && version < new && !version.is_prerelease();
        if let Some(text) = &release.notes
            && (is_passed || (version == new && old < new))
        {
            notes.push(ReleaseNotes {
                name: name.clone(),
                version: version.clone(),
                text: text.clone(),
            });
        }
    }
    notes
}

/// Those of every skill that moves forward from the `old` pins to the `new` ones.
pub(crate) fn of_moves(
    registries: &Registries,
    old: &Pins,
    new: &Pins,
) -> Result<Vec<ReleaseNotes>> {
    let mut notes = Vec::new();
    for pin in new.values() {
        if let (Some(before), Some(registry)) = (old.get(&pin.name), pin.registry())
            && before.registry() == Some(registry)
            && before.version < pin.version
        {
            let index = registries
                .named(registry)?
                .registry
                .index(pin.published_name())?;
            notes.extend(between(&pin.name, &index, &before.version, &pin.version));
        }
    }
    Ok(notes)
}
