//! `info`: one skill's releases, requirements and signers, or what a source has.

mod source;

use serde::Serialize;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::signature::{self, Signer};
use skillpkg_index_format::{IndexFile, Name, Range, Release, Status, Version};

pub use source::{FileInfo, SourceInfo};

use super::errors::{InfoError, LookupWarning};
use super::release_in;
use crate::project::lockfile::Pin;
use crate::project::{Context, Project};
use crate::sources::registries::{ConfiguredRegistry, LookupError, Registries};
use crate::sources::{Available, Sources, Spec, Typed, choice};
use crate::system::{Diagnostics, Result};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Info {
    Release(Box<ReleaseInfo>),
    Source(Box<SourceInfo>),
    /// A source that has several skills, of which none was named.
    Collection(Available),
}

#[derive(Serialize)]
pub struct ReleaseInfo {
    #[serde(flatten)]
    pub release: Release,
    pub registry: String,
    /// The version in this scope's lockfile.
    pub locked: Option<Version>,
    pub signed_by: Vec<SignedBy>,
    /// The author's recipes for installing the programs that it requires. They are never run.
    pub install_recipes: Vec<String>,
    /// Highest first.
    pub versions: Vec<VersionStatus>,
}

#[derive(Serialize)]
pub struct SignedBy {
    pub fingerprint: String,
    /// The comment of the key among the registry's `signers`, if it is one of them.
    pub signer: Option<String>,
}

#[derive(Serialize)]
pub struct VersionStatus {
    pub version: Version,
    pub status: Status,
    pub reason: Option<String>,
}

/// `skill` chooses among those of a source, and `registry` is the only one to look in.
pub fn info(
    context: Context,
    spec: &Spec,
    skill: Option<&String>,
    registry: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Info> {
    let project = Project::load(context, diagnostics)?;
    match spec {
        Spec::Release { name, range } => {
            of_name(&project, name, range.as_ref(), registry, diagnostics)
        }
        Spec::Source(typed) => of_source(&project, typed, skill, diagnostics),
    }
}

fn of_source(
    project: &Project,
    typed: &Typed,
    skill: Option<&String>,
    diagnostics: &mut Diagnostics,
) -> Result<Info> {
    let mut sources = Sources::of_project(project)?;
    let names = Vec::from_iter(skill.cloned());
    if typed.with_own_skill(&names).is_empty() {
        let found = sources.find(typed, &[], diagnostics)?;
        let offered = choice::unnamed(&found, &mut Diagnostics::default());
        if !offered.is_ok_and(|offered| choice::by_name(offered).len() == 1) {
            let mut available = Available::default();
            available.add(found, diagnostics);
            return Ok(Info::Collection(available));
        }
    }
    let package = sources.one(typed, &names, diagnostics)?;
    Ok(Info::Source(Box::new(source::describe(
        project,
        &package,
        diagnostics,
    )?)))
}

fn of_name(
    project: &Project,
    name: &Name,
    range: Option<&Range>,
    only: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Info> {
    let pin = project.lockfile.pins.get(name);
    // A bare name is the installed skill, whatever a registry has under that name.
    let from_source = pin.filter(|pin| pin.source().is_some() && only.is_none());
    if let Some(pin) = from_source
        && range.is_none()
    {
        return of_source_pin(project, pin, diagnostics);
    }
    let name = pin
        .filter(|it| it.source().is_none())
        .map_or(name, Pin::published_name);
    let mut registries = Registries::with_users(project)?;
    if let Some(typed) = only.or(pin.and_then(Pin::registry)) {
        registries = registries.only(typed, diagnostics)?;
    }
    let Some((registry, index)) = registries.first_with(name)? else {
        return match from_source {
            Some(pin) => of_source_pin(project, pin, diagnostics),
            None => Err(registries.not_found(name).into()),
        };
    };
    let release = match range {
        Some(range) => release_in(registry, &index, name, range)?,
        None => latest_release(registry, &index, name)?,
    };
    let locked = pin.filter(|pin| pin.registry() == Some(registry.name()));
    let mut shown = release.clone();
    shown.deprecated = index.deprecation().cloned();
    Ok(Info::Release(Box::new(ReleaseInfo {
        release: shown,
        registry: registry.name().to_owned(),
        locked: locked.map(|pin| pin.version.clone()),
        signed_by: signed_by(registry, release, diagnostics),
        install_recipes: install_recipes(registry, release).unwrap_or_default(),
        versions: versions(&index),
    })))
}

fn of_source_pin(project: &Project, pin: &Pin, diagnostics: &mut Diagnostics) -> Result<Info> {
    let package = Sources::new(project.context).pinned(pin)?;
    let info = source::describe(project, &package, diagnostics)?;
    Ok(Info::Source(Box::new(info)))
}

fn latest_release<'i>(
    registry: &ConfiguredRegistry,
    index: &'i IndexFile,
    name: &Name,
) -> Result<&'i Release> {
    if let Some(release) = index.latest().or(index.releases.last()) {
        return Ok(release);
    }
    let name = name.clone();
    Err(match index.newer.first() {
        Some(newer) => InfoError::OnlyNewerFormats {
            name,
            format: newer.v,
        }
        .into(),
        None => LookupError::not_in(registry, &name).into(),
    })
}

fn signed_by(
    registry: &ConfiguredRegistry,
    release: &Release,
    diagnostics: &mut Diagnostics,
) -> Vec<SignedBy> {
    let listed = registry.entry.signers.as_deref().unwrap_or_default();
    let mut signed_by = Vec::new();
    for key in signature::signers(release) {
        let Some(key) = key else {
            let Release { name, version, .. } = release.clone();
            diagnostics.warn(LookupWarning::InvalidSignature { name, version });
            continue;
        };
        let signer = listed
            .iter()
            .find(|signer| **signer == key)
            .map(Signer::comment);
        signed_by.push(SignedBy {
            fingerprint: key.fingerprint(),
            signer,
        });
    }
    signed_by
}

/// Recipes are only in the archive, which is worth fetching only if a program is required. They
/// are an extra, so a failure to fetch it leaves them out.
fn install_recipes(registry: &ConfiguredRegistry, release: &Release) -> Option<Vec<String>> {
    let requires = &release.requires;
    if release.status == Status::Revoked
        || (requires.bins.is_empty() && requires.any_bins.is_empty())
    {
        return None;
    }
    let archive = registry.registry.archive(release).ok()?;
    let head = archive.open().ok()?.head().ok()?;
    Some(Frontmatter::parse(&head).ok()?.install_recipes)
}

fn versions(index: &IndexFile) -> Vec<VersionStatus> {
    let entry = |(version, status): (&Version, Status)| VersionStatus {
        version: version.clone(),
        status,
        reason: index
            .get(version)
            .and_then(|release| release.reason.clone()),
    };
    let mut versions: Vec<VersionStatus> = index.statuses().map(entry).collect();
    versions.sort_by(|a, b| b.version.cmp(&a.version));
    versions
}
