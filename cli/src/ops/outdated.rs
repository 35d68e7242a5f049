//! `outdated`: what `update` could move to.

use serde::Serialize;
use skillpkg_index_format::{Deprecation, Name, Range, Status, Version};

use super::errors::SomeAreOutdated;
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::{Requirement, Source};
use crate::project::{Context, Project};
use crate::sources::registries::notes::{self, ReleaseNotes};
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::sources::{Entry, News, Sources};
use crate::sync::resolve::versions::{self, Choice};
use crate::system::{Diagnostics, Result, Subject};
use crate::trust::{Refusal, Trust};

#[derive(Serialize)]
pub struct Outdated {
    pub skills: Vec<OutdatedSkill>,
    /// Whether every skill could be looked at.
    #[serde(skip)]
    pub is_complete: bool,
}

#[derive(Serialize)]
pub struct OutdatedSkill {
    pub name: Name,
    pub locked: Version,
    /// The newest that the manifest and the other skills allow.
    pub allowed: Option<Version>,
    pub newest: Option<Version>,
    /// Of the locked release.
    pub status: Status,
    pub reason: Option<String>,
    /// The registry's name, or the source.
    pub source: String,
    /// For a git source, the commit that has the new content.
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Deprecation>,
    /// Of the releases after the locked one, up to the newest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<ReleaseNotes>,
}

impl Outdated {
    /// Makes it a failure that any skill is listed.
    pub fn require_none(&self, diagnostics: &mut Diagnostics) {
        if !self.skills.is_empty() {
            let names = self.skills.iter().map(|skill| skill.name.clone());
            diagnostics.problem(SomeAreOutdated(names.collect()));
        }
    }
}

/// Looks at the skills in `names`, or at all.
pub fn outdated(
    context: Context,
    names: &[Name],
    diagnostics: &mut Diagnostics,
) -> Result<Outdated> {
    let project = Project::load(context, diagnostics)?;
    for name in names {
        project.pin(name)?;
    }
    let is_asked = |pin: &&Pin| names.is_empty() || names.contains(&pin.name);
    let pins: Vec<&Pin> = project.lockfile.pins.values().filter(is_asked).collect();
    let registries = Registries::of_scope(&project)?;
    for registry in registries.iter() {
        let names = registry.names_of(pins.iter().copied());
        if !names.is_empty() {
            registry.refresh(&names)?;
        }
    }

    let trust = Trust::new(&project, &registries);
    let entries = pins.iter().filter_map(|pin| {
        Some(Entry {
            name: &pin.name,
            alias_of: pin.alias_of.as_ref(),
            source: pin.source()?,
            pin: Some(pin),
        })
    });
    let mut sources = Sources::of_project(&project)?;
    let mut news = sources.news(&Vec::from_iter(entries)).into_iter();
    context.client.checkpoint()?;
    let mut report = Outdated {
        skills: Vec::new(),
        is_complete: true,
    };
    for pin in pins {
        match &pin.from {
            Locked::Release { registry, .. } => {
                let registry = registries.named(registry)?;
                let ranges = ranges_on(&project, &pin.name);
                report
                    .skills
                    .extend(check_release(&trust, registry, pin, &ranges, diagnostics)?);
            }
            Locked::Source { source, .. } => {
                match news.next().expect("each source has an answer") {
                    Ok(news) => report
                        .skills
                        .extend(news.and_then(|it| describe(&it, source, pin))),
                    Err(error) => {
                        diagnostics.problem(error.about(Subject::Skill(pin.name.to_string())));
                        report.is_complete = false;
                    }
                }
            }
        }
    }
    Ok(report)
}

/// What the manifest and the other skills require of `name`.
fn ranges_on(project: &Project, name: &Name) -> Vec<Range> {
    let pins = project.lockfile.pins.values();
    let mut ranges: Vec<Range> = pins
        .filter_map(|pin| pin.dependencies.get(name))
        .cloned()
        .collect();
    if let Some(Requirement::Release { range, .. }) = project.manifest.skills.get(name) {
        ranges.push(range.clone());
    }
    ranges
}

fn check_release(
    trust: &Trust,
    registry: &ConfiguredRegistry,
    pin: &Pin,
    ranges: &[Range],
    diagnostics: &mut Diagnostics,
) -> Result<Option<OutdatedSkill>> {
    let index = registry.current(pin.published_name())?;
    let choice = Choice {
        locked: Some(pin),
        is_unlocked: true,
        ..Choice::default()
    };
    let offer = versions::offer(trust, registry, &index, &choice)?;
    for refusal in offer
        .held_back()
        .filter(|refusal| refusal.version > pin.version)
    {
        diagnostics.note(refusal.clone());
    }
    let is_against_policy = |it: &&Refusal| it.version == pin.version && it.is_by_policy();
    let refusal = offer.held_back().find(is_against_policy);
    if let Some(refusal) = refusal {
        diagnostics.warn(refusal.clone());
    }
    let versions = || offer.candidates.iter().map(|candidate| &candidate.version);
    let allowed = versions().find(|version| ranges.iter().all(|range| range.matches(version)));
    let newest = versions()
        .find(|version| !version.is_prerelease())
        .max(allowed);
    let status = index.status(&pin.version).unwrap_or_default();
    let deprecated = index.deprecation().cloned();
    let is_newest = newest.is_none_or(|newest| *newest <= pin.version);
    if status == Status::Active && is_newest && deprecated.is_none() && refusal.is_none() {
        return Ok(None);
    }
    Ok(Some(OutdatedSkill {
        name: pin.name.clone(),
        locked: pin.version.clone(),
        allowed: allowed.cloned(),
        newest: newest.cloned(),
        status,
        reason: index
            .get(&pin.version)
            .and_then(|release| release.reason.clone()),
        source: registry.name().to_owned(),
        commit: None,
        deprecated,
        notes: notes::between(
            &pin.name,
            &index,
            &pin.version,
            newest.unwrap_or(&pin.version),
        ),
    }))
}

/// A skill that has only moved is not outdated.
fn describe(news: &News, source: &Source, pin: &Pin) -> Option<OutdatedSkill> {
    let News { package, tree, .. } = news;
    if *tree == pin.tree {
        return None;
    }
    let version = package.version(tree);
    Some(OutdatedSkill {
        name: pin.name.clone(),
        locked: pin.version.clone(),
        allowed: Some(version.clone()),
        newest: Some(version),
        status: Status::Active,
        reason: None,
        source: source.to_string(),
        commit: package.commit().cloned(),
        deprecated: None,
        notes: Vec::new(),
    })
}
