//! Checking what pip downloaded against the hashes in a lock.

use std::path::{Path, PathBuf};

use fs_err as fs;
use pep508_rs::pep440_rs::{Version, VersionSpecifier};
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
    let pins = pins(requirements);
    let mut paths = Vec::new();
    for entry in fs::read_dir(downloads)? {
        let path = entry?.path();
        let file = file_name(&path);
        let (sha256, _) = Digest::of_copy(fs::File::open(&path)?, std::io::sink())?;
        let readings = readings(&file);
        let is_about = |pin: &&String| readings.iter().any(|it| it.is_pinned_by(pin));
        let mut hashed: Vec<&String> = pins.iter().filter(is_about).collect();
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

/// What the name of a downloaded file says that it is.
struct Reading {
    package: String,
    /// `None` if it is not valid, and so may be any.
    version: Option<Version>,
}

impl Reading {
    /// An index may spell a version as it likes, so versions are compared as values.
    fn is_pinned_by(&self, pin: &str) -> bool {
        if name_in(pin).as_ref() != Some(&self.package) {
            return false;
        }
        let pinned = without_hashes(pin).split(';').next().unwrap_or_default();
        let range = pinned
            .find("==")
            .map(|at| pinned[at..].trim().parse::<VersionSpecifier>());
        match (range, &self.version) {
            (Some(Ok(range)), Some(version)) => range.contains(version),
            _ => true,
        }
    }
}

/// A source archive may have `-` in both its name and its version, and then there are several
/// readings of `name-version…`. Those with a valid version count, or else all.
fn readings(file: &str) -> Vec<Reading> {
    let mut readings = Vec::new();
    for (at, _) in file.match_indices('-') {
        let rest = &file[at + 1..];
        let number = rest.trim_start().trim_start_matches(['v', 'V']);
        if !number.starts_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let version = if file.ends_with(".whl") {
            rest.split('-').next()
        } else {
            rest.strip_suffix(".tar.gz").or(rest.strip_suffix(".zip"))
        };
        readings.push(Reading {
            package: normalize_name(&file[..at]),
            version: version.and_then(|text| text.parse().ok()),
        });
    }
    if readings.iter().any(|it| it.version.is_some()) {
        readings.retain(|it| it.version.is_some());
    }
    readings
}

#[cfg(test)]
mod tests {
    use super::readings;

    #[test]
    fn a_pin_is_about_the_files_of_its_package_and_version() {
        for (pin, file, is_about) in [
            ("foo-bar==1.2.0", "Foo_bar-1.2-py3-none-any.whl", true),
            ("foo==1.2", "foo-1.2+cpu-py3-none-any.whl", true),
            ("foo-bar==1", "foo-bar-v1.tar.gz", true),
            ("foo==1.0.post1", "foo-1.0-1.tar.gz", true),
            ("foo==1.0", "foo-1.0odd.tar.bz2", true),
            ("foo==1.0 ; os_name == 'nt'", "foo-2.0.tar.gz", false),
            ("django==5.0", "django-2fa-1.0.tar.gz", false),
        ] {
            let line = format!("{pin} --hash=sha256:00");
            let found = readings(file).iter().any(|it| it.is_pinned_by(&line));
            assert_eq!(found, is_about, "{pin} and {file}");
        }
    }
}
