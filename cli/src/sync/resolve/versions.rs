//! Which of a skill's releases may be picked, and in what order.
//!
//! The first row that applies to a release decides:
//!
//! | the release | its place |
//! |---|---|
//! | is locked, and is not asked to move | first, whatever its verdict and even if unlisted |
//! | is allowed, and is the other side of a merge | second |
//! | is allowed, or is locked and only too young | by version, highest first |
//! | is locked and yanked | last |
//! | is locked, is revoked or against a policy, and there is no way on without it | last |
//! | is refused | not offered |
//!
//! A locked release that is kept is judged again as a pin, so none gets past its verdict here.

use skillpkg_index_format::{IndexFile, Name};

use super::solver::Offer;
use crate::project::lockfile::Pin;
use crate::skill::alias::AuthorsName;
use crate::sources::registries::ConfiguredRegistry;
use crate::system::Result;
use crate::trust::{self, Reason, Refusal, Trust, Verdict};

/// What happens when a skill that should move is locked to a release that is revoked or against a
/// policy.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum WhenRefused {
    /// If no other release fits, nothing is resolved.
    #[default]
    Refuse,
    /// If no other fits, it keeps its pin, to be reported, and the other skills go on.
    KeepIfStuck,
}

#[derive(Default)]
pub(crate) struct Choice<'a> {
    pub locked: Option<&'a Pin>,
    /// The other side of a merge of two lockfiles.
    pub spare: Option<&'a Pin>,
    /// Whether the skill is asked to move.
    pub is_unlocked: bool,
    pub when_refused: WhenRefused,
    /// The name that the skill is installed under, if that is not its own.
    pub alias: Option<&'a Name>,
}

/// Judges and orders the releases in `index`.
pub(crate) fn offer(
    trust: &Trust,
    registry: &ConfiguredRegistry,
    index: &IndexFile,
    choice: &Choice,
) -> Result<Offer> {
    // Moving on must not hide that the registry and the lockfile disagree.
    if let Some(locked) = choice.locked
        && let Some(release) = index.get(&locked.version)
    {
        trust::check_pin(locked, release, registry.name())?;
    }
    let mut releases = Vec::new();
    for (release, verdict) in trust.candidates(registry, index) {
        let refusal = match verdict {
            Verdict::Allowed | Verdict::Warning(_) => None,
            Verdict::Refused(refusal) => Some(refusal),
            Verdict::Unknown(doubt) => return Err(doubt.into()),
        };
        let mut pin = Pin::of(release, registry.name());
        if let Some(alias) = choice.alias {
            pin.name = alias.clone();
            pin.alias_of = Some(AuthorsName::Valid(release.name.clone()));
        }
        releases.push((pin, refusal));
    }
    Ok(order(releases, choice))
}

/// `releases` come highest first, each with why it may not be picked anew.
fn order(releases: Vec<(Pin, Option<Refusal>)>, choice: &Choice) -> Offer {
    let mut offer = Offer {
        is_unlocked: choice.is_unlocked,
        ..Offer::default()
    };
    let mut last_resort = None;
    for (pin, refusal) in releases {
        let is_locked = choice
            .locked
            .is_some_and(|locked| locked.version == pin.version);
        if is_locked && !choice.is_unlocked {
            continue;
        }
        let Some(refusal) = refusal else {
            if choice.spare.is_some_and(|spare| spare.has_release_of(&pin)) {
                offer.candidates.insert(0, pin);
            } else {
                offer.candidates.push(pin);
            }
            continue;
        };
        let keeps_refused = choice.when_refused == WhenRefused::KeepIfStuck;
        match refusal.reason {
            Reason::TooYoung(_) if is_locked => offer.candidates.push(pin),
            Reason::Yanked { .. } if is_locked => last_resort = Some(pin),
            Reason::Revoked { .. } | Reason::Policy { .. } if is_locked && keeps_refused => {
                last_resort = Some(pin)
            }
            _ => offer.withheld.push((pin, refusal)),
        }
    }
    offer.candidates.extend(last_resort);
    if let Some(locked) = choice.locked
        && !choice.is_unlocked
    {
        offer.candidates.insert(0, locked.clone());
    }
    offer
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trust::Waiting;

    fn revoked() -> Option<Reason> {
        Some(Reason::revoked(None, None))
    }

    fn yanked() -> Option<Reason> {
        Some(Reason::Yanked { reason: None })
    }

    fn too_young() -> Option<Reason> {
        Some(Reason::TooYoung(Waiting {
            age: "3d".parse().unwrap(),
            until: jiff::Timestamp::MAX,
        }))
    }

    fn pin(major: u64) -> Pin {
        Pin::example("pdf", &format!("{major}.0.0"))
    }

    /// The order of 3.0.0, 2.0.0 and 1.0.0, of which only 2.0.0 may have a `fault`.
    fn order_with(fault: Option<Reason>, choice: &Choice) -> Vec<u64> {
        let Pin { name, version, .. } = pin(2);
        let refusal = fault.map(|reason| Refusal {
            name,
            version,
            reason,
        });
        let offer = order(
            vec![(pin(3), None), (pin(2), refusal), (pin(1), None)],
            choice,
        );
        offer
            .candidates
            .iter()
            .map(|pin| pin.version.numbers().0)
            .collect()
    }

    fn moving_from(locked: &Pin) -> Choice<'_> {
        Choice {
            locked: Some(locked),
            is_unlocked: true,
            ..Choice::default()
        }
    }

    #[test]
    fn the_locked_release_comes_first_unless_it_is_to_move() {
        for fault in [None, revoked(), yanked(), too_young()] {
            assert_eq!(
                order_with(
                    fault,
                    &Choice {
                        locked: Some(&pin(2)),
                        ..Choice::default()
                    }
                ),
                [2, 3, 1]
            );
        }
        let unlisted = pin(7);
        assert_eq!(
            order_with(
                None,
                &Choice {
                    locked: Some(&unlisted),
                    ..Choice::default()
                }
            ),
            [7, 3, 2, 1]
        );
    }

    #[test]
    fn the_other_side_of_a_merge_comes_second() {
        let (locked, spare) = (pin(2), pin(1));
        let choice = Choice {
            locked: Some(&locked),
            spare: Some(&spare),
            ..Choice::default()
        };
        assert_eq!(order_with(None, &choice), [2, 1, 3]);
    }

    #[test]
    fn allowed_releases_go_by_version_and_so_does_a_young_one_that_is_locked() {
        assert_eq!(order_with(None, &Choice::default()), [3, 2, 1]);
        assert_eq!(order_with(too_young(), &moving_from(&pin(2))), [3, 2, 1]);
    }

    #[test]
    fn a_locked_release_that_is_yanked_comes_last() {
        assert_eq!(order_with(yanked(), &moving_from(&pin(2))), [3, 1, 2]);
    }

    #[test]
    fn a_locked_release_that_is_revoked_is_a_last_resort_only_when_stuck() {
        let locked = pin(2);
        assert_eq!(order_with(revoked(), &moving_from(&locked)), [3, 1]);
        let stuck = Choice {
            when_refused: WhenRefused::KeepIfStuck,
            ..moving_from(&locked)
        };
        assert_eq!(order_with(revoked(), &stuck), [3, 1, 2]);
    }

    #[test]
    fn any_other_refused_release_is_not_offered() {
        let locked = pin(1);
        let stuck = Choice {
            when_refused: WhenRefused::KeepIfStuck,
            ..moving_from(&locked)
        };
        for fault in [revoked(), yanked(), too_young()] {
            assert_eq!(order_with(fault, &stuck), [3, 1]);
        }
    }
}
