//! `remove`: unpin skills, and take away whatever nothing needs any more.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillpkg_index_format::Name;

use super::errors::{ChangeError, ChangeWarning};
use crate::installed::scan::{Installed, scan};
use crate::project::activation::Activation;
use crate::project::lockfile::{Pins, dependants, reachable};
use crate::project::manifest::Manifest;
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::sync::resolve::Preferences;
use crate::sync::{self, Change, Missing, OnBlocked, Options, Request, SetupHint, SyncReport};
use crate::system::paths::distinct;
use crate::system::{Diagnostics, Result, ScopeKind};

pub fn remove(
    context: Context,
    names: &[Name],
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let _lock = context.lock_if_needed(dry_run)?;
    let mut project = Project::load(context, diagnostics)?;
    let names: BTreeSet<Name> = names.iter().cloned().collect();
    let without_folder = skills_without_folder(&project);
    let mut manifest = project.manifest.clone();
    let mut entries = Vec::new();
    for name in &names {
        let is_linked = project.choices.wanted.links.contains_key(name);
        project.choices.wanted.forget(name);
        if manifest.has_extras(name) && !manifest.settings.aliases.contains_key(name) {
            // Another skill may still need it, with those packages and settings.
            manifest.keep_only_extras(name)?;
        } else if manifest.skills.contains_key(name) {
            entries.push(name);
        } else if !project.has(name) && !is_in_given_root(&project, name) {
            if is_linked {
                return Err(ChangeError::OnlyLinked { name: name.clone() }.into());
            }
            return Err(project.unknown_skill(name).into());
        }
    }
    manifest.remove_skills(&entries)?;

    let registries = Registries::of_scope(&project)?;
    let options = Options {
        dry_run,
        // Taking one skill out of a root is no reason to put all the others there.
        missing: if context.roots.is_empty() {
            Missing::Install
        } else {
            Missing::Leave
        },
        on_blocked: OnBlocked::Warn,
        named: names.clone(),
        ..Options::default()
    };
    let skills = manifest.skills.clone();
    let sync = Request {
        project: &project,
        registries: &registries,
        skills,
        settings: manifest.settings.clone(),
        options,
    };
    let preferences = Preferences::keeping_sources(&manifest, &project.lockfile.pins);
    let mut sources = Sources::new(context);
    let prepared = sync::prepare(sync, preferences, &mut sources, diagnostics)?;

    let mut gone: BTreeSet<Name> = project.lockfile.pins.keys().cloned().collect();
    gone.retain(|name| !prepared.pins().contains_key(name));
    for name in names {
        if !prepared.pins().contains_key(&name) {
            gone.insert(name);
            continue;
        }
        let by = dependants(prepared.pins(), &name);
        if !project.manifest.skills.contains_key(&name) {
            let wanted_by = wanted_by(&manifest, prepared.pins(), &name);
            return Err(ChangeError::StillNeeded {
                name,
                by,
                wanted_by,
            }
            .into());
        }
        diagnostics.note(ChangeWarning::StillNeeded { name, by });
    }
    let mut with_extras = Vec::from_iter(&gone);
    with_extras.retain(|name| manifest.has_extras(name));
    manifest.remove_skills(&with_extras)?;
    let report = prepared.commit(&manifest, SetupHint::Show, &mut sources, diagnostics)?;
    warn_of_what_is_left(&project, &gone, &without_folder, &report, diagnostics);
    Ok(report)
}

/// The manifest's skills that need `name`, directly or not.
fn wanted_by(manifest: &Manifest, pins: &Pins, name: &Name) -> Vec<Name> {
    let mut skills = Vec::from_iter(manifest.skills.keys().cloned());
    skills.retain(|skill| reachable(pins, vec![skill], |_| true).contains(name));
    skills
}

/// The name of a copy that this kind of scope installed.
fn managed_name(copy: &Installed, scope: ScopeKind) -> Option<&Name> {
    let receipt = copy.receipt.as_ref()?;
    (receipt.scope == scope && !copy.is_link).then_some(&receipt.name)
}

/// A skill that is no longer pinned can still be removed from the root that `--root` names.
fn is_in_given_root(project: &Project, name: &Name) -> bool {
    let scope = project.context.scope.kind;
    let has_it = |root: &PathBuf| {
        scan(root)
            .skills
            .iter()
            .any(|copy| managed_name(copy, scope) == Some(name))
    };
    project.manifest.exists() && project.context.roots.first().is_some_and(has_it)
}

/// "Removed" must not leave the user thinking that no agent has the skill.
fn warn_of_what_is_left(
    project: &Project,
    gone: &BTreeSet<Name>,
    without_folder: &BTreeSet<Name>,
    report: &SyncReport,
    diagnostics: &mut Diagnostics,
) {
    let scope = project.context.scope.kind;
    let removed: BTreeSet<&Path> = report
        .changes
        .iter()
        .flat_map(|change| &change.removed)
        .map(PathBuf::as_path)
        .collect();
    let mut left = BTreeSet::new();
    for root in roots_to_look_in(project) {
        for copy in scan(&root).skills {
            if let Some(name) = managed_name(&copy, scope).filter(|name| gone.contains(*name))
                && !removed.contains(copy.path.as_path())
            {
                let name = name.clone();
                left.insert(name.clone());
                let root = root.clone();
                diagnostics.warn(ChangeWarning::LeftBehind {
                    name,
                    folder: copy.path,
                    root,
                    scope,
                });
            }
        }
    }
    for Change { name, removed, .. } in &report.changes {
        if gone.contains(name)
            && removed.is_empty()
            && !left.contains(name)
            && !without_folder.contains(name)
        {
            diagnostics.warn(ChangeWarning::NothingToRemove { name: name.clone() });
        }
    }
}

/// The pinned skills that are meant to be in no root.
fn skills_without_folder(project: &Project) -> BTreeSet<Name> {
    let off = Activation::of(project).off();
    let pins = project.lockfile.pins.values();
    pins.filter(|pin| {
        pin.is_bundle
            || off.contains_key(&pin.name)
            || project.manifest.settings.agents.contains_key(&pin.name)
            || project.choices.wanted.links.contains_key(&pin.name)
    })
    .map(|pin| pin.name.clone())
    .collect()
}

/// Wherever this checkout has written, and wherever an agent here would look.
fn roots_to_look_in(project: &Project) -> Vec<PathBuf> {
    let context = project.context;
    let state = &project.state;
    let written = state
        .roots
        .iter(context.scope)
        .chain(state.given_roots.iter(context.scope));
    let mut roots: Vec<PathBuf> = written.map(|(root, _)| root).collect();
    // The sync has checked the agents' names, which is all that could fail here.
    roots.extend(Roots::of(project).search_order().unwrap_or_default());
    roots.extend(
        project
            .agents
            .existing_roots(context.locations(), ScopeKind::Project),
    );
    distinct(roots)
}
