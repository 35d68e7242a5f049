//! Choosing one version of each skill. This is a pure function of what it is told.
//!
//! pubgrub sees each skill's candidates only as their positions, so that `Range::matches` alone
//! decides what a range means, pre-releases included.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use pubgrub::{DependencyProvider, PackageResolutionStatistics, PubGrubError};
use skillpkg_index_format::{Dependencies, Name, Range};

use super::ResolveError;
use super::conflict::Conflict;
use super::positions::Positions;
use crate::project::lockfile::{Pin, Pins};
use crate::sync::errors::SyncError;
use crate::system::{Error, Result, ScopeKind};
use crate::trust::{Reason, Refusal};

/// Choosing versions is NP-complete, so the solver gives up after it has come back this often to
/// releases that it had left.
const MAX_RETRIES: usize = 2000;

/// What there is under one name.
#[derive(Default)]
pub(crate) struct Offer {
    /// Those that may be picked, the most wanted first.
    pub candidates: Vec<Pin>,
    /// Those that may not, highest first.
    pub withheld: Vec<(Pin, Refusal)>,
    /// Whether the user asked for this skill to move, so that others should give way to it.
    pub is_unlocked: bool,
}

impl Offer {
    /// The releases that only `minimum-age` or a policy keeps from being picked.
    pub(crate) fn held_back(&self) -> impl Iterator<Item = &Refusal> {
        let refusals = self.withheld.iter().map(|(_, refusal)| refusal);
        refusals
            .filter(|refusal| matches!(refusal.reason, Reason::TooYoung(_) | Reason::Policy { .. }))
    }
}

/// A skill from a source has the one version that it has, so `*` takes even a pre-release.
pub(super) fn satisfies(pin: &Pin, range: &Range) -> bool {
    range.matches(&pin.version) || (pin.source().is_some() && range.is_any())
}

/// The pins that `wanted` needs, if `pins` already has all of them.
pub(super) fn closure(wanted: &Dependencies, pins: &Pins) -> Option<Pins> {
    let mut needed = Pins::new();
    let mut queue = Vec::from_iter(wanted);
    while let Some((name, range)) = queue.pop() {
        let pin = pins.get(name).filter(|pin| satisfies(pin, range))?;
        if needed.insert(name.clone(), pin.clone()).is_none() {
            queue.extend(&pin.dependencies);
        }
    }
    Some(needed)
}

