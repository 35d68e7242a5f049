//! Which venv a script's imports are looked for in.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::Imports;
use super::graph::Graph;
use crate::skill::packages::{Declared, PythonNeed};

pub(super) struct Venvs<'a> {
    shared: Option<&'a PythonNeed>,
    /// The PEP 723 block of each script that has one.
    own: BTreeMap<&'a Path, &'a PythonNeed>,
    /// For each script, the PEP 723 blocks of the scripts that import it.
    inherited: BTreeMap<&'a str, Vec<&'a PythonNeed>>,
}

impl<'a> Venvs<'a> {
    pub(super) fn new(imports: &'a Imports, declared: &'a Declared) -> Self {
        let graph = LazyCell::new(|| Graph::of(imports));
        let paths = imports.scripts.iter().map(|script| script.path.as_str());
        let parsed: BTreeMap<&Path, &str> = paths.map(|path| (Path::new(path), path)).collect();
        let mut venvs = Self {
            shared: declared.shared_python(),
            own: BTreeMap::new(),
            inherited: BTreeMap::new(),
        };
        for need in &declared.python {
            let mut importers = Vec::new();
            for script in &need.scripts {
                venvs.own.insert(script, need);
                importers.extend(parsed.get(script.as_path()).copied());
            }
            if importers.is_empty() {
                continue;
            }
            for path in graph.reached_from(importers) {
                venvs.inherited.entry(path).or_default().push(need);
            }
        }
        venvs
    }

    /// A script with a PEP 723 block has only that. Any other has the skill's venv, or that of a
    /// script that imports it.
    pub(super) fn of(&self, script: &str) -> Vec<&'a PythonNeed> {
        if let Some(own) = self.own.get(Path::new(script)) {
            return vec![own];
        }
        let mut needs = self.inherited.get(script).cloned().unwrap_or_default();
        needs.extend(self.shared);
        needs
    }
}
