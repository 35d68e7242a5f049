//! From what the manifest asks for and the old pins to the new pins. Registries are asked
//! only if the old ones will not do.

mod alone;
mod conflict;
mod positions;
mod solver;
#[cfg(test)]
mod tests;
pub(crate) mod versions;

use std::collections::BTreeSet;

use skillpkg_index_format::{Dependencies, IndexFile, Name, Range};

pub(crate) use self::alone::{Offered, has_usable, resolve_alone, resolve_release, usable};
use self::conflict::Conflict;
use self::solver::{Offer, closure};
use self::versions::{Choice, WhenRefused};
use super::errors::SyncError;
use super::following::follow;
use super::warnings::SyncWarning;
use crate::project::lockfile::{Pin, Pins};
use crate::project::manifest::{Manifest, Requirement, Requirements, Settings};
use crate::project::patches::patch_in_manifest;
use crate::project::{Context, Project};
use crate::sources::Sources;
use crate::sources::registries::{ConfiguredRegistry, LookupError, Registries};
use crate::system::{Batch, Diagnostics, Error, Result};
use crate::trust::{Freshness, Refusal, Trust};

#[derive(Default)]
pub(crate) struct Preferences {
    /// Skills that should move to the highest version allowed.
    pub unlock: BTreeSet<Name>,
    /// Skills whose range in the manifest is set aside, for this one.
    pub ranges: Dependencies,
    /// Pins that must be as given.
    pub fixed: Pins,
    /// Pins to fall back on where the lockfile's will not do.
    pub spare: Pins,
    pub when_refused: WhenRefused,
}

impl Preferences {
    /// For a command about one skill, which is no occasion to follow another's source folder.
    pub(crate) fn keeping_sources(manifest: &Manifest, locked: &Pins) -> Self {
        let mut fixed = locked.clone();
        fixed.retain(|name, pin| {
            let source = manifest.skills.get(name).and_then(Requirement::source);
            source.is_some()
                && source == pin.source()
                && pin.alias_of.as_ref() == manifest.settings.aliases.get(name)
        });
        Self {
            fixed,
            ..Self::default()
        }
    }

    /// Keeps `pin`, even if the manifest has come to ask for another.
    pub(super) fn hold(&mut self, pin: &Pin) {
        self.ranges
            .insert(pin.name.clone(), Range::compatible_with(&pin.version));
        self.fixed.insert(pin.name.clone(), pin.clone());
    }
}

pub(super) enum ResolveError {
    Conflict(Box<Conflict>),
    Other(Error),
}

impl From<Error> for ResolveError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<ResolveError> for Error {
    fn from(error: ResolveError) -> Self {
        match error {
            ResolveError::Conflict(conflict) => (*conflict).into(),
            ResolveError::Other(error) => error,
        }
    }
}

pub(super) struct Resolver<'a> {
    pub context: Context<'a>,
    pub registries: &'a Registries<'a>,
    pub trust: &'a Trust<'a>,
    pub skills: &'a Requirements,
    pub settings: &'a Settings,
    pub locked: &'a Pins,
}

impl Resolver<'_> {
    pub(super) fn resolve(
        &self,
        preferences: &Preferences,
        diagnostics: &mut Diagnostics,
    ) -> Result<Pins, ResolveError> {
        let mut standing = standing(self.skills, self.settings, self.locked, &preferences.fixed);
        self.prefer_unrevoked(&mut standing, &preferences.spare);
        let wanted = wanted(self.skills, &preferences.ranges);
        let search = Search {
            resolver: self,
            preferences,
            standing,
            wanted,
        };
        if preferences.unlock.iter().all(|name| search.is_fixed(name))
            && let Some(needed) = closure(&search.wanted, &search.standing)
        {
            return Ok(needed);
        }
        search.refresh()?;
        // A revoked pin is kept only once a conflict shows that there is no way on without it.
        let mut stuck = BTreeSet::new();
        loop {
            let mut conflict = match search.solve(&stuck, diagnostics) {
                Err(ResolveError::Conflict(conflict)) => conflict,
                other => return other,
            };
            let next = self.refused_pin_in(&conflict, &stuck);
            match (next, preferences.when_refused) {
                (Some(name), WhenRefused::KeepIfStuck) => stuck.insert(name),
                _ => {
                    conflict.set_locked(self.locked);
                    return Err(ResolveError::Conflict(conflict));
                }
            };
        }
    }

    /// A skill of `conflict` whose locked release is revoked or against a policy, and that is not yet
    /// known to be `stuck`.
    fn refused_pin_in(&self, conflict: &Conflict, stuck: &BTreeSet<Name>) -> Option<Name> {
        let names = conflict.unmet_skills().chain(conflict.skills());
        let mut pins = names.filter_map(|name| self.locked.get(name));
        let found = pins.find(|pin| {
            let verdict = self.trust.pin(pin, Freshness::LastAccepted);
            !stuck.contains(&pin.name) && (verdict.is_revoked() || verdict.is_refused_by_policy())
        });
        found.map(|pin| pin.name.clone())
    }

    /// Of two sides of a merge, one that is revoked gives way.
    fn prefer_unrevoked(&self, pins: &mut Pins, spare: &Pins) {
        for (name, other) in spare {
            let Some(pin) = pins.get_mut(name) else {
                continue;
            };
            if let Some(Ok(registry)) = pin.registry().map(|name| self.registries.named(name)) {
                // Whichever side is taken is judged again, and a failure is reported then.
                registry
                    .refresh(std::slice::from_ref(pin.published_name()))
                    .ok();
            }
            if self.trust.pin(pin, Freshness::LastAccepted).is_revoked() {
                *pin = other.clone();
            }
        }
    }
}

