//! `info`: one skill's releases, requirements and signers.

use serde::Serialize;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::signature::{self, Signer};
use skillpkg_index_format::{IndexFile, Name, Range, Release, Status, Version};

use super::errors::{InfoError, LookupWarning};
use crate::project::lockfile::Pin;
use crate::project::{Context, Project};
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::system::{Diagnostics, Result};

#[derive(Serialize)]
pub struct Info {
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

pub fn info(
    context: Context,
    name: &Name,
    range: Option<&Range>,
    only: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Info> {
    let project = Project::load(context, diagnostics)?;
    let pin = project.lockfile.pins.get(name);
    let mut registries = Registries::with_users(&project)?;
    if let Some(typed) = only.or(pin.and_then(Pin::registry)) {
        registries = registries.only(typed, diagnostics)?;
    }
    let Some((registry, index)) = registries.first_with(name)? else {
        return Err(match pin.and_then(Pin::source) {
            Some(source) => InfoError::FromSource {
                name: name.clone(),
                source: source.clone(),
            }
            .into(),
            None => registries.not_found(name).into(),
        });
    };
    let release = release_to_show(name, &index, range)?;
    Ok(Info {
        release: release.clone(),
        registry: registry.name().to_owned(),
        locked: pin.map(|pin| pin.version.clone()),
        signed_by: signed_by(registry, release, diagnostics),
        install_recipes: install_recipes(registry, release).unwrap_or_default(),
        versions: versions(&index),
    })
}

fn release_to_show<'a>(
    name: &Name,
    index: &'a IndexFile,
    range: Option<&Range>,
) -> Result<&'a Release, InfoError> {
    let release = match range {
        Some(range) => index
            .releases
            .iter()
            .rfind(|release| range.matches(&release.version)),
        None => index.latest().or(index.releases.last()),
    };
    release.ok_or_else(|| match (range, index.newer.first()) {
        (None, Some(newer)) => InfoError::OnlyNewerFormats {
            name: name.clone(),
            format: newer.v,
        },
        _ => InfoError::NoneInRange { name: name.clone() },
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
