//! What is not in the roots although it is locked, and what is there in its place.

use skillpkg_index_format::Name;

use crate::installed::InstalledError;
use crate::project::activation::Off;
use crate::project::placement::{Caveat, Placer, caveats};
use crate::sync::stage::Outcome;
use crate::sync::{ChangeKind, LockMode, Prepared, SyncReport};
use crate::system::{Diagnostics, Severity};

pub(in crate::sync) fn on_placement(
    prepared: &Prepared,
    placer: &Placer,
    report: &SyncReport,
    diagnostics: &mut Diagnostics,
) {
    let request = &prepared.request;
    let mut touched = Vec::from_iter(&request.options.named);
    touched.extend(report.changes.iter().map(|change| &change.name));
    let only_switches = request.options.only_switches;
    for caveat in caveats(request.project, placer, &prepared.targets.agents) {
        let is_touched = touched.iter().any(|name| caveat.is_about(name));
        match caveat {
            Caveat::Linked { .. } if request.options.lockfile == LockMode::Locked => {
                diagnostics.problem(caveat)
            }
            Caveat::Linked { .. } if only_switches => {}
            // That is by someone's choice, and need not be said on every run.
            Caveat::WithoutDependency { .. } if !is_touched => {}
            _ if only_switches && !is_touched => {}
            _ if caveat.severity() == Severity::Note => diagnostics.note(caveat),
            _ => diagnostics.warn(caveat),
        }
    }
    let is_new = |name: &Name| {
        let mut changes = report.changes.iter();
        changes.any(|it| it.name == *name && it.action == ChangeKind::Installed)
    };
    for (name, reason) in placer.off() {
        let is_asked_for =
            request.options.named.contains(name) || (is_new(name) && reason == Off::OptIn);
        if is_asked_for && !only_switches && reason != Off::OtherAgents {
            let name = name.clone();
            diagnostics.note(InstalledError::Off { name, reason });
        }
    }
    for folder in prepared.attempt.staged.values() {
        if let Outcome::Copied(copied) = &folder.outcome {
            diagnostics.warn(copied.clone());
        }
    }
}
