//! `skillpkg.lock`: exactly what a scope has.

pub(crate) mod as_text;
mod format;
mod pin;

use std::collections::BTreeSet;
use std::path::Path;

use skillpkg_index_format::Name;

#[cfg(test)]
pub(crate) use pin::example_release;
pub(crate) use pin::{Locked, Pin, Pins, dependants, reachable};

use self::format::{Features, Parsed, UnknownFields};
use super::errors::LockfileError;
use super::manifest::Manifest;
use crate::system::text::{Replacement, Side, TextFile};
use crate::system::{Code, Result};

#[derive(Clone)]
pub(crate) struct Lockfile {
    file: TextFile,
    pub pins: Pins,
    features: Features,
    unknown: UnknownFields,
}

impl Lockfile {
    /// Reads a lockfile. A missing one has no pins.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let file = TextFile::read_unless_lost(path, Code::BadLockfile)?;
        if let Some(line) = file.conflict_line() {
            return Err(LockfileError::MergeConflict {
                path: path.to_owned(),
                line,
            }
            .into());
        }
        Self::parse(file)
    }

    fn parse(file: TextFile) -> Result<Self> {
        let Parsed {
            pins,
            features,
            unknown,
        } = match file.text {
            Some(_) => format::parse(&file)?,
            None => Parsed::default(),
        };
        Ok(Self {
            file,
            pins,
            features,
            unknown,
        })
    }

    /// The pins of a lockfile that is not the scope's.
    pub(crate) fn pins_in(file: TextFile) -> Result<Pins> {
        Ok(Self::parse(file)?.pins)
    }

    /// The number of the line that has a skill's name.
    pub(crate) fn line_of(&self, name: &Name) -> Option<usize> {
        let wanted = format!("name = \"{name}\"");
        let mut lines = self.file.text.as_ref()?.lines();
        Some(lines.position(|line| line == wanted)? + 1)
    }

    /// Reads both sides of a merge conflict. Where both pin a skill, the lockfile gets the higher
    /// version, and the other is returned beside it.
    pub(crate) fn load_conflicted(path: &Path) -> Result<(Self, Pins)> {
        let file = TextFile::read_unless_lost(path, Code::BadLockfile)?;
        let ours = Self::parse(file.one_side(Side::Ours))?;
        let theirs = Self::parse(file.one_side(Side::Theirs))?;
        let mut merged = Self {
            file,
            pins: Pins::new(),
            features: Features::default(),
            unknown: UnknownFields::default(),
        };
        let mut pins = Vec::new();
        for side in [&ours, &theirs] {
            merged.unknown.merge_top(&side.unknown);
            merged.features.needs_format_2 |= side.features.needs_format_2;
            merged
                .features
                .package_locks
                .extend(side.package_locks().iter().cloned());
            pins.extend(side.pins.values().map(|pin| (pin, &side.unknown)));
        }
        pins.sort_by_key(|(pin, _)| std::cmp::Reverse(&pin.version));
        let mut others = Pins::new();
        for (pin, unknown) in pins {
            merged.unknown.merge_skill(&pin.name, unknown);
            if merged.pins.contains_key(&pin.name) {
                others.insert(pin.name.clone(), pin.clone());
            } else {
                merged.pins.insert(pin.name.clone(), pin.clone());
            }
        }
        Ok((merged, others))
    }

    pub(crate) fn exists(&self) -> bool {
        self.file.exists()
    }

    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.file.check_unchanged()
    }

    /// The skills that it says have a package lock.
    pub(crate) fn package_locks(&self) -> &BTreeSet<Name> {
        &self.features.package_locks
    }

    /// Whether the project uses something that an older skillpkg must not ignore: a package lock, a
    /// policy, added packages, a skill's settings, a bundle, a patch or an alias.
    fn needs_format_2(
        &self,
        pins: &Pins,
        manifest: &Manifest,
        package_locks: &BTreeSet<Name>,
    ) -> bool {
        // A field that we do not know may be why the file has that format.
        let for_unknown_field = self.features.needs_format_2 && !self.unknown.is_empty();
        let for_manifest = manifest.policy.is_some()
            || !manifest.added.is_empty()
            || !manifest.settings.names().is_empty();
        let for_pin = pins
            .values()
            .any(|pin| pin.is_bundle || pin.installed_tree.is_some());
        for_unknown_field || for_manifest || for_pin || !package_locks.is_empty()
    }

    /// Writes `pins` beside the file. One that says the same is left as it is, in any layout.
    pub(crate) fn prepare(
        &self,
        pins: &Pins,
        manifest: &Manifest,
        mut package_locks: BTreeSet<Name>,
    ) -> Result<Option<Replacement>> {
        package_locks.retain(|name| pins.contains_key(name));
        let features = Features {
            needs_format_2: self.needs_format_2(pins, manifest, &package_locks),
            package_locks,
        };
        let is_same = self.pins == *pins && self.features == features;
        if self.exists() && is_same && self.file.conflict_line().is_none() {
            return Ok(None);
        }
        self.file
            .prepare(&format::render(pins, &features, &self.unknown))
    }
}
