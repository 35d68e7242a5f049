//! One Python requirement.

use std::path::Path;

use super::added::leading_name;
use super::{Fault, PythonPackage, digest_of_file, normalize_name};
use crate::system::paths::{is_same_drive, real};

/// What starts each hash in a line.
pub(crate) const HASH: &str = " --hash";

const ARCHIVE_EXTENSIONS: [&str; 7] = [".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".tar"];

#[derive(Clone)]
pub(crate) struct Requirement {
    /// As the skill has it.
    pub written: String,
    /// As the installer gets it, with any path absolute.
    pub text: String,
    /// As it counts towards the digest: the same in every copy of the skill.
    pub(super) identity: String,
    pub origin: Origin,
    /// The package's normalized name, unless the line is only an address or a folder.
    pub name: Option<String>,
    /// Whether it names a folder of the skill.
    pub is_folder: bool,
}

/// Where a package comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Index,
    /// A wheel, by its address or path.
    Wheel,
    /// A repository, folder or source archive, whose own code would run to build it.
    Source,
    /// The project that the requirements belong to, which an export lists as `-e .`.
    Project,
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
            written: line.clone(),
            text: line.clone(),
            identity: line.clone(),
            origin: Origin::Index,
            name: name_in(&line),
            is_folder: false,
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
        if !is_same_drive(&beside_file, file) {
            return Err(Fault::NotInSkill { line });
        }
        let path = if beside_file.exists() {
            beside_file
        } else {
            skill.join(relative)
        };
        if !path.exists() || !real(&path).starts_with(real(skill)) {
            return Err(Fault::NotInSkill { line });
        }
        if real(&path) == real(&file.with_file_name("")) {
            requirement.origin = Origin::Project;
        }
        requirement.is_folder = path.is_dir();
        requirement.text = line.replacen(typed, &file_url(&path), 1);
        if let Some(digest) = digest_of_file(&path)? {
            requirement.identity += &digest.to_string();
        }
        Ok(requirement)
    }

    pub(crate) fn is_from_index(&self) -> bool {
        self.origin == Origin::Index
    }

    pub(crate) fn runs_build_code(&self) -> bool {
        matches!(self.origin, Origin::Source | Origin::Project)
    }

    pub(crate) fn is_hashed(&self) -> bool {
        self.text.contains(HASH)
    }

    pub(crate) fn without_hashes(&self) -> &str {
        without_hashes(&self.text)
    }

    /// The same versions and hashes as a constraint, if it names a package of an index.
    pub(crate) fn as_constraint(&self) -> Option<String> {
        let spec = self.without_hashes();
        let package: PythonPackage = spec.parse().ok()?;
        let constraint = package.as_constraint() + &self.text[spec.len()..];
        package.is_from_index().then_some(constraint)
    }

    /// A wheel that was just built from the source of the package `name`.
    pub(crate) fn of_wheel(name: &str, file: &Path) -> Self {
        let text = format!("{name} @ {}", file_url(file));
        Self {
            written: text.clone(),
            identity: text.clone(),
            text,
            origin: Origin::Wheel,
            name: Some(name.to_owned()),
            is_folder: false,
        }
    }
}

pub(crate) fn without_hashes(line: &str) -> &str {
    line.split_once(HASH).map_or(line, |(spec, _)| spec)
}

/// The package that a line names. Installers accept more than PEP 508 does, such as a bare path.
pub(crate) fn name_in(line: &str) -> Option<String> {
    let spec = without_hashes(line);
    if let Ok(package) = spec.parse::<PythonPackage>()
        && direct_place(spec) != Some(spec)
    {
        return Some(package.name().to_owned());
    }
    let name = match direct_place(spec) {
        Some(place) if spec.starts_with(place) => match place.split_once("egg=") {
            Some((_, egg)) => leading_name(egg),
            None => {
                let file = before(place, &['#', '?', '[']).rsplit('/').next()?;
                file.strip_suffix(".whl")?.split('-').next()?
            }
        },
        _ => leading_name(spec),
    };
    Some(normalize_name(name))
}

/// Whether a line has a package, and no option but `--hash`, no variable and no control character.
pub(super) fn names_only_a_package(line: &str) -> bool {
    let is_option = |word: &str| word.starts_with('-');
    let words = || line.split_whitespace();
    words().any(|word| !is_option(word))
        && words().all(|word| !is_option(word) || word.starts_with("--hash"))
        && !line.contains("${")
        && !line.contains(|c: char| c.is_control() && c != '\t')
}

/// The address or path in a requirement, if it names one.
fn direct_place(line: &str) -> Option<&str> {
    let spec = before(without_hashes(line), &[';']).trim();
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

pub(crate) fn file_url(path: &Path) -> String {
    let url = url::Url::from_file_path(real(path));
    url.map(String::from).unwrap_or_default()
}
