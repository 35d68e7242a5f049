//! Finding a locked skill's copies, and noticing when something else is used in their place.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use skillpkg_index_format::Name;

use super::receipt::Receipt;
use super::scan::Installed;
use super::shadowing::{Group, View};
use super::{InstalledError, NotLocked};
use crate::project::Project;
use crate::project::activation::Off;
use crate::project::lockfile::{Pin, Pins};
use crate::project::placement::{Placement, Placer};
use crate::project::roots::Roots;
use crate::system::paths::{looks_like_path, real};
use crate::system::{Diagnostics, Error, Result};

pub(crate) struct LockedCopies<'a> {
    project: &'a Project<'a>,
    roots: Roots<'a>,
    pins: &'a Pins,
    /// Working this out takes time, which a healthy project need not spend.
    places: OnceCell<Result<Places>>,
}

/// What the placement has for the locked skills.
struct Places {
    folders: BTreeMap<Name, Vec<PathBuf>>,
    off: BTreeMap<Name, Off>,
}

impl<'a> LockedCopies<'a> {
    pub(crate) fn of(project: &'a Project) -> Self {
        Self {
            project,
            roots: Roots::of(project),
            pins: &project.lockfile.pins,
            places: OnceCell::new(),
        }
    }

    pub(crate) fn pin(&self, name: &str) -> Option<&'a Pin> {
        self.pins.get(&name.parse::<Name>().ok()?)
    }

    fn places(&self) -> Result<&Places> {
        let find = || {
            // What is odd about the targets is for the commands that write to them to say.
            let targets = self.roots.targets(&mut Diagnostics::default())?;
            let placer = Placer::of(self.project, &targets)?;
            let mut folders: BTreeMap<Name, Vec<PathBuf>> = BTreeMap::new();
            for Placement { pin, folder, .. } in placer.copies() {
                folders.entry(pin.name.clone()).or_default().push(folder);
            }
            let off = placer
                .off()
                .into_iter()
                .map(|(name, why)| (name.clone(), why));
            let off = off.collect();
            Ok(Places { folders, off })
        };
        self.places.get_or_init(find).as_ref().map_err(Error::clone)
    }

    /// The folders that the placement has for `pin`.
    fn folders(&self, pin: &Pin) -> Result<&[PathBuf]> {
        Ok(self
            .places()?
            .folders
            .get(&pin.name)
            .map_or(&[], Vec::as_slice))
    }

    /// The locked skills that are in no root on purpose, and why.
    pub(crate) fn off(&self) -> Result<BTreeMap<Name, Off>> {
        let Project {
            manifest, choices, ..
        } = self.project;
        if manifest.settings.names().is_empty() && choices.wanted.enabled.is_empty() {
            return Ok(BTreeMap::new());
        }
        Ok(self.places()?.off.clone())
    }

    /// The copies that skillpkg put where `pin` belongs, those of the locked release first.
    pub(crate) fn managed(&self, pin: &Pin) -> Result<Vec<Installed>> {
        let folders = self
            .folders(pin)?
            .iter()
            .filter(|folder| !folder.is_symlink());
        let mut copies: Vec<Installed> =
            folders.filter_map(|folder| Installed::at(folder)).collect();
        copies.retain(|copy| copy.receipt.is_some());
        copies.sort_by_key(|copy| !is_release(copy, pin));
        Ok(copies)
    }

    /// Whether `copy` is one of [`LockedCopies::managed`], by whatever path it was reached.
    pub(crate) fn is_managed(&self, pin: &Pin, copy: &Installed) -> Result<bool> {
        let folder = real(&copy.path);
        Ok(self.managed(pin)?.iter().any(|it| real(&it.path) == folder))
    }

    /// The folder at a typed path, or the winner of a name and the copies identical to it. There
    /// is at least one.
    pub(crate) fn by_path_or_name(&self, typed: &str) -> Result<Vec<Installed>> {
        let machine = self.roots.context.machine;
        let folders = if looks_like_path(typed) {
            vec![machine.expand(typed, &machine.cwd)]
        } else {
            self.group(&View::own(self.roots)?, typed)?
                .identical_folders()
        };
        let copies: Vec<Installed> = folders
            .iter()
            .filter_map(|path| Installed::at(path))
            .collect();
        if copies.is_empty() {
            return Err(InstalledError::NotASkill {
                path: folders[0].clone(),
            }
            .into());
        }
        Ok(copies)
    }

    /// Like [`View::group`], but says why a locked skill is in no root.
    pub(crate) fn group<'v>(&self, view: &'v View, name: &str) -> Result<Group<'v>> {
        let (error, pin) = match (view.group(name), self.pin(name)) {
            (Err(error), Some(pin)) => (error, pin),
            (result, _) => return Ok(result?),
        };
        let name = pin.name.clone();
        let error = if pin.is_bundle {
            InstalledError::Bundle { name }
        } else if let Some(reason) = self.off()?.remove(&name) {
            InstalledError::Off { name, reason }
        } else if self.is_missing(pin) {
            InstalledError::NotInstalledYet { name }
        } else {
            error
        };
        Err(error.into())
    }

    /// Warns if `used` stands in for a locked release that is not installed.
    pub(crate) fn warn_if_other(&self, used: &Installed, diagnostics: &mut Diagnostics) {
        if let Some(pin) = self.pin(&used.name)
            && !is_release(used, pin)
            && self.is_missing(pin)
        {
            diagnostics.warn(NotLocked::Other {
                name: pin.name.clone(),
                locked: pin.version.clone(),
                path: used.path.clone(),
                found: used.version.clone(),
            });
        }
    }

    /// Warns, once, of the locked skills that are not installed and have no copy in `groups`.
    pub(crate) fn warn_of_missing(&self, groups: &[Group], diagnostics: &mut Diagnostics) {
        let mut absent: BTreeMap<&Name, &Pin> = self.pins.iter().collect();
        for pin in groups
            .iter()
            .filter_map(|group| self.pin(&group.winner().name))
        {
            absent.remove(&pin.name);
        }
        absent.retain(|_, pin| self.is_missing(pin));
        if !absent.is_empty() {
            let names = absent.into_keys().cloned().collect();
            diagnostics.warn(NotLocked::Missing { names });
        }
    }

    /// Whether some place of `pin` lacks its release. If it has no valid place, `install` says why.
    fn is_missing(&self, pin: &Pin) -> bool {
        let holds_it = |folder: &PathBuf| match Receipt::read(folder) {
            Ok(Some(receipt)) => receipt.is_of(pin),
            Ok(None) | Err(_) => false,
        };
        !self
            .folders(pin)
            .is_ok_and(|folders| folders.iter().all(holds_it))
    }
}

fn is_release(copy: &Installed, pin: &Pin) -> bool {
    copy.receipt
        .as_ref()
        .is_some_and(|receipt| receipt.is_of(pin))
}
