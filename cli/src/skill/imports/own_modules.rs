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
    pub(super) fn places<'a>(
        &'a self,
        module: &Module,
        importer: &'a str,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let ecosystem = module.ecosystem;
        let name = module.top().to_owned();
        let is_well_known = !module.providers().is_empty();
        let may_be_meant = move |place: &&str| {
            // A script that is named after a library imports that, and a test may hold a stub of it.
            if *place == importer || (is_in_tests(place) && !is_in_tests(importer)) {
                return false;
            }
            if !is_well_known {
                return true;
            }
            // Node never looks beside the importer for a bare name.
            ecosystem == Ecosystem::Python
                && folders_above(importer).any(|folder| folder == split(place).0)
        };
        let places = self.places.get(&Module { ecosystem, name });
        let places = places.into_iter().flatten().map(String::as_str);
        places.filter(may_be_meant)
    }

    pub(super) fn has(&self, module: &Module, importer: &str) -> bool {
        self.places(module, importer).next().is_some()
    }
}

fn is_in_tests(path: &str) -> bool {
    let mut folders = split(path).0.split('/');
    folders.any(|folder| folder.starts_with("test"))
}
