//! `skillpkg-packages/`, in a skill: the packages that a mirror added to it, and their lock.
//!
//! They are kept apart from the author's files, and are read as a manifest's would be. So a
//! release gets the very environment that the mirror had.

use std::path::Path;

use serde::Deserialize;

use super::{Added, Fault, NodePackage, PackageLock, Program, PythonPackage};
use crate::skill::file_set::FileSet;
use crate::system::text::{MAX_BYTES, decode, read_text};

pub(crate) const FOLDER: &str = "skillpkg-packages";
pub(crate) const ADDED_FILE: &str = "skillpkg-packages/added.toml";
pub(crate) const LOCK_FOLDER: &str = "skillpkg-packages/lock/";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AddedFile {
    python: Vec<PythonPackage>,
    node: Vec<NodePackage>,
    bins: Vec<Program>,
}

/// `files` are the names at the skill's top.
pub(crate) fn read_added(skill: &Path, files: &[String]) -> Result<Added, Fault> {
    let file = skill.join(ADDED_FILE);
    if !files.iter().any(|name| name == FOLDER) || !file.try_exists()? {
        return Ok(Added::default());
    }
    parse_added(&read_text(&file, MAX_BYTES)?)
}

pub(crate) fn parse_added(text: &str) -> Result<Added, Fault> {
    match toml::from_str(text) {
        Ok(AddedFile { python, node, bins }) => Ok(Added { python, node, bins }),
        Err(error) => Err(Fault::Malformed {
            file: ADDED_FILE.to_owned(),
            reason: error.message().to_owned(),
        }),
    }
}

pub(crate) fn render_added(added: &Added) -> String {
    let mut text =
        "# Written by `skillpkg publish --from-lock`, and read by `skillpkg setup`.\n".to_owned();
    for (key, values) in added.lists() {
        if !values.is_empty() {
            text += &format!("{key} = {}\n", toml_edit::Array::from_iter(values));
        }
    }
    text
}

/// The package lock among a release's files.
pub(crate) fn lock_in(files: &FileSet) -> Option<PackageLock> {
    let mut lock = PackageLock::default();
    for (path, file) in files {
        if let Some(path) = path.as_str().strip_prefix(LOCK_FOLDER) {
            let text = decode(&file.bytes).into_owned();
            lock.files.insert(path.to_owned(), text);
        }
    }
    if lock.files.is_empty() {
        return None;
    }
    Some(lock)
}
