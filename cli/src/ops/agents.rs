//! `agents`: the table, with the user's own entries.

use serde::Serialize;

use crate::agents::Agent;
use crate::project::{Context, Project};
use crate::system::{Diagnostics, Result};

#[derive(Serialize)]
pub struct AgentTable {
    pub agents: Vec<Agent>,
}

pub fn agents(context: Context, diagnostics: &mut Diagnostics) -> Result<AgentTable> {
    let project = Project::load(context, diagnostics)?;
    Ok(AgentTable {
        agents: project.agents.all().to_vec(),
    })
}
