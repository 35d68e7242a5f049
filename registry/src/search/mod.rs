//! Finding skills by name, tags and description.
//!
//! The catalogue's page has the same rules in JavaScript, in files with the same names: `words`,
//! `term`, `index` and `rank`. A browser test compares the two, so change them together.

mod cache;
mod index;
mod rank;
mod term;
mod words;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Deprecation, IndexFile, Name, Status, Version};

use self::cache::Part;
use self::index::Matches;
use self::rank::{Query, Ranked};
use crate::{Error, ErrorKind, Registry, Result};

/// The file of a static site that lists every skill that can be installed, one [`Row`] a line.
pub const CATALOGUE_FILE: &str = "catalog.jsonl";
/// Lists the others. They have a file of their own, since an older skillpkg offers every row of
/// the first.
pub const WITHDRAWN_FILE: &str = "catalog-withdrawn.jsonl";

/// A skill, as its latest release describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub name: Name,
    pub version: Version,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Deprecation>,
    /// Only if the skill has no active release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn: Option<Withdrawal>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Withdrawal {
    pub status: Status,
    pub reason: Option<String>,
}

impl Row {
    /// `None` if the skill has no release that this version of skillpkg can read.
    pub fn of(file: &IndexFile) -> Option<Self> {
        let release = file.latest().or(file.releases.last())?;
        let mut withdrawn = None;
        if release.status != Status::Active {
            withdrawn = Some(Withdrawal {
                status: release.status,
                reason: release.reason.clone(),
            });
        }
        Some(Self {
            name: release.name.clone(),
            version: release.version.clone(),
            description: release.description.clone(),
            tags: release.tags.clone(),
            deprecated: file.deprecation().cloned(),
            withdrawn,
        })
    }
}

/// Something from one of the registries that were searched.
#[derive(Debug)]
pub struct FromRegistry<T> {
    /// The registry's position among them.
    pub registry: usize,
    pub value: T,
}

pub struct Found {
    /// The best come first.
    pub rows: Vec<FromRegistry<Row>>,
    /// Why a site's withdrawn skills are not among them.
    pub without_withdrawn: Vec<FromRegistry<Error>>,
}

/// The best `limit` skills that can be installed, and the withdrawn ones that rank among them. Each
/// name comes from the first registry in which it matches.
///
/// The registries are ranked together, because a word counts for more the fewer skills have it.
pub fn search(
    registries: &[&Registry],
    query: &str,
    limit: usize,
) -> Result<Found, FromRegistry<Error>> {
    let query = Query::new(query);
    let mut rebuilt = BTreeSet::new();
    loop {
        match search_once(registries, &query, limit) {
            // The cache may be damaged, so it is built again.
            Err(FromRegistry { registry, value })
                if value.kind() == ErrorKind::Io && rebuilt.insert(registry) =>
            {
                let cleared = registries[registry].clear_search_cache();
                cleared.map_err(from(registry))?;
            }
            result => return result,
        }
    }
}

/// Takes `text` for a query, for a description, and for an index. Says whether it is a valid index.
pub(crate) fn fuzz(text: &str) -> bool {
    let query = Query::new(text);
    let row = serde_json::json!({ "name": "a", "version": "1.0.0", "description": text });
    let index = index::build(&Vec::from_iter(serde_json::from_value(row)));
    let matches = Vec::from_iter(Matches::look_up(&index, &query.terms));
    assert!(query.terms.is_empty() || rank::rank(&query, &matches).len() == 1);
    let matches = Vec::from_iter(Matches::look_up(text, &query.terms));
    rank::rank(&query, &matches);
    !matches.is_empty()
}

fn from<T>(registry: usize) -> impl Fn(T) -> FromRegistry<T> {
    move |value| FromRegistry { registry, value }
}

fn search_once(
    registries: &[&Registry],
    query: &Query,
    limit: usize,
) -> Result<Found, FromRegistry<Error>> {
    let mut parts = Vec::new();
    let mut without_withdrawn = Vec::new();
    for (number, registry) in registries.iter().enumerate() {
        let cached = registry.update_search_cache().map_err(from(number))?;
        parts.extend(cached.parts.into_iter().map(from(number)));
        without_withdrawn.extend(cached.without_withdrawn.map(from(number)));
    }
    let look_up = |part: &FromRegistry<Part>| {
        let matches = part.value.look_up(&query.terms);
        matches.map_err(from(part.registry))
    };
    let matches: Vec<_> = parts.par_iter().map(look_up).collect::<Result<_, _>>()?;
    let hits = first_of_each_name(rank::rank(query, &matches), limit);
    Ok(Found {
        rows: rows(&parts, &hits)?,
        without_withdrawn,
    })
}

/// The start of `ranked`, without the skills whose name also matches in an earlier part.
fn first_of_each_name(ranked: Vec<Ranked>, limit: usize) -> Vec<Ranked> {
    let mut first_part = HashMap::with_capacity(ranked.len());
    for hit in &ranked {
        let part = first_part.entry(hit.skill).or_insert(hit.part);
        *part = hit.part.min(*part);
    }
    let mut hits = Vec::new();
    let mut installable = 0;
    for hit in ranked {
        if installable == limit {
            break;
        }
        if first_part[&hit.skill] == hit.part {
            installable += usize::from(!hit.skill.is_withdrawn);
            hits.push(hit);
        }
    }
    hits
}

/// The row of each hit, in the same order. Each part's file is read once.
fn rows(
    parts: &[FromRegistry<Part>],
    hits: &[Ranked],
) -> Result<Vec<FromRegistry<Row>>, FromRegistry<Error>> {
    let mut hits_by_part: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (rank, hit) in hits.iter().enumerate() {
        hits_by_part.entry(hit.part).or_default().push(rank);
    }
    let mut rows_by_rank = BTreeMap::new();
    for (part, ranks) in hits_by_part {
        let FromRegistry { registry, value } = &parts[part];
        let lines = ranks.iter().map(|rank| hits[*rank].line);
        let rows = value.rows(lines).map_err(from(*registry))?;
        rows_by_rank.extend(
            ranks
                .iter()
                .copied()
                .zip(rows.into_iter().map(from(*registry))),
        );
    }
    Ok(rows_by_rank.into_values().collect())
}
