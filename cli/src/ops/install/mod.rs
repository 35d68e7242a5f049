//! `install`: add skills, or make the roots match the lockfile.

mod agents;

use std::collections::BTreeSet;

use skillpkg_index_format::{Name, Range};

use super::errors::ChangeError;
use crate::project::lockfile::{Lockfile, Pins};
use crate::project::manifest::{Age, Manifest, Requirement};
use crate::project::{Context, DryRun, Project};
use crate::sources::choice::{self, Picker, Wanted};
use crate::sources::registries::{Origin, Registries};
use crate::sources::{Package, Sources, Spec};
use crate::sync::resolve::{Preferences, check_lockfile};
use crate::sync::{self, Existing, LockMode, Options, Request, SetupHint, SyncReport};
use crate::system::{Diagnostics, Result};

pub struct Install<'a> {
    pub specs: Vec<Spec>,
    /// Which skills of a source to take.
    pub skills: Vec<String>,
    pub agents: Vec<String>,
    pub forget_agents: Vec<String>,
    pub registry: Option<String>,
    pub minimum_age: Option<Age>,
    pub lockfile: LockMode,
    /// Whether the lockfile may have merge conflicts, to be settled.
    pub merge_lockfile: bool,
    pub existing: Existing,
    pub dry_run: DryRun,
    pub setup_hint: SetupHint,
    /// These are `None` where nobody can be asked.
    pub pick_skills: Option<Picker<'a>>,
    pub pick_agents: Option<Picker<'a>>,
}

pub fn install(
    context: Context,
    request: &Install,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    require_something_to_install(context, request)?;
    if request.dry_run == DryRun::Yes {
        return run(context, request, DryRun::Yes, diagnostics);
    }
    match context.scope.lock(context.client) {
        Ok(_lock) => run(context, request, DryRun::No, diagnostics),
        // A read-only checkout is no obstacle where there is nothing to do.
        Err(error) if error.is_read_only() && request.only_restores() => {
            let mut report = run(context, request, DryRun::Yes, diagnostics)?;
            if !report.changes.is_empty() {
                return Err(error);
            }
            report.dry_run = false;
            Ok(report)
        }
        Err(error) => Err(error),
    }
}

impl Install<'_> {
    fn only_restores(&self) -> bool {
        self.specs.is_empty()
            && self.agents.is_empty()
            && self.forget_agents.is_empty()
            && !self.merge_lockfile
    }
}

fn run(
    context: Context,
    request: &Install,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let (mut project, spare) = load(context, request, diagnostics)?;
    agents::record(&mut project, request, diagnostics)?;
    let mut registries = if request.specs.is_empty() {
        Registries::of_scope(&project)?
    } else {
        Registries::with_users(&project)?
    };
    let registry = match &request.registry {
        Some(typed) => Some(registries.choose(typed, diagnostics)?),
        None => None,
    };

    let mut sources = Sources::new(context);
    let registry = registry.as_deref();
    let mut additions = Additions::of(request, &project, registry, &mut sources, diagnostics)?;
    additions.preferences.spare = spare;
    if request.lockfile == LockMode::Locked && request.specs.is_empty() {
        check_lockfile(&project, &mut sources)?;
    }

    let options = Options {
        dry_run,
        lockfile: request.lockfile,
        existing: request.existing,
        named: additions.names(),
        minimum_age: request.minimum_age.clone(),
        ..Options::default()
    };
    let skills = project.manifest.skills_with(&additions.entries);
    let preferences = std::mem::take(&mut additions.preferences);
    let sync = Request {
        project: &project,
        registries: &registries,
        skills,
        options,
    };
    let prepared = sync::prepare(sync, preferences, &mut sources, diagnostics)?;

    let mut manifest = project.manifest.clone();
    record_registries(&mut manifest, &registries, prepared.pins())?;
    manifest.set_skills(&additions.as_resolved(prepared.pins()))?;
    prepared.commit(&manifest, request.setup_hint, diagnostics)
}

fn require_something_to_install(context: Context, request: &Install) -> Result<(), ChangeError> {
    let manifest = context.scope.manifest_path();
    let lockfile = context.scope.lockfile_path();
    if !request.specs.is_empty() || manifest.exists() {
        Ok(())
    } else if request.lockfile == LockMode::Locked && !lockfile.exists() {
        Err(ChangeError::NoLockfileToInstall { path: lockfile })
    } else {
        Err(ChangeError::NoManifestToInstall { path: manifest })
    }
}

