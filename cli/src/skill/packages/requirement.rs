//! One Python requirement.

use std::path::Path;

use skillpkg_index_format::Digest;

use super::{Fault, PACKAGE_BYTES};
use crate::system::paths::real;
use crate::system::text::read_start;

const ARCHIVE_EXTENSIONS: [&str; 7] = [".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".tar"];

#[derive(Clone)]
pub(crate) struct Requirement {
    /// As the installer gets it, with any path absolute.
    pub text: String,
    /// As it counts towards the digest: the same in every copy of the skill.
    pub(super) identity: String,
    pub origin: Origin,
}

/// Where a package comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Index,
    /// A wheel, by its address or path.
    Wheel,
    /// A repository, folder or source archive, whose own code would run to build it.
    Source,
}

impl Requirement {
    /// `file` is where the line was found.
    pub(super) fn parse(skill: &Path, file: &Path, line: &str) -> Result<Self, Fault> {
        if !names_only_a_package(line) {
            let line = line.to_owned();
            return Err(Fault::HasOption { line });
        }
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut requirement = Self {
            text: line.clone(),
            identity: line.clone(),
            origin: Origin::Index,
        };
        let Some(place) = direct_place(&line) else {
            return Ok(requirement);
        };
        let is_wheel = !place.contains("+http") && before(place, &['#', '?']).ends_with(".whl");
        requirement.origin = if is_wheel {
            Origin::Wheel
        } else {
            Origin::Source
        };
        if place.contains("://") {
            return Ok(requirement);
        }

        let typed = before(place, &['[']);
        let relative = typed.trim_start_matches("file:");
        let beside_file = file.with_file_name("").join(relative);
        let path = if beside_file.exists() {
            beside_file
        } else {
            skill.join(relative)
        };
        if !path.exists() || !real(&path).starts_with(real(skill)) {
            return Err(Fault::NotInSkill { line });
        }
        requirement.text = line.replacen(typed, &file_url(&path), 1);
        // A folder has no bytes to add.
        if let Ok(bytes) = read_start(&path, PACKAGE_BYTES) {
            requirement.identity += &Digest::of(bytes).to_string();
        }
        Ok(requirement)
    }

    pub(crate) fn is_from_index(&self) -> bool {
        self.origin == Origin::Index
    }

    pub(crate) fn runs_build_code(&self) -> bool {
        self.origin == Origin::Source
    }
}

/// Whether a line has a package, and no option but `--hash`, no variable and no control character.
fn names_only_a_package(line: &str) -> bool {
    let is_option = |word: &str| word.starts_with('-');
    let words = || line.split_whitespace();
    words().any(|word| !is_option(word))
        && words().all(|word| !is_option(word) || word.starts_with("--hash"))
        && !line.contains("${")
        && !line.contains(|c: char| c.is_control() && c != '\t')
}

/// The address or path in a requirement, if it names one.
fn direct_place(line: &str) -> Option<&str> {
    let spec = line.split_once(" --hash").map_or(line, |(spec, _)| spec);
    let spec = before(spec, &[';']).trim();
    let file = before(spec, &['[']).to_lowercase();
    let is_archive = ARCHIVE_EXTENSIONS.iter().any(|end| file.ends_with(end));
    if !is_archive && !spec.contains(['/', '\\', '@', ':']) && !spec.starts_with('.') {
        return None;
    }
    // In a bare URL, an `@` belongs to the login or the revision.
    let is_bare_url = spec.contains("://") && !spec.contains(" @") && !spec.contains("@ ");
    match spec.split_once('@') {
        Some((_name, place)) if !is_bare_url => Some(place.trim()),
        _ => Some(spec),
    }
}

/// `text` up to the first of `marks`.
fn before<'a>(text: &'a str, marks: &[char]) -> &'a str {
    text.split_once(marks).map_or(text, |(start, _)| start)
}

pub(super) fn file_url(path: &Path) -> String {
    let url = url::Url::from_file_path(real(path));
    url.map(String::from).unwrap_or_default()
}
