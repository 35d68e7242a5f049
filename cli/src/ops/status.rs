//! `yank` and `revoke`: change the status of a release.

use std::collections::BTreeMap;

use serde::Serialize;
use skillpkg_index_format::{IndexFile, Name, Release, Status, Version};
use skillpkg_registry::publish::would_change;

use super::Confirm;
use super::errors::{StatusError, StatusWarning};
use crate::project::{Context, DryRun, Project};
use crate::sources::registries::{ConfiguredRegistry, Registries, RegistryFlag};
use crate::sync::marketplace;
use crate::system::{Diagnostic, Diagnostics, Result};
use crate::trust::repeats;

pub struct SetStatus<'a> {
    pub name: Name,
    pub version: Version,
    pub status: Status,
    pub reason: Option<String>,
    /// The first that has the name, if `None`.
    pub registry: Option<String>,
    pub dry_run: DryRun,
    /// Who is asked before a revocation, if anyone is.
    pub confirm: Option<Confirm<'a>>,
}

#[derive(Serialize)]
pub struct StatusReport {
    pub name: Name,
    pub version: Version,
    pub status: Status,
    pub changed: bool,
    pub dry_run: bool,
}

pub fn set_status(
    context: Context,
    request: SetStatus,
    diagnostics: &mut Diagnostics,
) -> Result<StatusReport> {
    let SetStatus {
        name,
        version,
        status,
        ..
    } = request;
    let project = Project::load(context, diagnostics)?;
    let mut registries = Registries::with_users(&project)?;
    let target = registries.holder_of(&name, request.registry.as_deref(), diagnostics)?;
    let target = registries.named(&target)?;
    target.registry.require_writable()?;
    let dry_run = request.dry_run == DryRun::Yes;
    let reason = request.reason.as_deref();
    let index = target.current(&name)?;
    let old_status = status_to_change(target, &index, &name, &version, status)?;
    let is_withdrawal = status != old_status && status != Status::Active;
    let mut effects = Vec::new();
    if is_withdrawal && let Some(release) = index.get(&version) {
        effects = effects_on_others(target, &index, release, status)?;
    }
    if let Some(confirm) = request.confirm
        && is_withdrawal
        && status == Status::Revoked
        && !dry_run
    {
        let facts: Vec<_> = effects
            .drain(..)
            .map(|it| it.describe(context.machine))
            .collect();
        let question = format!("Revoke {name} {version} on every machine? This cannot be undone");
        confirm(&facts, &question)?;
    }
    let changed = if dry_run {
        would_change(&index, &version, status, reason)
    } else {
        target
            .registry
            .set_status(&name, &version, status, reason)?
    };
    for effect in effects {
        diagnostics.warn(effect);
    }
    if !dry_run {
        marketplace::update_branch(&target.registry, std::slice::from_ref(&name), diagnostics);
        // So that this machine's index has the change at once.
        if let Err(error) = target.registry.refresh_all(false) {
            diagnostics.warn(target.error(error));
        }
    }
    Ok(StatusReport {
        name,
        version,
        status,
        changed,
        dry_run,
    })
}

/// The status that a release has now, if it may get `new`. The registry checks that again as it
/// writes, but a dry run and the question must not depend on a write.
fn status_to_change(
    target: &ConfiguredRegistry,
    index: &IndexFile,
    name: &Name,
    version: &Version,
    new: Status,
) -> Result<Status> {
    let (name, version) = (name.clone(), version.clone());
    match index.status(&version) {
        Some(Status::Revoked) if new != Status::Revoked => {
            Err(StatusError::AlreadyRevoked { name, version }.into())
        }
        Some(old) => Ok(old),
        None => {
            let error = StatusError::NoSuchRelease {
                name,
                version,
                address: target.registry.address().to_string(),
                registry: RegistryFlag::of(target),
            };
            Err(error.into())
        }
    }
}

/// Whom else it concerns when `release` gets `status`.
fn effects_on_others(
    target: &ConfiguredRegistry,
    index: &IndexFile,
    release: &Release,
    status: Status,
) -> Result<Vec<StatusWarning>> {
    let mut others: Vec<&Release> = index.releases.iter().rev().collect();
    others.retain(|other| other.status != Status::Revoked && other.version != release.version);
    let mut effects = Vec::new();
    if status == Status::Revoked {
        effects = effects_on_same_content(release, &others);
        others.retain(|other| !repeats(other, release));
    }
    others.retain(|other| other.status == Status::Active);
    effects.extend(effects_on_dependants(target, release, &others)?);
    Ok(effects)
}

fn effects_on_same_content(revoked: &Release, others: &[&Release]) -> Vec<StatusWarning> {
    let (mut later, mut earlier) = (Vec::new(), Vec::new());
    for other in others {
        if repeats(other, revoked) {
            later.push(other.version.clone());
        } else if other.tree == revoked.tree {
            earlier.push(other.version.clone());
        }
    }
    let mut effects = Vec::new();
    if !later.is_empty() {
        effects.push(StatusWarning::SameContent {
            name: revoked.name.clone(),
            versions: later,
            are_refused: true,
        });
    }
    if !earlier.is_empty() {
        effects.push(StatusWarning::SameContent {
            name: revoked.name.clone(),
            versions: earlier,
            are_refused: false,
        });
    }
    effects
}

/// `alternatives` are the releases of the same skill that can still be installed.
fn effects_on_dependants(
    target: &ConfiguredRegistry,
    release: &Release,
    alternatives: &[&Release],
) -> Result<Vec<StatusWarning>> {
    let name = &release.name;
    // Each skill's releases come lowest first, so the highest one that needs it stays.
    let mut dependants = BTreeMap::new();
    for dependant in target.registry.dependants(name)? {
        if dependant.dependencies[name].matches(&release.version) {
            dependants.insert(dependant.name.clone(), dependant);
        }
    }
    let (with_alternative, without_alternative): (Vec<Release>, Vec<Release>) =
        dependants.into_values().partition(|dependant| {
            let range = &dependant.dependencies[name];
            alternatives.iter().any(|it| range.matches(&it.version))
        });
    let mut effects = Vec::new();
    if !without_alternative.is_empty() {
        effects.push(StatusWarning::Dependants {
            name: name.clone(),
            dependants: without_alternative,
            has_alternative: false,
        });
    }
    if !with_alternative.is_empty() {
        effects.push(StatusWarning::Dependants {
            name: name.clone(),
            dependants: with_alternative,
            has_alternative: true,
        });
    }
    Ok(effects)
}
