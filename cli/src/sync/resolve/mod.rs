//! Choosing one version of each skill. This is a pure function of what it is told.
//!
//! pubgrub sees each skill's candidates only as their positions, so that `Range::matches` alone
//! decides what a range means, pre-releases included.

mod explain;

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use pubgrub::{DependencyProvider, PackageResolutionStatistics, PubGrubError, Ranges};
use skillpkg_index_format::{Dependencies, Name, Range};

use crate::project::lockfile::{Pin, Pins};
use crate::{Error, Result};

/// What can be had under one name.
#[derive(Default)]
pub(crate) struct Offer {
    /// Those that may be picked, the most wanted first.
    pub candidates: Vec<Pin>,
    /// Those that may not, each with the reason.
    pub withheld: Vec<(Pin, Error)>,
    /// Whether the user asked for this skill to move, so that others should give way to it.
    pub urgent: bool,
}

/// A skill from a source has the one version that it has, so `*` takes even a pre-release.
pub(crate) fn satisfies(pin: &Pin, range: &Range) -> bool {
    range.matches(&pin.version) || (pin.source().is_some() && range.is_any())
}

/// The pins that `wanted` needs, if `pins` already has all of them.
pub(crate) fn closure(wanted: &Dependencies, pins: &Pins) -> Option<Pins> {
    let (mut needed, mut queue) = (Pins::new(), Vec::from_iter(wanted));
    while let Some((name, range)) = queue.pop() {
        let pin = pins.get(name).filter(|pin| satisfies(pin, range))?;
        if needed.insert(name.clone(), pin.clone()).is_none() {
            queue.extend(&pin.dependencies);
        }
    }
    Some(needed)
}

/// Picks pins that satisfy `wanted` and each other. `who` is how messages name the asker.
pub(crate) fn resolve(
    who: &str,
    wanted: &Dependencies,
    offer: &dyn Fn(&Name) -> Result<Offer>,
) -> Result<Pins> {
    let solver = Solver { wanted, offer, offers: RefCell::default() };
    match pubgrub::resolve(&solver, Package::Scope, 0_u32) {
        Ok(picks) => {
            let mut pins = Pins::new();
            for (package, position) in picks.iter() {
                if let Package::Skill(name) = package {
                    let pin = solver.offer(name)?.candidates[*position as usize].clone();
                    pins.insert(pin.name.clone(), pin);
                }
            }
            Ok(pins)
        }
        Err(PubGrubError::NoSolution(tree)) => Err(explain::conflict(&solver, who, &tree)?),
        Err(
            PubGrubError::ErrorRetrievingDependencies { source, .. }
            | PubGrubError::ErrorChoosingVersion { source, .. }
            | PubGrubError::ErrorInShouldCancel(source),
        ) => Err(source),
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Package {
    Scope,
    Skill(Name),
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

struct Solver<'a> {
    wanted: &'a Dependencies,
    offer: &'a dyn Fn(&Name) -> Result<Offer>,
    offers: RefCell<BTreeMap<Name, Rc<Offer>>>,
}

impl Solver<'_> {
    fn offer(&self, name: &Name) -> Result<Rc<Offer>> {
        if let Some(known) = self.offers.borrow().get(name) {
            return Ok(known.clone());
        }
        let offer = Rc::new((self.offer)(name)?);
        self.offers.borrow_mut().insert(name.clone(), offer.clone());
        Ok(offer)
    }
}

impl DependencyProvider for Solver<'_> {
    type P = Package;
    type V = u32;
    type VS = Ranges<u32>;
    type Priority = (bool, u32, Reverse<Option<Name>>);
    type M = String;
    type Err = Error;

    fn prioritize(
        &self,
        package: &Package,
        _: &Ranges<u32>,
        conflicts: &PackageResolutionStatistics,
    ) -> Self::Priority {
        let Package::Skill(name) = package else { return (true, 0, Reverse(None)) };
        let urgent = self.offers.borrow().get(name).is_some_and(|offer| offer.urgent);
        (urgent, conflicts.conflict_count(), Reverse(Some(name.clone())))
    }

    fn choose_version(&self, package: &Package, range: &Ranges<u32>) -> Result<Option<u32>> {
        let count = match package {
            Package::Scope => 1,
            Package::Skill(name) => self.offer(name)?.candidates.len() as u32,
        };
        Ok((0..count).find(|position| range.contains(position)))
    }

    fn get_dependencies(
        &self,
        package: &Package,
        position: &u32,
    ) -> Result<pubgrub::Dependencies<Package, Ranges<u32>, String>> {
        let needs = match package {
            Package::Scope => self.wanted.clone(),
            Package::Skill(name) => {
                let pin = &self.offer(name)?.candidates[*position as usize];
                let mut needs = pin.dependencies.clone();
                if needs.remove(name).is_some_and(|own| !satisfies(pin, &own)) {
                    let reason = format!("{pin} requires another version of itself");
                    return Ok(pubgrub::Dependencies::Unavailable(reason));
                }
                needs
            }
        };
        let constraint = |(name, range): (Name, Range)| {
            let offer = self.offer(&name)?;
            let fitting =
                (0_u32..).zip(&offer.candidates).filter(|(_, pin)| satisfies(pin, &range));
            let positions = fitting.fold(Ranges::empty(), |set, (position, _)| {
                set.union(&Ranges::between(position, position + 1))
            });
            Ok((Package::Skill(name), positions))
        };
        needs
            .into_iter()
            .map(constraint)
            .collect::<Result<_>>()
            .map(pubgrub::Dependencies::Available)
    }
}

#[cfg(test)]
mod tests;
