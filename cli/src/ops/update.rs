//! `update`: move pins forward, and as little else as possible.

use serde::Serialize;
use skillpkg_index_format::{Name, Range};

use super::diff::{self, Difference};
use crate::project::manifest::Requirement;
use crate::project::state::CheckoutState;
use crate::sources::Sources;
use crate::sync::choose::{self, Preferences};
use crate::sync::{InstallReport, Options, Outcome, Road};
use crate::{Code, Context, Error, Result};

pub struct Update {
    /// All skills, if empty.
    pub names: Vec<Name>,
    /// Whether to go past the manifest's ranges, and raise them.
    pub latest: bool,
    pub diff: bool,
    pub force: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct UpdateReport {
    #[serde(flatten)]
    pub install: InstallReport,
    pub differences: Vec<Difference>,
}

pub fn update(context: Context, request: &Update) -> Result<UpdateReport> {
    let (mut workspace, _lock) = context.open(request.dry_run)?;
    let (old, manifest) = (workspace.lockfile.pins.clone(), workspace.manifest.clone());
    if let Some(name) = request
        .names
        .iter()
        .find(|name| !old.contains_key(*name) && !manifest.skills.contains_key(*name))
    {
        return Err(workspace.not_here(name));
    } else if !manifest.exists() {
        return Err(Error::new(
            Code::NotFound,
            "there is no skillpkg.toml here, so there is nothing to update",
        )
        .hint("`-g` chooses the user's scope"));
    }
    let all = || old.keys().chain(manifest.skills.keys()).cloned().collect();
    let unlock =
        if request.names.is_empty() { all() } else { request.names.iter().cloned().collect() };
    let mut preferences = Preferences { unlock, ..Preferences::default() };
    for name in preferences
        .unlock
        .iter()
        .filter(|name| request.latest && manifest.skills.contains_key(*name))
    {
        // A locked pre-release must not fall back to the last stable release.
        let onward = old.get(name).and_then(|pin| format!("* || >={}", pin.version).parse().ok());
        preferences.ranges.insert(name.clone(), onward.unwrap_or_else(Range::any));
    }
    let (registries, mut sources) = (workspace.registries(false)?, Sources::new(context));
    let mut held = Vec::new();
    loop {
        workspace.manifest = manifest.clone();
        let pins = match choose::choose(&workspace, &registries, &mut sources, &preferences) {
            Err(_) if !held.is_empty() => old.clone(),
            // A revoked release with no successor keeps its pin, to be reported, and the rest go on.
            Err(error) if error.said().code == Code::Revoked => {
                let stuck = old.values().find(|pin| {
                    !preferences.fixed.contains_key(&pin.name)
                        && error.said().text.contains(&format!("{pin} was revoked"))
                });
                let pin = stuck.ok_or(error)?;
                preferences.fixed.insert(pin.name.clone(), pin.clone());
                continue;
            }
            pins => pins?,
        };
        let raise =
            |(name, requirement): (&Name, &Requirement)| match (requirement, pins.get(name)?) {
                (Requirement::Release { range, registry }, pin) if !range.matches(&pin.version) => {
                    Some((
                        name.clone(),
                        Requirement::Release {
                            range: Range::compatible_with(&pin.version),
                            registry: registry.clone(),
                        },
                    ))
                }
                _ => None,
            };
        workspace.manifest.set_skills(
            &manifest
                .skills
                .iter()
                .filter(|_| request.latest)
                .filter_map(raise)
                .collect::<Vec<_>>(),
        )?;
        for (pin, before) in pins
            .values()
            .filter_map(|pin| Some((pin, old.get(&pin.name)?)))
            .filter(|(pin, before)| pin.registry().is_some() && pin.version < before.version)
        {
            context.client.note(crate::Note::warning(format!(
                "{pin} is older than {}, which can no longer be picked",
                before.version
            )));
        }
        let differences = match request.diff {
            true => diff::between_pins(&workspace, &registries, &mut sources, &old, &pins)?,
            false => Vec::new(),
        };
        let named = request
            .names
            .iter()
            .filter(|name| !preferences.fixed.contains_key(*name))
            .cloned()
            .collect();
        let options =
            Options { dry_run: request.dry_run, force: request.force, named, ..Options::default() };
        let state = CheckoutState::load(context.scope)?;
        match (Road {
            workspace: &workspace,
            registries: &registries,
            sources: &mut sources,
            state,
            options,
        })
        .attempt(&pins)?
        {
            Outcome::Done(mut install) => {
                install.problems.extend(held);
                return Ok(UpdateReport { install, differences });
            }
            // A skill whose folder cannot follow keeps its old pin, and the rest go on.
            Outcome::Blocked(obstacles) => {
                for (name, error) in obstacles {
                    match old.get(&name).filter(|_| !preferences.fixed.contains_key(&name)) {
                        Some(pin) => drop(preferences.fixed.insert(name, pin.clone())),
                        None => return Err(error),
                    }
                    held.push(error);
                }
            }
        }
    }
}
