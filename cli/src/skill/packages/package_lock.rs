//! A package lock: the files under `skillpkg-locks/<name>/`, which pin one skill's packages for a
//! whole team.
//!
//! Each venv has a requirements file, and each `node_modules` a `package.json` with its
//! `package-lock.json`. They are ordinary files that pip, uv and npm install. Each records one
//! digest of its pins and of the requirements that they were made from. So it is out of date when
//! those change, and also after a merge or an edit, which may leave pins that do not fit together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;
use skillpkg_index_format::Digest;

use super::requirements_file::logical_lines;
use super::{ChosenBy, Declared, NodeNeed, PythonNeed, Requirements, leading_name, normalize_name};
use crate::skill::imports::Ecosystem;
use crate::system::paths::with_slashes;

const HEADER: &str = "# Written by `skillpkg setup --lock`. Commit this file.";
const INPUT: &str = "# input: ";
const OLDEST_PYTHON: &str = "# python: >=";

/// The key of a `package.json` that holds the digest.
const INPUT_KEY: &str = "skillpkgInput";

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct PackageLock {
    /// The text of each file, by its path in the lock's folder.
    pub files: BTreeMap<String, String>,
    /// Both sides of each file that has a merge conflict, and so is not among `files`.
    pub conflicts: BTreeMap<String, [String; 2]>,
}

impl PackageLock {
    /// Whether a file of this name is one that a lock may have.
    pub(crate) fn is_file_name(name: &str) -> bool {
        ["requirements.txt", "package.json", "package-lock.json"].contains(&name)
            || name.ends_with(".requirements.txt")
    }

    /// What to install in place of `declared`, unless some part of the lock is out of date.
    pub(crate) fn pin(&self, skill: &Path, declared: &Declared) -> Option<Declared> {
        let python = declared.python.iter().map(|it| self.pin_python(skill, it));
        let node = declared.node.iter().map(|it| self.pin_node(it));
        Some(Declared {
            python: python.collect::<Option<_>>()?,
            node: node.collect::<Option<_>>()?,
        })
    }

    pub(crate) fn pin_python(&self, skill: &Path, need: &PythonNeed) -> Option<PythonNeed> {
        let text = self.files.get(&python_file(need))?;
        let header = |start: &str| text.lines().find_map(|line| line.strip_prefix(start));
        let oldest_python = header(OLDEST_PYTHON)?.trim();
        if header(INPUT)?.trim() != python_digest(need, oldest_python, text) {
            return None;
        }
        let mut range = format!(">={oldest_python}");
        if let Some(own) = &need.requires_python {
            range += &format!(",{own}");
        }
        let pinned = PythonNeed {
            scripts: need.scripts.clone(),
            requires_python: Some(range),
            requirements: Requirements {
                index_options: need.requirements.index_options.clone(),
                ..self.python_pins(skill, need)
            },
            is_exact: true,
            digest: String::new(),
        };
        if !pinned.requirements.without_hash().is_empty() {
            return None;
        }
        pinned.finish()
    }

    /// What a file says, or what each side of its conflict does.
    fn texts(&self, path: &str) -> Vec<&str> {
        let sides = self.conflicts.get(path).into_iter().flatten();
        let texts = self.files.get(path).into_iter().chain(sides);
        texts.map(String::as_str).collect()
    }

    /// The lines that are locked for `need`, even if they are out of date.
    pub(crate) fn python_pins(&self, skill: &Path, need: &PythonNeed) -> Requirements {
        let text = self.texts(&python_file(need)).join("\n");
        let mut pins = Requirements::default();
        for line in logical_lines(&text) {
            pins.add(skill, &skill.join("requirements.txt"), &line);
        }
        pins
    }

    /// `pins` is a requirements file that holds for `oldest_python`, such as "3.10", and later.
    pub(crate) fn set_python(&mut self, need: &PythonNeed, oldest_python: &str, pins: &str) {
        let digest = python_digest(need, oldest_python, pins);
        let text = format!("{HEADER}\n{INPUT}{digest}\n{OLDEST_PYTHON}{oldest_python}\n{pins}");
        self.files.insert(python_file(need), text);
    }

    pub(crate) fn pin_node(&self, need: &NodeNeed) -> Option<NodeNeed> {
        let [package, lock] = node_files(need);
        let package: Value = serde_json::from_str(self.files.get(&package)?).ok()?;
        let lock = serde_json::from_str(self.files.get(&lock)?).ok()?;
        let digest = node_digest(need, &lock);
        if package[INPUT_KEY] != digest.as_str() {
            return None;
        }
        Some(NodeNeed {
            digest,
            lock: Some(lock),
            foreign_lock: None,
            chosen_by: ChosenBy::PackageLock,
            ..need.clone()
        })
    }

