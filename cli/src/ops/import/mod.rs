//! `import`: take over from the `skills` installer, apm and `gh skill`.

pub(crate) mod apm_lock;
mod gh_skill;
pub(crate) mod skills_lock;
mod untraced;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_index_format::Name;

pub use untraced::Untraced;

use self::apm_lock::ApmLock;
use self::skills_lock::SkillsLock;
use super::errors::{ImportError, ImportNote};
use crate::installed::backup::Backup;
use crate::installed::scan::Installed;
use crate::project::lockfile::{Pin, Pins};
use crate::project::manifest::Requirement;
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project};
use crate::sources::registries::Registries;
use crate::sources::{Package, Sources};
use crate::sync::resolve::Preferences;
use crate::sync::{self, Change, Existing, OnBlocked, Options, Request, SetupHint, SyncReport};
use crate::system::paths::{RealPath, file_name, real};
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

/// A skill that another tool installed, in its source.
struct Found {
    name: Name,
    package: Package,
    /// Its folders that differ from the source only by what that tool did to them.
    unedited: Vec<PathBuf>,
}

impl Found {
    fn new(name: Name, package: Package) -> Self {
        Self {
            name,
            package,
            unedited: Vec::new(),
        }
    }
}

/// The other tools' lockfiles that exist.
#[derive(Default)]
struct Lockfiles {
    apm: Option<ApmLock>,
    skills: Vec<SkillsLock>,
}

impl Lockfiles {
    fn read(context: Context, file: Option<&Path>) -> Result<Self> {
        let mut found = Self::default();
        match file {
            Some(file)
                if file
                    .extension()
                    .is_some_and(|it| it == "yaml" || it == "yml" || it == "lock") =>
            {
                found.apm = ApmLock::read(file)?;
            }
            Some(file) => found.skills.extend(SkillsLock::read(file)?),
            None => {
                found.apm = ApmLock::read(&ApmLock::usual_path(context))?;
                for path in SkillsLock::usual_paths(context) {
                    found.skills.extend(SkillsLock::read(&path)?);
                }
            }
        }
        Ok(found)
    }

    fn is_empty(&self) -> bool {
        self.apm.is_none() && self.skills.is_empty()
    }

