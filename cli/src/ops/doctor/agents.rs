//! What one agent would make of its roots.

use std::path::PathBuf;

use super::Findings;
use crate::agents::{Agent, AgentWarning, Loaded, PythonUse, RootOwner, Rule, SessionHook};
use crate::environments::{self, Environments, TEACHING_SKILL, Variables};
use crate::installed::shadowing::{Group, View};
use crate::ops::errors::DoctorFinding;
use crate::project::hooks::AgentHook;
use crate::project::{Context, Project, Scope};
use crate::system::paths::real;
use crate::system::{Error, ScopeKind, Severity, Subject};

pub(super) fn examine(
    project: &Project,
    variables: &Variables,
    agent: &Agent,
    view: &View,
) -> Findings {
    let groups = view.groups();
    let mut findings = Findings::default();
    examine_duplicates(view, project.context.scope.kind, &mut findings);
    let mut warnings = Vec::new();
    for group in &groups {
        for copy in &group.copies {
            if copy.is_users() {
                warnings.extend(agent.incompatibilities(copy.installed.folder()));
            } else if copy.root.rules.owner == RootOwner::User && copy.is_listed() {
                warnings.push(AgentWarning::NestedSkill {
                    agent: agent.id.clone(),
                    path: copy.installed.path.join("SKILL.md"),
                });
            }
        }
        if agent.behavior.python() == PythonUse::OwnVenv
            && let Some(hidden) = environments::hidden_by_agent(variables, group.winner())
        {
            let skill = Subject::Skill(group.name.clone());
            findings.add(Severity::Warning, Error::from(hidden).about(skill));
        }
    }
    warnings.extend(python_warning(
        project,
        variables.environments,
        agent,
        &groups,
    ));
    let loaded = Loaded {
        skills: groups.iter().map(|group| group.winner().folder()).collect(),
        strays: view
            .roots
            .iter()
            .flat_map(|root| &root.scanned.strays)
            .map(PathBuf::as_path)
            .collect(),
    };
    warnings.extend(agent.behavior.examine(agent, &loaded));
    for warning in warnings {
        findings.add(warning.severity(), warning);
    }
    for root in &view.roots {
        for note in &root.scanned.notes {
            let finding = DoctorFinding::Unreadable {
                root: root.scanned.path.clone(),
                what: note.to_string(),
            };
            findings.add(Severity::Warning, finding);
        }
    }
    findings
}

/// Whether the agent would run skills without the Python packages that they declare.
fn python_warning(
    project: &Project,
    environments: &Environments,
    agent: &Agent,
    groups: &[Group],
) -> Option<AgentWarning> {
    let winners = || {
        let first = groups.iter().map(|group| &group.copies[0]);
        let in_use = first.filter(|copy| copy.is_loaded() && copy.is_users());
        in_use.map(|copy| copy.installed)
    };
    let with_packages =
        winners().filter(|copy| !environments.needs(copy).declared.python.is_empty());
    let skills: Vec<String> = with_packages.map(|copy| copy.name.clone()).collect();
    if skills.is_empty() {
        return None;
    }
    let id = agent.id.clone();
    let hook = agent.hook.filter(|hook| hook.environment_file.is_some());
    match agent.behavior.python() {
        PythonUse::OwnVenv => None,
        PythonUse::Imported => Some(AgentWarning::ImportsSkills { agent: id, skills }),
        PythonUse::Shell if environments.has_shims() => None,
        PythonUse::Shell if winners().any(|copy| copy.name == TEACHING_SKILL) => None,
        PythonUse::Shell if hook.is_some_and(|it| has_hook(project.context, agent, it)) => None,
        PythonUse::Shell => Some(AgentWarning::MissesPackages {
            agent: id,
            hook_helps: hook.is_some() && project.context.scope.manifest_path().exists(),
            skills,
        }),
    }
}

