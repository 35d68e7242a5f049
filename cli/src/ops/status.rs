//! `yank` and `revoke`: change the status of a release.

use std::collections::BTreeMap;

use serde::Serialize;
use skillpkg_index_format::{IndexFile, Name, Release, Status, Version};
use skillpkg_registry::publish::would_change;

use super::Confirm;
use super::errors::StatusWarning;
use crate::project::{Context, DryRun, Project};
use crate::sources::registries::{ConfiguredRegistry, Registries};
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
    let dry_run = request.dry_run == DryRun::Yes;
    let reason = request.reason.as_deref();
    let index = target.current(&name)?;
    let now = index.status(&version);
    let is_final = now == Some(Status::Revoked) && status != Status::Revoked;
    let mut effects = Vec::new();
    if let Some(release) = index.get(&version)
        && ![status, Status::Revoked].contains(&release.status)
        && status != Status::Active
    {
        effects = effects_on_others(target, &index, release, status)?;
    }
    if let Some(confirm) = request.confirm
        && status == Status::Revoked
        && now.is_some_and(|now| now != status)
        && !dry_run
    {
        let facts: Vec<_> = effects
            .drain(..)
            .map(|it| it.describe(context.machine))
            .collect();
        let question = format!("Revoke {name} {version} on every machine? This cannot be undone");
        confirm(&facts, &question)?;
    }
    let changed = if dry_run && now.is_some() && !is_final {
        would_change(&index, &version, status, reason)
    } else {
        // A release that is missing or revoked cannot be changed, and the registry says why.
        target
            .registry
            .set_status(&name, &version, status, reason)?
    };
    for effect in effects {
        diagnostics.warn(effect);
    }
    if !dry_run {
        marketplace::update_branch(&target.registry, std::slice::from_ref(&name), diagnostics);
        // So that this machine need not wait to hear its own news.
        target.registry.refresh_all(false)?;
    }
    Ok(StatusReport {
        name,
        version,
        status,
        changed,
        dry_run,
    })
}

/// Whom else it concerns when `release` gets `status`.
fn effects_on_others(
    target: &ConfiguredRegistry,
    index: &IndexFile,
    release: &Release,
    status: Status,
) -> Result<Vec<StatusWarning>> {
    let name = &release.name;
    let mut others: Vec<&Release> = index.releases.iter().rev().collect();
    others.retain(|other| other.status != Status::Revoked && other.version != release.version);
    let mut effects = Vec::new();
    if status == Status::Revoked {
        let twins = others.iter().filter(|other| other.tree == release.tree);
        let (later, earlier): (Vec<&Release>, Vec<&Release>) =
            twins.partition(|twin| repeats(twin, release));
        for (twins, are_refused) in [(later, true), (earlier, false)] {
            if !twins.is_empty() {
                effects.push(StatusWarning::SameContent {
                    name: name.clone(),
                    versions: twins.iter().map(|twin| twin.version.clone()).collect(),
                    are_refused,
                });
            }
        }
        others.retain(|other| !repeats(other, release));
    }
    others.retain(|other| other.status == Status::Active);

    // Each skill's releases come lowest first, so the highest one that needs it stays.
    let mut dependants = BTreeMap::new();
    for dependant in target.registry.dependants(name)? {
        if dependant.dependencies[name].matches(&release.version) {
            dependants.insert(dependant.name.clone(), dependant);
        }
    }
    let (served, stranded): (Vec<Release>, Vec<Release>) =
        dependants.into_values().partition(|dependant| {
            let range = &dependant.dependencies[name];
            others.iter().any(|other| range.matches(&other.version))
        });
    for (dependants, has_alternative) in [(stranded, false), (served, true)] {
        if !dependants.is_empty() {
            effects.push(StatusWarning::Dependants {
                name: name.clone(),
                dependants,
                has_alternative,
            });
        }
    }
    Ok(effects)
}
