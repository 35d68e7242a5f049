//! Turning pubgrub's proof that nothing fits into the requirements that a person can change.

use std::collections::{BTreeMap, BTreeSet};

use pubgrub::{DerivationTree, External};
use skillpkg_index_format::{Name, Range, Version};

use super::positions::Positions;
use super::solver::{Offer, Package, Solver, satisfies};
use crate::project::lockfile::{Pin, Pins};
use crate::project::manifest::Source;
use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Machine, Message, Result, ScopeKind};
use crate::trust::{Reason, Refusal};

type Proof = DerivationTree<Package, Positions, Pin>;

/// How many of a skill's refused releases are spelled out.
const MAX_REFUSALS_SHOWN: usize = 5;
/// How many of the requirements on one skill are.
const MAX_DEMANDS_SHOWN: usize = 20;

#[derive(Debug)]
pub(in crate::sync) struct Conflict {
    scope: ScopeKind,
    /// The skills that `update` would know.
    locked: BTreeSet<Name>,
    /// The requirements that the proof rests on, by the skill that they are on.
    demands: BTreeMap<Name, Vec<Demand>>,
    /// The skills of which no release meets all of those.
    unmet: Vec<Unmet>,
    /// Releases that require another version of themselves.
    self_dependent: Vec<Pin>,
}

/// A skill, or the scope, asking for a range.
#[derive(Debug)]
struct Demand {
    asker: Option<Name>,
    /// The asker's versions that ask for it.
    versions: BTreeSet<Version>,
    range: Range,
    /// Where the asker is from, if not from a registry.
    source: Option<Source>,
}

#[derive(Debug)]
struct Unmet {
    name: Name,
    is_published: bool,
    /// The releases that may be picked.
    usable: BTreeSet<Version>,
    /// Those that would fit, but may not.
    refused: Vec<Refusal>,
}

/// Requirements by the skill that they are on, who asks, and the range.
#[derive(Default)]
struct Demands(BTreeMap<(Name, Option<Name>, String), Demand>);

impl Demands {
    /// Adds what the candidates of `asker` at `positions` require of `name`.
    fn add(
        &mut self,
        solver: &Solver,
        asker: &Package,
        positions: &Positions,
        name: &Name,
    ) -> Result<()> {
        let Package::Skill(asker) = asker else {
            if let Some(range) = solver.wanted.get(name) {
                self.entry(name, None, range);
            }
            return Ok(());
        };
        let candidates = &solver.offer(asker)?.candidates;
        for pin in positions.below(candidates.len()).map(|at| &candidates[at]) {
            if let Some(range) = pin.dependencies.get(name) {
                let demand = self.entry(name, Some(asker), range);
                demand.versions.insert(pin.version.clone());
                demand.source = pin.source().cloned();
            }
        }
        Ok(())
    }

    fn entry(&mut self, name: &Name, asker: Option<&Name>, range: &Range) -> &mut Demand {
        let key = (name.clone(), asker.cloned(), range.to_string());
        self.0.entry(key).or_insert_with(|| Demand {
            asker: asker.cloned(),
            versions: BTreeSet::new(),
            range: range.clone(),
            source: None,
        })
    }
}

/// The line for the requirements on `name` that are not spelled out, if there are any.
fn more_demands(name: &Name, demands: &[Demand]) -> Option<String> {
    match demands.len().saturating_sub(MAX_DEMANDS_SHOWN) {
        0 => None,
        count => Some(format!("  and {count} more requirements on `{name}`")),
    }
}

