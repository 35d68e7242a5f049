//! `install`: add skills, or make the roots match the lockfile.

mod agents;

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::{Name, Range};

use super::Confirm;
use super::errors::{ChangeError, ChangeWarning};
use crate::project::lockfile::{Lockfile, Pin, Pins};
use crate::project::manifest::{Age, Manifest, Requirement};
use crate::project::{Context, DryRun, Project};
use crate::skill::alias::AuthorsName;
use crate::sources::registries::{Origin, Registries};
use crate::sources::{Picker, Sources, Spec, Taken, Wanted};
use crate::sync::resolve::{Preferences, check_lockfile};
use crate::sync::{self, Existing, LockMode, Options, Prepared, Request, SetupHint, SyncReport};
use crate::system::{Batch, Code, Diagnostics, Result};
use crate::trust::{check_address, check_typed};

pub struct Install<'a> {
    pub specs: Vec<Spec>,
    /// Which skills of a source to take.
    pub skills: Vec<String>,
    /// The name to install the one skill under.
    pub alias: Option<Name>,
    pub agents: Vec<String>,
    pub forget_agents: Vec<String>,
    pub registry: Option<String>,
    pub minimum_age: Option<Age>,
    pub lockfile: LockMode,
    /// Whether the user's edits are only a warning even where the lockfile is locked.
    pub expects_edits: bool,
    /// Whether the lockfile may have merge conflicts, to be settled.
    pub merge_lockfile: bool,
    pub existing: Existing,
    pub dry_run: DryRun,
    pub setup_hint: SetupHint,
    /// These are `None` where nobody can be asked.
    pub pick_skills: Option<Picker<'a>>,
    pub pick_agents: Option<Picker<'a>>,
    pub confirm: Option<Confirm<'a>>,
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
    /// What a hook does: `install --locked`, with nobody to ask.
    pub fn for_hook() -> Self {
        Self {
            specs: Vec::new(),
            skills: Vec::new(),
            alias: None,
            agents: Vec::new(),
            forget_agents: Vec::new(),
            registry: None,
            minimum_age: None,
            lockfile: LockMode::Locked,
            expects_edits: true,
            merge_lockfile: false,
            existing: Existing::Keep,
            dry_run: DryRun::No,
            setup_hint: SetupHint::Show,
            pick_skills: None,
            pick_agents: None,
            confirm: None,
        }
    }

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
    let (mut project, other_side) = load(context, request, diagnostics)?;
    agents::record(&mut project, request, diagnostics)?;
    let mut registries = if request.specs.is_empty() {
        Registries::of_scope(&project)?
    } else {
        Registries::with_users(&project)?
    };
    let registry = choose_registry(request, &project, &mut registries, diagnostics)?;

    let mut sources = Sources::of_project(&project)?;
    let mut additions = Additions::default();
    additions.add_releases(request, &project.manifest, registry.as_deref())?;
    additions.add_sources(request, &project, &registries, &mut sources, diagnostics)?;
    additions.check_aliases(&project)?;
    additions.preferences.spare = other_side;
    if request.lockfile == LockMode::Locked && request.specs.is_empty() {
        check_lockfile(&project, &mut sources)?;
    }

    let options = Options {
        dry_run,
        lockfile: request.lockfile,
        expects_edits: request.expects_edits,
        existing: request.existing,
        named: additions.names(),
        minimum_age: request.minimum_age.clone(),
        ..Options::default()
    };
    let skills = project.manifest.skills_with(&additions.entries);
    let mut settings = project.manifest.settings.clone();
    settings.aliases.extend(additions.aliases.clone());
    let preferences = std::mem::take(&mut additions.preferences);
    let sync = Request {
        project: &project,
        registries: &registries,
        skills,
        settings,
        options,
    };
    let prepared = sync::prepare(sync, preferences, &mut sources, diagnostics)?;
    if request.lockfile == LockMode::Locked {
        sync::confirm_pins(&project, &registries, &mut sources, diagnostics);
    }
    approve_replacements(request, &project, &prepared, dry_run)?;
    let manifest = additions.into_manifest(&project.manifest, &registries, prepared.pins())?;
    prepared.commit(&manifest, request.setup_hint, &mut sources, diagnostics)
}

