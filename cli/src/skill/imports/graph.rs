//! Which of a skill's scripts import which others.

use std::collections::{BTreeMap, BTreeSet};

use super::own_modules::OwnModules;
use super::{Imports, ParsedScript};
use crate::skill::scripts::folders_above;

pub(super) struct Graph<'a> {
    own: OwnModules,
    scripts: BTreeMap<&'a str, &'a ParsedScript>,
    /// For each script's path, and each folder above one, the scripts that are there.
    inside: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> Graph<'a> {
    pub(super) fn of(imports: &'a Imports) -> Self {
        let mut scripts = BTreeMap::new();
        let mut inside: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for script in &imports.scripts {
            let path = script.path.as_str();
            scripts.insert(path, script);
            for place in folders_above(path).chain([path]) {
                inside.entry(place).or_default().push(path);
            }
        }
        Self {
            own: OwnModules::among(imports.folder.name, scripts.keys().copied()),
            scripts,
            inside,
        }
    }

    /// `starts`, and the other scripts that they import, however indirectly.
    pub(super) fn reached_from(&self, starts: Vec<&'a str>) -> BTreeSet<&'a str> {
        let mut reached = BTreeSet::from_iter(starts.iter().copied());
        let mut seen_places = BTreeSet::new();
        let mut queue = starts;
        while let Some(path) = queue.pop() {
            let Some(importer) = self.scripts.get(path) else {
                continue;
            };
            for module in importer.modules() {
                for place in self.own.places(&module, path) {
                    if seen_places.insert(place) {
                        let inside = self.inside.get(place).into_iter().flatten().copied();
                        queue.extend(inside.filter(|script| reached.insert(script)));
                    }
                }
            }
        }
        reached
    }
}
