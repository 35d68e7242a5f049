//! `update`: move pins forward, and as little else as possible.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use skillpkg_index_format::{Name, Range};

use super::errors::{ChangeError, ChangeWarning};
use crate::installed::conflicts::{Conflicts, StoppedChange};
use crate::project::lockfile::{Locked, Pin, Pins};
use crate::project::manifest::{Age, Manifest, Requirement};
use crate::project::{Context, DryRun, Project};
use crate::skill::compare::Difference;
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::sources::registries::notes::{self, ReleaseNotes};
use crate::sync::differences::Comparer;
use crate::sync::resolve::Preferences;
use crate::sync::resolve::versions::WhenRefused;
use crate::sync::{self, Existing, OnBlocked, Options, Prepared, Request, SetupHint, SyncReport};
use crate::system::{Diagnostics, Result};

pub struct Update {
    /// All skills, if empty.
    pub names: Vec<Name>,
    /// Whether to go past the manifest's ranges, and raise them.
    pub latest: bool,
    /// Whether to finish the changes that conflicts have stopped, and start none.
    pub continues: bool,
    /// Whether to report what the new releases change.
    pub diff: bool,
    pub minimum_age: Option<Age>,
    pub existing: Existing,
    pub dry_run: DryRun,
    pub setup_hint: SetupHint,
}

#[derive(Serialize)]
pub struct UpdateReport {
    #[serde(flatten)]
    pub sync: SyncReport,
    pub differences: Vec<Difference>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<ReleaseNotes>,
}

