//! Judging installed folders, for the commands that show or run them.

use rayon::prelude::*;

use super::{Freshness, NoRevocationNews, Trust, Verdict};
use crate::installed::locked::LockedCopies;
use crate::installed::receipt::Receipt;
use crate::installed::scan::Installed;
use crate::installed::shadowing::Group;
use crate::project::Project;
use crate::sources::registries::Registries;
use crate::system::{Diagnostics, Result};

/// Warns of each copy in `groups` that is revoked or cannot be judged, and of each winner that is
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

    let copies = groups.iter().flat_map(|group| &group.copies);
    let receipts = Receipt::distinct(
        copies
            .filter_map(|copy| copy.installed.receipt.as_ref())
            .collect(),
    );
    if receipts.is_empty() {
        return;
    }
    let registries = match Registries::with_users(project) {
        Ok(registries) => registries,
        Err(cause) => return diagnostics.warn(NoRevocationNews(cause)),
    };
    let trust = Trust::new(project, &registries);
    let verdicts: Vec<Verdict> = receipts
        .par_iter()
        .with_min_len(8)
        .map(|receipt| trust.copy(receipt))
        .collect();
    for verdict in verdicts {
        verdict.warn(diagnostics);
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
        match Trust::new(project, &registries).pin(pin, Freshness::LastAccepted) {
            Verdict::Refused(refusal) if refusal.is_revocation() => return Err(refusal.into()),
            Verdict::Unknown(doubt) => return Err(doubt.into()),
            // The pin is not what will be used, and `install` says what else is wrong with it.
            Verdict::Allowed | Verdict::Warning(_) | Verdict::Refused(_) => {}
        }
    }
    locked.unlocked(typed)
}

/// Fails unless code from `copy` may run. A folder without a receipt is the user's own.
pub(crate) fn require_usable(
    project: &Project,
    copy: &Installed,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let Some(receipt) = &copy.receipt else {
        return Ok(());
    };
    let registries = Registries::with_users(project)?;
    Trust::new(project, &registries)
        .copy(receipt)
        .require(diagnostics)
}
