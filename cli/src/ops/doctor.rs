//! `doctor`: what would keep each agent from loading or running the skills that it should.

use std::path::Path;

use serde::Serialize;

use super::list::ListedRoot;
use crate::Severity;
use crate::agents::{Agent, Loaded, PythonUse, Rule};
use crate::environments::{self, Readiness, Variables};
use crate::installed::shadowing::{Group, View};
use crate::installed::survey::{self, Surveyed};
use crate::project::state::CheckoutState;
use crate::skill::packages::Declared;
use crate::sources::registries::refuse_revoked;
use crate::{Code, Context, Error, Result, ScopeKind, Workspace, plural, some_of};

#[derive(Serialize)]
pub struct Diagnosis {
    /// What concerns the skills themselves.
    pub findings: Vec<Symptom>,
    pub agents: Vec<AgentDiagnosis>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct AgentDiagnosis {
    pub id: String,
    pub roots: Vec<ListedRoot>,
    pub findings: Vec<Symptom>,
}

#[derive(Serialize)]
pub struct Symptom {
    pub severity: Severity,
    pub message: String,
    pub cure: String,
}

fn symptom(severity: Severity, message: impl Into<String>, cure: impl Into<String>) -> Symptom {
    Symptom { severity, message: message.into(), cure: cure.into() }
}

pub fn doctor(context: Context, ids: &[String]) -> Result<Diagnosis> {
    let workspace = context.read()?;
    let served = workspace.served_agents(&CheckoutState::load(context.scope)?)?;
    let mut agents: Vec<&Agent> = workspace.agents.get_all(ids)?;
    if agents.is_empty() {
        let found = [ScopeKind::Project, ScopeKind::User]
            .map(|scope| workspace.agents.detect(context.locations(), scope));
        for agent in served.iter().copied().chain(found.concat()) {
            agents.extend((!agents.iter().any(|known| known.id == agent.id)).then_some(agent));
        }
    }
    if ids.is_empty() {
        agents = crate::agents::tidy(agents);
    }
    let variables = Variables::load(&workspace);
    let mut problems = Vec::new();
    let mut findings = pins(&workspace, &mut problems)?;
    let own = workspace.view(None)?;
    for group in own.groups() {
        let copy = group.copies[0].installed;
        if let Some(message) = variables.complaint(context.machine, copy) {
            findings.push(symptom(
                Severity::Warning,
                message,
                "set variables in .skillpkg/.env, and install the programs",
            ));
        }
        if let Some(state) = environments::state(&workspace, copy)
            .filter(|state| state.readiness != Readiness::Ready)
        {
            let severity = if state.readiness == Readiness::Failed {
                Severity::Error
            } else {
                Severity::Warning
            };
            findings.push(symptom(
                severity,
                format!("the environment of `{}` is not ready: {state}", copy.name),
                format!("run `skillpkg setup {}`", copy.name),
            ));
        }
        findings.extend(agents.is_empty().then(|| duplicates(&workspace, &own, &group)).flatten());
    }
    let mut diagnoses = Vec::new();
    for agent in agents {
        let view = workspace.view(Some(agent))?;
        let roots = view.roots.iter().map(ListedRoot::of);
        let findings = examine(
            &workspace,
            &variables,
            &view,
            agent,
            served.iter().any(|served| served.id == agent.id),
        );
        diagnoses.push(AgentDiagnosis { id: agent.id.clone(), roots: roots.collect(), findings });
    }
    let all = findings.iter().chain(diagnoses.iter().flat_map(|agent| &agent.findings));
    let count = all.filter(|finding| finding.severity == Severity::Error).count();
    problems.extend(
        (count > problems.len())
            .then(|| Error::new(Code::CheckFailed, format!("found {}", plural(count, "problem")))),
    );
    Ok(Diagnosis { findings, agents: diagnoses, problems })
}

/// Locked skills that are revoked, by what was last accepted, or not installed.
fn pins(workspace: &Workspace, problems: &mut Vec<Error>) -> Result<Vec<Symptom>> {
    let state = CheckoutState::load(workspace.scope)?;
    let (registries, targets) = (workspace.registries(false)?, workspace.targets(&state)?);
    let mut findings = Vec::new();
    for known in &registries.0 {
        if let Err(error) = known.refresh_pins(workspace.lockfile.pins.values()) {
            findings.push(symptom(
                Severity::Warning,
                error.said().text,
                error.said().hints.join("; "),
            ));
        }
    }
    let install = format!("run `skillpkg install{}`", workspace.scope.kind.flag());
    let pins = &workspace.lockfile.pins;
    for name in workspace.manifest.skills.keys().filter(|name| !pins.contains_key(*name)) {
        findings.push(symptom(
            Severity::Error,
            format!("`{name}` is in the manifest, but not locked"),
            &install,
        ));
    }
    let survey = survey::take(workspace, &targets, &state, pins, &Default::default(), None)?;
    for pin in pins.values() {
        let file = pin
            .registry()
            .and_then(|name| registries.named(name).ok()?.registry.index(&pin.name).ok());
        let copies = survey
            .iter()
            .flat_map(|place| &place.ours)
            .filter(|ours| ours.receipt.name == pin.name);
        let mut verdicts = file
            .iter()
            .map(|file| refuse_revoked(file, pin))
            .chain(copies.map(|ours| registries.refuse_copy(&ours.receipt)));
        let lacks = |place: &&Surveyed| {
            place.is_target
                && !place.at_home.contains(&pin.name)
                && !place
                    .ours
                    .iter()
                    .any(|ours| ours.receipt.name == pin.name && ours.receipt.tree == pin.tree)
        };
        if let Some(error) = verdicts.find_map(Result::err) {
            findings.push(symptom(
                Severity::Error,
                &error.said().text,
                error.said().hints.join("; "),
            ));
            problems
                .push(Error::new(Code::Revoked, format!("a release of `{}` is revoked", pin.name)));
        } else if let Some(place) = survey.iter().find(lacks) {
            let message = format!(
                "{pin} is locked, but is not what is in {}",
                workspace.machine.show(&place.root.path)
            );
            findings.push(symptom(Severity::Error, message, &install));
        }
    }
    Ok(findings)
}

fn duplicates(workspace: &Workspace, view: &View, group: &Group) -> Option<Symptom> {
    let (rule, show) = (view.rule(), |path: &Path| workspace.machine.show(path));
    let first = group.copies[0].installed;
    let others = || group.copies[1..].iter().zip(group.identical()).filter(|(copy, _)| copy.loaded);
    let differing: Vec<_> =
        others().filter(|(_, same)| !same).map(|(copy, _)| show(&copy.installed.path)).collect();
    let all = some_of(group.copies.iter().map(|copy| show(&copy.installed.path)));
    let is_ours =
        first.receipt.as_ref().is_some_and(|receipt| receipt.scope == workspace.scope.kind);
    let severity = match rule {
        _ if others().next().is_none() => return None,
        Rule::Crash => Severity::Error,
        Rule::All if differing.is_empty() => Severity::Warning,
        _ if differing.is_empty() => return None,
        Rule::Unknown => Severity::Warning,
        // The locked copy is the one that should win.
        _ if rule.has_winner() && is_ours => Severity::Warning,
        _ => Severity::Error,
    };
    let message = match (view.agent, rule.has_winner()) {
        (Some(agent), false) => format!("`{}` is in {all}, and {} {rule}", group.name, agent.id),
        _ => format!("{} shadows {}, which differs", show(&first.path), some_of(differing)),
    };
    Some(symptom(severity, message, "remove or rename the copy that you do not want"))
}

fn examine(
    workspace: &Workspace,
    variables: &Variables,
    view: &View,
    agent: &Agent,
    served: bool,
) -> Vec<Symptom> {
    let (mut findings, show, groups) =
        (Vec::new(), |path: &Path| workspace.machine.show(path), view.groups());
    let mut needs_python = Vec::new();
    for group in &groups {
        findings.extend(duplicates(workspace, view, group));
        for copy in group.copies.iter().map(|copy| copy.installed) {
            for sprung in agent.violations(&copy.skill, &copy.files) {
                let (what, cure) = (sprung.incompatibility, sprung.incompatibility.hint());
                findings.push(symptom(
                    Severity::Error,
                    format!("{}: {} {}: {what}", show(&copy.path), agent.id, sprung.effect),
                    cure,
                ));
            }
        }
        let copy = group.copies[0].installed;
        if let Some(why) = environments::hidden_from_lemonclaw(workspace, variables, copy)
            .filter(|_| agent.behavior.python() == PythonUse::OwnVenv)
        {
            findings.push(symptom(
                Severity::Warning,
                format!("`{}`: {why}", copy.name),
                "do that, then type `/skills reload`",
            ));
        }
        needs_python.extend(
            (!Declared::in_folder(&copy.path, &copy.files).python.is_empty())
                .then(|| format!("`{}`", copy.name)),
        );
    }
    let loaded = Loaded {
        roots: view.roots.iter().map(|root| root.path.as_path()).collect(),
        skills: groups.iter().map(|group| group.copies[0].installed.folder()).collect(),
        strays: view
            .roots
            .iter()
            .flat_map(|root| &root.strays)
            .map(|path| path.as_path())
            .collect(),
    };
    let of_warning = |warning: crate::agents::AgentWarning| {
        let message = crate::Diagnostic::describe(&warning, workspace.machine);
        symptom(warning.severity(), message.text, message.hints.join("; "))
    };
    findings.extend(agent.behavior.examine(agent, &loaded).into_iter().map(of_warning));
    match agent.behavior.python() {
        _ if needs_python.is_empty() => {}
        PythonUse::Imported => findings.push(symptom(
            Severity::Warning,
            format!(
                "{} imports {} into its own Python, where a venv does not help",
                agent.id,
                some_of(&needs_python)
            ),
            format!("install their packages beside {}", agent.id),
        )),
        PythonUse::OwnVenv => {}
        _ if groups.iter().any(|group| group.copies[0].installed.name == "skillpkg") => {}
        _ => findings.push(symptom(
            Severity::Warning,
            format!(
                "{} would run the scripts of {} without their packages",
                agent.id,
                some_of(&needs_python)
            ),
            "run `skillpkg install skillpkg`, a skill that teaches it to use `skillpkg run`",
        )),
    }
    for root in &view.roots {
        findings.extend(root.notes.iter().map(|note| {
            symptom(Severity::Warning, format!("{}: {note}", show(&root.path)), "mend or remove it")
        }));
    }
    if let Some(root) = agent
        .install_root(workspace.locations(), workspace.scope.kind)
        .filter(|root| served && root.exists())
    {
        let skills: Vec<_> =
            workspace.lockfile.pins.keys().map(|name| root.join(name.as_str())).collect();
        if let Some(missing) = agent.behavior.missing_settings(workspace.machine, &root, &skills) {
            findings.push(of_warning(missing));
        } else if !view
            .roots
            .iter()
            .any(|read| crate::system::paths::real(&read.path) == crate::system::paths::real(&root))
        {
            findings.push(symptom(
                Severity::Error,
                format!("{} does not read {}", agent.id, show(&root)),
                "change its settings, or install with `-g`",
            ));
        }
    }
    findings
}
