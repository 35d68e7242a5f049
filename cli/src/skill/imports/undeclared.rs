//! Comparing what the scripts import with what the skill declares.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::instructions::{self, Mention, Place};
use super::known::{self, Module};
use super::naming::{self, Named};
use super::own_modules::OwnModules;
use super::venvs::Venvs;
use super::{Ecosystem, Import, Imports, ParsedScript};
use crate::skill::packages::{Declared, PythonNeed};
use crate::skill::scripts::{self, folders_above};

/// A module that a script imports, and that no declared package provides.
#[derive(Debug, Clone, Serialize)]
pub struct Undeclared {
    pub import: String,
    /// `None` if neither the table nor the skill's install lines name it.
    pub package: Option<String>,
    pub kind: Ecosystem,
    /// Whether every script that imports it goes on without it.
    pub optional: bool,
    /// The first import of it that is not optional, or else the first.
    #[serde(skip)]
    pub(crate) place: Place,
    /// The scripts that fail without it.
    #[serde(skip)]
    pub(crate) needed_by: BTreeSet<String>,
}

/// What `setup` has built, which may hold more than is declared.
pub(crate) trait Installation {
    /// Whether the venv for `need` has a module, or `None` if there is no such venv.
    fn has_module(&self, need: &PythonNeed, module: &str) -> Option<bool>;
}

/// For a skill that is judged by its files alone.
pub(crate) struct NotInstalled;

impl Installation for NotInstalled {
    fn has_module(&self, _: &PythonNeed, _: &str) -> Option<bool> {
        None
    }
}

/// One import of someone else's module.
pub(crate) struct ThirdParty<'a> {
    /// The script's path in the skill.
    pub script: &'a str,
    pub ecosystem: Ecosystem,
    pub import: &'a Import,
    /// What is declared for the venv that the script runs in, if it has one.
    pub need: Option<&'a PythonNeed>,
}

/// The files beside the scripts, which are read only once something seems to be missing.
pub(super) struct Surroundings<'a> {
    imports: &'a Imports<'a>,
    files: OnceCell<Vec<String>>,
    own_modules: OnceCell<OwnModules>,
    /// Those among the samples too.
    all_modules: OnceCell<OwnModules>,
    mentions: OnceCell<Vec<Mention>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn of(imports: &'a Imports) -> Self {
        Self {
            imports,
            files: OnceCell::new(),
            own_modules: OnceCell::new(),
            all_modules: OnceCell::new(),
            mentions: OnceCell::new(),
        }
    }

    /// The entry file comes first, since what it says counts most.
    pub(super) fn files(&self) -> &[String] {
        self.files.get_or_init(|| {
            let folder = self.imports.folder;
            let mut files = scripts::all_files(folder.path, folder.files);
            files.sort_by_key(|file| !file.eq_ignore_ascii_case("SKILL.md"));
            files
        })
    }

    /// Whether the file at `importer` may mean a module of the skill's own. A well-known name is
    /// never looked for among the samples, which lie neither beside nor above a script.
    fn is_own(&self, module: &Module, importer: &str) -> bool {
        let among = |files: &[String]| {
            OwnModules::among(self.imports.folder.name, files.iter().map(String::as_str))
        };
        let own = self
            .own_modules
            .get_or_init(|| among(&self.imports.listing.files));
        if own.has(module, importer) {
            return true;
        }
        module.providers().is_empty()
            && self
                .all_modules
                .get_or_init(|| among(self.files()))
                .has(module, importer)
    }

    pub(super) fn mentions(&self) -> &[Mention] {
        let read = || instructions::mentions(self.imports.folder.path, self.files());
        self.mentions.get_or_init(read)
    }

    /// The package of each of `undeclared`, where one is known.
    pub(super) fn name_all(&self, undeclared: &[Undeclared]) -> Vec<Option<Named>> {
        let mentions = self.mentions();
        let by_name = |it: &Undeclared| naming::by_name(&it.module(), mentions);
        let mut named: Vec<Option<Named>> = undeclared.iter().map(by_name).collect();
        let mut unnamed = Vec::new();
        for (undeclared, named) in undeclared.iter().zip(&named) {
            if named.is_none() && undeclared.kind == Ecosystem::Python {
                unnamed.push(&undeclared.place);
            }
        }
        let unexplained = naming::unexplained(mentions, &self.imports.modules());
        for (undeclared, named) in undeclared.iter().zip(&mut named) {
            if named.is_none() && undeclared.kind == Ecosystem::Python {
                *named = naming::by_elimination(&undeclared.place, &unnamed, &unexplained);
            }
        }
        named
    }
}

impl Undeclared {
    pub(super) fn module(&self) -> Module {
        Module {
            ecosystem: self.kind,
            name: self.import.clone(),
        }
    }
}