    /// The `package-lock.json` for `need`, even if it is out of date. After a merge conflict it has
    /// the packages of both sides.
    pub(crate) fn node_pins(&self, need: &NodeNeed) -> serde_json::Result<Option<Value>> {
        let [_, lock] = node_files(need);
        let mut merged: Option<Value> = None;
        for text in self.texts(&lock) {
            let mut side: Value = serde_json::from_str(text)?;
            if let Some(Value::Object(packages)) = side.get_mut("packages")
                && let Some(Value::Object(ours)) = merged.as_ref().map(|it| &it["packages"])
            {
                packages.extend(ours.clone());
            }
            merged = Some(side);
        }
        Ok(merged)
    }

    pub(crate) fn set_node(&mut self, need: &NodeNeed, pins: &Value) {
        let mut package = need.bare_package();
        package.insert(INPUT_KEY.to_owned(), node_digest(need, pins).into());
        let [package_file, lock_file] = node_files(need);
        self.files
            .insert(package_file, format!("{:#}\n", Value::Object(package)));
        self.files.insert(lock_file, format!("{pins:#}\n"));
    }

    /// Those of its files that are up to date, and that `declared` still has a use for.
    pub(crate) fn current_part(&self, skill: &Path, declared: &Declared) -> Self {
        let mut paths = BTreeSet::new();
        for need in &declared.python {
            if self.pin_python(skill, need).is_some() {
                paths.insert(python_file(need));
            }
        }
        for need in &declared.node {
            if self.pin_node(need).is_some() {
                paths.extend(node_files(need));
            }
        }
        let mut part = self.clone();
        part.files.retain(|path, _| paths.contains(path));
        part.conflicts.clear();
        part
    }

    /// The versions that it pins each package at.
    pub(crate) fn versions(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut versions: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for path in self.files.keys().chain(self.conflicts.keys()) {
            for text in self.texts(path) {
                for (name, version) in pinned_versions(text) {
                    versions.entry(name).or_default().insert(version);
                }
            }
        }
        versions
    }

    /// Each package that it pins, with its version. One that is pinned by its address has none.
    pub(crate) fn packages(&self) -> BTreeSet<(Ecosystem, String, Option<String>)> {
        let mut packages = BTreeSet::new();
        for (path, text) in &self.files {
            if path.ends_with("package-lock.json") {
                let pins = pinned_versions(text).into_iter();
                packages.extend(pins.map(|(name, version)| (Ecosystem::Node, name, Some(version))));
            } else if path.ends_with("requirements.txt") {
                for line in logical_lines(text).filter(|it| !leading_name(it).is_empty()) {
                    if !line.starts_with(['-', '.']) {
                        let name = normalize_name(leading_name(&line));
                        packages.insert((Ecosystem::Python, name, exact_version(&line)));
                    }
                }
            }
        }
        packages
    }
}

/// The name and version of each package in a `package-lock.json` or a requirements file.
fn pinned_versions(text: &str) -> Vec<(String, String)> {
    let owned = |(name, version): (&str, &str)| (name.to_owned(), version.to_owned());
    let Ok(lock) = serde_json::from_str::<Value>(text) else {
        let pins = text
            .lines()
            .filter_map(|line| line.split(' ').next()?.split_once("=="));
        return pins.map(owned).collect();
    };
    let packages = lock["packages"].as_object().into_iter().flatten();
    let pins = packages.filter_map(|(path, package)| {
        let (_, folder) = path.rsplit_once("node_modules/")?;
        // One that is installed under an alias has its own name too.
        let name = package["name"].as_str().unwrap_or(folder);
        Some((name, package["version"].as_str()?))
    });
    pins.map(owned).collect()
}

fn exact_version(requirement: &str) -> Option<String> {
    let (_, rest) = requirement.split([';', '@']).next()?.split_once("==")?;
    let version = rest.trim_start_matches('=').split_whitespace().next()?;
    Some(version.to_owned())
}

/// Comments, spacing and line ends do not count.
fn python_digest(need: &PythonNeed, oldest_python: &str, pins: &str) -> String {
    let lines: Vec<String> = logical_lines(pins).collect();
    let words: Vec<&str> = lines.iter().flat_map(|it| it.split_whitespace()).collect();
    Digest::of(format!(
        "{} {oldest_python} {}",
        need.digest,
        words.join(" ")
    ))
    .to_string()
}

/// Nor does the order of keys.
fn node_digest(need: &NodeNeed, pins: &Value) -> String {
    let mut pins = pins.clone();
    pins.sort_all_objects();
    Digest::of(format!("{}{pins}", need.digest)).to_string()
}

fn python_file(need: &PythonNeed) -> String {
    match need.scripts.first() {
        Some(script) => format!("{}.requirements.txt", with_slashes(script)),
        None => "requirements.txt".to_owned(),
    }
}

fn node_files(need: &NodeNeed) -> [String; 2] {
    ["package.json", "package-lock.json"].map(|name| match need.folder.as_str() {
        "" => name.to_owned(),
        folder => format!("{folder}/{name}"),
    })
}