/// Whether the project or the user has installed it.
fn has_hook(context: Context, agent: &Agent, hook: &'static SessionHook) -> bool {
    let mut scopes = vec![Scope::user(context.machine)];
    scopes.extend(context.project.map(Scope::project_at));
    scopes
        .iter()
        .any(|scope| AgentHook::of(Context { scope, ..context }, agent, hook).is_installed())
}

/// Whether a served agent reads the root that its skills are installed in.
pub(super) fn examine_install_root(
    project: &Project,
    agent: &Agent,
    view: &View,
    findings: &mut Findings,
) {
    let context = project.context;
    let root = agent.install_root(context.locations(), context.scope.kind);
    let Some(root) = root.filter(|root| root.exists()) else {
        return;
    };
    let names = project.lockfile.pins.keys();
    if let Some(missing) = agent.missing_settings(context.machine, &root, names) {
        findings.add(Severity::Error, missing);
    } else if let Some(unread) = view.unread_from_here(context) {
        findings.add(unread.severity(), unread);
    } else if view
        .roots
        .iter()
        .all(|read| real(&read.rules.path) != real(&root))
    {
        findings.add(
            Severity::Error,
            AgentWarning::DoesNotRead {
                agent: agent.id.clone(),
                root,
                scope: context.scope.kind,
            },
        );
    }
}

pub(super) fn examine_duplicates(view: &View, scope: ScopeKind, findings: &mut Findings) {
    let rule = view.rule();
    for group in view.groups() {
        let mut others = group.others(None);
        others.retain(|(copy, _)| copy.is_loaded());
        if others.is_empty() {
            continue;
        }
        others.retain(|(_, is_identical)| !is_identical);
        let differing: Vec<PathBuf> = others
            .iter()
            .map(|(copy, _)| copy.installed.path.clone())
            .collect();
        let winner = group.winner();
        let ours_wins = winner
            .receipt
            .as_ref()
            .is_some_and(|receipt| receipt.scope == scope);
        let severity = rate_duplicates(rule, !differing.is_empty(), ours_wins);
        let Some(severity) = severity.and_then(|it| lower_if_not_users(it, &group, rule)) else {
            continue;
        };
        let loaded = group.copies.iter().filter(|copy| copy.is_loaded());
        let finding = match view.agent {
            Some(agent) if !rule.has_winner() => DoctorFinding::Duplicates {
                copies: loaded.map(|copy| copy.installed.path.clone()).collect(),
                name: group.name,
                agent: agent.id.clone(),
                rule,
            },
            _ => DoctorFinding::Shadows {
                winner: winner.path.clone(),
                differing,
            },
        };
        findings.add(severity, finding);
    }
}

/// | with two of a name, the agent | if they are identical | if they differ |
/// |---|---|---|
/// | crashes | error | error |
/// | loads all | warning | error |
/// | loads either | | error |
/// | has no known rule | | warning |
/// | has a winner | | warning if this scope's copy wins, or else error |
fn rate_duplicates(rule: Rule, differ: bool, ours_wins: bool) -> Option<Severity> {
    match rule {
        Rule::Crash => Some(Severity::Error),
        Rule::All if !differ => Some(Severity::Warning),
        _ if !differ => None,
        Rule::Unknown => Some(Severity::Warning),
        Rule::First | Rule::Highest if ours_wins => Some(Severity::Warning),
        _ => Some(Severity::Error),
    }
}

/// The user cannot settle a clash with a skill that is someone else's, such as a plugin's.
///
/// | loaded copies that are the user's | severity |
/// |---|---|
/// | none | |
/// | one, which comes first or has no winner to lose to | warning |
/// | one that loses, or several | unchanged |
fn lower_if_not_users(severity: Severity, group: &Group, rule: Rule) -> Option<Severity> {
    let loaded = group.copies.iter().filter(|copy| copy.is_loaded());
    match loaded.filter(|copy| copy.is_users()).count() {
        0 => None,
        1 if group.copies[0].is_users() || !rule.has_winner() => Some(Severity::Warning),
        _ => Some(severity),
    }
}