impl Conflict {
    pub(super) fn of(solver: &Solver, scope: ScopeKind, proof: &Proof) -> Result<Self> {
        let mut conflict = Self {
            scope,
            locked: BTreeSet::new(),
            demands: BTreeMap::new(),
            unmet: Vec::new(),
            self_dependent: Vec::new(),
        };
        let mut demands = Demands::default();
        let mut steps = vec![proof];
        let mut seen = BTreeSet::new();
        while let Some(step) = steps.pop() {
            match step {
                Proof::Derived(step) if step.shared_id.is_none_or(|id| seen.insert(id)) => {
                    steps.extend([&*step.cause1, &*step.cause2]);
                }
                Proof::External(External::FromDependencyOf(
                    asker,
                    positions,
                    Package::Skill(name),
                    _,
                )) => {
                    demands.add(solver, asker, positions, name)?;
                }
                Proof::External(External::Custom(_, _, pin)) => {
                    conflict.self_dependent.push(pin.clone())
                }
                _ => {}
            }
        }
        for ((name, ..), demand) in demands.0 {
            conflict.demands.entry(name).or_default().push(demand);
        }
        for (name, demands) in &mut conflict.demands {
            demands.sort_by(|a, b| (&a.asker, &a.versions).cmp(&(&b.asker, &b.versions)));
            conflict
                .unmet
                .extend(Unmet::of(name, &*solver.offer(name)?, demands));
        }
        Ok(conflict)
    }

    /// Tells it which skills are locked, so that its hint names a command that works.
    pub(super) fn set_locked(&mut self, pins: &Pins) {
        self.locked = pins.keys().cloned().collect();
    }

    /// The skills of which no release meets every requirement.
    pub(super) fn unmet_skills(&self) -> impl Iterator<Item = &Name> {
        self.unmet.iter().map(|unmet| &unmet.name)
    }

    /// The skills that take part in it.
    pub(in crate::sync) fn skills(&self) -> impl Iterator<Item = &Name> {
        self.demands.keys()
    }

    fn asker(&self, demand: &Demand) -> String {
        match (&demand.asker, self.scope) {
            (Some(asker), _) => format!("`{asker}` {}", some_of(&demand.versions)),
            (None, ScopeKind::Project) => "this project".to_owned(),
            (None, ScopeKind::User) => "your user manifest".to_owned(),
        }
    }

    fn unmet_lines(&self, unmet: &Unmet, machine: &Machine) -> Vec<String> {
        let Unmet {
            name,
            is_published,
            usable,
            refused,
        } = unmet;
        let mut lines = vec![if *is_published {
            format!("no version of `{name}` satisfies every requirement")
        } else {
            format!("no registry has `{name}`")
        }];
        for demand in self.demands[name].iter().take(MAX_DEMANDS_SHOWN) {
            let asker = self.asker(demand);
            if demand.range.is_any() {
                lines.push(format!("  {asker} requires any version"));
            } else {
                lines.push(format!("  {asker} requires {}", demand.range));
            }
        }
        lines.extend(more_demands(name, &self.demands[name]));
        for refusal in refused.iter().take(MAX_REFUSALS_SHOWN) {
            lines.push(format!("  {}", refusal.describe(machine).text));
        }
        if refused.len() > MAX_REFUSALS_SHOWN {
            lines.push(format!(
                "  {} more cannot be picked",
                refused.len() - MAX_REFUSALS_SHOWN
            ));
        }
        if !usable.is_empty() {
            lines.push(format!(
                "  available versions: {}",
                some_of(usable.iter().rev())
            ));
        }
        lines
    }

    fn unmet_hint(&self, unmet: &Unmet, machine: &Machine) -> String {
        let name = &unmet.name;
        let is_too_young = |refusal: &Refusal| matches!(refusal.reason, Reason::TooYoung(_));
        if !unmet.is_published {
            format!("publish `{name}`, or add the registry that has it")
        } else if unmet.refused.iter().any(is_too_young) {
            "to take a release sooner, pass `--minimum-age 0` to `install` or `update`".to_owned()
        } else if let Some(refusal) = unmet.refused.iter().find(|it| it.is_by_policy()) {
            refusal.describe(machine).hints.join("; ")
        } else if unmet.usable.is_empty() {
            format!(
                "{} shows its releases",
                machine.command(&format!("info {name}"))
            )
        } else {
            self.hint_for_ranges(name, machine)
        }
    }

