//! What one copy's environment is to hold.

use super::store::Store;
use crate::skill::imports::{Imports, Installation};
use crate::skill::packages::{Added, Declared, PackageLock, PythonNeed};

pub(crate) struct Needs {
    /// What the skill and the manifest ask for.
    pub declared: Declared,
    /// What is installed for that: the pins of the package lock, or else the same.
    pub wanted: Declared,
    pub has_outdated_lock: bool,
    /// Whether a manifest or a package lock has a say in them.
    pub is_changed: bool,
}

impl Needs {
    pub(super) fn new(imports: &Imports, added: &Added, lock: Option<&PackageLock>) -> Self {
        let declared = imports.declared(added);
        let pinned = lock.and_then(|lock| lock.pin(imports.folder.path, &declared));
        Self {
            has_outdated_lock: lock.is_some() && pinned.is_none(),
            is_changed: lock.is_some() || !added.python.is_empty(),
            wanted: pinned.unwrap_or_else(|| declared.clone()),
            declared,
        }
    }

    /// The one of `wanted` that stands for one of `declared`.
    pub(super) fn wanted_for(&self, declared: &PythonNeed) -> Option<&PythonNeed> {
        let mut wanted = self.wanted.python.iter();
        wanted.find(|wanted| wanted.scripts == declared.scripts)
    }
}

/// The venvs that have been built for some needs.
pub(super) struct Built<'a> {
    pub needs: &'a Needs,
    pub store: &'a Store<'a>,
}

impl Installation for Built<'_> {
    fn has_module(&self, need: &PythonNeed, module: &str) -> Option<bool> {
        let venv = self.store.venv(self.needs.wanted_for(need)?).ok()?;
        Some(super::python::has_module(&venv, module))
    }
}
