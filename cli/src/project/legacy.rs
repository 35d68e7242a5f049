//! The old ways into a project, for the code that has not moved yet.

use std::path::Path;

use skillpkg_registry::disk::Lock;

use super::roots::Roots;
use super::{Context, Project};
use crate::Result;

impl<'a> Context<'a> {
    pub(crate) fn read(self) -> Result<Project<'a>> {
        self.client
            .noting(|diagnostics| Project::load(self, diagnostics))
    }

    pub(crate) fn open(self, dry_run: bool) -> Result<(Project<'a>, Option<Lock>)> {
        let lock = self.lock_if_needed(dry_run.into())?;
        Ok((self.read()?, lock))
    }
}

impl<'a> std::ops::Deref for Project<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl Project<'_> {
    pub(crate) fn may_use(&self, root: &Path) -> bool {
        Roots::of(self).may_write(root)
    }
}
