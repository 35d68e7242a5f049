//! Choosing the package for an import. It is never guessed from the import's name alone.

use super::Ecosystem;
use super::instructions::{Mention, Place};
use super::known::{self, Module};
use crate::skill::packages::normalize_name;

/// How many lines after an import its own "pip install" message may be.
const HANDLER_LINES: usize = 6;

#[derive(Clone)]
pub(super) struct Named {
    pub package: String,
    /// What to add to the manifest.
    pub requirement: String,
    /// The install line that names it, or `None` if only the table does.
    pub install_line: Option<Place>,
}

impl From<&Mention> for Named {
    fn from(mention: &Mention) -> Self {
        Self {
            package: mention.package.clone(),
            requirement: mention.requirement.clone(),
            install_line: Some(mention.place.clone()),
        }
    }
}

/// | the module | its package |
/// |---|---|
/// | is in the table | the provider that an install line names, or else the usual one |
/// | has about the name of an install line's package | that package |
/// | is any other | not known |
pub(super) fn by_name(module: &Module, mentions: &[Mention]) -> Option<Named> {
    let mut mentions = mentions
        .iter()
        .filter(|it| it.ecosystem == module.ecosystem);
    let providers = module.providers();
    let Some(usual) = providers.first() else {
        let exact = mentions.clone().find(|it| module.comes_from(&it.package));
        let similar =
            |it: &&Mention| module.resembles(&it.package) && !known::is_known_package(&it.package);
        return exact.or_else(|| mentions.find(similar)).map(Named::from);
    };
    let is_provider = |mention: &&Mention| {
        let package = normalize_name(&mention.package);
        providers.iter().any(|it| normalize_name(it) == package)
    };
    match mentions.find(is_provider) {
        Some(mention) if mention.requirement != *usual => Some(mention.into()),
        mention => Some(Named {
            package: (*usual).to_owned(),
            requirement: known::requirement_for(usual),
            install_line: mention.map(|it| it.place.clone()),
        }),
    }
}

/// The package for a Python module whose name is like no package's, where only one can be meant.
///
/// `all` are the modules that the scripts import, and `unnamed` the places of those that
/// [`by_name`] has no package for. It takes one unexplained package and one unnamed import: in
/// the few lines after `place`, or else in the whole skill.
pub(super) fn by_elimination(
    place: &Place,
    unnamed: &[&Place],
    all: &[Module],
    mentions: &[Mention],
) -> Option<Named> {
    let is_unexplained = |mention: &&Mention| {
        let explains =
            |it: &Module| it.comes_from(&mention.package) || it.resembles(&mention.package);
        mention.ecosystem == Ecosystem::Python
            && !known::is_known_package(&mention.package)
            && !["pip", "uv", "wheel"].contains(&mention.package.as_str())
            && !all.iter().any(explains)
    };
    let is_near = |other: &Place| {
        other.file == place.file && other.line.abs_diff(place.line) <= HANDLER_LINES
    };
    let mut candidates: Vec<&Mention> = mentions.iter().filter(is_unexplained).collect();
    let mut rivals = unnamed.to_vec();
    if candidates.iter().any(|it| is_near(&it.place)) {
        candidates.retain(|it| is_near(&it.place));
        rivals.retain(|it| is_near(it));
    }
    let first = candidates.first()?;
    let is_alone = candidates.iter().all(|it| it.package == first.package);
    (is_alone && rivals.len() == 1).then(|| Named::from(*first))
}
