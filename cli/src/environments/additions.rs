//! What a scope adds to its skills: packages in its manifest, and package locks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillpkg_index_format::Name;

use crate::installed::scan::Installed;
use crate::project::lockfile::Pins;
use crate::project::manifest::Manifest;
use crate::project::package_locks::PackageLocks;
use crate::project::placement::source_folders;
use crate::project::{Project, Scope};
use crate::skill::packages::{Added, PackageLock};
use crate::system::ScopeKind;
use crate::system::paths::real;

pub(super) struct Additions {
    pub scope: ScopeKind,
    added: BTreeMap<Name, Added>,
    locks: PackageLocks,
    /// The skills that the lockfile says have a package lock, whether or not its files are there.
    expected_locks: Vec<Name>,
    /// The folders that skills are installed from. One that is in a root is used as it is.
    source_folders: BTreeMap<PathBuf, Name>,
}

impl Additions {
    /// Those of the scope that the command is about.
    pub(super) fn of_project(project: &Project, manifest: &Manifest, pins: &Pins) -> Self {
        let folders = source_folders(project.context, pins);
        Self {
            expected_locks: project.lockfile.package_locks().iter().cloned().collect(),
            source_folders: folders.into_iter().map(|(name, it)| (it, name)).collect(),
            ..Self::of_scope(project.context.scope, manifest)
        }
    }

    pub(super) fn of_scope(scope: &Scope, manifest: &Manifest) -> Self {
        Self {
            scope: scope.kind,
            added: manifest.added.clone(),
            locks: PackageLocks::of(scope),
            expected_locks: Vec::new(),
            source_folders: BTreeMap::new(),
        }
    }

    /// The name under which the scope has a copy. It has no hand-made one, whatever its name.
    pub(super) fn name_of<'c>(&'c self, copy: &'c Installed) -> Option<&'c Name> {
        match &copy.receipt {
            Some(receipt) if receipt.scope == self.scope => Some(&receipt.name),
            None if !self.source_folders.is_empty() => self.source_folders.get(&real(&copy.path)),
            _ => None,
        }
    }

    pub(super) fn added(&self, name: &Name) -> Added {
        self.added.get(name).cloned().unwrap_or_default()
    }

    /// A lock whose files are missing is empty, and so out of date.
    pub(super) fn lock(&self, name: &Name) -> Option<PackageLock> {
        match self.locks.read(name) {
            None if self.expected_locks.contains(name) => Some(PackageLock::default()),
            lock => lock,
        }
    }
}
