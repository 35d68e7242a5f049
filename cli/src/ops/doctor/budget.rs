//! Whether an agent's list of skills fits into the room that it has.

use std::cmp::Reverse;

use super::Findings;
use crate::agents::Agent;
use crate::environments::{Unmet, Variables};
use crate::installed::listing::BudgetReport;
use crate::installed::shadowing::{Group, View};
use crate::ops::errors::OverBudget;
use crate::project::Project;
use crate::system::Severity;

/// How many of the largest skills are named.
const NAMED: usize = 3;

pub(super) fn examine(
    project: &Project,
    variables: &Variables,
    agent: &Agent,
    view: &View,
    findings: &mut Findings,
) -> Option<BudgetReport> {
    let groups = view.groups();
    let mut costs: Vec<(&Group, usize)> = Vec::new();
    for group in &groups {
        let cost = view.cost(group)?;
        let unmet = Unmet::of(agent, variables, group.winner());
        if !unmet.is_some_and(|it| it.surely_hides()) {
            costs.push((group, cost));
        }
    }
    let budget = view.budget(costs.iter().map(|(_, cost)| cost).sum())?;
    costs.retain(|(_, cost)| *cost > 0);
    let limit = match budget.limit {
        Some(limit) if budget.is_exceeded() && !costs.is_empty() => limit,
        _ => return Some(budget),
    };
    costs.sort_by_key(|(_, cost)| Reverse(*cost));

    let locked_name = |(group, _): &(&Group, usize)| {
        let receipt = group.winner().receipt.as_ref()?;
        let pin = project.lockfile.pins.get(&receipt.name)?;
        (receipt.scope == project.context.scope.kind).then(|| pin.name.clone())
    };
    let largest = costs.iter().take(NAMED);
    let warning = OverBudget {
        agent: agent.id.clone(),
        used: budget.used,
        limit,
        has_descriptions: budget.descriptions,
        largest: largest.map(|(it, cost)| (it.name.clone(), *cost)).collect(),
        largest_locked: costs.iter().filter_map(locked_name).take(NAMED).collect(),
        agent_hint: agent.budget_hint,
    };
    findings.add(Severity::Warning, warning);
    Some(budget)
}
