//! Pinning the skills that have a source, before the resolver chooses the rest.

use std::collections::BTreeMap;

use skillpkg_index_format::Name;

use super::errors::SyncError;
use super::resolve::Preferences;
use crate::project::Project;
use crate::project::lockfile::{Pins, dependants};
use crate::project::manifest::{Requirements, Source};
use crate::sources::{Entry, News, Sources};
use crate::system::{Diagnostics, Error, Result, Subject};

#[derive(Default)]
pub(super) struct Followed {
    /// The pins that differ from the lockfile's.
    pub pins: Pins,
    /// The source that a skill's entry needs, now that the skill has moved.
    pub moved: BTreeMap<Name, Source>,
    /// The skills whose sources cannot be read, or no longer have them.
    pub lost: BTreeMap<Name, Error>,
}

/// A folder is followed as it changes. Any other source is read only if it has no pin, or if
/// `preferences` unlock it.
pub(super) fn follow(
    project: &Project,
    skills: &Requirements,
    preferences: &Preferences,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Result<Followed> {
    let mut due = Vec::new();
    for (name, requirement) in skills {
        let Some(source) = requirement.source() else {
            continue;
        };
        let pin = project.lockfile.pins.get(name);
        let pin = pin.filter(|pin| pin.source() == Some(source));
        let is_settled = pin.is_some()
            && !preferences.unlock.contains(name)
            && !matches!(source, Source::Dir { .. });
        if !is_settled && !preferences.fixed.contains_key(name) {
            due.push(Entry { name, source, pin });
        }
    }
    let client = project.context.client;
    let mut followed = Followed::default();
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
            Ok(pin) => {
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
pub(super) fn lose_dependants(pins: &mut Pins, lost: &mut BTreeMap<Name, Error>, locked: &Pins) {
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
