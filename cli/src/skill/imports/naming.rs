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

/// The Python packages that the skill surely says to install, and that none of `imported` is from.
pub(super) fn unexplained<'m>(mentions: &'m [Mention], imported: &[Module]) -> Vec<&'m Mention> {
    let explained = known::Packages::of(imported);
    let is_unexplained = |mention: &&Mention| {
        mention.is_certain
            && mention.ecosystem == Ecosystem::Python
            && !known::is_known_package(&mention.package)
            && !["pip", "uv", "wheel"].contains(&mention.package.as_str())
            && !explained.has_one_like(&mention.package)
    };
    mentions.iter().filter(is_unexplained).collect()
}

/// The package for a Python module whose name is like no package's, where only one can be meant.
///
/// `unnamed` are the places of the imports that [`by_name`] has no package for. It takes one
/// [`unexplained`] package and one unnamed import: in the few lines around `place`, or else in the
/// whole skill.
pub(super) fn by_elimination(
    place: &Place,
    unnamed: &[&Place],
    unexplained: &[&Mention],
) -> Option<Named> {
    let is_near = |other: &Place| {
        other.line.abs_diff(place.line) <= HANDLER_LINES && other.file == place.file
    };
    let mut candidates = unexplained.to_vec();
    let mut rivals = unnamed.len();
    if candidates.iter().any(|it| is_near(&it.place)) {
        candidates.retain(|it| is_near(&it.place));
        rivals = unnamed.iter().filter(|it| is_near(it)).count();
    }
    let first = candidates.first()?;
    let is_alone = candidates.iter().all(|it| it.package == first.package);
    (is_alone && rivals == 1).then(|| Named::from(*first))
}
