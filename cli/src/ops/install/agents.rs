//! Recording the agents that `install` is asked to serve.

use super::Install;
use crate::agents::{Agent, AgentError};
use crate::ops::errors::ChangeWarning;
use crate::project::Project;
use crate::project::roots::Roots;
use crate::sources::Item;
use crate::system::{Diagnostics, Result, ScopeKind};

/// An agent goes into the manifest when skills are added, and else into this checkout's state.
pub(super) fn record(
    project: &mut Project,
    request: &Install,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    for id in &request.forget_agents {
        if !project.state.agents.remove(id) {
            project.agents.get(id)?;
            diagnostics.note(ChangeWarning::AgentNotAdded { id: id.clone() });
        }
    }
    let scope = project.context.scope.kind;
    for agent in project.agents.get_all(&request.agents)? {
        if !has_root(project, agent) {
            return Err(AgentError::NoRoot {
                agent: agent.id.clone(),
                scope,
            }
            .into());
        }
    }
    let ids = if request.agents.is_empty() {
        ask(project, request)?
    } else {
        request.agents.clone()
    };
    for id in ids {
        // Teammates do not know an agent that only this user has defined.
        let is_private =
            scope == ScopeKind::Project && project.user.own_agents.iter().any(|own| own.id == id);
        if request.specs.is_empty() || is_private {
            project.state.agents.insert(id);
        } else {
            project.manifest.add_agent(&id)?;
        }
    }
    Ok(())
}

fn has_root(project: &Project, agent: &Agent) -> bool {
    agent
        .install_root(project.context.locations(), project.context.scope.kind)
        .is_some()
}

/// Offers the agents on this machine, the first time that nothing says where skills should go.
fn ask(project: &Project, request: &Install) -> Result<Vec<String>> {
    let context = project.context;
    let Some(pick) = request.pick_agents else {
        return Ok(Vec::new());
    };
    let is_decided = !context.roots.is_empty()
        || !project.manifest.roots.is_empty()
        || !Roots::of(project).served_agents()?.is_empty()
        || context.scope.own_root().exists();
    if is_decided {
        return Ok(Vec::new());
    }
    let mut found = project.agents.detect(context.locations(), ScopeKind::User);
    found.retain(|agent| has_root(project, agent));
    if found.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<String> = found.iter().map(|agent| agent.id.clone()).collect();
    let item = |agent: &&Agent| {
        let root = agent.install_root(context.locations(), context.scope.kind);
        Item {
            name: agent.id.clone(),
            description: root.map(|it| context.machine.show(&it)).unwrap_or_default(),
        }
    };
    let items: Vec<Item> = found.iter().map(item).collect();
    let chosen = pick("Which agents should get this project's skills?", &items)?;
    Ok(chosen.into_iter().map(|index| ids[index].clone()).collect())
}
