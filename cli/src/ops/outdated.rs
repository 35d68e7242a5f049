//! `outdated`: what `update` could move to.

use serde::Serialize;
use skillpkg_index_format::{Name, Status, Version};

use crate::project::manifest::Requirement;
use crate::sources::Sources;
use crate::sync::choose::offer_of;
use crate::{Code, Context, Note, Result};

#[derive(Serialize)]
pub struct Outdated {
    pub skills: Vec<OutdatedSkill>,
    #[serde(skip)]
    pub problems: Vec<crate::Error>,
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
}

pub fn outdated(context: Context, names: &[Name]) -> Result<Outdated> {
    let workspace = context.read()?;
    names.iter().try_for_each(|name| workspace.pin(name).map(drop))?;
    let (registries, mut sources, pins) =
        (workspace.registries(false)?, Sources::new(context), &workspace.lockfile.pins);
    let asked = || pins.values().filter(|pin| names.is_empty() || names.contains(&pin.name));
    for known in &registries.0 {
        known.refresh_pins(asked())?;
    }
    let (mut skills, mut problems) = (Vec::new(), Vec::new());
    for pin in asked() {
        let (name, locked) = (pin.name.clone(), pin.version.clone());
        if let Some(source) = pin.source() {
            let package = match sources.get(&name, source, None) {
                Ok(package) => package,
                Err(error) => {
                    problems.push(error.context(format!("`{name}`")));
                    continue;
                }
            };
            let tree = package.tree()?;
            let newest =
                Some(package.skill.version.clone().unwrap_or_else(|| Version::of_tree(&tree)));
            let (source, commit) = (source.to_string(), package.commit().cloned());
            let behind = OutdatedSkill {
                name,
                locked,
                allowed: newest.clone(),
                newest,
                status: Status::Active,
                reason: None,
                source,
                commit,
            };
            skills.extend((tree != pin.tree).then_some(behind));
            continue;
        }
        let known = registries.named(pin.registry().unwrap_or_default())?;
        let file = known.current(&name)?;
        let offer = offer_of(known, &file, Some(pin), None, true)?;
        let young = offer
            .withheld
            .iter()
            .filter(|(young, why)| why.said().code == Code::NotReady && young.version > locked);
        young.for_each(|(_, why)| context.client.note(Note::plain(&why.said().text)));
        let own = match workspace.manifest.skills.get(&name) {
            Some(Requirement::Release { range, .. }) => Some(range),
            _ => None,
        };
        let ranges: Vec<_> =
            pins.values().filter_map(|other| other.dependencies.get(&name)).chain(own).collect();
        let versions = || offer.candidates.iter().map(|candidate| &candidate.version);
        let allowed =
            versions().find(|version| ranges.iter().all(|range| range.matches(version))).cloned();
        let newest =
            versions().find(|version| !version.is_prerelease()).cloned().max(allowed.clone());
        let status = file.status(&locked).unwrap_or_default();
        if status != Status::Active || newest.as_ref().is_some_and(|newest| *newest > locked) {
            let reason = file.get(&locked).and_then(|release| release.reason.clone());
            skills.push(OutdatedSkill {
                name,
                locked,
                allowed,
                newest,
                status,
                reason,
                source: known.entry.name.clone(),
                commit: None,
            });
        }
    }
    Ok(Outdated { skills, problems })
}
