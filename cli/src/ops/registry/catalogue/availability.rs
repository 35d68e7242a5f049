//! Whether a release's install command would work, and if not, why.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use skillpkg_index_format::{IndexFile, Name, Range, Release, Status};
use skillpkg_registry::marketplace::Index;

use crate::sync::resolve::{Offered, resolve_release, usable};
use crate::system::words::some_of;
use crate::trust::repeats;

#[derive(Debug)]
pub(super) enum Availability<'a> {
    /// Another registry must have the skills that are listed.
    Installable(BTreeSet<&'a Name>),
    Withdrawn(Withdrawn<'a>),
    /// `dependant`, which is the release or something that it needs, has a dependency that no
    /// release meets.
    Unmet {
        dependant: &'a Name,
        name: &'a Name,
        range: &'a Range,
        highest: Option<Withdrawn<'a>>,
    },
    /// Between the requirements on these skills, where they can be told.
    Conflict(Vec<Name>),
    /// Its archive has this fault.
    Unreadable(String),
}

/// A release that is not offered.
#[derive(Debug)]
pub(super) struct Withdrawn<'a> {
    release: &'a Release,
    /// The release that was yanked or revoked: the same, or one whose content it repeats.
    cause: &'a Release,
}

impl<'a> Withdrawn<'a> {
    fn of(release: &'a Release, file: &'a IndexFile) -> Option<Self> {
        let is_repeated = |it: &&Release| it.status == Status::Revoked && repeats(release, it);
        let cause = match release.status {
            Status::Active => file.releases.iter().find(is_repeated)?,
            Status::Yanked | Status::Revoked => release,
        };
        Some(Self { release, cause })
    }
}

/// What a registry offers.
pub(super) struct Offers<'a> {
    index: &'a Index,
    offered: Offered<'a>,
    /// The highest release of each skill that needs nothing but others of these. Most are, and
    /// they take no solving, whose time would grow with the depth of their dependencies.
    compatible: BTreeMap<&'a Name, &'a Release>,
}

impl<'a> Offers<'a> {
    pub(super) fn of(index: &'a Index) -> Self {
        let offered: Offered = index.iter().map(|(name, it)| (name, usable(it))).collect();
        let highest = offered
            .iter()
            .filter_map(|(name, all)| Some((*name, *all.first()?)));
        let mut compatible: BTreeMap<&Name, &Release> = highest.collect();
        let mut dependants: BTreeMap<&Name, Vec<&Name>> = BTreeMap::new();
        let mut unmet = Vec::new();
        for (&dependant, release) in &compatible {
            for (name, range) in &release.dependencies {
                dependants.entry(name).or_default().push(dependant);
                if !compatible
                    .get(name)
                    .is_some_and(|it| range.matches(&it.version))
                {
                    unmet.push(dependant);
                }
            }
        }
        while let Some(name) = unmet.pop() {
            compatible.remove(name);
            unmet.extend(dependants.remove(name).unwrap_or_default());
        }
        Self {
            index,
            offered,
            compatible,
        }
    }

    pub(super) fn availability(&self, release: &'a Release) -> Availability<'a> {
        let Self { index, offered, .. } = self;
        if let Some(withdrawn) = Withdrawn::of(release, &index[&release.name]) {
            return Availability::Withdrawn(withdrawn);
        }
        let compatible = self.compatible.get(&release.name);
        if release.dependencies.is_empty()
            || compatible.is_some_and(|it| it.version == release.version)
        {
            return Availability::Installable(BTreeSet::new());
        }
        match resolve_release(release, offered) {
            Ok(releases) => {
                let needed = releases.into_iter().flat_map(|it| it.dependencies.keys());
                Availability::Installable(needed.filter(|name| !index.contains_key(name)).collect())
            }
            Err(names) => {
                first_unmet(release, index, offered).unwrap_or(Availability::Conflict(names))
            }
        }
    }
}

impl Availability<'_> {
    pub(super) fn is_installable(&self) -> bool {
        matches!(self, Self::Installable(_))
    }

    /// What a reader must know before installing, if anything.
    pub(super) fn caveat(&self) -> Option<String> {
        let reason = match self {
            Self::Installable(elsewhere) if elsewhere.is_empty() => return None,
            Self::Installable(elsewhere) => {
                let names = Vec::from_iter(elsewhere.iter().map(|it| it.as_str())).join(", ");
                return Some(format!(
                    "It needs {names}, which this registry does not have. \
                     The command works only if another of your registries does."
                ));
            }
            Self::Unreadable(cause) => cause.clone(),
            Self::Withdrawn(withdrawn) => withdrawn.to_string(),
            Self::Unmet {
                dependant,
                name,
                range,
                highest,
            } => match highest {
                Some(highest) => format!("{dependant} needs {name} {range}, and {highest}"),
                None => format!("{dependant} needs {name} {range}, and there is no such release"),
            },
            Self::Conflict(names) if names.is_empty() => {
                "no versions of the skills that it needs were found to fit together".to_owned()
            }
            Self::Conflict(names) => {
                format!(
                    "it and the skills that it needs ask for different versions of {}",
                    some_of(names)
                )
            }
        };
        Some(format!("It cannot be installed: {reason}"))
    }
}

/// Follows the highest release of each dependency, as the resolver first tries to.
fn first_unmet<'a>(
    release: &'a Release,
    index: &'a Index,
    offered: &Offered<'a>,
) -> Option<Availability<'a>> {
    let mut seen = BTreeSet::from([&release.name]);
    let mut open = vec![release];
    while let Some(dependant) = open.pop() {
        for (name, range) in &dependant.dependencies {
            let Some(file) = index.get(name) else {
                continue;
            };
            match offered[name].iter().find(|it| range.matches(&it.version)) {
                Some(next) if seen.insert(name) => open.push(next),
                Some(_) => {}
                None => {
                    let highest = file.releases.iter().rfind(|it| range.matches(&it.version));
                    return Some(Availability::Unmet {
                        dependant: &dependant.name,
                        name,
                        range,
                        highest: highest.and_then(|it| Withdrawn::of(it, file)),
                    });
                }
            }
        }
    }
    None
}

impl fmt::Display for Withdrawn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { release, cause } = self;
        write!(f, "{} {} ", release.name, release.version)?;
        if cause.version != release.version {
            write!(f, "has the same files as {}, which ", cause.version)?;
        }
        write!(f, "was {}", cause.status)?;
        match &cause.reason {
            Some(reason) => write!(f, ": {reason}"),
            None => f.write_str(", and no reason is recorded"),
        }
    }
}
