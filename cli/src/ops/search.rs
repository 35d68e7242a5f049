//! `search`: skills in the registries, by name, tags and description.

use serde::Serialize;
use skillpkg_index_format::Name;
use skillpkg_registry::search::{self, FromRegistry, Row};

use super::errors::LookupWarning;
use crate::project::manifest::Requirement;
use crate::project::{Context, Project};
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::system::{Diagnostics, Result};

#[derive(Serialize)]
pub struct Found {
    pub skills: Vec<Hit>,
    /// Whether the limit has left some out.
    #[serde(skip)]
    pub has_more: bool,
}

#[derive(Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub row: Row,
    pub registry: String,
    /// The registry that `install`, given the same `--registry`, would take the name from. It is
    /// `None` if that cannot be told.
    pub resolves_to: Option<String>,
}

pub fn search(
    context: Context,
    query: &str,
    only: Option<&str>,
    limit: usize,
    diagnostics: &mut Diagnostics,
) -> Result<Found> {
    let project = Project::load(context, diagnostics)?;
    let mut registries = Registries::with_users(&project)?;
    if let Some(typed) = only {
        registries = registries.only(typed, diagnostics)?;
    }
    let mut skills = best_hits(&registries, query, limit.saturating_add(1), diagnostics)?;
    let has_more = skills.len() > limit;
    skills.truncate(limit);
    if only.is_none() {
        resolve_names(&project, &registries, &mut skills, diagnostics);
    }
    Ok(Found { skills, has_more })
}

/// The hits that can be installed. A withdrawn skill gets a note.
fn best_hits(
    registries: &Registries,
    query: &str,
    limit: usize,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Hit>> {
    let configured: Vec<&ConfiguredRegistry> = registries.iter().collect();
    let searched: Vec<_> = configured.iter().map(|one| &one.registry).collect();
    let error_of = |failure: FromRegistry<_>| configured[failure.registry].error(failure.value);
    let found = search::search(&searched, query, limit).map_err(error_of)?;
    for failure in found.without_withdrawn {
        let cause = error_of(failure);
        diagnostics.warn(LookupWarning::WithdrawnNotSearched { cause });
    }
    let mut hits = Vec::new();
    for FromRegistry { registry, value } in found.rows {
        let registry = configured[registry].name().to_owned();
        match value.withdrawn {
            Some(withdrawal) => diagnostics.note(LookupWarning::Withdrawn {
                name: value.name,
                version: value.version,
                registry,
                withdrawal,
            }),
            None => hits.push(Hit {
                row: value,
                resolves_to: Some(registry.clone()),
                registry,
            }),
        }
    }
    Ok(hits)
}

/// An earlier registry may have another skill of a hit's name, which did not match.
fn resolve_names(
    project: &Project,
    registries: &Registries,
    hits: &mut [Hit],
    diagnostics: &mut Diagnostics,
) {
    let mut later: Vec<&Hit> = hits.iter().collect();
    for registry in registries.iter() {
        later.retain(|hit| hit.registry != registry.name());
        let names: Vec<Name> = later.iter().map(|hit| hit.row.name.clone()).collect();
        if !names.is_empty() {
            // This asks a static site for all of them at once. A failure comes up again below.
            registry.refresh(&names).ok();
        }
    }
    for hit in hits {
        let name = hit.row.name.clone();
        match registry_for(project, registries, hit) {
            Ok(resolves_to) if resolves_to == hit.registry => {}
            Ok(resolves_to) => {
                hit.resolves_to = Some(resolves_to.clone());
                let registry = hit.registry.clone();
                diagnostics.warn(LookupWarning::ResolvesElsewhere {
                    name,
                    registry,
                    resolves_to,
                });
            }
            Err(cause) => {
                hit.resolves_to = None;
                diagnostics.warn(LookupWarning::Unresolved { name, cause });
            }
        }
    }
}

/// A name stays with the registry that the manifest or the lockfile has for it.
fn registry_for(project: &Project, registries: &Registries, hit: &Hit) -> Result<String> {
    let name = &hit.row.name;
    let named = project
        .manifest
        .skills
        .get(name)
        .and_then(Requirement::registry);
    if let Some(home) = named.or_else(|| project.lockfile.pins.get(name)?.registry()) {
        return Ok(home.to_owned());
    }
    for earlier in registries
        .iter()
        .take_while(|registry| registry.name() != hit.registry)
    {
        if !earlier.current(name)?.is_empty() {
            return Ok(earlier.name().to_owned());
        }
    }
    Ok(hit.registry.clone())
}
