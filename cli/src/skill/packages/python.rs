//! What goes into one venv: from `requirements.txt`, `pyproject.toml` or a script's PEP 723 block.
//!
//! The installer is never handed the skill's own files, because an option in one could change the
//! index or switch source builds back on. It gets lines that can only name packages.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillpkg_index_format::Digest;

use super::errors::Limit;
use super::requirement::{Requirement, name_in};
use super::requirements_file::MAX_LINES;
use super::{
    Fault, Folder, IgnoredSetting, PythonPackage, lock, normalize_name, requirements_file,
    script_block,
};
use crate::system::copy::is_occupied;
use crate::system::text::{MAX_BYTES, read_text};

/// The first of these that a folder has counts.
pub(super) const LOCKFILES: [&str; 3] = ["uv.lock", "pylock.toml", "poetry.lock"];

#[derive(Clone, Default)]
pub(crate) struct PythonNeed {
    /// The scripts whose own PEP 723 block this is. With none, it serves all other scripts.
    pub scripts: Vec<PathBuf>,
    pub requires_python: Option<String>,
    pub requirements: Requirements,
    /// Whether its lines are a package lock's, to which nothing may be added.
    pub is_exact: bool,
    pub digest: String,
}

#[derive(Clone, Default)]
pub(crate) struct Requirements {
    pub lines: Vec<Requirement>,
    pub constraints: Vec<String>,
    /// Options that name other indexes, which count only if the user allows them.
    pub index_options: Vec<String>,
    pub ignored: Vec<IgnoredSetting>,
    pub faults: Vec<Fault>,
}

impl Requirements {
    /// Adds one requirement that was found in `file`.
    pub(super) fn add(&mut self, skill: &Path, file: &Path, line: &str) {
        match Requirement::parse(skill, file, line) {
            Ok(requirement) => self.lines.push(requirement),
            Err(fault) => self.faults.push(fault),
        }
    }

    /// Adds the requirements that were found in the file `name` of `folder`.
    fn add_all(&mut self, folder: &Folder, name: &str, lines: &[String]) {
        if lines.len() > MAX_LINES {
            let (file, limit) = (name.to_owned(), Limit::Lines);
            return self.faults.push(Fault::TooLarge { file, limit });
        }
        let file = folder.path(name);
        for line in lines {
            self.add(folder.skill, &file, line);
        }
    }

    /// Whether one of its lines is about this package.
    pub(crate) fn names(&self, package: &str) -> bool {
        let package = Some(normalize_name(package));
        self.lines.iter().any(|line| line.name == package)
    }

    /// The lines that take a package from an index, and do not say which file.
    pub(crate) fn without_hash(&self) -> Vec<String> {
        let lines = self
            .lines
            .iter()
            .filter(|it| it.is_from_index() && !it.is_hashed());
        lines.map(|line| line.text.clone()).collect()
    }

    /// Drops every line and constraint about the package with this normalized name.
    pub(crate) fn forget(&mut self, package: &str) {
        self.forget_all(&BTreeSet::from([package]));
    }

    fn forget_all(&mut self, packages: &BTreeSet<&str>) {
        let is_kept = |name: Option<&str>| name.is_none_or(|name| !packages.contains(name));
        self.lines.retain(|line| is_kept(line.name.as_deref()));
        self.constraints
            .retain(|line| is_kept(name_in(line).as_deref()));
    }

    fn add_whole_lock(&mut self, folder: &Folder, text: &str) {
        match lock::requirements(&folder.path_in_skill("pylock.toml"), text) {
            Ok(lines) => self.add_all(folder, "pylock.toml", &lines),
            Err(fault) => self.faults.push(fault),
        }
    }

    fn add_lock(&mut self, folder: &Folder, name: &str, text: &str) {
        match lock::constraints(&folder.path_in_skill(name), text) {
            Ok(constraints) => self.constraints.extend(constraints),
            Err(fault) => self.faults.push(fault),
        }
    }
}

/// A `pyproject.toml`, its `[project]` table, or a PEP 723 block.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Project {
    requires_python: Option<String>,
    dependencies: Vec<String>,
    dynamic: Vec<String>,
    project: Option<Box<Project>>,
    tool: BTreeMap<String, toml::Value>,
}

impl Project {
    /// The keys under `[tool.uv]` that say where packages come from.
    fn uv_source_keys(&self) -> impl Iterator<Item = &String> {
        let uv = self.tool.get("uv").and_then(toml::Value::as_table);
        let keys = uv.into_iter().flat_map(|uv| uv.keys());
        keys.filter(|key| key.contains("index") || *key == "sources" || *key == "find-links")
    }

    /// Whether its packages are somewhere other than `project.dependencies`.
    fn lists_packages_elsewhere(&self) -> bool {
        match &self.project {
            Some(project) => project.dynamic.iter().any(|key| key == "dependencies"),
            None => {
                let poetry = self.tool.get("poetry");
                poetry.is_some_and(|poetry| poetry.get("dependencies").is_some())
            }
        }
    }
}

