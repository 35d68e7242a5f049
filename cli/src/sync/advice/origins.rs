//! Skills that come from somewhere the user might not expect.

use std::path::PathBuf;

use skillpkg_registry::checkout;

use crate::project::Context;
use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::sources::origin::OriginChange;
use crate::sync::warnings::SyncWarning;
use crate::sync::{ChangeKind, Prepared, SyncReport};
use crate::system::paths::real;
use crate::system::{Diagnostics, ScopeKind};

/// Speaks of each skill that is installed or updated.
pub(in crate::sync) fn on_origins(
    prepared: &Prepared,
    report: &SyncReport,
    diagnostics: &mut Diagnostics,
) {
    let request = &prepared.request;
    let project = request.project;
    for change in &report.changes {
        let name = &change.name;
        if ![ChangeKind::Installed, ChangeKind::Updated].contains(&change.action) {
            continue;
        }
        let pin = &prepared.pins()[name];
        if let Some(old) = project.lockfile.pins.get(name)
            && let Some(change) = OriginChange::of_pins(request.registries, old, pin)
        {
            let pin = pin.clone();
            diagnostics.warn(SyncWarning::NewOrigin { pin, change });
        }
        if let Some(path) = outside_source(project.context, pin) {
            let outside = SyncWarning::OutsideSource {
                name: name.clone(),
                path,
            };
            // The user has just typed the place of a skill that the manifest does not have.
            if project.has(name) {
                diagnostics.warn(outside);
            } else {
                diagnostics.note(outside);
            }
        }
    }
}

/// Where a project's skill really is, if that is on this machine and not in the project's checkout.
fn outside_source(context: Context, pin: &Pin) -> Option<PathBuf> {
    let Context { machine, scope, .. } = context;
    let source = pin.source()?;
    let place = match source {
        _ if scope.kind == ScopeKind::User => return None,
        Source::Git { url, .. } => machine.address(url, &scope.folder).ok()?.path()?.to_owned(),
        Source::Zip { location, .. } if location.contains("://") => return None,
        Source::Zip { location, .. } | Source::Dir { location } => {
            machine.expand(location, &scope.folder)
        }
        Source::Site { .. } => return None,
    };
    let place = real(&place);
    // A repository of dotfiles is no project's checkout.
    let top = checkout::top(&scope.folder).filter(|top| !real(&machine.home).starts_with(top));
    if place.starts_with(top.unwrap_or(&scope.folder)) {
        return None;
    }
    Some(place.into_path())
}
