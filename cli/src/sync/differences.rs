//! What moving from one pin to another changes in a skill's files.

use std::collections::BTreeSet;

use skillpkg_index_format::Name;
use skillpkg_registry::VerifiedArchive;

use super::fetch::download;
use crate::project::Project;
use crate::project::lockfile::{Locked, Pin, Pins};
use crate::skill::compare::{Difference, FileChange, Highlight, Side, compare};
use crate::skill::file_set;
use crate::sources::Sources;
use crate::sources::origin::OriginChange;
use crate::sources::registries::Registries;
use crate::system::{Diagnostics, Result};
use crate::trust::{Freshness, Trust};

pub(crate) struct Comparer<'a, 'c> {
    pub project: &'a Project<'c>,
    pub registries: &'a Registries<'c>,
    pub sources: &'a mut Sources<'c>,
    pub diagnostics: &'a mut Diagnostics,
}

impl Comparer<'_, '_> {
    /// One difference for each skill whose pin is not the same in both.
    pub(crate) fn all(&mut self, old: &Pins, new: &Pins) -> Result<Vec<Difference>> {
        let names: BTreeSet<&Name> = new.keys().chain(old.keys()).collect();
        let mut differences = Vec::new();
        for name in names {
            let (old, new) = (old.get(name), new.get(name));
            if old != new {
                let mut difference = self.one(name, old, new)?;
                let [old_patch, new_patch] = [old, new].map(|pin| pin?.patch);
                if new.is_some() && old_patch != new_patch {
                    let change = FileChange::between(old_patch, new_patch);
                    difference.highlights.insert(0, Highlight::Patch(change));
                }
                differences.push(difference);
            }
        }
        Ok(differences)
    }

    pub(crate) fn one(
        &mut self,
        name: &Name,
        old: Option<&Pin>,
        new: Option<&Pin>,
    ) -> Result<Difference> {
        let name = new.map_or(name, |pin| &pin.name);
        let mut difference = compare(name, &self.side(old)?, &self.side(new)?);
        if let Some(place) = new.map(place_of)
            && old.is_none_or(|old| place_of(old) != place)
        {
            difference.highlights.insert(0, Highlight::NewSource(place));
        }
        if let (Some(old), Some(new)) = (old, new)
            && let Some(change) = OriginChange::of_pins(self.registries, old, new)
        {
            let origin = Highlight::NewOrigin(change.to_string());
            difference.highlights.insert(0, origin);
        }
        Ok(difference)
    }

    fn side(&mut self, pin: Option<&Pin>) -> Result<Side> {
        match pin {
            Some(pin) => {
                let files = file_set::unpack(&self.archive(pin)?)?;
                Ok(Side::new(pin.version.to_string(), files))
            }
            None => Ok(Side::nothing()),
        }
    }

    /// A release that must not be used may still be looked at, with a warning.
    fn archive(&mut self, pin: &Pin) -> Result<VerifiedArchive> {
        let archive = download(self.registries, self.sources, pin)?;
        if pin.registry().is_some() {
            let trust = Trust::new(self.project, self.registries);
            trust.pin(pin, Freshness::Current).warn(self.diagnostics);
        }
        Ok(archive)
    }
}

fn place_of(pin: &Pin) -> String {
    match &pin.from {
        Locked::Source { source, .. } => source.to_string(),
        Locked::Release { registry, .. } => format!("registry `{registry}`"),
    }
}
