//! Telling a skill's own modules from other people's.
//!
//! Scripts change `sys.path`, so any of the skill's files or folders may be what an import means.
//! But where the name is a well-known package's too, the skill's own has to lie beside or above
//! the importer: a skill may have `validators/docx.py`, and need `docx` as well.

use std::collections::{BTreeMap, BTreeSet};

use super::Ecosystem;
use super::known::Module;
use crate::skill::scripts::{Language, folders_above, language_by_name, split};

#[derive(Default)]
pub(super) struct OwnModules {
    /// For each name that could be imported, the paths of the files and folders that have it.
    places: BTreeMap<Module, BTreeSet<String>>,
}

impl OwnModules {
    pub(super) fn among<'a>(skill_name: &str, files: impl IntoIterator<Item = &'a str>) -> Self {
        let mut own = Self::default();
        for path in files {
            // Many skills are named after the library that they are about, so the name is not enough.
            if path == "__init__.py" {
                own.add(Ecosystem::Python, &skill_name.replace('-', "_"), path);
            }
            let is_extension = [".so", ".pyd", ".pyx"].iter().any(|it| path.ends_with(it));
            let ecosystem = match language_by_name(path) {
                Some(Language::Node) => Ecosystem::Node,
                Some(Language::Python) => Ecosystem::Python,
                _ if is_extension => Ecosystem::Python,
                _ => continue,
            };
            let stem = split(path).1.split('.').next().unwrap_or_default();
            own.add(ecosystem, stem, path);
            for folder in folders_above(path) {
                own.add(ecosystem, split(folder).1, folder);
            }
        }
        own
    }

    fn add(&mut self, ecosystem: Ecosystem, name: &str, path: &str) {
        let name = name.to_owned();
        let places = self.places.entry(Module { ecosystem, name }).or_default();
        places.insert(path.to_owned());
    }

    /// The skill's files and folders that an import in the file `importer` may mean.
    pub(super) fn places(&self, module: &Module, importer: &str) -> Vec<&str> {
        let top = Module {
            ecosystem: module.ecosystem,
            name: module.top().to_owned(),
        };
        let places = self.places.get(&top).into_iter().flatten();
        let mut places: Vec<&str> = places.map(String::as_str).collect();
        // A script that is named after a library imports that, and a test may hold a stub of it.
        let is_in_tests = |place: &str| {
            place
                .split('/')
                .rev()
                .skip(1)
                .any(|it| it.starts_with("test"))
        };
        places.retain(|place| *place != importer && (!is_in_tests(place) || is_in_tests(importer)));
        if !places.is_empty() && !module.providers().is_empty() {
            places.retain(|place| {
                // Node never looks beside the importer for a bare name.
                module.ecosystem == Ecosystem::Python
                    && folders_above(importer).any(|folder| folder == split(place).0)
            });
        }
        places
    }

    pub(super) fn has(&self, module: &Module, importer: &str) -> bool {
        !self.places(module, importer).is_empty()
    }
}
