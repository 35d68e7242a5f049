//! `install --list`: the skills that a repository, folder, archive or site has.

use super::errors::ReadError;
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::sources::{Available, Sources, Spec};
use crate::system::{Diagnostics, Result};

/// `agents` are those that the command names, beside those that the scope serves.
pub fn available(
    context: Context,
    specs: &[Spec],
    agents: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Available> {
    // Looking at a source needs no project, so one that cannot be read is only not taken into account.
    let mut sources = Sources::for_looking(context, &[]);
    if let Ok(mut project) = Project::load(context, &mut Diagnostics::default()) {
        project.agents.get_all(agents)?;
        project.state.agents.extend(agents.iter().cloned());
        if let Ok(served) = Roots::of(&project).served_agents() {
            sources = Sources::for_looking(context, &served);
        }
    }
    let mut available = Available::default();
    for spec in specs {
        let Spec::Source(typed) = spec else {
            return Err(ReadError::ListNeedsSource.into());
        };
        available.add(sources.find(typed, &[], diagnostics)?, diagnostics);
    }
    Ok(available)
}
