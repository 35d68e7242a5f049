use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use skillpkg_index_format::{Digest, Version};

use super::*;
use crate::project::lockfile::Locked;
use crate::system::{Diagnostic, Machine, ScopeKind};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

fn needs(most: usize) -> impl Strategy<Value = Dependencies> {
    let name = prop::sample::select(&NAMES[..]).prop_map(|name| name.parse().unwrap());
    let range = prop::sample::select(&["*", "1", "2", "3", ">=2", "<3", "1 || 3"][..]);
    btree_map(
        name,
        range.prop_map(|range| range.parse().unwrap()),
        0..=most,
    )
}

/// For each name, the dependencies of its versions 1.0.0, 2.0.0 and so on.
fn candidates(world: &[Vec<Dependencies>], name: &Name) -> Vec<Pin> {
    let releases = &world[NAMES
        .iter()
        .position(|known| *known == name.as_str())
        .unwrap()];
    let pin = |(major, dependencies): (u64, &Dependencies)| Pin {
        name: name.clone(),
        version: Version::new(major, 0, 0),
        from: Locked::Release {
            registry: "team".into(),
            sha256: Digest::of(""),
            size: 0,
        },
        tree: Digest::of(""),
        dependencies: dependencies.clone(),
        ..Pin::example("any", "1.0.0")
    };
    (1..)
        .zip(releases)
        .map(pin)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn the_resolver_agrees_with_brute_force(wanted in needs(3), world in vec(vec(needs(2), 0..=3), 4)) {
        let all = NAMES.map(|name| candidates(&world, &name.parse().unwrap()));
        let possible = (0..81).any(|choice| {
            let pick = |(index, pins): (usize, &Vec<Pin>)| {
                pins.get(choice / 3_usize.pow(index as u32) % 3).cloned()
            };
            let pins = all.iter().enumerate().filter_map(pick);
            closure(&wanted, &pins.map(|pin| (pin.name.clone(), pin)).collect()).is_some()
        });
        let mut offer = |name: &Name| Ok(Offer { candidates: candidates(&world, name), ..Offer::default() });
        match solver::solve(ScopeKind::Project, &wanted, &mut offer) {
            Ok(pins) => prop_assert_eq!(closure(&wanted, &pins), Some(pins)),
            Err(ResolveError::Conflict(conflict)) => {
                let text = conflict.describe(&Machine::example()).text;
                prop_assert!(!possible && text.contains("requires"), "{}", text);
            }
            Err(ResolveError::Other(error)) => panic!("{error:?}"),
        }
    }
}
