//! Warnings about copies that go although the user did not ask for that, or stay although they
//! should not.

use std::path::Path;

use crate::installed::scan::scan;
use crate::installed::survey::ManagedCopy;
use crate::installed::unlocked::Provenance;
use crate::project::roots::{Root, Roots};
use crate::project::{DryRun, Project};
use crate::sync::plan::{Action, Removal};
use crate::sync::warnings::SyncWarning;
use crate::sync::{Attempt, Request};
use crate::system::Diagnostics;
use crate::trust::Verdict;

pub(in crate::sync) fn on_removals(
    project: &Project,
    targets: &[Root],
    attempt: &Attempt,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) {
    for action in &attempt.plan.actions {
        if dry_run == DryRun::Yes
            && let Some((folder, _)) = action.backup()
        {
            let name = action.name().clone();
            diagnostics.warn(SyncWarning::WouldBackUp {
                name,
                folder: folder.to_owned(),
            });
        } else if let Some(warning) = only_in_backup(attempt, action) {
            diagnostics.warn(warning);
        }
        if let Some(warning) = code_left_behind(action) {
            diagnostics.warn(warning);
        }
        match action {
            Action::Replace { old, .. } if may_be_another_projects(project, &old.copy) => {
                let name = action.name().clone();
                let folder = old.copy.path.clone();
                diagnostics.warn(SyncWarning::MayBeAnotherProjects {
                    name,
                    folder,
                    dry_run,
                });
            }
            Action::Remove {
                copy,
                reason: Removal::Unneeded,
            } if attempt.pins.contains_key(action.name()) => {
                let root = copy.path.parent();
                if targets.iter().all(|target| root != Some(&target.path))
                    && let Some(warning) = dropped_agent(project, root)
                {
                    diagnostics.note(warning);
                }
            }
            _ => {}
        }
    }
}

/// Warns of the revoked copies in earlier `--root`s outside the project, which a sync leaves alone.
pub(in crate::sync) fn on_unreachable_copies(request: &Request, diagnostics: &mut Diagnostics) {
    let project = request.project;
    if !project.context.roots.is_empty() {
        return;
    }
    for (root, names) in project.state.given_roots.iter(project.context.scope) {
        if Roots::of(project).may_write(&root) {
            continue;
        }
        for copy in scan(&root).skills {
            let Some(receipt) = copy.receipt.filter(|it| names.contains(&it.name)) else {
                continue;
            };
            match request.trust().copy(&receipt) {
                Verdict::Refused(refusal) => diagnostics.warn(SyncWarning::RevokedElsewhere {
                    folder: copy.path,
                    root: root.clone(),
                    refusal,
                }),
                Verdict::Unknown(doubt) => diagnostics.warn(doubt),
                Verdict::Allowed | Verdict::Warning(_) => {}
            }
        }
    }
}

fn code_left_behind(action: &Action) -> Option<SyncWarning> {
    let old = action.predecessor()?;
    let paths = old.copy.code_from(Provenance::Clone);
    if !old.edits.are_merged() || paths.is_empty() {
        return None;
    }
    let name = action.name().clone();
    Some(SyncWarning::CodeLeftBehind { name, paths })
}

fn only_in_backup(attempt: &Attempt, action: &Action) -> Option<SyncWarning> {
    let copy = match action {
        Action::Remove {
            copy,
            reason: Removal::Revoked,
        } => copy.clone(),
        _ => {
            action
                .predecessor()
                .filter(|old| !old.edits.are_merged())?
                .copy
        }
    };
    let refusal = attempt.verdicts.revoked_copies.get(&copy.path)?;
    if !copy.status.holds_work() {
        return None;
    }
    Some(SyncWarning::OnlyInBackup {
        folder: copy.path.clone(),
        refusal: refusal.clone(),
    })
}

/// Whether a copy is outside the project, and is not what the lockfile had.
fn may_be_another_projects(project: &Project, copy: &ManagedCopy) -> bool {
    let locked = project.lockfile.pins.get(&copy.receipt.name);
    locked.is_none_or(|pin| pin.tree != copy.receipt.tree)
        && !project.context.scope.may_write(&copy.path)
}

/// A pinned skill leaves `root`, which is no target. That matters if an agent in use here reads it.
fn dropped_agent(project: &Project, root: Option<&Path>) -> Option<SyncWarning> {
    let locations = project.context.locations();
    let scope = project.context.scope.kind;
    let mut detected = project.agents.detect(locations, scope).into_iter();
    let agent = detected.find(|agent| agent.install_root(locations, scope).as_deref() == root)?;
    Some(SyncWarning::AgentDropped {
        agent: agent.id.clone(),
    })
}
