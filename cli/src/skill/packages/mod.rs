//! The packages that a skill declares, and those that a team adds to it. A script's PEP 723 block
//! counts at any depth, except among tests and samples. Other files count at the top and in
//! `scripts/`, and deeper down are taken for templates.
//!
//! Users' environments are recorded under the digests that are made here. If what goes into one
//! changes, every environment of that kind is built again.

mod added;
pub(crate) mod carried;
mod errors;
mod lock;
mod node;
mod package_lock;
mod python;
mod requirement;
mod requirements_file;
mod script_block;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use skillpkg_index_format::Digest;

pub use added::Added;
pub(crate) use added::{NodePackage, Program, PythonPackage};
pub(crate) use added::{is_npm_name, leading_name, normalize_name};
pub use errors::BadName;
pub(crate) use errors::{Fault, IgnoredSetting};
pub(crate) use node::{ChosenBy, NodeNeed, add_dependency};
pub(crate) use package_lock::PackageLock;
pub(crate) use python::{PythonNeed, Requirements, lists_own_packages};
pub(crate) use requirement::{HASH, Origin, Requirement, file_url, name_in, without_hashes};
pub(crate) use script_block::script_block;

use super::scripts;
use crate::system::paths::with_slashes;
use crate::system::text::{MAX_BYTES, read_text};

/// For each of a skill's Python scripts, by its path, whether it may have a PEP 723 block.
pub(crate) type ScriptBlocks = BTreeMap<String, bool>;

#[derive(Clone, Default)]
pub(crate) struct Declared {
    pub python: Vec<PythonNeed>,
    pub node: Vec<NodeNeed>,
}

/// Which kinds of packages a skill has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Languages {
    Python,
    Node,
    Both,
}

impl fmt::Display for Languages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Python => "Python",
            Self::Node => "Node",
            Self::Both => "Python and Node",
        })
    }
}

/// A folder of a skill.
struct Folder<'a> {
    skill: &'a Path,
    /// Its path in the skill.
    name: &'a str,
    files: &'a [String],
}

impl Folder<'_> {
    fn has(&self, file: &str) -> bool {
        self.files.iter().any(|name| name == file)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.skill.join(self.name).join(file)
    }

    fn path_in_skill(&self, file: &str) -> String {
        with_slashes(&Path::new(self.name).join(file))
    }

    /// `None` if it has no such file.
    fn read(&self, file: &str) -> Result<Option<String>, Fault> {
        if !self.has(file) {
            return Ok(None);
        }
        Ok(Some(read_text(&self.path(file), MAX_BYTES)?))
    }

    /// The name and the text of the first of `files` that it has.
    fn read_first(&self, files: &[&'static str]) -> Result<Option<(&'static str, String)>, Fault> {
        match files.iter().find(|file| self.has(file)) {
            Some(file) => Ok(self.read(file)?.map(|text| (*file, text))),
            None => Ok(None),
        }
    }

    /// What the PEP 723 blocks of its scripts ask for.
    fn script_needs(&self, blocks: &ScriptBlocks) -> Vec<PythonNeed> {
        let mut needs = Vec::new();
        for name in self.files {
            let may_be_script =
                name.ends_with(".py") || (self.name == "scripts" && !name.contains('.'));
            if may_be_script && blocks.get(&self.path_in_skill(name)) != Some(&false) {
                needs.extend(PythonNeed::of_script(self, name));
            }
        }
        needs
    }
}

/// What the PEP 723 blocks ask for that are neither at the top nor in `scripts/`.
fn deeper_script_needs(skill: &Path, blocks: &ScriptBlocks) -> Vec<PythonNeed> {
    let mut needs = Vec::new();
    for (path, may_have_block) in blocks {
        let (name, file) = scripts::split(path);
        if *may_have_block && !["", "scripts"].contains(&name) {
            let folder = Folder {
                skill,
                name,
                files: &[],
            };
            needs.extend(PythonNeed::of_script(&folder, file));
        }
    }
    needs
}

/// Whether a skill's file, other than a requirements file, can decide what `setup` installs.
pub(super) fn is_package_file(path: &str) -> bool {
    let name = scripts::split(path).1;
    ["package.json", "pyproject.toml"].contains(&name)
        || node::LOCKFILES.contains(&name)
        || python::LOCKFILES.contains(&name)
        || name.ends_with(".py.lock")
        || path == carried::ADDED_FILE
        || (path.starts_with(carried::LOCK_FOLDER) && PackageLock::is_file_name(name))
}

