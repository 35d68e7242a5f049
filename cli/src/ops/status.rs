//! `yank` and `revoke`: change the status of a release.

use serde::Serialize;
use skillpkg_index_format::{Name, Status, Version};

use crate::project::{Context, DryRun, Project};
use crate::sources::registries::Registries;
use crate::system::{Diagnostics, Result};

pub struct SetStatus {
    pub name: Name,
    pub version: Version,
    pub status: Status,
    pub reason: Option<String>,
    /// The first that has the name, if `None`.
    pub registry: Option<String>,
    pub dry_run: DryRun,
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
    let chosen = registries.choose_for_writing(request.registry.as_deref(), diagnostics)?;
    let target = if request.registry.is_some() {
        registries.named(&chosen)?
    } else {
        let first = registries.first_with(&name)?;
        first.ok_or_else(|| registries.not_found(&name))?.0
    };
    let dry_run = request.dry_run == DryRun::Yes;
    let changed = match target.current(&name)?.status(&version) {
        Some(now @ (Status::Active | Status::Yanked)) if dry_run => now != status,
        // A release that is missing or revoked cannot be changed, and the registry says why.
        _ => {
            let reason = request.reason.as_deref();
            target
                .registry
                .set_status(&name, &version, status, reason)?
        }
    };
    if !dry_run {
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
