//! The tables of well-known imports. An import's name is often someone else's package, so a
//! package is named only by these, or by the skill itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::{Ecosystem, Import, javascript};
use crate::skill::packages::normalize_name;

/// For each module, the packages that provide it.
static PYTHON: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let rows = rows(include_str!("python-packages.txt"));
    rows.map(|row| row.split_once(' ').unwrap_or((row, row)))
        .collect()
});

static NODE: LazyLock<BTreeSet<&str>> =
    LazyLock::new(|| rows(include_str!("node-packages.txt")).collect());

pub(super) fn rows(table: &str) -> impl Iterator<Item = &str> {
    let lines = table.lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The part of an import that one package provides: `yaml`, `google.cloud.storage` or `lodash`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Module {
    pub ecosystem: Ecosystem,
    pub name: String,
}

impl Module {
    /// `from google.cloud import storage, vision` has two.
    pub(super) fn all_of(ecosystem: Ecosystem, import: &Import) -> Vec<Self> {
        if import.names.is_empty() {
            return vec![Self::of(ecosystem, &import.module)];
        }
        let of_name = |name: &String| Self::of(ecosystem, &format!("{}.{name}", import.module));
        let mut modules: Vec<Self> = import.names.iter().map(of_name).collect();
        modules.dedup();
        modules
    }

    pub(super) fn of(ecosystem: Ecosystem, path: &str) -> Self {
        let name = match ecosystem {
            Ecosystem::Python => python_module(path),
            Ecosystem::Node => javascript::package_of(path).unwrap_or(path),
        };
        let name = name.to_owned();
        Self { ecosystem, name }
    }

    /// The packages that are known to provide it, the usual one first.
    pub(super) fn providers(&self) -> Vec<&'static str> {
        match self.ecosystem {
            Ecosystem::Python => {
                let packages = PYTHON.get(self.name.as_str());
                packages.map_or(Vec::new(), |packages| packages.split(' ').collect())
            }
            Ecosystem::Node => Vec::from_iter(NODE.get(self.name.as_str()).copied()),
        }
    }

    /// Its known providers and then its own name, as packages' names are compared.
    pub(super) fn package_names(&self) -> Vec<String> {
        let names = self.providers().into_iter().chain([self.name.as_str()]);
        names.map(|name| self.ecosystem.compared(name)).collect()
    }

    /// The [`bare`] names of the Python packages that resemble it.
    pub(super) fn similar_names(&self) -> Vec<String> {
        let name = bare(&self.name);
        if self.ecosystem != Ecosystem::Python || name.is_empty() {
            return Vec::new();
        }
        vec![format!("py{name}"), name]
    }

    /// Its first word, which a module of the skill's own could have too.
    pub(super) fn top(&self) -> &str {
        match self.ecosystem {
            Ecosystem::Python => self.name.split('.').next().unwrap_or_default(),
            Ecosystem::Node => &self.name,
        }
    }
}

impl Ecosystem {
    /// A package's name as it is compared.
    pub(super) fn compared(self, package: &str) -> String {
        match self {
            Self::Python => normalize_name(package),
            Self::Node => package.to_owned(),
        }
    }
}

/// A Python name without punctuation, and without words such as `python` and `sdk`.
pub(super) fn bare(name: &str) -> String {
    let fillers = ["py", "python", "python3", "sdk", "client", "api", "lib"];
    let name = normalize_name(name);
    let words = name.split('-').filter(|word| !fillers.contains(word));
    words.collect()
}

/// The Python packages that some modules' own names point to.
pub(super) struct Packages {
    bare_names: BTreeSet<String>,
}

impl Packages {
    pub(super) fn of(modules: &[Module]) -> Self {
        let modules = modules
            .iter()
            .filter(|it| it.ecosystem == Ecosystem::Python);
        let bare_names = modules.map(|module| bare(&module.name)).collect();
        Self { bare_names }
    }

    /// Whether one of the modules has `package` among its [`Module::similar_names`].
    pub(super) fn has_one_like(&self, package: &str) -> bool {
        let package = bare(package);
        let mut names = package
            .strip_prefix("py")
            .into_iter()
            .chain([package.as_str()]);
        names.any(|name| self.bare_names.contains(name))
    }
}

/// The longest start of a dotted path that is in the table. Failing that, it is the shortest that
/// is not a namespace, such as `google.cloud`, which many packages share.
fn python_module(path: &str) -> &str {
    let ends = path.match_indices('.').map(|(end, _)| end);
    let starts: Vec<&str> = ends.chain([path.len()]).map(|end| &path[..end]).collect();
    let is_namespace = |start: &str| {
        let prefix = format!("{start}.");
        let mut later = PYTHON.range::<str, _>((
            std::ops::Bound::Included(prefix.as_str()),
            std::ops::Bound::Unbounded,
        ));
        later.next().is_some_and(|(it, _)| it.starts_with(&prefix))
    };
    let known = starts.iter().rfind(|start| PYTHON.contains_key(**start));
    let found = known.or_else(|| starts.iter().find(|start| !is_namespace(start)));
    found.copied().unwrap_or(path)
}

/// Whether the table says what a Python package provides.
pub(super) fn is_known_package(package: &str) -> bool {
    static PACKAGES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let packages = PYTHON.values().flat_map(|packages| packages.split(' '));
        packages.map(normalize_name).collect()
    });
    PACKAGES.contains(&normalize_name(package))
}

/// What to install for a package of the table.
pub(super) fn requirement_for(package: &str) -> String {
    match package {
        "pywin32" => "pywin32; sys_platform == 'win32'".to_owned(),
        _ => package.to_owned(),
    }
}
