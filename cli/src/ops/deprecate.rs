//! `deprecate`: retire a skill, which stays installable, and name its successor.

use serde::Serialize;
use skillpkg_index_format::{Deprecation, Name};

use super::errors::DeprecateError;
use crate::project::{Context, DryRun, Project};
use crate::sources::registries::{LookupError, Registries, RegistryFlag};
use crate::system::{Diagnostics, Result};

pub struct Deprecate {
    pub name: Name,
    /// `None` takes a deprecation back.
    pub deprecation: Option<Deprecation>,
    /// The first that has the name, if `None`.
    pub registry: Option<String>,
    pub dry_run: DryRun,
}

#[derive(Serialize)]
pub struct DeprecateReport {
    pub name: Name,
    pub deprecated: Option<Deprecation>,
    pub changed: bool,
    pub dry_run: bool,
}

pub fn deprecate(
    context: Context,
    request: Deprecate,
    diagnostics: &mut Diagnostics,
) -> Result<DeprecateReport> {
    let Deprecate {
        name, deprecation, ..
    } = request;
    let project = Project::load(context, diagnostics)?;
    let mut registries = Registries::with_users(&project)?;
    let target = registries.holder_of(&name, request.registry.as_deref(), diagnostics)?;
    let target = registries.named(&target)?;
    target.registry.require_writable()?;
    let index = target.current(&name)?;
    if index.is_empty() {
        return Err(LookupError::not_in(target, &name).into());
    }
    if let Some(deprecation) = &deprecation {
        check(&name, deprecation, &registries)?;
    }
    let mut changed = index.deprecation() != deprecation.as_ref();
    if request.dry_run == DryRun::No {
        changed = target
            .registry
            .set_deprecation(&name, deprecation.as_ref())?;
        // So that this machine's index has the change at once.
        if let Err(error) = target.registry.refresh_all(false) {
            diagnostics.warn(target.error(error));
        }
    }
    Ok(DeprecateReport {
        name,
        deprecated: deprecation,
        changed,
        dry_run: request.dry_run == DryRun::Yes,
    })
}

/// Everyone who has the skill will be told to use its successor, so that must be possible.
fn check(name: &Name, deprecation: &Deprecation, registries: &Registries) -> Result<()> {
    if deprecation.reason.trim().is_empty() {
        return Err(DeprecateError::NoReason.into());
    }
    let Some(successor) = deprecation.successor.clone() else {
        return Ok(());
    };
    if successor == *name {
        return Err(DeprecateError::OwnSuccessor(successor).into());
    }
    let found = registries.first_with(&successor)?;
    let Some((registry, index)) = found.filter(|(_, index)| index.latest().is_some()) else {
        return Err(DeprecateError::NoSuccessor(successor).into());
    };
    if index.deprecation().is_some() {
        let registry = RegistryFlag::of(registry);
        return Err(DeprecateError::DeprecatedSuccessor(successor, registry).into());
    }
    Ok(())
}
