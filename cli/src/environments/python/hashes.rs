//! Checking what pip downloaded against the hashes in a skill's lock.

use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::Digest;

use crate::environments::errors::SetupError;
use crate::system::Result;
use crate::system::paths::file_name;

/// What starts each hash in a constraint.
const HASH: &str = " --hash";

pub(super) fn are_listed(constraints: &[String]) -> bool {
    constraints.iter().any(|line| line.contains(HASH))
}

pub(super) fn strip(constraints: &[String]) -> Vec<String> {
    let strip = |line: &String| match line.split_once(HASH) {
        Some((pin, _hashes)) => pin.to_owned(),
        None => line.clone(),
    };
    constraints.iter().map(strip).collect()
}

/// The files in `downloads`, if each has a digest that its package's constraint allows.
pub(super) fn checked_files(downloads: &Path, constraints: &[String]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(downloads)? {
        let path = entry?.path();
        let file = file_name(&path);
        let (sha256, _) = Digest::of_copy(fs::File::open(&path)?, std::io::sink())?;
        let hashed: Vec<&String> = constraints
            .iter()
            .filter(|line| line.contains(HASH) && is_about(line, &file))
            .collect();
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
    let pin = constraint.split(' ').next().unwrap_or_default();
    normalize(file).starts_with(&normalize(&pin.replace("==", "-")))
}