impl PythonNeed {
    /// Adds what a folder declares for all of its scripts.
    pub(super) fn add_folder(&mut self, folder: &Folder) -> Result<(), Fault> {
        let earlier_lines = self.requirements.lines.len();
        if folder.has("requirements.txt") {
            let file = folder.path("requirements.txt");
            requirements_file::read(&mut self.requirements, folder.skill, &file);
        }
        if let Some(text) = folder.read("pyproject.toml")? {
            self.add_toml(folder, "pyproject.toml", &text);
        }
        if self.requirements.lines.len() == earlier_lines
            && let Some(text) = folder.read("pylock.toml")?
        {
            self.requirements.add_whole_lock(folder, &text);
        } else if let Some((name, text)) = folder.read_first(&LOCKFILES)? {
            self.requirements.add_lock(folder, name, &text);
        }
        if folder.has("uv.toml") {
            let setting = IgnoredSetting::File(folder.path_in_skill("uv.toml"));
            self.requirements.ignored.push(setting);
        }
        Ok(())
    }

    /// A `pyproject.toml` need not list the packages if another file, in any folder, does.
    pub(super) fn accept_other_list(&mut self) {
        let Requirements { lines, faults, .. } = &mut self.requirements;
        if !lines.is_empty() {
            faults.retain(|fault| !matches!(fault, Fault::NoDependencyList { .. }));
        }
    }

    /// What the PEP 723 block of a script in `folder` asks for, if it has one.
    pub(super) fn of_script(folder: &Folder, name: &str) -> Option<Self> {
        let mut need = Self::default();
        need.scripts.push(Path::new(folder.name).join(name));
        if let Err(fault) = need.add_script(folder, name) {
            need.requirements.faults.push(fault);
        }
        need.finish()
    }

    fn add_script(&mut self, folder: &Folder, name: &str) -> Result<(), Fault> {
        let Some(block) = script_block::read(&folder.path(name))? else {
            return Ok(());
        };
        self.add_toml(folder, name, &block);
        let lock = format!("{name}.lock");
        if is_occupied(&folder.path(&lock)) {
            let text = read_text(&folder.path(&lock), MAX_BYTES)?;
            self.requirements.add_lock(folder, &lock, &text);
        }
        Ok(())
    }

    /// The same with a team's packages, which replace the skill's lines for those packages.
    pub(super) fn with(mut self, skill: &Path, added: &[PythonPackage]) -> Option<Self> {
        if added.is_empty() {
            return self.finish();
        }
        let names: BTreeSet<&str> = added.iter().map(PythonPackage::name).collect();
        let mut replaced: Vec<PythonPackage> = Vec::new();
        for line in &self.requirements.lines {
            if line
                .name
                .as_deref()
                .is_some_and(|name| names.contains(name))
                && let Ok(package) = line.without_hashes().parse()
            {
                replaced.push(package);
            }
        }
        self.requirements.forget_all(&names);
        for package in added {
            self.requirements
                .add(skill, skill, &package.with_extras_of(&replaced));
        }
        self.finish()
    }

    fn add_toml(&mut self, folder: &Folder, name: &str, text: &str) {
        let file = folder.path_in_skill(name);
        let requirements = &mut self.requirements;
        let top: Project = match toml::from_str(text) {
            Ok(top) => top,
            Err(error) => {
                let reason = error.message().to_owned();
                return requirements.faults.push(Fault::Malformed { file, reason });
            }
        };
        for key in top.uv_source_keys() {
            requirements.ignored.push(IgnoredSetting::UvKey {
                key: key.clone(),
                file: file.clone(),
            });
        }
        if top.lists_packages_elsewhere() {
            requirements.faults.push(Fault::NoDependencyList { file });
        }
        let project = top.project.as_deref().unwrap_or(&top);
        requirements.add_all(folder, name, &project.dependencies);
        if let Some(range) = &project.requires_python {
            self.requires_python = Some(match &self.requires_python {
                Some(earlier) => format!("{earlier},{range}"),
                None => range.clone(),
            });
        }
    }

    /// Gives it its digest, or returns `None` if it asks for nothing.
    pub(super) fn finish(mut self) -> Option<Self> {
        let requirements = &self.requirements;
        if requirements.lines.is_empty()
            && requirements.faults.is_empty()
            && self.requires_python.is_none()
        {
            return None;
        }
        let mut text = format!("{:?}\n", self.requires_python);
        for line in &requirements.lines {
            text += &format!("{}\n", line.identity);
        }
        // No venv is built from faulty requirements, so a new wording only forgets a failed setup.
        let faults: Vec<String> = requirements.faults.iter().map(Fault::to_string).collect();
        text += &format!("\n{:?}{faults:?}", requirements.constraints);
        self.digest = Digest::of(text).to_string();
        Some(self)
    }
}

/// Whether a file can be read, and has a PEP 723 block that lists packages.
pub(crate) fn lists_own_packages(script: &Path) -> bool {
    let Ok(Some(block)) = script_block::read(script) else {
        return false;
    };
    toml::from_str::<Project>(&block).is_ok_and(|block| !block.dependencies.is_empty())
}
