//! Choosing the package for an import. It is never guessed from the import's name alone.

use std::collections::BTreeMap;

use super::Ecosystem;
use super::instructions::{Mention, Place};
use super::known::{self, Module};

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

/// The packages that a skill says to install.
pub(super) struct Mentions {
    /// In the order in which they count.
    pub all: Vec<Mention>,
    /// The position in `all` of each package's first.
    by_name: BTreeMap<(Ecosystem, String), usize>,
    /// The same by [`known::bare`] names, for the Python packages that are not in the table.
    by_bare_name: BTreeMap<String, usize>,
}

impl Mentions {
    pub(super) fn new(all: Vec<Mention>) -> Self {
        let mut by_name = BTreeMap::new();
        let mut by_bare_name = BTreeMap::new();
        for (
            index,
            Mention {
                ecosystem, package, ..
            },
        ) in all.iter().enumerate()
        {
            let name = ecosystem.compared(package);
            by_name.entry((*ecosystem, name)).or_insert(index);
            if *ecosystem == Ecosystem::Python && !known::is_known_package(package) {
                by_bare_name.entry(known::bare(package)).or_insert(index);
            }
        }
        Self {
            all,
            by_name,
            by_bare_name,
        }
    }

    /// The first that names one of `packages`.
    fn first_of(&self, ecosystem: Ecosystem, packages: &[&str]) -> Option<&Mention> {
        let position = |name: &&str| self.by_name.get(&(ecosystem, ecosystem.compared(name)));
        let first = packages.iter().filter_map(position).min()?;
        Some(&self.all[*first])
    }

    fn first_similar(&self, module: &Module) -> Option<&Mention> {
        let names = module.similar_names();
        let first = names
            .iter()
            .filter_map(|name| self.by_bare_name.get(name))
            .min()?;
        Some(&self.all[*first])
    }
}

/// | the module | its package |
/// |---|---|
/// | is in the table | the provider that an install line names, or else the usual one |
/// | has about the name of an install line's package | that package |
/// | is any other | not known |
pub(super) fn by_name(module: &Module, mentions: &Mentions) -> Option<Named> {
    let providers = module.providers();
    let Some(usual) = providers.first() else {
        let exact = mentions.first_of(module.ecosystem, &[&module.name]);
        return exact
            .or_else(|| mentions.first_similar(module))
            .map(Named::from);
    };
    match mentions.first_of(module.ecosystem, &providers) {
        Some(mention) if mention.requirement != *usual => Some(mention.into()),
        mention => Some(Named {
            package: (*usual).to_owned(),
            requirement: known::requirement_for(usual),
            install_line: mention.map(|it| it.place.clone()),
        }),
    }
}

/// The Python packages that the skill surely says to install, and that none of `imported` is from.
/// They are sorted by their places.
pub(super) fn unexplained<'m>(mentions: &'m [Mention], imported: &[Module]) -> Vec<&'m Mention> {
    let explained = known::Packages::of(imported);
    let is_unexplained = |mention: &&Mention| {
        mention.is_certain
            && mention.ecosystem == Ecosystem::Python
            && !known::is_known_package(&mention.package)
            && !["pip", "uv", "wheel"].contains(&mention.package.as_str())
            && !explained.has_one_like(&mention.package)
    };
    let mut unexplained: Vec<&Mention> = mentions.iter().filter(is_unexplained).collect();
    unexplained.sort_by_key(|mention| &mention.place);
    unexplained
}

/// The package for a Python module whose name is like no package's, where only one can be meant.
///
/// `unnamed` are the sorted places of the imports that [`by_name`] has no package for. It takes one
/// [`unexplained`] package and one unnamed import: in the few lines around `place`, or else in the
/// whole skill.
pub(super) fn by_elimination(
    place: &Place,
    unnamed: &[&Place],
    unexplained: &[&Mention],
) -> Option<Named> {
    let mut candidates = near(place, unexplained, |mention| &mention.place);
    let mut other_imports = near(place, unnamed, |other| other);
    if candidates.is_empty() {
        (candidates, other_imports) = (unexplained, unnamed);
    }
    if other_imports.len() != 1 {
        return None;
    }
    let first = candidates
        .iter()
        .min_by_key(|it| !it.place.is_in_entry_file())?;
    let is_alone = candidates.iter().all(|it| it.package == first.package);
    is_alone.then(|| Named::from(*first))
}

/// Those of `sorted` that are within a few lines of `place`.
fn near<'a, T>(place: &Place, sorted: &'a [T], place_of: impl Fn(&T) -> &Place) -> &'a [T] {
    let at = |line: usize| Place {
        file: place.file.clone(),
        line,
    };
    let first = at(place.line.saturating_sub(HANDLER_LINES));
    let last = at(place.line + HANDLER_LINES);
    let start = sorted.partition_point(|item| *place_of(item) < first);
    let end = sorted.partition_point(|item| *place_of(item) <= last);
    &sorted[start..end]
}
