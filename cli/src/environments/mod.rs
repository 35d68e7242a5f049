//! Each skill's own Python and Node packages, and the variables and programs that it needs.

mod agent_venv;
mod errors;
pub(crate) mod indexes;
mod node;
mod output;
mod python;
pub(crate) mod run;
pub(crate) mod setup;
mod state;
mod store;
mod tool;
mod variables;

use std::collections::BTreeSet;

use skillpkg_index_format::Name;
use skillpkg_registry::disk;

pub(crate) use errors::{MissingConfig, NotReady};
pub use state::{Readiness, State};
pub use variables::Missing;
pub(crate) use variables::Variables;

use self::state::Unready;
use self::store::Store;
use crate::agents::{Hidden, Locations};
use crate::installed::scan::Installed;
use crate::project::Context;
use crate::project::lockfile::Pins;
use crate::skill::packages::Declared;
use crate::system::Result;

/// The built-in skill that teaches an agent to use `skillpkg run`.
pub(crate) const TEACHING_SKILL: &str = "skillpkg";

/// The state of a copy's environment, or `None` if it needs none.
pub(crate) fn state(locations: Locations, copy: &Installed) -> Option<State> {
    let declared = Declared::in_folder(&copy.path, &copy.files);
    let agents_venv = agent_venv::of(locations, copy);
    if declared.is_empty() && agents_venv.is_none() {
        return None;
    }
    let store = Store::of(locations, copy);
    let mut unready = state::worst(&store, &copy.path, &declared);
    if agents_venv.is_some_and(|venv| !venv.is_ready()) {
        unready = unready.max(Some(Unready::Absent));
    }
    Some(State::new(&store, &declared, unready))
}

/// Why an agent that keeps its own venvs would not show a skill of its root, if it would not.
pub(crate) fn hidden_by_agent(variables: &Variables, copy: &Installed) -> Option<Hidden> {
    let unset = variables.unset_for_agent(copy);
    if !unset.is_empty() {
        return Some(Hidden::UnsetVariables(unset));
    }
    if agent_venv::of(variables.locations, copy)?.is_ready() {
        return None;
    }
    Some(Hidden::NotSetUp(copy.name.clone()))
}

/// Deletes the environments of the skills that are no longer pinned, and brings an agent's own
/// venvs into line with the skills that `changed`.
pub(crate) fn after_sync(context: Context, changed: &BTreeSet<Name>, pins: &Pins) -> Result<()> {
    let all = context.scope.private_path(store::FOLDER)?;
    if context.roots.is_empty() || !changed.is_empty() {
        for entry in std::fs::read_dir(all).into_iter().flatten().flatten() {
            // The folder of a hand-made skill has no valid name, and stays.
            if let Ok(name) = entry.file_name().to_string_lossy().parse::<Name>()
                && !pins.contains_key(&name)
            {
                disk::remove(&entry.path())?;
            }
        }
    }
    for name in changed {
        agent_venv::after_sync(context, name)?;
    }
    Ok(())
}
