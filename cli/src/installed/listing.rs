//! What a view comes to in a report: its roots, and the size of the agent's list of skills.

use std::path::PathBuf;

use serde::Serialize;

use super::shadowing::{Group, Member, View};
use crate::agents::{AgentWarning, Limit, ListEntry, Rule};
use crate::project::Context;
use crate::system::ScopeKind;

#[derive(Serialize)]
pub struct RootReport {
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    pub exists: bool,
    /// The id of the plugin that it is in.
    pub plugin: Option<String>,
    pub notes: Vec<String>,
}

/// An agent's list of skills, in characters.
#[derive(Serialize)]
pub struct BudgetReport {
    pub used: usize,
    /// `None` if there is none, or if that is not `known`.
    pub limit: Option<usize>,
    pub known: bool,
    /// False if the agent sends only names.
    pub descriptions: bool,
}

impl BudgetReport {
    pub fn is_exceeded(&self) -> bool {
        self.limit.is_some_and(|limit| self.used > limit)
    }
}

impl View<'_> {
    pub(crate) fn root_reports(&self) -> Vec<RootReport> {
        let mut reports = Vec::new();
        for root in &self.roots {
            reports.push(RootReport {
                path: root.scanned.path.clone(),
                exists: root.scanned.exists,
                plugin: root.rules.plugin().map(str::to_owned),
                notes: root.scanned.notes.iter().map(ToString::to_string).collect(),
            });
        }
        reports
    }

    /// Says so if the agent does not read the project's own root, and would from the project's top.
    pub(crate) fn unread_from_here(&self, context: Context) -> Option<AgentWarning> {
        let (agent, project) = self.agent.zip(context.project)?;
        if *project == *context.machine.cwd || !context.roots.is_empty() {
            return None;
        }
        let root = agent.install_root(context.locations(), ScopeKind::Project)?;
        let is_read = self.roots.iter().any(|read| read.rules.path == root);
        if is_read || !root.exists() || !agent.reads(context.locations()).contains(&root) {
            return None;
        }
        Some(AgentWarning::DoesNotReadHere {
            agent: agent.id.clone(),
            root,
            project: project.to_owned(),
        })
    }

    /// How many characters of the agent's list the copies of one name take.
    pub(crate) fn cost(&self, group: &Group) -> Option<usize> {
        let (agent, setup) = self.agent.zip(self.setup.as_ref())?;
        let cost = |copy: &Member| {
            let entry = ListEntry {
                standing: &copy.standing,
                root: &copy.root.rules,
                folder: copy.installed.folder(),
            };
            agent.behavior.cost(entry, &setup.budget)
        };
        let sent = match self.rule() {
            Rule::All => &group.copies[..],
            _ => &group.copies[..1],
        };
        Some(sent.iter().filter(|copy| copy.is_listed()).map(cost).sum())
    }

    /// The budget of the agent, if its skills cost `skills` together.
    pub(crate) fn budget(&self, skills: usize) -> Option<BudgetReport> {
        let (agent, setup) = self.agent.zip(self.setup.as_ref())?;
        let budget = &setup.budget;
        Some(BudgetReport {
            used: skills + budget.reserved + agent.behavior.cost_of_commands(setup),
            limit: match budget.limit {
                Limit::Characters(limit) => Some(limit),
                Limit::Unlimited | Limit::Unknown => None,
            },
            known: budget.limit != Limit::Unknown,
            descriptions: budget.has_descriptions(),
        })
    }
}
