//! Judging installed folders, for the commands that show or run them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::errors::{Doubt, UnreadableReceipt};
use super::{Freshness, NoRevocationNews, Trust, Verdict, facts_of};
use crate::installed::locked::LockedCopies;
use crate::installed::owner::Owners;
use crate::installed::receipt::Receipt;
use crate::installed::scan::Installed;
use crate::installed::shadowing::Group;
use crate::project::{Context, Project, Scope};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::system::{Diagnostics, Result, ScopeKind};

/// Warns of each copy in `groups` that may not be used or cannot be judged, and of each winner that is
/// shown in place of a locked release that is not installed.
pub(crate) fn warn_about_copies(
    project: &Project,
    groups: &[Group],
    diagnostics: &mut Diagnostics,
) {
    let locked = LockedCopies::of(project);
    for group in groups {
        locked.warn_if_other(group.winner(), diagnostics);
    }
    let members = groups.iter().flat_map(|group| &group.copies);
    let mut copies: Vec<&Installed> = members.map(|member| member.installed).collect();
    copies.retain(|copy| !copy.is_hand_made());
    if copies.is_empty() {
        return;
    }
    match Registries::with_users(project) {
        Ok(registries) => {
            for (_, verdict) in judge_copies(project, &registries, copies) {
                verdict.warn(diagnostics);
            }
        }
        Err(cause) => diagnostics.warn(NoRevocationNews(cause)),
    }
}

/// The copies that `run` and `setup` mean by what was typed. A locked skill whose folder went
/// because it is revoked is refused, so that no other copy of its name takes its place.
pub(crate) fn copies_to_use(project: &Project, typed: &str) -> Result<Vec<Installed>> {
    let locked = LockedCopies::of(project);
    if let Some(pin) = locked.pin(typed) {
        let copies = locked.managed(pin)?;
        if !copies.is_empty() {
            return Ok(copies);
        }
        let registries = Registries::of_scope(project)?;
        match Trust::new(project, &registries).pin_without_policies(pin, Freshness::LastAccepted) {
            Verdict::Refused(refusal) if refusal.is_revocation() => return Err(refusal.into()),
            Verdict::Unknown(doubt) => return Err(doubt.into()),
            // The pin is not what will be used, and `install` says what else is wrong with it.
            Verdict::Allowed | Verdict::Warning(_) | Verdict::Refused(_) => {}
        }
    }
    locked.by_path_or_name(typed)
}

/// Fails unless code from `copy` may run.
pub(crate) fn require_usable(
    project: &Project,
    copy: &Installed,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    if copy.is_hand_made() {
        return Ok(());
    }
    for (_, verdict) in judge_copies(project, &Registries::with_users(project)?, [copy]) {
        verdict.require(diagnostics)?;
    }
    Ok(())
}

/// A name and a verdict for each release among `copies`.
///
/// | the copy | it is judged by |
/// |---|---|
/// | has no receipt | nothing: it is the user's own |
/// | has a receipt that cannot be read | nothing: its verdict is unknown |
/// | is in a project that is not this scope | that project's registries, and the user's |
/// | is the user's, where there is a policy | the user's scope, whose lockfile says where it is from |
/// | is any other | `registries` |
pub(crate) fn judge_copies<'c>(
    project: &Project,
    registries: &Registries,
    copies: impl IntoIterator<Item = &'c Installed>,
) -> Vec<(String, Verdict)> {
    let mut verdicts = Vec::new();
    let mut by_owner: BTreeMap<Option<Owner>, Vec<&Receipt>> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    let owners = Owners::new(project.context);
    for copy in copies {
        if let Some(receipt) = &copy.receipt {
            let owner = other_scope(project, &owners, copy);
            let release = (&receipt.name, &receipt.version, receipt.tree, receipt.scope);
            if seen.insert((owner.clone(), release)) {
                by_owner.entry(owner).or_default().push(receipt);
            }
        } else if let Some(cause) = UnreadableReceipt::of(copy) {
            let doubt = Doubt::of_unknown_release(&copy.name, cause);
            verdicts.push((copy.name.clone(), Verdict::Unknown(doubt)));
        }
    }
    for (owner, receipts) in by_owner {
        let found = match owner {
            None => judge_all(project, registries, &receipts),
            Some(Owner::User) => judge_users(project, registries, &receipts),
            Some(Owner::Project(folder)) => judge_in(
                project.context.in_project(&Scope::project_at(&folder)),
                &receipts,
            ),
        };
        let names = receipts.iter().map(|receipt| receipt.name.to_string());
        verdicts.extend(names.zip(found));
    }
    verdicts
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    User,
    Project(PathBuf),
}

/// The scope that must judge a copy, unless `project` can.
fn other_scope(project: &Project, owners: &Owners, copy: &Installed) -> Option<Owner> {
    let scope = project.context.scope;
    if scope.kind == ScopeKind::Project && copy.path.starts_with(&scope.folder) {
        return None;
    }
    if owners.scope_of(copy) != Some(ScopeKind::User) {
        return Scope::project_around(&copy.path).map(|scope| Owner::Project(scope.folder));
    }
    if scope.kind == ScopeKind::Project && !project.policies.is_empty() {
        return Some(Owner::User);
    }
    None
}

/// The project's registries can revoke the user's copies too. Its policy is not about them.
fn judge_users(project: &Project, registries: &Registries, receipts: &[&Receipt]) -> Vec<Verdict> {
    let scope = &Scope::user(project.context.machine);
    let own = judge_in(
        Context {
            scope,
            ..project.context
        },
        receipts,
    );
    let trust = Trust::new(project, registries);
    let both = receipts.iter().zip(own);
    both.map(|(receipt, own)| match trust.copy(receipt) {
        Verdict::Allowed | Verdict::Warning(_) => own,
        against => against,
    })
    .collect()
}

fn judge_in(context: Context, receipts: &[&Receipt]) -> Vec<Verdict> {
    // What is odd about that scope's manifest is for a command that is run there to say.
    let verdicts = Project::load(context, &mut Diagnostics::default()).and_then(|project| {
        let registries = Registries::with_users(&project)?;
        Ok(judge_all(&project, &registries, receipts))
    });
    verdicts.unwrap_or_else(|cause| {
        let doubt = |it: &&Receipt| Doubt::new(&it.name, &it.version, cause.clone());
        receipts.iter().map(doubt).map(Verdict::Unknown).collect()
    })
}

fn judge_all(project: &Project, registries: &Registries, receipts: &[&Receipt]) -> Vec<Verdict> {
    let trust = Trust::new(project, registries);
    let pins = receipts.iter().filter_map(|receipt| trust.pin_of(receipt));
    let facts = facts_of(project, pins, &mut Sources::new(project.context));
    let trust = trust.with_facts(&facts);
    let receipts = receipts.par_iter().with_min_len(8);
    receipts.map(|receipt| trust.copy_to_use(receipt)).collect()
}
