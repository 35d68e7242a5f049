//! `doctor`: what would keep each agent from loading or running the skills that it should.

mod agents;
mod budget;
mod releases;

use std::collections::BTreeSet;

use serde::Serialize;
use skillpkg_index_format::Digest;

use super::errors::ProblemsFound;
use super::{BudgetReport, RootReport};
use crate::environments::{Environments, Readiness, Variables};
use crate::installed::shadowing::View;
use crate::project::placement::{Placer, caveats};
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::system::paths::{RealPath, real};
use crate::system::{Diagnostics, Error, Machine, Result, ScopeKind, Severity};

#[derive(Serialize)]
pub struct Diagnosis {
    /// What concerns the skills themselves.
    pub findings: Vec<Finding>,
    pub agents: Vec<AgentDiagnosis>,
}

#[derive(Serialize)]
pub struct AgentDiagnosis {
    pub id: String,
    pub roots: Vec<RootReport>,
    pub budget: Option<BudgetReport>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    #[serde(rename = "cure")]
    pub hint: String,
}

impl Diagnosis {
    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        let of_agents = self.agents.iter().flat_map(|agent| &agent.findings);
        self.findings
            .iter()
            .chain(of_agents)
            .filter(|finding| finding.severity == severity)
            .count()
    }
}

/// One section of the diagnosis, as it is collected.
#[derive(Default)]
struct Findings(Vec<(Severity, Error)>);

impl Findings {
    fn add(&mut self, severity: Severity, diagnostic: impl Into<Error>) {
        self.0.push((severity, diagnostic.into()));
    }

    /// What was found twice is said once.
    fn describe(self, machine: &Machine) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for (severity, diagnostic) in self.0 {
            let message = diagnostic.describe(machine);
            if findings.iter().all(|known| known.message != message.text) {
                findings.push(Finding {
                    severity,
                    message: message.text,
                    hint: message.hints.join("; "),
                });
            }
        }
        findings
    }
}

/// Examines the agents in `ids`, or those in use. An error is always a failure, and a warning is if
/// `fail_on` says so.
pub fn doctor(
    context: Context,
    ids: &[String],
    fail_on: Severity,
    diagnostics: &mut Diagnostics,
) -> Result<Diagnosis> {
    let project = Project::load(context, diagnostics)?;
    let roots = Roots::of(&project);
    let targets = roots.targets(diagnostics)?;
    let mut examined = project.agents.get_all(ids)?;
    if ids.is_empty() {
        examined = project.agents.in_use(context.locations(), &targets.agents);
    }
    let own = View::own(roots)?;
    let views: Vec<View> = examined
        .iter()
        .map(|agent| View::of_agent(roots, agent, diagnostics))
        .collect();
    let environments = Environments::of(&project);
    let variables = Variables::load(&environments, diagnostics);

    let mut findings = Findings::default();
    let placer = Placer::of(&project, &targets)?;
    for caveat in caveats(&project, &placer, &targets.agents) {
        findings.add(caveat.severity(), caveat);
    }
    let all_views: Vec<&View> = views.iter().chain([&own]).collect();
    let untrusted = releases::examine(&project, &placer, &all_views, &mut findings)?;
    examine_environments(&variables, &own, &views, &mut findings);
    if examined.is_empty() {
        agents::examine_duplicates(&own, context.scope.kind, &mut findings);
    }
    let mut diagnosis = Diagnosis {
        findings: findings.describe(context.machine),
        agents: Vec::new(),
    };
    for (agent, view) in examined.iter().zip(&views) {
        let is_served = targets.agents.iter().any(|served| served.id == agent.id);
        let mut findings = agents::examine(&project, &variables, agent, view);
        if is_served {
            agents::examine_install_root(&project, agent, view, &mut findings);
        }
        let budget = budget::examine(&project, &variables, agent, view, &mut findings);
        diagnosis.agents.push(AgentDiagnosis {
            id: agent.id.clone(),
            roots: view.root_reports(),
            budget,
            findings: findings.describe(context.machine),
        });
    }

    let mut count = diagnosis.count(Severity::Error);
    if fail_on == Severity::Warning {
        count += diagnosis.count(Severity::Warning);
    }
    let has_other_errors = count > untrusted.len();
    for problem in untrusted {
        diagnostics.problem(problem);
    }
    if has_other_errors {
        diagnostics.problem(ProblemsFound { count });
    }
    Ok(diagnosis)
}

/// Copies with the same id have the same environment.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CopyId {
    Release(ScopeKind, Digest),
    Folder(RealPath),
}

/// It looks at whatever an agent loads, even from a root that is not the scope's own.
fn examine_environments(
    variables: &Variables,
    own: &View,
    agents: &[View],
    findings: &mut Findings,
) {
    let environments = variables.environments;
    let mut seen = BTreeSet::new();
    for view in std::iter::once(own).chain(agents) {
        for group in view.groups() {
            if !group.copies[0].is_users() {
                continue;
            }
            let copy = group.winner();
            let id = match &copy.receipt {
                Some(receipt) => CopyId::Release(receipt.scope, receipt.tree_on_disk()),
                None => CopyId::Folder(real(&copy.path)),
            };
            if !seen.insert(id) {
                continue;
            }
            let inspection = environments.inspect(copy);
            for warning in environments.import_warnings(copy, &inspection) {
                findings.add(Severity::Warning, warning);
            }
            if let Some(missing) = variables.missing_config(copy) {
                findings.add(Severity::Warning, missing);
            }
            let Some(state) = inspection.state else {
                continue;
            };
            let severity = match state.readiness {
                Readiness::Ready => continue,
                Readiness::Absent | Readiness::Stale => Severity::Warning,
                Readiness::Failed => Severity::Error,
            };
            let mut not_ready = environments.not_ready(copy, state);
            if view.agent.is_none() && copy.is_hand_made() {
                not_ready.argument.clone_from(&copy.name);
            }
            findings.add(severity, not_ready);
        }
    }
}
