//! A few thousand seeded mutations of each target's seeds.

use std::panic::catch_unwind;

use fastrand::Rng;
use rayon::prelude::*;

use super::{TARGETS, Target};

const MUTATIONS: usize = 3000;
const MAX_INPUT_BYTES: usize = 2000;

/// What parsers tend to mind, separated by `|`.
const TOKENS: &str = "\n|\r\n|---\n|: |- |  |[|]|{|}|\"|'|\"\"\"|\\|&a |*a|#|@|/|..|://|%2e|é|e\u{301}|周|\u{feff}|\0|.zip|-1.2.3|99999999999999999999|>|,|(|)";

#[test]
fn every_target_survives_mutations_of_its_seeds() {
    TARGETS.par_iter().for_each(fuzz);
}

/// An input that the target accepts is mutated in turn.
fn fuzz(target: &Target) {
    let mut corpus = (target.seeds)();
    for seed in &corpus {
        let seed_text = seed.escape_ascii();
        assert!(run(target, seed), "{} refuses {seed_text}", target.name);
    }
    let mut random = Rng::with_seed(0);
    for _ in 0..MUTATIONS {
        let mut input = corpus[random.usize(..corpus.len())].clone();
        for _ in 0..random.usize(1..4) {
            let other = &corpus[random.usize(..corpus.len())];
            mutate(&mut input, other, &mut random);
        }
        if run(target, &input) && input.len() < MAX_INPUT_BYTES {
            corpus.push(input);
        }
    }
}

fn run(target: &Target, input: &[u8]) -> bool {
    match catch_unwind(|| (target.run)(input)) {
        Ok(is_accepted) => is_accepted,
        Err(_) => panic!("{} fails on b\"{}\"", target.name, input.escape_ascii()),
    }
}

/// Deletes or overwrites a few bytes, or inserts a token or a piece of `other`.
fn mutate(input: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let from = random.usize(..=input.len());
    let to = input.len().min(from + random.usize(..8));
    match random.u8(..5) {
        0 => {
            input.drain(from..to);
        }
        1 => random.fill(&mut input[from..to]),
        2 => input[from..to].fill(random.choice([0, 1, 0x7f, 0xff]).unwrap()),
        3 => {
            let tokens: Vec<&str> = TOKENS.split('|').chain(["|"]).collect();
            input.splice(from..from, random.choice(tokens).unwrap().bytes());
        }
        _ => {
            let piece = other.iter().skip(random.usize(..=other.len())).take(40);
            input.splice(from..from, piece.copied());
        }
    }
}