/// The project, and the pins of the other side of a merge.
fn load<'a>(
    context: Context<'a>,
    request: &Install,
    diagnostics: &mut Diagnostics,
) -> Result<(Project<'a>, Pins)> {
    if !request.merge_lockfile {
        return Ok((Project::load(context, diagnostics)?, Pins::new()));
    }
    let (lockfile, spare) = Lockfile::load_conflicted(&context.scope.lockfile_path())?;
    Ok((
        Project::with_lockfile(context, lockfile, diagnostics)?,
        spare,
    ))
}

/// What the command's specs add to the manifest, and ask of the resolver.
#[derive(Default)]
struct Additions {
    entries: Vec<(Name, Requirement)>,
    /// The releases for which no range was typed.
    without_range: BTreeSet<Name>,
    preferences: Preferences,
}

impl Additions {
    fn of(
        request: &Install,
        project: &Project,
        registry: Option<&str>,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let mut additions = Self::default();
        for spec in &request.specs {
            match spec {
                Spec::Release { name, range } => {
                    additions.add_release(&project.manifest, name, range.as_ref(), registry)?;
                }
                Spec::Source(source, skill) => {
                    let names: Vec<String> = request.skills.iter().chain(skill).cloned().collect();
                    let wanted = Wanted {
                        names: &names,
                        picker: request.pick_skills,
                        in_manifest: &project.manifest.skills,
                    };
                    for (name, package) in choice::take(sources, source, &wanted, diagnostics)? {
                        additions.add_package(project.context, name, &package)?;
                    }
                }
            }
        }
        Ok(additions)
    }

    fn names(&self) -> BTreeSet<Name> {
        self.entries.iter().map(|(name, _)| name.clone()).collect()
    }

    fn add(&mut self, name: Name, requirement: Requirement) -> Result<()> {
        if self
            .entries
            .iter()
            .any(|(known, asked)| *known == name && *asked != requirement)
        {
            return Err(ChangeError::AskedTwice { name }.into());
        }
        self.entries.push((name, requirement));
        Ok(())
    }

    fn add_release(
        &mut self,
        manifest: &Manifest,
        name: &Name,
        range: Option<&Range>,
        registry: Option<&str>,
    ) -> Result<()> {
        let present = manifest.skills.get(name);
        // A bare name means the skill that the manifest has under it.
        if let Some(source @ Requirement::Source(_)) = present
            && range.is_none()
            && registry.is_none()
        {
            return self.add(name.clone(), source.clone());
        }
        if range.is_none_or(|range| range.to_string() == "latest") {
            self.without_range.insert(name.clone());
        }
        self.preferences.unlock.insert(name.clone());
        let requirement = Requirement::Release {
            range: range.cloned().unwrap_or_else(Range::any),
            registry: registry
                .or(present.and_then(Requirement::registry))
                .map(str::to_owned),
        };
        self.add(name.clone(), requirement)
    }

    fn add_package(&mut self, context: Context, name: Name, package: &Package) -> Result<()> {
        let pin = package.pin(context.client, &name, package.source())?;
        self.preferences.fixed.insert(name.clone(), pin);
        self.add(name, Requirement::Source(package.source()))
    }

    /// The entries with each name as its author spells it, and a `^` range where none was typed.
    fn as_resolved(&self, pins: &Pins) -> Vec<(Name, Requirement)> {
        let mut entries = self.entries.clone();
        for (name, requirement) in &mut entries {
            let pin = &pins[name];
            if let Requirement::Release { range, .. } = requirement
                && self.without_range.contains(name)
            {
                *range = Range::compatible_with(&pin.version);
            }
            *name = pin.name.clone();
        }
        entries
    }
}

/// Writes into the manifest each registry that serves a pin, so that a teammate needs no set-up.
fn record_registries(manifest: &mut Manifest, registries: &Registries, pins: &Pins) -> Result<()> {
    for registry in registries.iter() {
        if registry.origin == Origin::Elsewhere && !registry.names_of(pins.values()).is_empty() {
            manifest.add_registry(registry.entry.clone())?;
        }
    }
    Ok(())
}
