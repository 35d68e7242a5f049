//! A packed skill that is to be published, whether it was typed or is locked.

use skillpkg_index_format::archive::{Archive, Packed};
use skillpkg_index_format::{Digest, Name, Origin, SkillPath, Version};

use crate::skill::{Skill, changelog};
use crate::sources::Package;
use crate::sources::packing::PackedSkill;
use crate::system::text::decode;
use crate::system::{Error, Result, ScopeKind};

/// The entry files of `new`, one for each description that it writes.
const TEMPLATES: [&str; 2] = [
    include_str!("../../../templates/plain/entry.md"),
    include_str!("../../../templates/bundle/entry.md"),
];

pub(super) struct Candidate {
    pub name: Name,
    /// The one that was typed, or that its files declare.
    pub version: Option<Version>,
    pub skill: Skill,
    pub archive: Packed,
    pub tree: Digest,
    pub left_out: Vec<String>,
    pub from: Provenance,
}

pub(super) enum Provenance {
    Typed(Box<Package>),
    Locked(Box<Upstream>),
}

/// What is known of a locked skill, beside its files.
pub(super) struct Upstream {
    pub version: Version,
    /// Whether that version is a release of the very registry that it is to go to.
    pub is_target: bool,
    pub scope: ScopeKind,
    pub origin: Option<Origin>,
    pub license: Option<String>,
    pub notes: Option<String>,
}

impl From<PackedSkill> for Candidate {
    fn from(packed: PackedSkill) -> Self {
        Self {
            name: packed.name,
            version: packed.version,
            skill: packed.package.skill.clone(),
            archive: packed.archive,
            tree: packed.tree,
            left_out: packed.left_out,
            from: Provenance::Typed(Box::new(packed.package)),
        }
    }
}

impl Candidate {
    pub(super) fn typed(&self) -> Option<&Package> {
        match &self.from {
            Provenance::Typed(package) => Some(package),
            Provenance::Locked(_) => None,
        }
    }

    /// What to call it in a message.
    pub(super) fn place(&self) -> String {
        self.typed()
            .map_or_else(|| format!("`{}`", self.name), Package::place)
    }

    pub(super) fn error(&self, error: impl Into<Error>) -> Error {
        match self.typed() {
            Some(package) => package.error(error),
            None => error.into(),
        }
    }

    pub(super) fn has_template_description(&self) -> bool {
        let line = format!("\ndescription: {}\n", self.skill.description);
        TEMPLATES.iter().any(|entry| entry.contains(&line))
    }

    /// Its licence as an SPDX expression, if that is known.
    pub(super) fn license(&self) -> Result<Option<String>> {
        match &self.from {
            Provenance::Typed(package) => package.license(),
            Provenance::Locked(upstream) => Ok(upstream.license.clone()),
        }
    }

    /// What its author says of the release that gets `version`. A mirror numbers its releases by
    /// itself, so there the author's own version is looked for.
    pub(super) fn authors_notes(&self, version: &Version) -> Result<Option<String>> {
        let version = match &self.from {
            Provenance::Typed(_) => version,
            Provenance::Locked(upstream) if upstream.notes.is_some() => {
                return Ok(upstream.notes.clone());
            }
            Provenance::Locked(upstream) => &upstream.version,
        };
        let mut paths = self.archive.files.keys().map(SkillPath::as_str);
        let Some(path) = paths.find(|path| path.eq_ignore_ascii_case("CHANGELOG.md")) else {
            return Ok(None);
        };
        let bytes = Archive::open(&self.archive.bytes)?.read(path)?;
        Ok(changelog::section(
            &decode(&bytes.unwrap_or_default()),
            version,
        ))
    }
}
