//! Checking what pip downloaded against the hashes in a lock.

use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::Digest;

use crate::environments::errors::SetupError;
use crate::skill::packages::{HASH, Requirement, Requirements, without_hashes};
use crate::system::Result;
use crate::system::paths::file_name;

pub(super) fn are_listed(constraints: &[String]) -> bool {
    constraints.iter().any(|line| line.contains(HASH))
}

pub(super) fn strip(requirements: &Requirements) -> Requirements {
    let mut stripped = requirements.clone();
    let lines = stripped.lines.iter_mut().map(|line| &mut line.text);
    for text in lines.chain(&mut stripped.constraints) {
        *text = without_hashes(text).to_owned();
    }
    stripped
}

/// Each line and constraint that pins a package of an index with hashes, as a constraint.
pub(super) fn pins(requirements: &Requirements) -> Vec<String> {
    let lines = requirements.lines.iter();
    let mut pins: Vec<String> = lines.filter_map(Requirement::as_constraint).collect();
    pins.extend(requirements.constraints.iter().cloned());
    pins.retain(|line| line.contains(HASH));
    pins
}

/// The files in `downloads`, if each has a digest that the lines about it allow.
pub(super) fn checked_files(downloads: &Path, requirements: &Requirements) -> Result<Vec<PathBuf>> {
    let pins = pins(requirements);
    let mut paths = Vec::new();
    for entry in fs::read_dir(downloads)? {
        let path = entry?.path();
        let file = file_name(&path);
        let (sha256, _) = Digest::of_copy(fs::File::open(&path)?, std::io::sink())?;
        let mut hashed: Vec<&String> = pins.iter().filter(|pin| is_about(pin, &file)).collect();
        for line in &requirements.lines {
            if line.is_hashed() && line.text.replace("%2B", "+").contains(&format!("/{file}")) {
                hashed.push(&line.text);
            }
        }
        let digest = sha256.to_string();
        if !hashed.is_empty() && !hashed.iter().any(|line| line.contains(&digest)) {
            return Err(SetupError::WrongHash { file, sha256 }.into());
        }
        paths.push(path);
    }
    Ok(paths)
}

/// Whether the constraint `name==version …` is about the file `name-version…`.
fn is_about(constraint: &str, file: &str) -> bool {
    let normalize = |text: &str| text.to_lowercase().replace(['_', '.'], "-");
    let pin = constraint.split([' ', ';']).next().unwrap_or_default();
    normalize(file).starts_with(&normalize(&pin.replace("==", "-")))
}