    /// For when `name` has releases, and the ranges on it exclude them all.
    ///
    /// | the first skill that asks for it | the hint is to |
    /// |---|---|
    /// | is locked, and `update` can move it | update that skill |
    /// | is not locked, and the scope limits its versions | install it without that limit |
    /// | is any other, or there is none, and the scope asks too | choose another version of `name` |
    /// | is from a registry | look at its other releases |
    /// | is from a source | change its range |
    fn hint_for_ranges(&self, name: &Name, machine: &Machine) -> String {
        let demands = &self.demands[name];
        let choose = machine.command(&format!("install {name}@VERSION"));
        let first = demands
            .iter()
            .find_map(|it| Some((it.asker.as_ref()?, &it.source)));
        let Some((asker, source)) = first else {
            return format!("choose with {choose}");
        };
        let mut on_asker = self.demands.get(asker).into_iter().flatten();
        let is_limited = on_asker.any(|it| it.asker.is_none() && !it.range.is_any());
        if self.locked.contains(asker) && !matches!(source, Some(Source::Dir { .. })) {
            let latest = if source.is_none() { " --latest" } else { "" };
            let update = machine.command(&format!("update {asker}{latest}"));
            format!("{update} may find a newer `{asker}`")
        } else if is_limited {
            let install = machine.command(&format!("install {asker}"));
            format!("{install} may find a newer `{asker}`")
        } else if demands.iter().any(|demand| demand.asker.is_none()) {
            format!("choose a `{name}` that suits `{asker}` with {choose}")
        } else if source.is_none() {
            let info = machine.command(&format!("info {asker}"));
            format!("another release of `{asker}` may fit; {info} lists them")
        } else {
            format!("change the range of `{name}` in the SKILL.md of `{asker}`")
        }
    }

    /// For when each skill alone can be satisfied, so that all the requirements are to blame.
    fn joint_lines(&self) -> Vec<String> {
        let mut lines = vec!["no set of versions satisfies every requirement".to_owned()];
        for (name, demands) in &self.demands {
            for demand in demands.iter().take(MAX_DEMANDS_SHOWN) {
                lines.push(format!(
                    "  {} requires `{name}` {}",
                    self.asker(demand),
                    demand.range
                ));
            }
            lines.extend(more_demands(name, demands));
        }
        lines
    }
}

impl Unmet {
    fn of(name: &Name, offer: &Offer, demands: &[Demand]) -> Option<Self> {
        let fits = |pin: &Pin| demands.iter().all(|demand| satisfies(pin, &demand.range));
        if offer.candidates.iter().any(fits) {
            return None;
        }
        let refused = offer.withheld.iter().filter(|(pin, _)| fits(pin));
        Some(Self {
            name: name.clone(),
            is_published: !offer.candidates.is_empty() || !offer.withheld.is_empty(),
            usable: offer
                .candidates
                .iter()
                .map(|pin| pin.version.clone())
                .collect(),
            refused: refused.map(|(_, refusal)| refusal.clone()).collect(),
        })
    }
}

impl Diagnostic for Conflict {
    fn describe(&self, machine: &Machine) -> Message {
        let mut lines = Vec::new();
        let mut hints = Vec::new();
        for unmet in &self.unmet {
            lines.extend(self.unmet_lines(unmet, machine));
            hints.push(self.unmet_hint(unmet, machine));
        }
        if self.unmet.is_empty() {
            lines = self.joint_lines();
            hints.push("widen one of these ranges".to_owned());
        }
        for pin in &self.self_dependent {
            lines.push(format!("  {pin} requires another version of itself"));
        }
        let refusals = || self.unmet.iter().flat_map(|unmet| &unmet.refused);
        let code = if refusals().any(Refusal::is_by_policy) {
            Code::Policy
        } else if refusals().any(Refusal::is_revocation) {
            Code::Revoked
        } else {
            Code::Conflict
        };
        let message = Message {
            hints,
            ..Message::new(code, lines.join("\n"))
        };
        match &self.unmet[..] {
            [only] => message.skill(&only.name),
            _ => message,
        }
    }
}
