//! Checking what pip downloaded against the hashes in a lock.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::Digest;

use crate::environments::errors::SetupError;
use crate::skill::packages::{
    HASH, Requirement, Requirements, name_in, normalize_name, without_hashes,
};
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
    // An index may spell a version as it likes, so only the name says which pins are about a file.
    let mut by_name: BTreeMap<Option<String>, Vec<String>> = BTreeMap::new();
    for pin in pins(requirements) {
        by_name.entry(name_in(&pin)).or_default().push(pin);
    }
    let mut paths = Vec::new();
    for entry in fs::read_dir(downloads)? {
        let path = entry?.path();
        let file = file_name(&path);
        let (sha256, _) = Digest::of_copy(fs::File::open(&path)?, std::io::sink())?;
        let mut hashed = Vec::new();
        for name in possible_packages(&file) {
            hashed.extend(by_name.get(&Some(name)).into_iter().flatten());
        }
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

/// The package that the file `name-version…` is of. A source archive may have `-` in both its name
/// and its version, and then there are several readings.
fn possible_packages(file: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (at, _) in file.match_indices('-') {
        let version = file[at + 1..].trim_start().trim_start_matches(['v', 'V']);
        if version.starts_with(|c: char| c.is_ascii_digit()) {
            names.push(normalize_name(&file[..at]));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::possible_packages;

    #[test]
    fn a_file_is_of_the_package_before_its_version() {
        assert_eq!(
            possible_packages("Foo_bar-1.2-py3-none-any.whl"),
            ["foo-bar"]
        );
        assert_eq!(possible_packages("foo-bar-v1.tar.gz"), ["foo-bar"]);
        assert_eq!(possible_packages("foo-1.0-1.tar.gz"), ["foo", "foo-1-0"]);
    }
}