/// Picks pins that satisfy `wanted` and each other. `offer` is asked once for each name.
pub(super) fn solve(
    scope: ScopeKind,
    wanted: &Dependencies,
    offer: &mut dyn FnMut(&Name) -> Result<Offer>,
) -> Result<Pins, ResolveError> {
    let solver = Solver {
        wanted,
        ask: RefCell::new(offer),
        offers: RefCell::default(),
        matches: RefCell::default(),
        tries: RefCell::default(),
        retries: Cell::new(0),
    };
    let picks = match pubgrub::resolve(&solver, Package::Scope, 0_u32) {
        Ok(picks) => picks,
        Err(PubGrubError::NoSolution(proof)) => {
            let conflict = Conflict::of(&solver, scope, &proof);
            // It is as deep as there are versions, and dropping it would recurse that deep.
            std::mem::forget(proof);
            return Err(ResolveError::Conflict(Box::new(conflict?)));
        }
        Err(
            PubGrubError::ErrorRetrievingDependencies { source, .. }
            | PubGrubError::ErrorChoosingVersion { source, .. }
            | PubGrubError::ErrorInShouldCancel(source),
        ) => return Err(source.0.into()),
    };
    let mut pins = Pins::new();
    for (package, position) in picks.iter() {
        if let Package::Skill(name) = package {
            let pin = solver.offer(name)?.candidates[*position as usize].clone();
            pins.insert(pin.name.clone(), pin);
        }
    }
    Ok(pins)
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Package {
    Scope,
    Skill(Name),
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Carries an error through pubgrub, which wants a standard one.
#[derive(Debug)]
pub(super) struct Aborted(Error);

impl fmt::Display for Aborted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Aborted {}

/// Finds the releases that are on offer for a name.
type Ask<'a> = &'a mut dyn FnMut(&Name) -> Result<Offer>;

pub(super) struct Solver<'a> {
    pub wanted: &'a Dependencies,
    ask: RefCell<Ask<'a>>,
    offers: RefCell<BTreeMap<Name, Rc<Offer>>>,
    /// The candidates in each range that has been asked for. Most releases repeat their ranges.
    matches: RefCell<BTreeMap<(Name, String), Positions>>,
    tries: RefCell<BTreeMap<Name, Tries>>,
    retries: Cell<usize>,
}

/// Which candidates of one skill have been chosen.
#[derive(Default)]
struct Tries {
    /// How often, by position.
    counts: BTreeMap<usize, usize>,
    last: usize,
    retries: usize,
}

impl Solver<'_> {
    pub(super) fn offer(&self, name: &Name) -> Result<Rc<Offer>> {
        if let Some(known) = self.offers.borrow().get(name) {
            return Ok(known.clone());
        }
        let offer = Rc::new(self.ask.borrow_mut()(name)?);
        self.offers.borrow_mut().insert(name.clone(), offer.clone());
        Ok(offer)
    }

    /// The positions of the candidates that are in `range`.
    fn positions(&self, name: &Name, range: &Range) -> Result<Positions> {
        let key = (name.clone(), range.to_string());
        if let Some(known) = self.matches.borrow().get(&key) {
            return Ok(known.clone());
        }
        let mut found = Vec::new();
        for (position, pin) in (0_u32..).zip(&self.offer(name)?.candidates) {
            if satisfies(pin, range) {
                found.push(position);
            }
        }
        let positions = Positions::of(&found);
        self.matches.borrow_mut().insert(key, positions.clone());
        Ok(positions)
    }

    /// Fails once the solver has gone back too often. After a conflict it makes many unrelated
    /// choices again, so the same choice as last time counts only towards that release's own limit.
    fn count_try(&self, name: &Name, position: usize) -> Result<()> {
        let mut all = self.tries.borrow_mut();
        let tries = all.entry(name.clone()).or_default();
        let count = tries.counts.entry(position).or_default();
        *count += 1;
        if *count > 1 && tries.last != position {
            tries.retries += 1;
            self.retries.set(self.retries.get() + 1);
        }
        tries.last = position;
        if self.retries.get().max(*count) <= MAX_RETRIES {
            return Ok(());
        }
        let mut skills: Vec<Name> = all.keys().cloned().collect();
        skills.retain(|name| all[name].counts.len() > 1);
        skills.sort_by_key(|name| Reverse(all[name].retries));
        let limit = MAX_RETRIES;
        Err(SyncError::TooComplex { skills, limit }.into())
    }
}

impl DependencyProvider for Solver<'_> {
    type P = Package;
    type V = u32;
    type VS = Positions;
    /// Urgent skills first, then those that have conflicted most, then by name.
    type Priority = (bool, u32, Reverse<Option<Name>>);
    /// A release that requires another version of itself.
    type M = Pin;
    type Err = Aborted;

    fn prioritize(
        &self,
        package: &Package,
        _: &Positions,
        conflicts: &PackageResolutionStatistics,
    ) -> Self::Priority {
        let Package::Skill(name) = package else {
            return (true, 0, Reverse(None));
        };
        let is_unlocked = self
            .offers
            .borrow()
            .get(name)
            .is_some_and(|offer| offer.is_unlocked);
        (
            is_unlocked,
            conflicts.conflict_count(),
            Reverse(Some(name.clone())),
        )
    }

    fn choose_version(&self, package: &Package, range: &Positions) -> Result<Option<u32>, Aborted> {
        let Package::Skill(name) = package else {
            return Ok(Some(0));
        };
        let count = self.offer(name).map_err(Aborted)?.candidates.len();
        let Some(position) = range.below(count).next() else {
            return Ok(None);
        };
        self.count_try(name, position).map_err(Aborted)?;
        Ok(Some(position as u32))
    }

    fn get_dependencies(
        &self,
        package: &Package,
        position: &u32,
    ) -> Result<pubgrub::Dependencies<Package, Positions, Pin>, Aborted> {
        let needs = match package {
            Package::Scope => self.wanted.clone(),
            Package::Skill(name) => {
                let offer = self.offer(name).map_err(Aborted)?;
                let pin = &offer.candidates[*position as usize];
                let mut needs = pin.dependencies.clone();
                if needs.remove(name).is_some_and(|own| !satisfies(pin, &own)) {
                    return Ok(pubgrub::Dependencies::Unavailable(pin.clone()));
                }
                needs
            }
        };
        let mut constraints = Vec::new();
        for (name, range) in needs {
            let positions = self.positions(&name, &range).map_err(Aborted)?;
            constraints.push((Package::Skill(name), positions));
        }
        Ok(pubgrub::Dependencies::Available(
            constraints.into_iter().collect(),
        ))
    }
}