    /// The skills that they or `copies` record. The most exact records come first, and so count.
    fn find_skills(
        &self,
        copies: &[Installed],
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Found> {
        let mut found = Vec::new();
        if let Some(apm) = &self.apm {
            found.extend(apm.skills(sources, diagnostics));
        }
        found.extend(gh_skill::skills(copies, sources, diagnostics));
        for lock in &self.skills {
            found.extend(lock.skills(sources, diagnostics));
        }
        found
    }
}

pub fn import(
    context: Context,
    file: Option<&Path>,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<Imported> {
    let theirs = Lockfiles::read(context, file)?;
    // Taking the lock makes a folder, so that waits until there is something to import.
    let mut copies = Vec::new();
    if file.is_none() {
        copies = untraced::unmanaged(&Project::load(context, &mut Diagnostics::default())?)?;
    }
    if theirs.is_empty() && copies.is_empty() {
        return Err(nothing_to_import(context, file).into());
    }
    let has_work = !theirs.is_empty() || copies.iter().any(|it| gh_skill::source_of(it).is_some());
    let mut _lock = None;
    if has_work && dry_run == DryRun::No {
        _lock = Some(context.scope.lock(context.client)?);
    }
    let mut project = Project::load(context, diagnostics)?;
    let registries = Registries::of_scope(&project)?;
    let mut sources = Sources::of_project(&project)?;

    let found = theirs.find_skills(&copies, &mut sources, diagnostics);
    context.client.checkpoint()?;
    let (mut pins, unedited) = new_pins(&project, found, diagnostics)?;
    let is_locked = |name: &Name| project.lockfile.pins.contains_key(name);
    for error in sync::drop_unsatisfied(&mut pins, is_locked, &registries) {
        diagnostics.problem(error);
    }
    let their_copies = untraced::unmanaged(&project)?;
    if !pins.is_empty() {
        add_to_manifest(&mut project, &pins)?;
    }
    let untraced = untraced::find(&project, diagnostics)?;

    let pinned: Vec<Name> = pins.keys().cloned().collect();
    let left = copies_left(&their_copies, &pinned, &project)?;
    let mut report = SyncReport::default();
    if !pinned.is_empty() {
        let options = Options {
            dry_run,
            existing: Existing::Adopt,
            on_blocked: OnBlocked::Warn,
            named: pinned.iter().cloned().collect(),
            unedited,
            ..Options::default()
        };
        report = install(
            &project,
            &registries,
            pins,
            options,
            &mut sources,
            diagnostics,
        )?;
    }
    for warning in left {
        diagnostics.warn(warning);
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

fn nothing_to_import(context: Context, file: Option<&Path>) -> ImportError {
    match file {
        Some(file) => ImportError::NoSuchFile {
            path: file.to_owned(),
        },
        None => ImportError::NothingToImport {
            path: SkillsLock::usual_paths(context).remove(0),
            scope: context.scope.kind,
        },
    }
}

/// Makes the lockfile and the roots match the manifest, which has the new `pins` already.
fn install(
    project: &Project,
    registries: &Registries,
    pins: Pins,
    options: Options,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let request = Request {
        project,
        registries,
        skills: project.manifest.skills.clone(),
        settings: project.manifest.settings.clone(),
        options,
    };
    let preferences = Preferences {
        fixed: pins,
        ..Preferences::default()
    };
    let prepared = sync::prepare(request, preferences, sources, diagnostics)?;
    prepared.commit(&project.manifest, SetupHint::Show, sources, diagnostics)
}

/// A pin for each of their skills that the manifest lacks, and the folders that may be replaced.
/// One that cannot be pinned is a problem.
fn new_pins(
    project: &Project,
    mut found: Vec<Found>,
    diagnostics: &mut Diagnostics,
) -> Result<(Pins, BTreeSet<RealPath>)> {
    let mut seen = BTreeSet::new();
    found.retain(|it| {
        !project.manifest.skills.contains_key(&it.name) && seen.insert(it.name.clone())
    });
    Package::fetch_all(&Vec::from_iter(found.iter().map(|it| it.package.clone())))?;
    let (mut pins, mut unedited) = (Pins::new(), BTreeSet::new());
    for skill in found {
        let Found { name, package, .. } = &skill;
        match package.pin(project.context.client, name, package.source(), diagnostics) {
            Ok(pin) => {
                pins.insert(name.clone(), pin);
            }
            Err(error) => diagnostics.problem(error.about(Subject::Skill(name.to_string()))),
        }
        unedited.extend(skill.unedited.iter().map(|folder| real(folder)));
    }
    Ok((pins, unedited))
}

/// An imported skill's folder in a root that skillpkg does not write to stays the other tool's.
fn copies_left(
    copies: &[Installed],
    pinned: &[Name],
    project: &Project,
) -> Result<Vec<ImportNote>> {
    let targets = Roots::of(project).targets(&mut Diagnostics::default())?;
    let ours: BTreeSet<RealPath> = targets.roots.iter().map(|root| real(&root.path)).collect();
    let mut left = Vec::new();
    for copy in copies {
        let is_in_ours = copy
            .path
            .parent()
            .is_some_and(|root| ours.contains(&real(root)));
        if let Ok(name) = name_of(&file_name(&copy.path))
            && pinned.contains(&name)
            && !is_in_ours
        {
            let folder = copy.path.clone();
            left.push(ImportNote::CopyLeft { name, folder });
        }
    }
    Ok(left)
}

/// Our name for another tool's, which may have capitals and spaces.
pub(crate) fn name_of(key: &str) -> Result<Name, ImportError> {
    let tidy = key
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    tidy.parse().map_err(ImportError::InvalidName)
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

/// Those installers keep the real folders in the shared root, so it has to be one of ours. Naming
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
