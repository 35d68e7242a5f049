//! The old ways into a project, for the code that has not moved yet.

use std::path::{Path, PathBuf};

use skillpkg_index_format::Name;
use skillpkg_registry::disk::Lock;

use super::lockfile::Lockfile;
use super::roots::{Root, Roots};
use super::state::CheckoutState;
use super::{Context, Project};
use crate::agents::Agent;
use crate::{Error, Result};

impl<'a> Context<'a> {
    pub(crate) fn read(self) -> Result<Project<'a>> {
        self.client.noting(|diagnostics| Project::load(self, diagnostics))
    }

    pub(crate) fn open(self, dry_run: bool) -> Result<(Project<'a>, Option<Lock>)> {
        let lock = self.lock_if_needed(dry_run.into())?;
        Ok((self.read()?, lock))
    }

    pub(crate) fn with_lockfile(self, lockfile: Lockfile) -> Result<Project<'a>> {
        self.client.noting(|diagnostics| Project::with_lockfile(self, lockfile, diagnostics))
    }
}

impl<'a> std::ops::Deref for Project<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl Project<'_> {
    pub(crate) fn not_here(&self, name: &Name) -> Error {
        self.unknown_skill(name).into()
    }

    pub(crate) fn named_agents(&self, _: &CheckoutState) -> Result<Vec<&Agent>> {
        Roots::of(self).named_agents()
    }

    pub(crate) fn served_agents(&self, _: &CheckoutState) -> Result<Vec<&Agent>> {
        Roots::of(self).served_agents()
    }

    pub(crate) fn may_use(&self, root: &Path) -> bool {
        Roots::of(self).may_write(root)
    }

    pub(crate) fn targets(&self, _: &CheckoutState) -> Result<Vec<Root>> {
        Ok(self.client.noting(|diagnostics| Roots::of(self).targets(diagnostics))?.roots)
    }

    pub(crate) fn own_order(&self) -> Result<Vec<PathBuf>> {
        Roots::of(self).search_order()
    }
}
