//! Fuzzing of the parsers that we wrote.
//!
//! A target gives one input to each parser of a group, and asserts what must hold of the results.
//! `cargo test` tries a few thousand mutations of each target's seeds, and `tests/fuzz/run` goes on
//! for minutes, guided by coverage. What either finds becomes a test beside the parser.
//!
//! A parser that is private to its folder is reached through a `fuzz` module there.

mod archives;
mod changes;
mod governance;
mod instructions;
mod packages;
mod patches;
mod project;
mod records;
mod scripts;
mod settings;
#[cfg(test)]
mod tests;
mod tools;
mod values;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::system::Machine;
use crate::system::platform::{Profile, RealPath};

pub struct Target {
    pub name: &'static str,
    /// Inputs that it accepts, to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics if a parser is wrong, and otherwise says whether any accepted the input.
    pub run: fn(&[u8]) -> bool,
}

pub const TARGETS: &[Target] = &[
    archives::TARGET,
    changes::TARGET,
    governance::TARGET,
    instructions::TARGET,
    packages::TARGET,
    patches::TARGET,
    project::TARGET,
    records::TARGET,
    scripts::TARGET,
    settings::TARGET,
    tools::TARGET,
    values::TARGET,
];

fn texts(seeds: &[&str]) -> Vec<Vec<u8>> {
    seeds.iter().map(|seed| seed.as_bytes().to_vec()).collect()
}

/// A temporary folder, for the parsers that read files.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, bytes).unwrap();
        path
    }
}

fn machine(home: &Path, variables: &[(&str, &Path)]) -> Machine {
    let mut all = BTreeMap::from([("HOME".to_owned(), home.display().to_string())]);
    for (name, path) in variables {
        all.insert((*name).to_owned(), path.display().to_string());
    }
    Machine::new(RealPath::of(home), Profile::new(all).unwrap())
}
