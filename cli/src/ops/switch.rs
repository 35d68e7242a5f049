//! `enable`, `disable`, `link` and `unlink`: one person's choices of what loads in one checkout.

use std::path::Path;

use skillpkg_index_format::{Name, RECEIPT_FILE};

use super::errors::{SwitchError, SwitchWarning};
use crate::installed::InstalledError;
use crate::installed::scan::Installed;
use crate::installed::shadowing::View;
use crate::project::activation::Activation;
use crate::project::placement::Placer;
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project, Scope};
use crate::sync::{self, SyncReport};
use crate::system::copy::is_occupied;
use crate::system::paths::{RealPath, real};
use crate::system::{Diagnostics, Result, ScopeKind};

pub fn enable(
    context: Context,
    names: &[Name],
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let _lock = context.lock_if_needed(dry_run)?;
    let mut project = Project::load(context, diagnostics)?;
    for name in names {
        project.pin(name)?;
        project.choices.wanted.enabled.remove(name);
    }
    // A skill that is on without a choice goes on following the manifest, and its bundle.
    for name in names {
        if Activation::of(&project).off().contains_key(name) {
            project.choices.wanted.enabled.insert(name.clone(), true);
        }
    }
    sync::switch(&project, names, dry_run, diagnostics)
}

pub fn disable(
    context: Context,
    names: &[Name],
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let _lock = context.lock_if_needed(dry_run)?;
    let mut project = Project::load(context, diagnostics)?;
    for name in names {
        project.pin(name)?;
        project.choices.wanted.enabled.insert(name.clone(), false);
    }
    check_not_used_in_place(&project, names)?;
    let report = sync::switch(&project, names, dry_run, diagnostics)?;
    if dry_run == DryRun::No {
        warn_of_other_copies(&project, names, diagnostics);
    }
    Ok(report)
}

pub fn link(
    context: Context,
    path: &Path,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let folder = real(path);
    let skill = Installed::at(&folder).ok_or(InstalledError::NotASkill {
        path: path.to_owned(),
    })?;
    // Taking the lock writes in the project.
    check_outside(&folder, &real(&context.scope.private))?;
    let _lock = context.lock_unless(dry_run)?;
    let mut project = Project::load(context, diagnostics)?;
    for root in Roots::of(&project).targets(diagnostics)?.roots {
        check_outside(&folder, &root.real)?;
    }
    // A command with `-g` knows nothing of a project's links.
    let users_roots = project
        .agents
        .existing_roots(context.locations(), ScopeKind::User);
    for root in users_roots
        .iter()
        .chain([&Scope::user(context.machine).own_root()])
    {
        check_outside(&folder, &real(root))?;
    }
    let name = name_to_link(&project, &skill)?;
    check_not_used_in_place(&project, std::slice::from_ref(&name))?;
    project
        .choices
        .wanted
        .links
        .insert(name.clone(), folder.to_path_buf());
    let report = sync::switch(&project, std::slice::from_ref(&name), dry_run, diagnostics)?;

    if let Some(reason) = Activation::of(&project).off().remove(&name) {
        let name = name.clone();
        diagnostics.warn(InstalledError::Off { name, reason });
    }
    if folder.join("package.json").exists() && !folder.join("node_modules").exists() {
        diagnostics.hint(SwitchWarning::NoNodeModules { name, folder });
    }
    Ok(report)
}

pub fn unlink(
    context: Context,
    name: &Name,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<SyncReport> {
    let _lock = context.lock_unless(dry_run)?;
    let mut project = Project::load(context, diagnostics)?;
    if project.choices.wanted.links.remove(name).is_none() {
        return Err(SwitchError::NotLinked { name: name.clone() }.into());
    }
    sync::switch(&project, std::slice::from_ref(name), dry_run, diagnostics)
}

/// Fails if a working folder is in, or holds, one that skillpkg writes to.
fn check_outside(working: &RealPath, ours: &RealPath) -> Result<(), SwitchError> {
    if working.starts_with(ours) || ours.starts_with(working) {
        let (working, ours) = (working.to_path_buf(), ours.to_path_buf());
        return Err(SwitchError::Overlaps { working, ours });
    }
    Ok(())
}

/// The skill's own name, which agents will see, since nothing in its folder can be changed.
fn name_to_link(project: &Project, skill: &Installed) -> Result<Name> {
    let folder = skill.path.clone();
    if is_occupied(&folder.join(RECEIPT_FILE)) {
        return Err(SwitchError::HasReceipt { folder }.into());
    }
    let Some(name) = skill.skill.name.clone() else {
        return Err(SwitchError::NoName { folder }.into());
    };
    let pin = project.lockfile.pins.get(&name);
    if skill.skill.head.bundle || pin.is_some_and(|pin| pin.is_bundle) {
        return Err(InstalledError::Bundle { name }.into());
    }
    Ok(pin.map_or(name, |pin| pin.name.clone()))
}

fn check_not_used_in_place(project: &Project, names: &[Name]) -> Result<()> {
    // The sync says what is odd about the targets.
    let targets = Roots::of(project).targets(&mut Diagnostics::default())?;
    let placer = Placer::of(project, &targets)?;
    if let Some(name) = names.iter().find(|name| placer.is_used_in_place(name)) {
        let (name, folder) = (name.clone(), placer.sources[name].to_path_buf());
        return Err(SwitchError::UsedInPlace { name, folder }.into());
    }
    Ok(())
}

/// "Disabled" must not leave the user thinking that no agent has the skill.
fn warn_of_other_copies(project: &Project, names: &[Name], diagnostics: &mut Diagnostics) {
    let view = match View::own(Roots::of(project)) {
        Ok(view) => view,
        Err(error) => return diagnostics.warn(error),
    };
    for copy in view.roots.iter().flat_map(|root| &root.scanned.skills) {
        if let Some(name) = names.iter().find(|name| copy.is_named(name.as_str())) {
            let (name, folder) = (name.clone(), copy.path.clone());
            diagnostics.warn(SwitchWarning::OtherCopy { name, folder });
        }
    }
}
