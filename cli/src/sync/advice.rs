//! What the user should hear after an install: what will really be loaded, and what is missing.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use skillpkg_index_format::Name;

use super::plan::{Action, Plan};
use super::{InstallReport, Obstacles, Options};
use crate::agents::Agent;
use crate::agents::Layout;
use crate::environments::{self, Readiness, Variables};
use crate::installed::scan::Installed;
use crate::installed::shadowing::View;
use crate::project::lockfile::Pins;
use crate::project::{roots::Root, state::CheckoutState};
use crate::system::paths::real;
use crate::{Note, Result, ScopeKind, Workspace, some_of};

/// Warns of copies that go although the user did not ask for that.
pub(super) fn on_removals(
    workspace: &Workspace,
    plan: &Plan,
    pins: &Pins,
    revoked: &Obstacles,
    dry_run: bool,
) {
    let warn = |text| workspace.client.note(Note::warning(text));
    let show = |path| workspace.machine.show(path);
    for action in &plan.actions {
        match action {
            Action::Remove { old, backup: true }
            | Action::Write { old: Some(old), discard: true, .. }
                if dry_run =>
            {
                warn(format!("{} would be saved as a backup, with your changes", show(&old.path)));
            }
            Action::Remove { old, .. }
                if revoked.contains_key(action.name()) && old.status.holds_work() =>
            {
                warn(format!(
                    "your changes and settings in {} are now only in its backup",
                    show(&old.path)
                ));
            }
            Action::Remove { old, .. }
                if pins.contains_key(action.name()) && !revoked.contains_key(action.name()) =>
            {
                let stays = || {
                    plan.actions.iter().any(|other| matches!(other, Action::Write { to, .. } if to.parent() == old.path.parent()))
                };
                let mut detected = workspace
                    .agents
                    .detect(workspace.locations(), workspace.scope.kind)
                    .into_iter();
                let reader = detected.find(|agent| {
                    agent.install_root(workspace.locations(), workspace.scope.kind).as_deref()
                        == old.path.parent()
                });
                if let Some(id) = reader.map(|agent| &agent.id).filter(|_| !stays()) {
                    let text = format!(
                        "{id} no longer gets these skills; to go on serving it, run `skillpkg install{} -a {id}`",
                        workspace.scope.kind.flag()
                    );
                    workspace.client.note(Note::plain(text));
                }
            }
            Action::Write { old: Some(old), .. }
                if !workspace.scope.may_write(&old.path)
                    && workspace
                        .lockfile
                        .pins
                        .get(action.name())
                        .is_none_or(|pin| pin.tree != old.receipt.tree) =>
            {
                warn(format!(
                    "{} is replaced, and may have been another project's",
                    show(&old.path)
                ));
            }
            _ => {}
        }
    }
}

pub(super) fn give(
    workspace: &Workspace,
    state: &CheckoutState,
    targets: &[Root],
    pins: &Pins,
    report: &InstallReport,
    options: &Options,
) -> Result<()> {
    let written =
        report.changes.iter().filter(|change| !change.paths.is_empty()).map(|change| &change.name);
    let names: BTreeSet<&Name> = written.chain(&options.named).collect();
    if names.is_empty() && report.changes.is_empty() {
        return Ok(());
    }
    let note = |note| workspace.client.note(note);
    let fresh = names.iter().filter_map(|name| pins.get(*name));
    let fresh: Vec<(&Root, PathBuf)> = fresh
        .flat_map(|pin| targets.iter().map(|root| (root, root.folder(&pin.name, &pin.version))))
        .collect();
    let paths = LazyCell::new(|| fresh.iter().map(|(_, path)| real(path)).collect::<BTreeSet<_>>());
    let served = workspace.served_agents(state)?;
    // Other copies can only be in other roots, or beside ours under names that are not ours.
    let alone = |roots: Vec<PathBuf>| {
        let count = |root: &PathBuf| std::fs::read_dir(root).map_or(0, Iterator::count);
        roots.iter().map(count).sum::<usize>() <= pins.len()
            && targets.len() == 1
            && roots.contains(&targets[0].path)
    };
    if served.is_empty() && !alone(workspace.own_order()?) {
        shadowing(workspace, &workspace.view(None)?, &paths);
    }
    let mut present = [ScopeKind::User, workspace.scope.kind]
        .map(|kind| workspace.agents.detect(workspace.locations(), kind))
        .concat();
    present.sort_by_key(|agent| &agent.id);
    present.dedup_by_key(|agent| &agent.id);
    let reads_ours = |agent: &Agent| {
        workspace
            .client
            .noting(|d| agent.reads(workspace.locations(), d))
            .iter()
            .any(|root| targets.iter().any(|ours| real(&ours.path) == real(root)))
    };
    let (bystanders, unserved): (Vec<&Agent>, Vec<&Agent>) = present
        .into_iter()
        .filter(|agent| {
            !agent.is_placeholder() && !served.iter().any(|served| served.id == agent.id)
        })
        .partition(|agent| reads_ours(agent));
    for agent in served
        .iter()
        .chain(&bystanders)
        .filter(|agent| !alone(workspace.client.noting(|d| agent.reads(workspace.locations(), d))))
    {
        shadowing(workspace, &workspace.view(Some(agent))?, &paths);
    }

    let copies: Vec<(&Root, Installed)> = fresh
        .par_iter()
        .filter_map(|(root, path)| Some((*root, Installed::read(path).ok()??)))
        .collect();
    for agent in &served {
        let Some(root) = agent.install_root(workspace.locations(), workspace.scope.kind) else {
            continue;
        };
        let own = targets.iter().find(|ours| real(&ours.path) == real(&root));
        for (_, copy) in copies.iter().filter(|(ours, _)| Some(*ours) == own) {
            for sprung in agent.violations(&copy.skill, &copy.files) {
                note(Note::warning(format!(
                    "`{}`: {} {}: {}",
                    copy.name, agent.id, sprung.effect, sprung.incompatibility
                )));
            }
        }
        let skills: Vec<PathBuf> = pins.keys().map(|name| root.join(name.as_str())).collect();
        if let Some(missing) = agent.behavior.missing_settings(workspace.machine, &root, &skills) {
            workspace.client.noting(|d| d.warn(missing));
        } else if !reads_ours(agent) {
            note(Note::warning(format!(
                "{} does not read the folder `{}` with its present settings or workspace",
                agent.id,
                workspace.machine.show(&root)
            )));
        }
        if !report.changes.is_empty() && !agent.is_placeholder() {
            let reload = agent.reload.as_deref().unwrap_or("start a new session");
            note(Note::hint(format!("for {} to see the change, {reload}", agent.id)));
        }
    }
    let unserved = unserved
        .iter()
        .filter(|agent| agent.install_root(workspace.locations(), workspace.scope.kind).is_some());
    let unserved: Vec<&str> = unserved.map(|agent| agent.id.as_str()).collect();
    if !unserved.is_empty() && !names.is_empty() && workspace.roots.is_empty() {
        // Naming an agent ends detection, so those that were detected are named too.
        let detected = workspace.named_agents(state)?.is_empty();
        let ids = served
            .iter()
            .filter(|_| detected)
            .map(|agent| agent.id.as_str())
            .chain(unserved.clone());
        let command = format!(
            "skillpkg install{} -a {}",
            workspace.scope.kind.flag(),
            Vec::from_iter(ids).join(",")
        );
        note(Note::hint(format!(
            "no copy went to {}, which is in use here: run `{command}`",
            some_of(&unserved)
        )));
    }
    needs(workspace, &copies, options.setting_up);
    Ok(())
}

