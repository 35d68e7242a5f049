//! `publish`: add releases to a registry, all in one push.

mod candidate;
mod from_lock;
mod history;
mod notes;
mod origin;
mod review;
mod uploads;
mod version;

use std::path::PathBuf;

use serde::Serialize;
use skillpkg_index_format::{Digest, Name, Version};
pub use skillpkg_registry::publish::Outcome;
use skillpkg_registry::publish::{Upload, judge};

pub use version::Bump;

use self::candidate::Candidate;
use self::uploads::Uploads;
use super::Confirm;
use super::errors::PublishWarning;
use crate::project::{Context, DryRun, Project};
use crate::skill::compare::Difference;
use crate::sources::packing::{Selection, pack_selected};
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::sync::marketplace;
use crate::system::{Diagnostic, Diagnostics, Result};
use crate::trust::sign;

pub struct Publish<'a> {
    /// With no paths, it is about the skills in the lockfile.
    pub selection: Selection,
    pub registry: Option<String>,
    pub bump: Option<Bump>,
    /// For each new release, in place of what its changelog says.
    pub notes: Option<String>,
    /// Whether to report what the new releases change.
    pub diff: bool,
    /// An SSH key, or the public half of one that is in the agent.
    pub sign: Option<PathBuf>,
    /// Whether an installed copy may undo newer releases.
    pub force: bool,
    /// Who is asked before a skill is replaced by one from elsewhere, if anyone is.
    pub confirm: Option<Confirm<'a>>,
    pub keep_going: bool,
    pub dry_run: DryRun,
}

impl Publish<'_> {
    fn is_from_lock(&self) -> bool {
        self.selection.paths.is_empty()
    }
}

#[derive(Serialize)]
pub struct PublishReport {
    pub dry_run: bool,
    pub registry: String,
    pub releases: Vec<Published>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differences: Option<Vec<Difference>>,
}

#[derive(Serialize)]
pub struct Published {
    pub name: Name,
    pub version: Version,
    pub outcome: Outcome,
    pub sha256: Digest,
    pub size: u64,
    pub tree: Digest,
    pub left_out: Vec<String>,
}

pub fn publish(
    context: Context,
    request: &Publish,
    diagnostics: &mut Diagnostics,
) -> Result<PublishReport> {
    notes::check_length(request.notes.as_deref().unwrap_or_default())?;
    let project = Project::load(context, diagnostics)?;
    let mut registries = Registries::with_users(&project)?;
    let target = registries.choose_for_writing(request.registry.as_deref(), diagnostics)?;
    let target = registries.named(&target)?;
    target.registry.require_writable()?;

    let mut problems = Vec::new();
    let selection = &request.selection;
    let skills = if request.is_from_lock() {
        from_lock::pack_locked(
            &project,
            &registries,
            target,
            selection,
            &mut problems,
            diagnostics,
        )?
    } else {
        let packed = pack_selected(context, selection, &mut problems, diagnostics)?;
        packed.into_iter().map(Candidate::from).collect()
    };
    target.refresh(&[])?;
    let mut uploads = Uploads::new(context.client, &registries, target, request, problems)?;
    uploads.add_all(skills, diagnostics)?;
    uploads.drop_unsatisfied()?;
    uploads.settle_problems(diagnostics)?;
    if request.is_from_lock() {
        uploads.warn_of_other_dependencies(diagnostics);
    }

    let mut differences = None;
    if request.diff {
        differences = Some(review::differences(target, &uploads.ready)?);
    }
    let to_confirm = uploads.take_to_confirm();
    match request.confirm {
        Some(confirm) if !to_confirm.is_empty() && request.dry_run == DryRun::No => {
            let facts = to_confirm.iter().map(|it| it.describe(context.machine));
            confirm(&Vec::from_iter(facts), "Publish anyway?")?;
        }
        _ => to_confirm.into_iter().for_each(|it| diagnostics.warn(it)),
    }
    if let Some(key) = &request.sign {
        sign(context, key, &mut uploads.ready)?;
    } else if target.entry.signers.is_some() {
        let registry = target.name().to_owned();
        diagnostics.warn(PublishWarning::Unsigned { registry });
    }
    let outcomes = match request.dry_run {
        DryRun::No => target.registry.publish(&uploads.ready)?,
        DryRun::Yes => predict(target, &uploads.ready)?,
    };
    if request.dry_run == DryRun::No {
        let names = uploads.ready.iter().map(|it| it.release.name.clone());
        marketplace::update_branch(&target.registry, &Vec::from_iter(names), diagnostics);
    }
    Ok(PublishReport {
        dry_run: request.dry_run == DryRun::Yes,
        registry: target.registry.address().to_string(),
        releases: uploads.report(outcomes),
        differences,
    })
}

fn predict(target: &ConfiguredRegistry, uploads: &[Upload]) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for Upload { release, .. } in uploads {
        outcomes.push(judge(&target.registry.index(&release.name)?, release)?);
    }
    Ok(outcomes)
}