impl Declared {
    /// `files` are the names at the skill's top.
    pub(crate) fn read(
        skill: &Path,
        files: &[String],
        blocks: &ScriptBlocks,
        added: &Added,
    ) -> Self {
        let top = Folder {
            skill,
            name: "",
            files,
        };
        let mut shared = PythonNeed::default();
        let carried = carried::read_added(skill, files).unwrap_or_else(|fault| {
            shared.requirements.faults.push(fault);
            Added::default()
        });
        let added = &carried.overridden_by(added);
        let mut script_files = Vec::new();
        if top.has("scripts") && top.path("scripts").is_dir() {
            match sorted_names(&top.path("scripts")) {
                Ok(names) => script_files = names,
                Err(error) => shared.requirements.faults.push(error.into()),
            }
        }
        let scripts = Folder {
            skill,
            name: "scripts",
            files: &script_files,
        };

        let mut declared = Self::default();
        let mut of_scripts = Vec::new();
        for folder in [top, scripts] {
            if let Err(fault) = shared.add_folder(&folder) {
                shared.requirements.faults.push(fault);
            }
            of_scripts.extend(folder.script_needs(blocks));
            declared.node.extend(NodeNeed::read(&folder, &added.node));
        }
        shared.accept_other_list();
        of_scripts.extend(deeper_script_needs(skill, blocks));
        declared.add_scripts(skill, of_scripts, added);
        let shared = match (shared.finish(), &declared.python[..]) {
            (Some(shared), _) => shared,
            // One script's venv has been serving the user's own code, which must lose nothing.
            (None, [only]) if !added.python.is_empty() => PythonNeed {
                scripts: Vec::new(),
                ..only.clone()
            },
            (None, _) => PythonNeed::default(),
        };
        declared.python.extend(shared.with(skill, &added.python));
        declared
    }

    /// Scripts with the same requirements share a venv.
    fn add_scripts(&mut self, skill: &Path, needs: Vec<PythonNeed>, added: &Added) {
        let mut positions: BTreeMap<String, usize> = BTreeMap::new();
        for need in needs {
            let Some(need) = need.with(skill, &added.python) else {
                continue;
            };
            if let Some(&same) = positions.get(&need.digest) {
                self.python[same].scripts.extend(need.scripts);
            } else {
                positions.insert(need.digest.clone(), self.python.len());
                self.python.push(need);
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.python.is_empty() && self.node.is_empty()
    }

    pub(crate) fn digest(&self) -> String {
        let python = self.python.iter().map(|need| need.digest.as_str());
        let node = self.node.iter().map(|need| need.digest.as_str());
        Digest::of(python.chain(node).collect::<String>()).to_string()
    }

    pub(crate) fn languages(&self) -> Languages {
        if self.node.is_empty() {
            Languages::Python
        } else if self.python.is_empty() {
            Languages::Node
        } else {
            Languages::Both
        }
    }

    /// The paths at which a skill may list packages, and those of its scripts that do.
    pub(crate) fn usual_files(&self) -> Vec<String> {
        let mut files = Vec::new();
        for name in ["requirements.txt", "pyproject.toml", "package.json"] {
            files.extend([name.to_owned(), format!("scripts/{name}")]);
        }
        for script in self.python.iter().flat_map(|need| &need.scripts) {
            files.push(with_slashes(script));
        }
        files
    }

    /// What the PEP 723 block of the script at this path in the skill asks for.
    pub(crate) fn python_of_script(&self, script: &Path) -> Option<&PythonNeed> {
        let has_script = |need: &&PythonNeed| need.scripts.iter().any(|known| known == script);
        self.python.iter().find(has_script)
    }

    /// What serves the scripts that have no PEP 723 block.
    pub(crate) fn shared_python(&self) -> Option<&PythonNeed> {
        self.python.iter().find(|need| need.scripts.is_empty())
    }
}

fn sorted_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        if let Ok(name) = entry?.file_name().into_string() {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

/// The digest of a wheel or tarball of any size, or `None` if `path` is a folder or is missing.
fn digest_of_file(path: &Path) -> io::Result<Option<Digest>> {
    if !path.is_file() {
        return Ok(None);
    }
    let file = fs_err::File::open(path)?;
    // Some of a system's own files claim to be empty, and never end.
    let size = file.metadata()?.len();
    let (digest, _) = Digest::of_copy(file.take(size), io::sink())?;
    Ok(Some(digest))
}
