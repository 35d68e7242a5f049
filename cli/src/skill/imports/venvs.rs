//! Which venv a script's imports are looked for in.

use std::collections::BTreeMap;
use std::path::Path;

use super::Imports;
use crate::skill::packages::{Declared, PythonNeed};

pub(super) struct Venvs<'a> {
    declared: &'a Declared,
    /// For each script, the PEP 723 blocks of the scripts that import it.
    inherited: BTreeMap<&'a str, Vec<&'a PythonNeed>>,
}

impl<'a> Venvs<'a> {
    pub(super) fn new(imports: &'a Imports, declared: &'a Declared) -> Self {
        let mut inherited: BTreeMap<&str, Vec<&PythonNeed>> = BTreeMap::new();
        for importer in &imports.scripts {
            if let Some(need) = declared.python_of_script(Path::new(&importer.path)) {
                for path in imports.reached_from(&importer.path) {
                    inherited.entry(path).or_default().push(need);
                }
            }
        }
        Self {
            declared,
            inherited,
        }
    }

    /// A script with a PEP 723 block has only that. Any other has the skill's venv, or that of a
    /// script that imports it.
    pub(super) fn of(&self, script: &str) -> Vec<&'a PythonNeed> {
        if let Some(own) = self.declared.python_of_script(Path::new(script)) {
            return vec![own];
        }
        let mut needs = self.inherited.get(script).cloned().unwrap_or_default();
        needs.extend(self.declared.shared_python());
        needs
    }
}
