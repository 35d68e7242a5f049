//! Pinning the skills that have a source, before the resolver chooses the rest.

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::Name;

use super::errors::SyncError;
use super::resolve::Preferences;
use super::{OnBlocked, Request};
use crate::project::Project;
use crate::project::lockfile::{Pins, dependants};
use crate::project::manifest::{Requirements, Settings, Source};
use crate::sources::{Entry, News, Sources};
use crate::system::{Batch, Diagnostics, Error, Result, Subject};
use crate::trust::check_source;

pub(super) struct PinnedSources {
    pub moved: BTreeMap<Name, Source>,
    /// The skills of the manifest that get no pin.
    pub left_out: BTreeSet<Name>,
}

#[derive(Default)]
pub(super) struct Followed {
    /// The pins that differ from the lockfile's.
    pub pins: Pins,
    /// The source that a skill's entry needs, now that the skill has moved.
    pub moved: BTreeMap<Name, Source>,
    /// The skills whose sources cannot be read, or no longer have them.
    pub lost: BTreeMap<Name, Error>,
}

impl Request<'_> {
    /// Fixes the pins of the skills that have a source.
    pub(super) fn pin_sources(
        &mut self,
        preferences: &mut Preferences,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<PinnedSources> {
        let Followed {
            pins,
            moved,
            mut lost,
        } = follow(
            self.project,
            &self.skills,
            &self.settings,
            preferences,
            sources,
            diagnostics,
        )?;
        preferences.fixed.extend(pins);
        let locked = &self.project.lockfile.pins;
        lose_dependants(&mut preferences.fixed, &mut lost, locked);
        let is_all_lost =
            locked.is_empty() && self.skills.keys().all(|name| lost.contains_key(name));
        if is_all_lost && self.options.on_blocked != OnBlocked::Warn {
            Batch::check("installed", lost.values().cloned().collect())?;
        }
        let mut left_out = BTreeSet::new();
        self.give_up(lost, &mut left_out, preferences, diagnostics);
        Ok(PinnedSources { moved, left_out })
    }

    /// A registry's skill is not the one that the manifest asks for from a source. So if `pins`
    /// have one in place of a skill that is `left_out`, all that lead to it are given up, and the
    /// result is `true`.
    pub(super) fn give_up_dependants(
        &mut self,
        pins: &Pins,
        left_out: &mut BTreeSet<Name>,
        preferences: &mut Preferences,
        diagnostics: &mut Diagnostics,
    ) -> Result<bool> {
        let Some(dependency) = left_out.iter().find(|name| pins.contains_key(*name)) else {
            return Ok(false);
        };
        let lost_dependency = |dependants| {
            let dependency = dependency.clone();
            Error::from(SyncError::LostDependency {
                dependants,
                dependency,
            })
        };
        let locked = &self.project.lockfile.pins;
        let mut lost = BTreeMap::new();
        let mut seen = BTreeSet::new();
        let mut queue = dependants(pins, dependency);
        while let Some(name) = queue.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            let can_be_given_up = match locked.get(&name) {
                Some(old) => {
                    pins.get(&name) != Some(old) && preferences.fixed.get(&name) != Some(old)
                }
                None => self.skills.contains_key(&name),
            };
            queue.extend(dependants(pins, &name));
            if can_be_given_up {
                lost.insert(name.clone(), lost_dependency(vec![name]));
            }
        }
        if lost.is_empty() {
            return Err(lost_dependency(dependants(pins, dependency)));
        }
        self.give_up(lost, left_out, preferences, diagnostics);
        Ok(true)
    }

    /// Each of the `lost` skills keeps its old pin, or is left out if it has none.
    fn give_up(
        &mut self,
        lost: BTreeMap<Name, Error>,
        left_out: &mut BTreeSet<Name>,
        preferences: &mut Preferences,
        diagnostics: &mut Diagnostics,
    ) {
        for (name, error) in lost {
            if let Some(pin) = self.project.lockfile.pins.get(&name) {
                preferences.hold(pin);
            } else {
                self.skills.remove(&name);
                preferences.fixed.remove(&name);
                left_out.insert(name);
            }
            if self.options.on_blocked == OnBlocked::Warn {
                diagnostics.warn(error);
            } else {
                diagnostics.problem(error);
            }
        }
    }
}

/// A folder is followed as it changes. Any other source is read only if it has no pin, or if
/// `preferences` unlock it. None is read if a policy forbids it.
pub(super) fn follow(
    project: &Project,
    skills: &Requirements,
    settings: &Settings,
    preferences: &Preferences,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Result<Followed> {
    let mut followed = Followed::default();
    let mut due = Vec::new();
    for (name, requirement) in skills {
        let Some(source) = requirement.source() else {
            continue;
        };
        let pin = project.lockfile.pins.get(name);
        let alias_of = settings.aliases.get(name);
        let pin =
            pin.filter(|pin| pin.source() == Some(source) && pin.alias_of.as_ref() == alias_of);
        let is_settled = pin.is_some()
            && !preferences.unlock.contains(name)
            && !matches!(source, Source::Dir { .. });
        if is_settled || preferences.fixed.contains_key(name) {
            continue;
        }
        match check_source(project, source) {
            Ok(()) => due.push(Entry {
                name,
                alias_of,
                source,
                pin,
            }),
            // The verdict on its pin says so.
            Err(_) if pin.is_some() => {}
            Err(error) => {
                let error = error.about(Subject::Skill(name.to_string()));
                followed.lost.insert(name.clone(), error);
            }
        }
    }
    let client = project.context.client;
    for (entry, news) in due.iter().zip(sources.news(&due)) {
        let name = entry.name;
        let pin = match news {
            Ok(None) => continue,
            Ok(Some(News {
                package, source, ..
            })) => package.pin(client, name, source, diagnostics),
            Err(error) => Err(error),
        };
        client.checkpoint()?;
        match pin {
            Ok(mut pin) => {
                pin.alias_of = entry.alias_of.cloned();
                if let Some(source) = pin.source().filter(|source| *source != entry.source) {
                    followed.moved.insert(name.clone(), source.clone());
                }
                followed.pins.insert(name.clone(), pin);
            }
            Err(error) => {
                let error = error.about(Subject::Skill(name.to_string()));
                followed.lost.insert(name.clone(), error);
            }
        }
    }
    Ok(followed)
}

/// Moves each of `pins` that needs a lost skill with no pin to the `lost` ones.
fn lose_dependants(pins: &mut Pins, lost: &mut BTreeMap<Name, Error>, locked: &Pins) {
    let mut queue: Vec<Name> = lost.keys().cloned().collect();
    while let Some(dependency) = queue.pop() {
        if locked.contains_key(&dependency) {
            continue;
        }
        for name in dependants(pins, &dependency) {
            pins.remove(&name);
            let error = SyncError::LostDependency {
                dependants: vec![name.clone()],
                dependency: dependency.clone(),
            };
            lost.insert(name.clone(), error.into());
            queue.push(name);
        }
    }
}
