//! The sync for `enable`, `disable`, `link` and `unlink`. It resolves nothing, writes no shared file,
//! and touches only the skills that the user's new choices move.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use skillpkg_index_format::Name;

use super::confirm::pinned_patch;
use super::patching::Patches;
use super::report::{Change, ChangeKind};
use super::staging::Staging;
use super::{ChosenPins, Options, Prepared, Request, SetupHint, SyncReport};
use crate::project::activation::Activation;
use crate::project::placement::Placer;
use crate::project::roots::Roots;
use crate::project::{DryRun, Project};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::system::{Batch, Diagnostics, Result};

/// Makes the roots follow the wanted choices of `project`, which are about the skills `named`.
pub(crate) fn switch(
    project: &Project,
    named: &[Name],
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let targets = Roots::of(project).targets(diagnostics)?;
    let after = Activation::of(project);
    let before = Activation {
        choices: &project.choices.saved,
        ..after
    };
    let old_places = places(&Placer::new(project, &targets, before)?);
    let new_places = places(&Placer::new(project, &targets, after)?);
    let mut moved = BTreeSet::from_iter(named.iter().cloned());
    for (name, _) in old_places.symmetric_difference(&new_places) {
        moved.insert(name.clone());
    }

    let pins = project.lockfile.pins.clone();
    let mut patches = Patches::default();
    for pin in pins.values().filter(|pin| moved.contains(&pin.name)) {
        // A patch that cannot be used matters only if a folder has to be built.
        if pin.patch.is_some() || project.manifest.settings.patches.contains_key(&pin.name) {
            let patch = pinned_patch(project, pin);
            patches.pinned.insert(pin.name.clone(), patch);
        }
    }
    let registries = Registries::of_scope(project)?;
    let request = Request {
        project,
        registries: &registries,
        skills: project.manifest.skills.clone(),
        settings: project.manifest.settings.clone(),
        options: Options {
            dry_run,
            named: moved,
            only_switches: true,
            ..Options::default()
        },
    };
    let choice = ChosenPins {
        pins,
        replaced: BTreeMap::new(),
        patches,
        is_complete: true,
    };
    let staging = Staging::new(project.context, &targets.roots, dry_run, diagnostics)?;
    let (held, sources) = (BTreeSet::new(), &mut Sources::new(project.context));
    let attempt = request.attempt(choice, &held, &targets, &staging, sources, diagnostics)?;
    Batch::check("changed", attempt.plan.obstacles_of(&request.options.named))?;
    let prepared = Prepared {
        request,
        targets,
        staging,
        attempt,
        held,
        moved: BTreeMap::new(),
    };
    let mut report = prepared.commit(&project.manifest, SetupHint::Show, sources, diagnostics)?;
    report_switches(&mut report, before, after);
    Ok(report)
}

/// Each copy and link that agents load.
fn places(placer: &Placer) -> BTreeSet<(Name, PathBuf)> {
    let copies = placer
        .copies()
        .into_iter()
        .map(|it| (it.pin.name.clone(), it.folder));
    let links = placer.links().into_iter();
    let links = links.map(|it| (it.name.clone(), it.folder));
    copies.chain(links).collect()
}

/// Reports each skill that has gone on or off, even one with no folder to move, such as a bundle.
fn report_switches(report: &mut SyncReport, before: Activation, after: Activation) {
    let (was_off, is_off) = (before.off(), after.off());
    for pin in after.pins.values() {
        let kind = match (
            was_off.contains_key(&pin.name),
            is_off.contains_key(&pin.name),
        ) {
            (false, true) => ChangeKind::Disabled,
            (true, false) => ChangeKind::Enabled,
            _ => continue,
        };
        match report.changes.iter_mut().find(|it| it.name == pin.name) {
            // A link that is taken away or put back stays chosen.
            Some(change) => change.action = kind,
            None => report
                .changes
                .push(Change::new(kind, &pin.name, &pin.version)),
        }
    }
    report.changes.sort_by(|a, b| a.name.cmp(&b.name));
}
