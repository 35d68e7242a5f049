//! Keeping an alias from standing in for another skill.

use super::Request;
use super::errors::SyncError;
use crate::project::lockfile::{Pins, dependants};
use crate::system::Result;

impl Request<'_> {
    /// Fails if an alias has a name that another skill has or needs.
    pub(super) fn check_aliases(&self, pins: &Pins) -> Result<()> {
        for (name, alias_of) in &self.settings.aliases {
            let is_held = pins.get(name) == self.project.lockfile.pins.get(name);
            let is_other = pins
                .get(name)
                .is_some_and(|pin| pin.alias_of.as_ref() != Some(alias_of));
            let needed_by = dependants(pins, name);
            let is_newly_taken = is_other && !is_held;
            let hides_dependency = !needed_by.is_empty() && alias_of.valid() != Some(name);
            if is_newly_taken || hides_dependency {
                return Err(SyncError::NameOfAlias {
                    name: name.clone(),
                    alias_of: alias_of.clone(),
                    needed_by,
                }
                .into());
            }
        }
        Ok(())
    }
}
