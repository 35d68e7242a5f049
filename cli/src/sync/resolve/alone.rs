//! Resolving one skill within its own registry, with no project around it.

use std::collections::BTreeMap;

use skillpkg_index_format::{Dependencies, Name, Range, Release};

use super::solver::{Offer, solve};
use crate::project::lockfile::Pin;
use crate::system::ScopeKind;

/// The releases that `install NAME` would pick from `offered`, which has each skill's highest
/// release first. It is `None` if none will do.
pub(in crate::sync) fn resolve_alone<'a>(
    name: &Name,
    offered: &BTreeMap<&Name, Vec<&'a Release>>,
) -> Option<Vec<&'a Release>> {
    let releases = |name: &Name| offered.get(name).into_iter().flatten().copied();
    let mut offer = |name: &Name| {
        Ok(Offer {
            candidates: releases(name).map(|it| Pin::of(it, "")).collect(),
            ..Offer::default()
        })
    };
    let wanted = Dependencies::from([(name.clone(), Range::any())]);
    let pins = solve(ScopeKind::Project, &wanted, &mut offer).ok()?;
    let release_of = |pin: &Pin| releases(&pin.name).find(|it| it.version == pin.version);
    pins.values().map(release_of).collect()
}