pub fn update(
    context: Context,
    request: &Update,
    diagnostics: &mut Diagnostics,
) -> Result<UpdateReport> {
    let _lock = context.lock_if_needed(request.dry_run)?;
    let project = Project::load(context, diagnostics)?;
    if let Some(name) = request.names.iter().find(|name| !project.has(name)) {
        return Err(project.unknown_skill(name).into());
    }
    if !project.manifest.exists() {
        let (path, scope) = (context.scope.manifest_path(), context.scope.kind);
        return Err(ChangeError::NoManifestToUpdate { path, scope }.into());
    }
    let registries = Registries::of_scope(&project)?;
    let mut sources = Sources::of_project(&project)?;
    let mut manifest = project.manifest.clone();
    let mut preferences = preferences(&project, request);
    let mut continued = BTreeMap::new();
    if request.continues {
        continued = stopped_changes(&project, &request.names)?;
        preferences.unlock.clear();
        for conflicts in continued.values() {
            let change = conflicts.change();
            ask_for(&mut manifest, change)?;
            preferences
                .fixed
                .insert(change.to.name.clone(), change.to.clone());
        }
    }
    let options = Options {
        dry_run: request.dry_run,
        existing: request.existing,
        on_blocked: if request.continues {
            OnBlocked::Fail
        } else {
            OnBlocked::Hold
        },
        named: request
            .names
            .iter()
            .chain(continued.keys())
            .cloned()
            .collect(),
        continued,
        minimum_age: request.minimum_age.clone(),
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
    let prepared = sync::prepare(sync, preferences, &mut sources, diagnostics)?;

    let old = &project.lockfile.pins;
    warn_of_downgrades(old, prepared.pins(), diagnostics);
    let mut differences = Vec::new();
    if request.diff {
        let mut comparer = Comparer {
            project: &project,
            registries: &registries,
            sources: &mut sources,
            diagnostics,
        };
        differences = comparer.all(old, prepared.pins())?;
    }
    let notes = notes::of_moves(&registries, old, prepared.pins())?;
    if request.latest {
        raise_ranges(&mut manifest, &prepared)?;
    }
    let sync = prepared.commit(&manifest, request.setup_hint, &mut sources, diagnostics)?;
    Ok(UpdateReport {
        sync,
        differences,
        notes,
    })
}

fn preferences(project: &Project, request: &Update) -> Preferences {
    let pins = &project.lockfile.pins;
    let unlock: BTreeSet<Name> = if request.names.is_empty() {
        pins.keys()
            .chain(project.manifest.skills.keys())
            .cloned()
            .collect()
    } else {
        request.names.iter().cloned().collect()
    };
    let mut preferences = Preferences {
        when_refused: WhenRefused::KeepIfStuck,
        ..Preferences::default()
    };
    if request.latest {
        let any_from = |name: &Name| (name.clone(), any_range_from(pins.get(name)));
        preferences.ranges = unlock.iter().map(any_from).collect();
    }
    Preferences {
        unlock,
        ..preferences
    }
}

/// The conflicts of `names`, or of all skills that have any.
fn stopped_changes(project: &Project, names: &[Name]) -> Result<BTreeMap<Name, Conflicts>> {
    let scope = project.context.scope;
    let mut names = names.to_vec();
    if names.is_empty() {
        names = Conflicts::names(scope);
    }
    if names.is_empty() {
        return Err(ChangeError::NothingToContinue { name: None }.into());
    }
    let mut found = BTreeMap::new();
    for name in names {
        let Some(conflicts) = Conflicts::load(scope, &name) else {
            return Err(ChangeError::NothingToContinue { name: Some(name) }.into());
        };
        let StoppedChange {
            from, to, entry, ..
        } = conflicts.change();
        let locked = project.lockfile.pins.get(&name).map(|pin| pin.tree);
        if locked != *from && locked != Some(to.tree) {
            return Err(ChangeError::PinChangedSinceConflict { name }.into());
        }
        if locked != Some(to.tree) && *entry != StoppedChange::entry_in(&project.manifest, &name) {
            return Err(ChangeError::EntryChangedSinceConflict { name }.into());
        }
        found.insert(name, conflicts);
    }
    Ok(found)
}

/// Gives a skill the entry that the command would have given it, had no conflict stopped that.
fn ask_for(manifest: &mut Manifest, StoppedChange { to, range, .. }: &StoppedChange) -> Result<()> {
    let old = manifest.skills.get(&to.name);
    if old.is_none() && range.is_none() {
        return Ok(());
    }
    let requirement = match &to.from {
        Locked::Source { source, .. } => Requirement::Source(source.clone()),
        Locked::Release { registry, .. } => {
            let old_range = old
                .filter(|it| it.source().is_none())
                .map(Requirement::range);
            let range = range.clone().or(old_range);
            Requirement::Release {
                range: range
                    .filter(|range| range.matches(&to.version))
                    .unwrap_or_else(|| Range::compatible_with(&to.version)),
                registry: old
                    .and_then(Requirement::registry)
                    .map(|_| registry.clone()),
            }
        }
    };
    manifest.set_skills(&[(to.name.clone(), requirement)])
}

/// Any release. A locked pre-release must not fall back to the last stable one.
fn any_range_from(locked: Option<&Pin>) -> Range {
    let onward = locked.and_then(|pin| format!("* || >={}", pin.version).parse().ok());
    onward.unwrap_or_else(Range::any)
}

/// Gives each skill that has moved out of its range a new one.
fn raise_ranges(manifest: &mut Manifest, prepared: &Prepared) -> Result<()> {
    let mut raised = Vec::new();
    for (name, requirement) in &manifest.skills {
        if let Requirement::Release { range, registry } = requirement
            && let Some(pin) = prepared.pins().get(name)
            && !range.matches(&pin.version)
            && !prepared.is_held(name)
        {
            let range = Range::compatible_with(&pin.version);
            raised.push((
                name.clone(),
                Requirement::Release {
                    range,
                    registry: registry.clone(),
                },
            ));
        }
    }
    manifest.set_skills(&raised)
}

fn warn_of_downgrades(old: &Pins, new: &Pins, diagnostics: &mut Diagnostics) {
    for pin in new.values().filter(|pin| pin.registry().is_some()) {
        if let Some(before) = old.get(&pin.name)
            && pin.version < before.version
        {
            let from = before.version.clone();
            diagnostics.warn(ChangeWarning::Downgraded {
                pin: Box::new(pin.clone()),
                from,
            });
        }
    }
}