impl Imports<'_> {
    /// Sorted by kind and name.
    pub(crate) fn undeclared(
        &self,
        declared: &Declared,
        installation: &dyn Installation,
    ) -> Vec<Undeclared> {
        let surroundings = Surroundings::of(self);
        let mut found = Comparison::new(&surroundings, declared, installation).undeclared();
        for undeclared in &mut found {
            let usual = undeclared.module().providers().first().copied();
            undeclared.package = usual.map(str::to_owned);
        }
        // Reading the install lines takes time, so that waits until the table is not enough.
        if found.iter().any(|it| it.package.is_none()) {
            let named = surroundings.name_all(&found);
            for (undeclared, named) in found.iter_mut().zip(named) {
                if undeclared.package.is_none() {
                    undeclared.package = named.map(|named| named.package);
                }
            }
        }
        found
    }

    /// Each import of someone else's module that a script cannot do without.
    pub(crate) fn third_party<'s>(&'s self, declared: &'s Declared) -> Vec<ThirdParty<'s>> {
        let surroundings = Surroundings::of(self);
        let venvs = Venvs::new(self, declared);
        let mut found = Vec::new();
        for script in &self.scripts {
            for import in &script.facts.imports {
                let module = Module::of(script.ecosystem, &import.module);
                if !import.optional && !surroundings.is_own(&module, &script.path) {
                    found.push(ThirdParty {
                        script: &script.path,
                        ecosystem: script.ecosystem,
                        import,
                        need: venvs.of(&script.path).first().copied(),
                    });
                }
            }
        }
        found
    }

    /// `script`, and the skill's other scripts that it imports, however indirectly.
    pub(crate) fn reached_from<'s>(&'s self, script: &'s str) -> BTreeSet<&'s str> {
        let paths = self.scripts.iter().map(|script| script.path.as_str());
        let own = OwnModules::among(self.folder.name, paths.clone());
        let mut reached = BTreeSet::from([script]);
        let mut queue = vec![script];
        while let Some(path) = queue.pop() {
            let importer = self.scripts.iter().filter(|script| script.path == path);
            for module in importer.flat_map(ParsedScript::modules) {
                for place in own.places(&module, path) {
                    let inside = paths.clone().filter(|it| Path::new(it).starts_with(place));
                    queue.extend(inside.filter(|it| reached.insert(it)));
                }
            }
        }
        reached
    }

    /// Every module that a script imports, the skill's own too.
    pub(super) fn modules(&self) -> Vec<Module> {
        let modules = self.scripts.iter().flat_map(ParsedScript::modules);
        Vec::from_iter(modules.collect::<BTreeSet<Module>>())
    }
}

impl ParsedScript {
    fn modules(&self) -> impl Iterator<Item = Module> {
        let imports = self.facts.imports.iter();
        imports.flat_map(|import| Module::all_of(self.ecosystem, import))
    }
}

pub(super) struct Comparison<'a> {
    imports: &'a Imports<'a>,
    surroundings: &'a Surroundings<'a>,
    declared: &'a Declared,
    installation: &'a dyn Installation,
    venvs: Venvs<'a>,
    imported: OnceCell<known::Packages>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        surroundings: &'a Surroundings<'a>,
        declared: &'a Declared,
        installation: &'a dyn Installation,
    ) -> Self {
        Self {
            imports: surroundings.imports,
            surroundings,
            declared,
            installation,
            venvs: Venvs::new(surroundings.imports, declared),
            imported: OnceCell::new(),
        }
    }

    /// None has its `package` yet.
    pub(super) fn undeclared(&self) -> Vec<Undeclared> {
        let mut found: BTreeMap<Module, Undeclared> = BTreeMap::new();
        for script in &self.imports.scripts {
            for import in &script.facts.imports {
                for module in self.missing(script, import) {
                    let place = Place {
                        file: script.path.clone(),
                        line: import.line,
                    };
                    let entry = found.entry(module.clone()).or_insert_with(|| Undeclared {
                        import: module.name,
                        package: None,
                        kind: module.ecosystem,
                        optional: true,
                        place: place.clone(),
                        needed_by: BTreeSet::new(),
                    });
                    if !import.optional {
                        entry.needed_by.insert(script.path.clone());
                        if entry.optional {
                            (entry.optional, entry.place) = (false, place);
                        }
                    }
                }
            }
        }
        found.into_values().collect()
    }

    fn missing(&self, script: &ParsedScript, import: &Import) -> Vec<Module> {
        let is_there = |module: &Module| self.is_available(module, &script.path);
        let mut fallbacks = import.fallbacks.iter();
        if fallbacks.any(|fallback| is_there(&Module::of(script.ecosystem, fallback))) {
            return Vec::new();
        }
        let mut modules = Module::all_of(script.ecosystem, import);
        modules.retain(|module| !is_there(module));
        modules
    }

    /// Whether the file at `importer` would find a module.
    pub(super) fn is_available(&self, module: &Module, importer: &str) -> bool {
        let is_provided = match module.ecosystem {
            Ecosystem::Python => {
                let needs = self.venvs.of(importer);
                needs.iter().any(|need| self.provides(need, module))
            }
            Ecosystem::Node => self.has_node_package(&module.name, importer),
        };
        is_provided || self.surroundings.is_own(module, importer)
    }

    /// Until the venv is built, a package that the table does not know is given the benefit of the
    /// doubt for a module that the table does not know either.
    fn provides(&self, need: &PythonNeed, module: &Module) -> bool {
        let lines = &need.requirements.lines;
        let mut names = lines.iter().filter_map(|line| line.name.as_deref());
        if names.any(|package| module.comes_from(package)) {
            return true;
        }
        if let Some(is_installed) = self.installation.has_module(need, &module.name) {
            return is_installed;
        }
        let imported = self
            .imported
            .get_or_init(|| known::Packages::of(&self.imports.modules()));
        let may_provide = |package: &str| {
            module.resembles(package)
                || (module.providers().is_empty()
                    && !known::is_known_package(package)
                    && !imported.has_one_like(package))
        };
        let mut names = lines.iter().map(|line| line.name.as_deref());
        names.any(|name| name.is_none_or(may_provide))
    }

    /// Node looks in the `node_modules` of each folder above the importer.
    fn has_node_package(&self, package: &str, importer: &str) -> bool {
        folders_above(importer).any(|folder| {
            let needs = self.declared.node.iter().filter(|it| it.folder == folder);
            let mut dependencies = needs.flat_map(|need| need.dependencies());
            let modules = self.imports.folder.path.join(folder).join("node_modules");
            dependencies.any(|(name, _)| name == package) || modules.join(package).exists()
        })
    }
}