/// The pins that need no registry: the `fixed` ones, and those of the lockfile that still stand.
fn standing(skills: &Requirements, settings: &Settings, locked: &Pins, fixed: &Pins) -> Pins {
    let mut pins = locked.clone();
    pins.retain(|name, pin| {
        is_from_right_place(pin, skills.get(name))
            && pin.alias_of.as_ref() == settings.aliases.get(name)
    });
    pins.extend(fixed.clone());
    pins
}

/// A skill that has left the manifest keeps its place for as long as another needs it.
fn is_from_right_place(pin: &Pin, requirement: Option<&Requirement>) -> bool {
    match requirement {
        None => true,
        Some(Requirement::Source(source)) => pin.source() == Some(source),
        Some(Requirement::Release { registry: None, .. }) => pin.registry().is_some(),
        Some(Requirement::Release {
            registry: Some(name),
            ..
        }) => pin.registry() == Some(name),
    }
}

fn wanted(skills: &Requirements, ranges: &Dependencies) -> Dependencies {
    let range = |(name, requirement): (&Name, &Requirement)| {
        (
            name.clone(),
            ranges
                .get(name)
                .cloned()
                .unwrap_or_else(|| requirement.range()),
        )
    };
    skills.iter().map(range).collect()
}

/// Fails unless the lockfile is exactly what the manifest calls for.
pub(crate) fn check_lockfile(project: &Project, sources: &mut Sources) -> Result<()> {
    let path = project.context.scope.lockfile_path();
    if !project.lockfile.exists() {
        let has_manifest = project.manifest.exists();
        return Err(SyncError::LockfileMissing { path, has_manifest }.into());
    }
    let locked = &project.lockfile.pins;
    let (skills, settings) = (&project.manifest.skills, &project.manifest.settings);
    let ignored = &mut Diagnostics::default();
    let followed = follow(
        project,
        skills,
        settings,
        &Preferences::default(),
        sources,
        ignored,
    )?;
    Batch::check("checked", followed.lost.into_values().collect())?;
    let pins = standing(skills, settings, locked, &followed.pins);
    let wanted = wanted(skills, &Dependencies::new());
    let mut names = Vec::new();
    for (name, range) in &wanted {
        if !has_with_dependencies(&pins, name, range) || pins.get(name) != locked.get(name) {
            names.push(name.clone());
        }
    }
    if let Some(needed) = closure(&wanted, &pins) {
        names.extend(
            locked
                .keys()
                .filter(|name| !needed.contains_key(*name))
                .cloned(),
        );
    }
    for (name, pin) in locked {
        if !names.contains(name) && !has_patch_of_manifest(project, pin)? {
            names.push(name.clone());
        }
    }
    if names.is_empty() {
        return Ok(());
    }
    Err(SyncError::LockfileOutdated { path, names }.into())
}

/// The skills that the manifest asks for, and that the lockfile does not have as it asks.
pub(crate) fn unlocked_skills(project: &Project) -> Vec<Name> {
    let (skills, settings) = (&project.manifest.skills, &project.manifest.settings);
    let pins = standing(skills, settings, &project.lockfile.pins, &Pins::new());
    let mut wanted = wanted(skills, &Dependencies::new());
    wanted.retain(|name, range| !has_with_dependencies(&pins, name, range));
    wanted.into_keys().collect()
}

fn has_with_dependencies(pins: &Pins, name: &Name, range: &Range) -> bool {
    let alone = Dependencies::from([(name.clone(), range.clone())]);
    closure(&alone, pins).is_some()
}