/// Warns wherever one of `fresh` meets another copy of its name.
fn shadowing(workspace: &Workspace, view: &View, fresh: &BTreeSet<PathBuf>) {
    let describe = |copy: &Installed| {
        let version = copy.version.as_ref().map_or("no version".to_owned(), ToString::to_string);
        format!("{} ({version})", workspace.machine.show(&copy.path))
    };
    for mut group in view.groups() {
        group.copies.retain(|copy| copy.loaded);
        let is_fresh =
            |copy: &crate::installed::shadowing::Copy| fresh.contains(&real(&copy.installed.path));
        if group.copies.len() < 2 || !group.copies.iter().any(is_fresh) {
            continue;
        }
        let (first, rule) = (&group.copies[0], view.rule());
        let harmless = rule != crate::agents::Rule::Crash;
        let others = group.copies[1..]
            .iter()
            .zip(group.identical())
            .filter(|(_, same)| !(*same && harmless));
        let others: Vec<_> = others
            .map(|(copy, _)| copy)
            .filter(|copy| is_fresh(first) || is_fresh(copy) || !rule.has_winner())
            .collect();
        if others.is_empty() {
            continue;
        }
        let (winner, losers) = (
            describe(first.installed),
            some_of(others.iter().map(|copy| describe(copy.installed))),
        );
        workspace.client.note(Note::warning(match view.agent {
            None => format!("{winner} shadows {losers}"),
            Some(agent) if rule.has_winner() => {
                format!("{} will load {winner}, which shadows {losers}", agent.id)
            }
            Some(agent) if agent.is_placeholder() => {
                format!("{winner} differs from {losers}, and agents disagree on which wins")
            }
            Some(agent) => {
                format!("`{}` is in both {winner} and {losers}: {} {rule}", group.name, agent.id)
            }
        }));
    }
}

/// Says what the new skills need before they can run.
fn needs(workspace: &Workspace, copies: &[(&Root, Installed)], setting_up: bool) {
    let variables = Variables::load(workspace);
    let look = |(root, copy): &(&Root, Installed)| {
        let mut notes = Vec::new();
        notes.extend(variables.complaint(workspace.machine, copy).map(Note::warning));
        if root.layout == Layout::Versioned && crate::skill::lints::assumes_plain_folder(copy) {
            notes.push(Note::plain(format!(
                "`{}` refers to skill folders by their bare names, which are versioned in {}",
                copy.name,
                workspace.machine.show(&root.path)
            )));
        }
        let state = environments::state(workspace, copy)
            .filter(|state| !setting_up && state.readiness != Readiness::Ready);
        (notes, state.map(|state| (copy.name.clone(), state.kinds)))
    };
    let (notes, unready): (Vec<_>, Vec<_>) = copies.par_iter().map(look).unzip();
    notes.into_iter().flatten().for_each(|note| workspace.client.note(note));
    let unready: BTreeSet<(String, &str)> = unready.into_iter().flatten().collect();
    let flag = workspace.scope.kind.flag();
    match Vec::from_iter(&unready)[..] {
        [] => {}
        [(name, kinds)] => workspace.client.note(Note::hint(format!(
            "`{name}` needs {kinds} packages: run `skillpkg setup{flag} {name}`"
        ))),
        _ => {
            let names = some_of(unready.iter().map(|(name, _)| format!("`{name}`")));
            workspace
                .client
                .note(Note::hint(format!("{names} need packages: run `skillpkg setup{flag}`")));
        }
    }
}
