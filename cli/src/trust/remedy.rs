//! The command that really gets a scope off a release that it should not use.

use skillpkg_index_format::{Name, Range, Release, Status};

use super::Trust;
use super::errors::{Remedy, Step};
use super::verdict::{Evidence, objection, waiting};
use crate::project::lockfile::Pins;
use crate::project::manifest::Requirements;
use crate::system::ScopeKind;

/// What a scope asks of the skill.
pub(super) struct Wanted<'a> {
    pub scope: ScopeKind,
    pub skills: &'a Requirements,
    pub pins: &'a Pins,
}

/// Prefers a release in the manifest's range to one beyond it, and then one that is old enough.
/// It never suggests revoked content, even in an earlier release that may still be installed.
pub(super) fn find(trust: &Trust, name: &Name, evidence: &Evidence, wanted: &Wanted) -> Remedy {
    let range = wanted
        .skills
        .get(name)
        .map_or_else(Range::any, |requirement| requirement.range());
    let needs: Vec<(&Name, &Range)> = (wanted.pins.values())
        .filter_map(|pin| Some((&pin.name, pin.dependencies.get(name)?)))
        .collect();
    let published = evidence.index.ok().and_then(|index| index.releases.first());
    let others = trust.other_indexes(evidence.registry, published.map_or(name, |it| &it.name));
    let others = trust.evidence_of(&others);
    let is_usable = |release: &&Release| {
        let version = &release.version;
        release.status == Status::Active
            && !evidence.revoked.contains_key(&release.tree)
            && objection((*release).into(), &others).is_none()
            && needs.iter().all(|(_, needed)| needed.matches(version))
            && (range.matches(version) || !version.is_prerelease())
            && trust.policies_allow(name, evidence.registry, release)
    };
    let highest_first = evidence
        .index
        .iter()
        .flat_map(|index| index.releases.iter().rev());
    let best = highest_first.filter(is_usable).min_by_key(|release| {
        (
            !range.matches(&release.version),
            waiting(release, evidence).is_some(),
        )
    });
    let step = match (best, needs.first()) {
        (Some(release), _) => Step::Update {
            version: release.version.clone(),
            is_in_range: range.matches(&release.version),
            waiting: waiting(release, evidence),
        },
        (None, Some((dependant, _))) => Step::UpdateDependant((*dependant).clone()),
        (None, None) => Step::WaitOrRemove,
    };
    Remedy {
        scope: wanted.scope,
        step,
    }
}