fn has_patch_of_manifest(project: &Project, pin: &Pin) -> Result<bool> {
    let patch = patch_in_manifest(project, &pin.name)?;
    Ok(pin.patch == patch.map(|it| it.digest))
}

/// A resolution that needs the registries.
struct Search<'a> {
    resolver: &'a Resolver<'a>,
    preferences: &'a Preferences,
    standing: Pins,
    wanted: Dependencies,
}

impl Search<'_> {
    fn is_fixed(&self, name: &Name) -> bool {
        self.preferences.fixed.contains_key(name)
            || self
                .standing
                .get(name)
                .is_some_and(|pin| pin.source().is_some())
    }

    fn published_name<'n>(&'n self, name: &'n Name) -> &'n Name {
        self.resolver.settings.published_name(name)
    }

    /// The registry that a name must come from, if the manifest or the lockfile says.
    fn home(&self, name: &Name) -> Option<&str> {
        let named = self
            .resolver
            .skills
            .get(name)
            .and_then(Requirement::registry);
        named.or_else(|| self.standing.get(name)?.registry())
    }

    /// Asks each registry, in one go, for all the names that are known to be needed.
    fn refresh(&self) -> Result<()> {
        let known = self.wanted.keys().chain(self.standing.keys());
        let mut open: BTreeSet<&Name> = known.filter(|name| !self.is_fixed(name)).collect();
        for registry in self.resolver.registries.iter() {
            let may_have =
                |name: &&Name| self.home(name).is_none_or(|home| home == registry.name());
            let names: Vec<Name> = open.iter().copied().filter(may_have).cloned().collect();
            if names.is_empty() {
                continue;
            }
            let published = names.iter().map(|name| self.published_name(name).clone());
            registry.refresh(&Vec::from_iter(published))?;
            for name in &names {
                if registry
                    .registry
                    .index(self.published_name(name))
                    .is_ok_and(|index| !index.is_empty())
                {
                    open.remove(name);
                }
            }
        }
        Ok(())
    }

    fn solve(
        &self,
        stuck: &BTreeSet<Name>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Pins, ResolveError> {
        let mut held_back = Vec::new();
        let mut offer = |name: &Name| {
            let when_refused = if stuck.contains(name) {
                WhenRefused::KeepIfStuck
            } else {
                WhenRefused::Refuse
            };
            let offer = self.offer(name, when_refused, diagnostics)?;
            held_back.extend(offer.held_back().cloned());
            Ok(offer)
        };
        let pins = solver::solve(self.resolver.context.scope.kind, &self.wanted, &mut offer)?;
        for refusal in held_back {
            if self.would_be_picked(&refusal, &pins) {
                diagnostics.note(refusal);
            }
        }
        Ok(pins)
    }

    fn would_be_picked(&self, Refusal { name, version, .. }: &Refusal, pins: &Pins) -> bool {
        let is_higher = pins.get(name).is_some_and(|pin| pin.version < *version);
        is_higher
            && self
                .wanted
                .get(name)
                .is_none_or(|range| range.matches(version))
    }

    fn offer(
        &self,
        name: &Name,
        when_refused: WhenRefused,
        diagnostics: &mut Diagnostics,
    ) -> Result<Offer> {
        let locked = self.standing.get(name);
        if self.is_fixed(name) {
            return Ok(Offer {
                candidates: Vec::from_iter(locked.cloned()),
                ..Offer::default()
            });
        }
        let Some((registry, index)) = self.find(name)? else {
            return Ok(Offer::default());
        };
        for newer in &index.newer {
            let version = newer.version.clone();
            diagnostics.note(SyncWarning::NeedsNewerSkillpkg {
                name: name.clone(),
                version,
            });
        }
        let choice = Choice {
            locked,
            spare: self.preferences.spare.get(name),
            is_unlocked: self.preferences.unlock.contains(name),
            when_refused,
            alias: self
                .resolver
                .settings
                .aliases
                .get_key_value(name)
                .map(|(name, _)| name),
        };
        versions::offer(self.resolver.trust, registry, &index, &choice)
    }

    /// The registry that serves `name`. A dependency that none has is for the solver to work round.
    fn find(&self, name: &Name) -> Result<Option<(&ConfiguredRegistry<'_>, IndexFile)>> {
        let registries = self.resolver.registries;
        let published = self.published_name(name);
        let Some(home) = self.home(name) else {
            let found = registries.first_with(published)?;
            if found.is_none() && self.wanted.contains_key(name) {
                return Err(registries.not_found(published).into());
            }
            return Ok(found);
        };
        let registry = registries.named(home)?;
        let index = registry.current(published)?;
        if index.is_empty() {
            return Err(LookupError::not_in(registry, published).into());
        }
        Ok(Some((registry, index)))
    }
}