/// An alias may not replace another skill. Any other name may, if the user agrees.
fn approve_replacements(
    request: &Install,
    project: &Project,
    prepared: &Prepared,
    dry_run: DryRun,
) -> Result<()> {
    if let Some(alias) = &request.alias
        && prepared.is_replaced(alias)
    {
        return Err(alias_taken(project, alias.clone()).into());
    }
    let replacements = prepared.replacements();
    if let Some(confirm) = request.confirm
        && !replacements.is_empty()
        && dry_run == DryRun::No
    {
        confirm(&replacements, "Replace it?")?;
    }
    Ok(())
}

/// The name of the registry that was typed, unless a policy allows nothing from it.
fn choose_registry(
    request: &Install,
    project: &Project,
    registries: &mut Registries,
    diagnostics: &mut Diagnostics,
) -> Result<Option<String>> {
    let Some(typed) = &request.registry else {
        return Ok(None);
    };
    // An address is of use even so, since it adds a registry to look for dependencies in.
    let has_release = request
        .specs
        .iter()
        .any(|it| matches!(it, Spec::Release { .. }));
    if !has_release && registries.named(typed).is_ok() {
        diagnostics.warn(ChangeWarning::RegistryNotUsed);
    }
    let name = registries.choose(typed, diagnostics)?;
    let address = registries.named(&name)?.registry.address();
    check_address(&project.policies, address)?;
    Ok(Some(name))
}

fn alias_taken(project: &Project, name: Name) -> ChangeError {
    let is_dependency = !project.manifest.skills.contains_key(&name);
    ChangeError::AliasTaken {
        name,
        is_dependency,
    }
}

fn require_something_to_install(context: Context, request: &Install) -> Result<(), ChangeError> {
    if request.alias.is_some() && request.specs.len() != 1 {
        return Err(ChangeError::AliasOfMany);
    }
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
    let (lockfile, other_side) = Lockfile::load_conflicted(&context.scope.lockfile_path())?;
    Ok((
        Project::with_lockfile(context, lockfile, diagnostics)?,
        other_side,
    ))
}

/// What the command's specs add to the manifest, and ask of the resolver.
#[derive(Default)]
struct Additions {
    entries: Vec<(Name, Requirement)>,
    aliases: BTreeMap<Name, AuthorsName>,
    /// The releases for which no range was typed.
    without_range: BTreeSet<Name>,
    preferences: Preferences,
}

impl Additions {
    fn add_releases(
        &mut self,
        request: &Install,
        manifest: &Manifest,
        registry: Option<&str>,
    ) -> Result<()> {
        for spec in &request.specs {
            let Spec::Release { name, range } = spec else {
                continue;
            };
            let mut key = name;
            if let Some(alias) = &request.alias
                && alias != name
            {
                self.aliases
                    .insert(alias.clone(), AuthorsName::Valid(name.clone()));
                key = alias;
            }
            self.add_release(manifest, key, range.as_ref(), registry)?;
        }
        Ok(())
    }

