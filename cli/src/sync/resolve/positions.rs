//! Sets of positions in a skill's list of candidates.

use std::fmt;
use std::ops::{Bound, Range};

use pubgrub::{Ranges, VersionSet};

/// `Ranges` does not know that nothing lies between 1 and 2, and would keep a gap for each
/// position that is ruled out. Here every run includes its start and not its end, so runs join.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Positions(Ranges<u32>);

impl Positions {
    /// `positions` must be in rising order.
    pub(super) fn of(positions: &[u32]) -> Self {
        let runs = positions.chunk_by(|a, b| a + 1 == *b);
        let bounds = |run: &[u32]| {
            let end = run[0] + run.len() as u32;
            (Bound::Included(run[0]), Bound::Excluded(end))
        };
        Self(runs.map(bounds).collect())
    }

    /// The positions below `count`, lowest first.
    pub(super) fn below(&self, count: usize) -> impl Iterator<Item = usize> {
        let run = move |(start, end): (&Bound<u32>, &Bound<u32>)| -> Range<usize> {
            let position = |bound: &Bound<u32>, otherwise| match bound {
                Bound::Included(at) | Bound::Excluded(at) => *at as usize,
                Bound::Unbounded => otherwise,
            };
            position(start, 0)..position(end, count).min(count)
        };
        self.0.iter().flat_map(run)
    }
}

impl VersionSet for Positions {
    type V = u32;

    fn empty() -> Self {
        Self(Ranges::empty())
    }

    fn singleton(position: u32) -> Self {
        Self::of(&[position])
    }

    fn complement(&self) -> Self {
        Self(self.0.complement())
    }

    fn intersection(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0))
    }

    fn union(&self, other: &Self) -> Self {
        Self(self.0.union(&other.0))
    }

    fn contains(&self, position: &u32) -> bool {
        self.0.contains(position)
    }

    fn is_disjoint(&self, other: &Self) -> bool {
        self.0.is_disjoint(&other.0)
    }

    fn subset_of(&self, other: &Self) -> bool {
        self.0.subset_of(&other.0)
    }
}

impl fmt::Display for Positions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
