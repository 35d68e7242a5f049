//! Comparing what the scripts import with what the skill declares.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::graph::Graph;
use super::instructions::{self, Place};
use super::known::{self, Module};
use super::naming::{self, Mentions, Named};
use super::own_modules::OwnModules;
use super::venvs::Venvs;
use super::{Ecosystem, Import, Imports, ParsedScript, Unparsed};
use crate::skill::packages::{Declared, PythonNeed};
use crate::skill::scripts::{self, folders_above};
use crate::system::text::{MAX_BYTES, read_text};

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
pub(super) struct OtherFiles<'a> {
    imports: &'a Imports<'a>,
    files: OnceCell<Vec<String>>,
    own_modules: OnceCell<OwnModules>,
    /// Those among the samples too.
    all_modules: OnceCell<OwnModules>,
    mentions: OnceCell<Mentions>,
    /// The files that could not be read, and so suggest no package.
    pub not_read: RefCell<BTreeMap<String, Unparsed>>,
}

impl<'a> OtherFiles<'a> {
    pub(super) fn of(imports: &'a Imports) -> Self {
        Self {
            imports,
            files: OnceCell::new(),
            own_modules: OnceCell::new(),
            all_modules: OnceCell::new(),
            mentions: OnceCell::new(),
            not_read: RefCell::default(),
        }
    }

    /// The text of one of the skill's files, with LF line ends.
    pub(super) fn read(&self, file: &str) -> String {
        match read_text(&self.imports.folder.path.join(file), MAX_BYTES) {
            Ok(text) => text.replace("\r\n", "\n").replace('\r', "\n"),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
            Err(error) => {
                let reason = Unparsed::Unreadable(error.to_string());
                self.not_read.borrow_mut().insert(file.to_owned(), reason);
                String::new()
            }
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

    pub(super) fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| {
            Mentions::new(instructions::mentions(self.files(), |file| self.read(file)))
        })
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
        unnamed.sort();
        let unexplained = naming::unexplained(&mentions.all, &self.imports.modules());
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
        let other_files = OtherFiles::of(self);
        let mut found = Comparison::new(&other_files, declared, installation).undeclared();
        for undeclared in &mut found {
            let usual = undeclared.module().providers().first().copied();
            undeclared.package = usual.map(str::to_owned);
        }
        // Reading the install lines takes time, so that waits until the table is not enough.
        if found.iter().any(|it| it.package.is_none()) {
            let named = other_files.name_all(&found);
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
        let other_files = OtherFiles::of(self);
        let venvs = Venvs::new(self, declared);
        let mut found = Vec::new();
        for script in &self.scripts {
            for import in &script.facts.imports {
                let module = Module::of(script.ecosystem, &import.module);
                if !import.optional && !other_files.is_own(&module, &script.path) {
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
        Graph::of(self).reached_from(vec![script])
    }

    /// Every module that a script imports, the skill's own too.
    pub(super) fn modules(&self) -> Vec<Module> {
        let modules = self.scripts.iter().flat_map(ParsedScript::modules);
        Vec::from_iter(modules.collect::<BTreeSet<Module>>())
    }
}

impl ParsedScript {
    pub(super) fn modules(&self) -> impl Iterator<Item = Module> {
        let imports = self.facts.imports.iter();
        imports.flat_map(|import| Module::all_of(self.ecosystem, import))
    }
}

pub(super) struct Comparison<'a> {
    imports: &'a Imports<'a>,
    other_files: &'a OtherFiles<'a>,
    installation: &'a dyn Installation,
    venvs: Venvs<'a>,
    /// For each need's digest, what it lists.
    python: BTreeMap<&'a str, DeclaredNames<'a>>,
    /// The folder of a `package.json` and the name, for each package that one lists.
    node: BTreeSet<(&'a str, &'a str)>,
    imported: OnceCell<known::Packages>,
}

/// The packages that one venv's requirements name.
struct DeclaredNames<'a> {
    names: BTreeSet<&'a str>,
    /// Whether some line is only an address or a folder.
    has_unnamed: bool,
    bare_names: OnceCell<BTreeSet<String>>,
    /// Whether one is neither in the table nor named like any import.
    has_unexplained: OnceCell<bool>,
}

impl<'a> DeclaredNames<'a> {
    fn of(need: &'a PythonNeed) -> Self {
        let lines = &need.requirements.lines;
        Self {
            names: lines
                .iter()
                .filter_map(|line| line.name.as_deref())
                .collect(),
            has_unnamed: lines.iter().any(|line| line.name.is_none()),
            bare_names: OnceCell::new(),
            has_unexplained: OnceCell::new(),
        }
    }

    fn has_one_like(&self, module: &Module) -> bool {
        let bare_names = self
            .bare_names
            .get_or_init(|| self.names.iter().copied().map(known::bare).collect());
        module
            .similar_names()
            .iter()
            .any(|name| bare_names.contains(name))
    }

    fn has_unexplained(&self, imported: &known::Packages) -> bool {
        let is_unexplained =
            |name: &&str| !known::is_known_package(name) && !imported.has_one_like(name);
        *self
            .has_unexplained
            .get_or_init(|| self.names.iter().any(is_unexplained))
    }
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        other_files: &'a OtherFiles<'a>,
        declared: &'a Declared,
        installation: &'a dyn Installation,
    ) -> Self {
        let python = declared.python.iter();
        let mut node = BTreeSet::new();
        for need in &declared.node {
            node.extend(
                need.dependencies()
                    .map(|(name, _)| (need.folder.as_str(), name)),
            );
        }
        Self {
            imports: other_files.imports,
            other_files,
            python: python
                .map(|need| (need.digest.as_str(), DeclaredNames::of(need)))
                .collect(),
            node,
            installation,
            venvs: Venvs::new(other_files.imports, declared),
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
        is_provided || self.other_files.is_own(module, importer)
    }

    /// Until the venv is built, a package that the table does not know is given the benefit of the
    /// doubt for a module that the table does not know either.
    fn provides(&self, need: &PythonNeed, module: &Module) -> bool {
        let listed = &self.python[need.digest.as_str()];
        if module
            .package_names()
            .iter()
            .any(|name| listed.names.contains(name.as_str()))
        {
            return true;
        }
        if let Some(is_installed) = self.installation.has_module(need, &module.name) {
            return is_installed;
        }
        let imported = self
            .imported
            .get_or_init(|| known::Packages::of(&self.imports.modules()));
        listed.has_unnamed
            || listed.has_one_like(module)
            || (module.providers().is_empty() && listed.has_unexplained(imported))
    }

    /// Node looks in the `node_modules` of each folder above the importer.
    fn has_node_package(&self, package: &str, importer: &str) -> bool {
        folders_above(importer).any(|folder| {
            let modules = self.imports.folder.path.join(folder).join("node_modules");
            self.node.contains(&(folder, package)) || modules.join(package).exists()
        })
    }
}
