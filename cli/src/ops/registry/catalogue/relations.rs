//! How the skills of a registry belong together: by dependency, tag and origin.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use skillpkg_index_format::{IndexFile, Name, Release};
use skillpkg_registry::marketplace::Index;

const RELATED: usize = 6;

/// Each list has latest releases, in the order of their names.
#[derive(Default)]
pub(super) struct Relations<'a> {
    dependants: BTreeMap<&'a Name, Vec<&'a Release>>,
    tags: BTreeMap<&'a str, Vec<&'a Release>>,
    origins: BTreeMap<String, Vec<&'a Release>>,
}

struct Related<'a> {
    release: &'a Release,
    /// How many tags and origins it shares with the page's skill.
    shared: usize,
}

/// The repository or zip that a release was published from, without what every address has.
pub(super) fn origin_of(release: &Release) -> Option<String> {
    let url = release.origin.as_ref()?.url.as_deref()?;
    let place = match url.split_once("://") {
        Some((_scheme, rest)) => rest.to_owned(),
        None if url.starts_with("git@") => url.replacen(':', "/", 1),
        None => url.to_owned(),
    };
    let place = place.trim_start_matches("git@").trim_end_matches('/');
    Some(place.trim_end_matches(".git").to_owned())
}

impl<'a> Relations<'a> {
    pub(super) fn of(index: &'a Index) -> Self {
        let mut this = Self::default();
        for release in index.values().filter_map(IndexFile::latest) {
            for name in release.dependencies.keys() {
                this.dependants.entry(name).or_default().push(release);
            }
            for tag in &release.tags {
                this.tags.entry(tag).or_default().push(release);
            }
            if let Some(origin) = origin_of(release) {
                this.origins.entry(origin).or_default().push(release);
            }
        }
        this
    }

    pub(super) fn dependants_of(&self, name: &Name) -> &[&'a Release] {
        self.dependants.get(name).map_or(&[], Vec::as_slice)
    }

    /// The skills that share the most with `release`, of its tags and its origin.
    pub(super) fn related_to(&self, release: &Release) -> Vec<&'a Release> {
        let tags = release
            .tags
            .iter()
            .filter_map(|tag| self.tags.get(tag.as_str()));
        let origin = origin_of(release).and_then(|origin| self.origins.get(&origin));
        let mut related: BTreeMap<&Name, Related> = BTreeMap::new();
        for group in tags.chain(origin) {
            // Only neighbours by name count, so that a new skill changes few pages.
            let at = group.partition_point(|other| other.name < release.name);
            let first = at.saturating_sub(RELATED / 2);
            for &other in group.iter().skip(first).take(RELATED + 1) {
                if other.name != release.name {
                    let new = Related {
                        release: other,
                        shared: 0,
                    };
                    related.entry(&other.name).or_insert(new).shared += 1;
                }
            }
        }
        let mut related = Vec::from_iter(related.into_values());
        related.sort_by_key(|other| Reverse(other.shared));
        related.truncate(RELATED);
        related.iter().map(|other| other.release).collect()
    }
}
