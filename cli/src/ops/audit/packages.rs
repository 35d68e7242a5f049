//! The locked packages of each skill: those in its project's lock, or else in its release's.

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::Digest;

use super::{AuditedProject, Opened};
use crate::ops::errors::AuditFinding;
use crate::project::lockfile::Pin;
use crate::project::package_locks::PackageLocks;
use crate::skill::file_set;
use crate::skill::imports::Ecosystem;
use crate::skill::packages::carried;
use crate::sources::Sources;
use crate::system::{Result, Severity};

/// Each package's name and version.
pub(super) type Packages = BTreeSet<(Ecosystem, String, Option<String>)>;

/// What each release has locked, by its content, so that no archive is opened twice.
#[derive(Default)]
pub(super) struct Inventory(BTreeMap<Digest, Result<Packages>>);

impl Inventory {
    pub(super) fn add_to(&mut self, report: &mut AuditedProject, opened: &Opened) {
        let context = opened.project.context;
        let locks = PackageLocks::of(context.scope);
        let mut sources = Sources::new(context);
        for (index, pin) in opened.pins().enumerate().filter(|(_, pin)| !pin.is_bundle) {
            let packages = match locks.read(&pin.name) {
                Some(lock) if lock.conflicts.is_empty() && !lock.files.is_empty() => {
                    Ok(lock.packages())
                }
                None if !opened.project.lockfile.package_locks().contains(&pin.name) => {
                    let known = self.0.entry(pin.tree);
                    known
                        .or_insert_with(|| of_release(opened, &mut sources, pin))
                        .clone()
                }
                _ => Err(AuditFinding::UnusableLock(locks.folder(&pin.name)).into()),
            };
            match packages {
                Ok(packages) => report.skills[index].packages = packages,
                Err(cause) => {
                    let name = pin.name.clone();
                    let finding = AuditFinding::PackagesUnknown { name, cause };
                    report.add(context.machine, Severity::Error, finding);
                }
            }
        }
    }
}

fn of_release(opened: &Opened, sources: &mut Sources, pin: &Pin) -> Result<Packages> {
    let archive = match (pin.registry(), opened.release_of(pin)) {
        (Some(registry), Some(release)) if release.tree == pin.tree => opened
            .registries
            .named(registry)?
            .registry
            .archive(&release)?,
        (Some(_), _) => return Err(AuditFinding::NotListed.into()),
        (None, _) => sources.archive(pin)?,
    };
    let lock = carried::lock_in(&file_set::unpack(&archive)?);
    Ok(lock.unwrap_or_default().packages())
}
