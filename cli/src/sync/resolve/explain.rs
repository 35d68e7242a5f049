//! Turning pubgrub's proof that nothing fits into the requirements that a person can change.

use std::collections::{BTreeMap, BTreeSet};

use pubgrub::{DerivationTree, External, Ranges};
use skillpkg_index_format::{Name, Range, Version};

use super::{Package, Solver, satisfies};
use crate::some_of;
use crate::{Code, Error, Result};

type Proof = DerivationTree<Package, Ranges<u32>, String>;

/// One skill, or the scope, asking for a range; with the versions of it that do.
struct Demand {
    asker: Option<Name>,
    versions: BTreeSet<Version>,
    range: Range,
}

pub(super) fn conflict(solver: &Solver, who: &str, proof: &Proof) -> Result<Error> {
    let mut demands: BTreeMap<Name, Vec<Demand>> = BTreeMap::new();
    let mut add = |asker: Option<&Name>, version: Option<&Version>, name: &Name, range: &Range| {
        let list = demands.entry(name.clone()).or_default();
        match list.iter_mut().find(|d| d.asker.as_ref() == asker && d.range == *range) {
            Some(demand) => demand.versions.extend(version.cloned()),
            None => list.push(Demand {
                asker: asker.cloned(),
                versions: version.cloned().into_iter().collect(),
                range: range.clone(),
            }),
        }
    };
    let (mut stack, mut seen, mut others) = (vec![proof], BTreeSet::new(), String::new());
    while let Some(step) = stack.pop() {
        match step {
            Proof::Derived(step) if step.shared_id.is_none_or(|id| seen.insert(id)) => {
                stack.extend([&*step.cause1, &*step.cause2]);
            }
            Proof::External(External::FromDependencyOf(asker, set, Package::Skill(name), _)) => {
                let Package::Skill(asker) = asker else {
                    solver.wanted.get(name).inspect(|range| add(None, None, name, range));
                    continue;
                };
                let offer = solver.offer(asker)?;
                for (_, pin) in (0..).zip(&offer.candidates).filter(|(at, _)| set.contains(at)) {
                    let range = pin.dependencies.get(name);
                    range.inspect(|range| add(Some(asker), Some(&pin.version), name, range));
                }
            }
            Proof::External(External::Custom(_, _, reason)) => others += &format!("\n  {reason}"),
            _ => {}
        }
    }

    let mut error = crate::Message::new(Code::Conflict, "");
    for (name, list) in &mut demands {
        list.sort_by(|a, b| (&a.asker, &a.versions).cmp(&(&b.asker, &b.versions)));
        let offer = solver.offer(name)?;
        let fits = |pin, demands: &[Demand]| demands.iter().all(|d| satisfies(pin, &d.range));
        if offer.candidates.iter().any(|pin| fits(pin, list)) {
            continue;
        }
        let published = offer.candidates.iter().chain(offer.withheld.iter().map(|(pin, _)| pin));
        let published: BTreeSet<_> = published.map(|pin| &pin.version).collect();
        error.text += &match published.is_empty() {
            true => format!("\nno registry has `{name}`"),
            false => format!("\nno version of `{name}` satisfies every requirement"),
        };
        for Demand { asker, versions, range } in list.iter() {
            error.text += &match asker {
                None => format!("\n  {who} requires {range}"),
                Some(asker) => format!("\n  `{asker}` {} requires {range}", some_of(versions)),
            };
        }
        for (_, why) in offer.withheld.iter().filter(|(pin, _)| fits(pin, list)).take(5) {
            error.text += &format!("\n  {}", why.said().text);
            error.code = if why.said().code.is_integrity() { why.said().code } else { error.code };
        }
        let usable: BTreeSet<_> = offer.candidates.iter().map(|pin| &pin.version).collect();
        if !usable.is_empty() {
            error.text += &format!("\n  there is {}", some_of(usable.iter().rev()));
        }
        let askers: BTreeSet<_> = list.iter().filter_map(|d| d.asker.as_ref()).collect();
        error.hints.push(match (askers.first(), published.last()) {
            (_, None) => format!("publish `{name}`, or add the registry that has it"),
            _ if usable.is_empty() => format!("`skillpkg info {name}` shows its releases"),
            (Some(asker), _) => format!(
                "allow another `{name}` or `{asker}`; `skillpkg update {asker} --latest` may do"
            ),
            (None, _) => format!("choose with `skillpkg install {name}@VERSION`"),
        });
    }
    if error.text.is_empty() {
        // Each skill alone can be satisfied, so all the requirements are to blame together.
        error.text = "no set of versions satisfies every requirement".to_owned();
        for (name, Demand { asker, versions, range }) in
            demands.iter().flat_map(|(name, list)| list.iter().map(move |demand| (name, demand)))
        {
            let asker = asker.as_ref().map(|asker| format!("`{asker}` {}", some_of(versions)));
            let asker = asker.as_deref().unwrap_or(who);
            error.text += &format!("\n  {asker} requires `{name}` {range}");
        }
        error.hints.push("widen one of these ranges".to_owned());
    }
    error.text = error.text.trim_start().to_owned() + &others;
    Ok(error.into())
}
