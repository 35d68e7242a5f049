//! Resolving one skill within its own registry, with no project around it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use skillpkg_index_format::{Dependencies, IndexFile, Name, Range, Release, Status};

use super::ResolveError;
use super::solver::{Offer, solve};
use crate::project::lockfile::Pin;
use crate::system::ScopeKind;
use crate::trust::repeats;

/// The releases that may be picked for each skill, highest first.
pub(crate) type Offered<'a> = BTreeMap<&'a Name, Vec<&'a Release>>;

/// The active releases that repeat no revoked one, highest first.
pub(crate) fn usable(file: &IndexFile) -> Vec<&Release> {
    let with_status = |status| file.releases.iter().filter(move |it| it.status == status);
    let mut releases: Vec<&Release> = with_status(Status::Active).collect();
    releases.retain(|it| !with_status(Status::Revoked).any(|revoked| repeats(it, revoked)));
    releases.sort_by_key(|release| Reverse(&release.version));
    releases
}

/// Whether a [`usable`] release is in `range`.
pub(crate) fn has_usable(file: &IndexFile, range: &Range) -> bool {
    usable(file).iter().any(|it| range.matches(&it.version))
}

/// The releases that `install NAME` would pick. It is `None` if none will do.
pub(crate) fn resolve_alone<'a>(name: &Name, offered: &Offered<'a>) -> Option<Vec<&'a Release>> {
    let wanted = Dependencies::from([(name.clone(), Range::any())]);
    let releases = |name: &Name| offered.get(name).cloned().unwrap_or_default();
    resolve(&wanted, releases, |_| true).ok()
}

/// The same for `install NAME@VERSION`. A dependency that is not in `offered` at all is left for
/// another registry to meet. The error has the skills whose requirements conflict.
pub(crate) fn resolve_release<'a>(
    release: &'a Release,
    offered: &Offered<'a>,
) -> Result<Vec<&'a Release>, Vec<Name>> {
    let range = Range::compatible_with(&release.version);
    let wanted = Dependencies::from([(release.name.clone(), range)]);
    let releases = |name: &Name| {
        if *name == release.name {
            return vec![release];
        }
        offered.get(name).cloned().unwrap_or_default()
    };
    resolve(&wanted, releases, |name| offered.contains_key(name))
}

fn resolve<'a>(
    wanted: &Dependencies,
    releases: impl Fn(&Name) -> Vec<&'a Release>,
    must_be_met: impl Fn(&Name) -> bool,
) -> Result<Vec<&'a Release>, Vec<Name>> {
    let candidate = |release: &Release| {
        let mut pin = Pin::of(release, "");
        pin.dependencies.retain(|name, _| must_be_met(name));
        pin
    };
    let mut offer = |name: &Name| {
        Ok(Offer {
            candidates: releases(name).into_iter().map(candidate).collect(),
            ..Offer::default()
        })
    };
    let pins = match solve(ScopeKind::Project, wanted, &mut offer) {
        Ok(pins) => pins,
        Err(ResolveError::Conflict(conflict)) => {
            return Err(conflict.unmet_skills().cloned().collect());
        }
        Err(ResolveError::Other(_)) => return Err(Vec::new()),
    };
    let release_of = |pin: &Pin| {
        let mut releases = releases(&pin.name).into_iter();
        releases.find(|it| it.version == pin.version)
    };
    Ok(pins.values().filter_map(release_of).collect())
}
