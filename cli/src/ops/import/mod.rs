//! `import`: take over from the `skills` installer.

pub(crate) mod skills_lock;
mod untraced;

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_index_format::Name;

pub use untraced::Untraced;

use self::skills_lock::{Entry, SkillsLock};
use super::errors::ImportError;
use crate::installed::backup::Backup;
use crate::project::lockfile::{Pin, Pins};
use crate::project::manifest::Requirement;
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::sync::resolve::Preferences;
use crate::sync::{self, Change, Existing, OnBlocked, Options, Request, SetupHint, SyncReport};
use crate::system::{Diagnostics, Result, Subject};

#[derive(Serialize)]
pub struct Imported {
    pub dry_run: bool,
    /// The skills written into the manifest and lockfile.
    pub pinned: Vec<Name>,
    /// Folders that match their source, and are now skillpkg's.
    #[serde(serialize_with = "crate::system::json::paths")]
    pub adopted: Vec<PathBuf>,
    /// Folders that differ from their source, and were left alone.
    #[serde(serialize_with = "crate::system::json::paths")]
    pub differing: Vec<PathBuf>,
    pub untraced: Vec<Untraced>,
    /// All that changed, which may go beyond the imported skills.
    pub changes: Vec<Change>,
    pub backups: Vec<Backup>,
}

pub fn import(
    context: Context,
    file: Option<&Path>,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<Imported> {
    let path = file.map_or_else(|| SkillsLock::usual_path(context), Path::to_owned);
    let theirs = SkillsLock::read(&path)?;
    let _lock = match (&theirs, dry_run) {
        (Some(_), DryRun::No) => Some(context.scope.lock(context.client)?),
        _ => None,
    };
    let mut project = Project::load(context, diagnostics)?;
    let registries = Registries::of_scope(&project)?;
    let mut sources = Sources::new(context);

    let mut pins = Pins::new();
    if let Some(theirs) = &theirs {
        pins = new_pins(&project, &mut sources, theirs, diagnostics);
    }
    drop_unsatisfied(&mut pins, &project.lockfile.pins, &registries, diagnostics);
    if !pins.is_empty() {
        add_to_manifest(&mut project, &pins)?;
    }
    let untraced = untraced::find(&project, diagnostics)?;
    if theirs.is_none() && (file.is_some() || untraced.is_empty()) {
        return Err(ImportError::NothingToImport { path }.into());
    }

    let pinned: Vec<Name> = pins.keys().cloned().collect();
    let mut report = SyncReport::default();
    if !pinned.is_empty() {
        let options = Options {
            dry_run,
            existing: Existing::Adopt,
            on_blocked: OnBlocked::Warn,
            named: pinned.iter().cloned().collect(),
            ..Options::default()
        };
        let skills = project.manifest.skills.clone();
        let sync = Request {
            project: &project,
            registries: &registries,
            skills,
            options,
        };
        let preferences = Preferences {
            fixed: pins,
            ..Preferences::default()
        };
        let prepared = sync::prepare(sync, preferences, &mut sources, diagnostics)?;
        report = prepared.commit(&project.manifest, SetupHint::Show, diagnostics)?;
    }
    let mut differing = Vec::new();
    for (name, folder) in report.in_the_way {
        if pinned.binary_search(&name).is_ok() && !folder.is_symlink() {
            differing.push(folder);
        }
    }
    Ok(Imported {
        dry_run: dry_run == DryRun::Yes,
        pinned,
        adopted: report.adopted,
        differing,
        untraced,
        changes: report.changes,
        backups: report.backups,
    })
}

/// A pin for each of their skills that the manifest lacks. One that cannot be pinned is a problem.
fn new_pins(
    project: &Project,
    sources: &mut Sources,
    theirs: &SkillsLock,
    diagnostics: &mut Diagnostics,
) -> Pins {
    let mut pins = Pins::new();
    for (key, entry) in &theirs.skills {
        match pin_of(project.context, sources, key, entry) {
            Ok(pin) if project.manifest.skills.contains_key(&pin.name) => {}
            Ok(pin) => {
                pins.insert(pin.name.clone(), pin);
            }
            Err(error) => diagnostics.problem(error.about(Subject::Skill(key.clone()))),
        }
    }
    pins
}

/// Pins a skill as its source is now, since the other lockfile records no commit.
fn pin_of(context: Context, sources: &mut Sources, key: &str, entry: &Entry) -> Result<Pin> {
    let name = skills_lock::name_of(key)?;
    let package = sources.get(&name, &entry.source()?)?;
    package.pin(context.client, &name, package.source())
}

/// Takes out each skill that needs one which is nowhere to be found, so that the others can go on.
fn drop_unsatisfied(
    pins: &mut Pins,
    locked: &Pins,
    registries: &Registries,
    diagnostics: &mut Diagnostics,
) {
    let mut dependants: BTreeMap<Name, Vec<Name>> = BTreeMap::new();
    for pin in pins.values() {
        for dependency in pin.dependencies.keys() {
            let names = dependants.entry(dependency.clone()).or_default();
            names.push(pin.name.clone());
        }
    }
    let mut queue: VecDeque<Name> = dependants.keys().cloned().collect();
    while let Some(dependency) = queue.pop_front() {
        // If a registry cannot say, the resolver reports that.
        let is_absent = !pins.contains_key(&dependency)
            && !locked.contains_key(&dependency)
            && matches!(registries.first_with(&dependency), Ok(None));
        if !is_absent {
            continue;
        }
        for name in dependants.remove(&dependency).into_iter().flatten() {
            if pins.remove(&name).is_some() {
                queue.push_back(name.clone());
                let dependency = dependency.clone();
                diagnostics.problem(ImportError::MissingDependency { name, dependency });
            }
        }
    }
}

fn add_to_manifest(project: &mut Project, pins: &Pins) -> Result<()> {
    let entry = |pin: &Pin| Some((pin.name.clone(), Requirement::Source(pin.source()?.clone())));
    project
        .manifest
        .set_skills(&pins.values().filter_map(entry).collect::<Vec<_>>())?;
    for id in agents_to_name(project)? {
        project.manifest.add_agent(&id)?;
    }
    Ok(())
}

/// That installer keeps the real folders in the shared root, so it has to be one of ours. Naming
/// an agent ends detection, so those that are served now are named too.
fn agents_to_name(project: &Project) -> Result<Vec<String>> {
    let locations = project.context.locations();
    let scope = project.context.scope.kind;
    let placeholder = project.agents.placeholder()?;
    let shared = placeholder.install_root(locations, scope);
    if !shared.as_ref().is_some_and(|root| root.exists()) {
        return Ok(Vec::new());
    }
    let mut agents = Roots::of(project).served_agents()?;
    if !agents
        .iter()
        .any(|agent| agent.install_root(locations, scope) == shared)
    {
        agents.push(placeholder);
    }
    Ok(agents.iter().map(|agent| agent.id.clone()).collect())
}