    /// Where several skills or sources are asked for, one that cannot be used is a problem, and
    /// the others go on. A mistake in the command stops all.
    fn add_sources(
        &mut self,
        request: &Install,
        project: &Project,
        registries: &Registries,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let wanted = Wanted {
            names: &request.skills,
            alias: request.alias.as_ref(),
            picker: request.pick_skills,
            in_manifest: &project.manifest.skills,
        };
        let mut all = Taken::default();
        let mut failures = Vec::new();
        for spec in &request.specs {
            let Spec::Source(typed) = spec else {
                continue;
            };
            let allowed = check_typed(project, typed);
            match allowed.and_then(|()| sources.take(typed, &wanted, diagnostics)) {
                Ok(taken) => {
                    all.chosen += taken.chosen;
                    for (name, pin) in taken.pins {
                        if all
                            .pins
                            .insert(name.clone(), pin.clone())
                            .is_some_and(|other| other != pin)
                        {
                            return Err(ChangeError::AskedTwice { name }.into());
                        }
                    }
                }
                Err(error) => match error.describe(project.context.machine).code {
                    Code::Usage | Code::Interrupted => return Err(error),
                    _ => failures.push(error),
                },
            }
        }
        if all.chosen > 1 {
            let is_known =
                |name: &Name| project.has(name) || self.entries.iter().any(|(it, _)| it == name);
            failures.extend(sync::drop_unsatisfied(&mut all.pins, is_known, registries));
        }
        if all.pins.is_empty() && self.entries.is_empty() {
            return Batch::check("installed", failures);
        }
        for error in failures {
            diagnostics.problem(error);
        }
        for pin in all.pins.into_values() {
            self.add_pin(&project.lockfile, pin, sources)?;
        }
        Ok(())
    }

    /// Fails if an alias has the name of another skill. One from the same source is the same skill,
    /// which only its key had renamed.
    fn check_aliases(&self, project: &Project) -> Result<(), ChangeError> {
        for (name, alias_of) in &self.aliases {
            let locked = project.lockfile.pins.get(name);
            let present = project.manifest.settings.aliases.get(name);
            let present = present.or(locked.and_then(|pin| pin.alias_of.as_ref()));
            let source = self.preferences.fixed.get(name).and_then(Pin::source);
            let is_same_source = source.is_some() && source == locked.and_then(Pin::source);
            if project.has(name) && present != Some(alias_of) && !is_same_source {
                return Err(alias_taken(project, name.clone()));
            }
        }
        Ok(())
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

    fn add_pin(&mut self, lockfile: &Lockfile, mut pin: Pin, sources: &mut Sources) -> Result<()> {
        // A new commit that leaves the skill alone is no reason to change its pin, as long as the
        // old commit is known to be there.
        if let Some(old) = lockfile.pins.get(&pin.name)
            && (old.source(), old.tree, &old.alias_of) == (pin.source(), pin.tree, &pin.alias_of)
            && (old.commit() == pin.commit() || matches!(sources.has_commit(old), Ok(true)))
        {
            pin = old.clone();
        }
        if let Some(source) = pin.source() {
            self.add(pin.name.clone(), Requirement::Source(source.clone()))?;
        }
        if let Some(alias_of) = &pin.alias_of {
            self.aliases.insert(pin.name.clone(), alias_of.clone());
        }
        self.preferences.fixed.insert(pin.name.clone(), pin);
        Ok(())
    }

    /// `old` with these additions, as they were resolved to `pins`.
    fn into_manifest(
        self,
        old: &Manifest,
        registries: &Registries,
        pins: &Pins,
    ) -> Result<Manifest> {
        let mut manifest = old.clone();
        record_registries(&mut manifest, registries, pins)?;
        manifest.set_skills(&self.as_resolved(pins))?;
        for (name, alias_of) in &self.aliases {
            manifest.set_alias(name, alias_of)?;
        }
        Ok(manifest)
    }

    /// The entries with each name as its author spells it, and a `^` range where none was typed.
    fn as_resolved(&self, pins: &Pins) -> Vec<(Name, Requirement)> {
        let mut entries = Vec::new();
        for (name, mut requirement) in self.entries.clone() {
            // One that depends on a lost source has no pin, or its old one.
            let pin = pins.get(&name);
            let Some(pin) = pin.filter(|pin| pin.source() == requirement.source()) else {
                continue;
            };
            if let Requirement::Release { range, .. } = &mut requirement
                && self.without_range.contains(&name)
            {
                *range = Range::compatible_with(&pin.version);
            }
            entries.push((pin.name.clone(), requirement));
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
