//! `agents`: the table, with the user's own entries.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::agents::Agent;
use crate::project::{Context, Project};
use crate::system::{Diagnostics, Result, ScopeKind};

#[derive(Serialize)]
pub struct AgentTable {
    pub agents: Vec<Agent>,
    /// Where each agent's user root is on this machine.
    #[serde(skip)]
    pub user_roots: BTreeMap<String, PathBuf>,
}

pub fn agents(context: Context, diagnostics: &mut Diagnostics) -> Result<AgentTable> {
    let project = Project::load(context, diagnostics)?;
    let agents = project.agents.all().to_vec();
    let mut user_roots = BTreeMap::new();
    for agent in &agents {
        if let Some(root) = agent.install_root(context.locations(), ScopeKind::User) {
            user_roots.insert(agent.id.clone(), root);
        }
    }
    Ok(AgentTable { agents, user_roots })
}
