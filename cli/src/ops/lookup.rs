//! `search` and `info`: what the registries have.

use std::collections::BTreeSet;

use serde::Serialize;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::{Name, Range, Release, Status, Version, signature};
use skillpkg_registry::search::Row;

use crate::sources::registries::Registries;
use crate::{Code, Context, Error, Note, Result, Workspace};

#[derive(Serialize)]
pub struct Found {
    pub skills: Vec<Hit>,
}

#[derive(Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub row: Row,
    pub registry: String,
}

/// All registries, or the one that the user typed.
fn registries<'a>(workspace: &Workspace<'a>, only: Option<&str>) -> Result<Registries<'a>> {
    let mut all = workspace.registries(true)?;
    match only.map(|typed| all.choose(workspace, typed)).transpose()? {
        Some(index) => Ok(Registries(vec![all.0.swap_remove(index)])),
        None => Ok(all),
    }
}

pub fn search(
    context: Context,
    query: &str,
    registry: Option<&str>,
    limit: usize,
) -> Result<Found> {
    let registries = registries(&context.read()?, registry)?;
    let (mut hits, mut seen) = (Vec::new(), BTreeSet::new());
    for known in &registries.0 {
        let found = known.registry.search(query, limit).map_err(|error| {
            Error::from(error).context(format!("registry `{}`", known.entry.name))
        })?;
        // A name comes from the first registry that has it.
        let new = found.into_iter().filter(|(_, row)| seen.insert(row.name.clone()));
        hits.extend(
            new.map(|(score, row)| (score, Hit { row, registry: known.entry.name.clone() })),
        );
    }
    hits.sort_by(|a, b| (b.0, &a.1.row.name).cmp(&(a.0, &b.1.row.name)));
    Ok(Found { skills: hits.into_iter().take(limit).map(|(_, hit)| hit).collect() })
}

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
    pub versions: Vec<Listed>,
}

#[derive(Serialize)]
pub struct SignedBy {
    pub fingerprint: String,
    /// The comment of the key among the registry's `signers`, if it is one of them.
    pub signer: Option<String>,
}

#[derive(Serialize)]
pub struct Listed {
    pub version: Version,
    pub status: Status,
    pub reason: Option<String>,
}

pub fn info(
    context: Context,
    name: &Name,
    range: Option<&Range>,
    registry: Option<&str>,
) -> Result<Info> {
    let workspace = context.read()?;
    let pin = workspace.lockfile.pins.get(name);
    let registries = registries(&workspace, registry.or(pin.and_then(|pin| pin.registry())))?;
    let (known, file) =
        registries.first_with(name)?.ok_or_else(|| match pin.and_then(|pin| pin.source()) {
            Some(source) => Error::new(
                Code::NotFound,
                format!("`{name}` comes from {source}, not from a registry"),
            )
            .hint(format!("`skillpkg read {name}` shows it")),
            None => registries.not_found(name),
        })?;
    let release = match range {
        Some(range) => file.releases.iter().rev().find(|release| range.matches(&release.version)),
        None => file.latest().or(file.releases.last()),
    };
    let release = release.ok_or_else(|| match (range, file.newer.first()) {
        (None, Some(newer)) => Error::new(
            Code::NewerFormat,
            format!("`{name}` has format {}, which is too new", newer.v),
        )
        .hint("upgrade skillpkg"),
        _ => Error::new(Code::NotFound, format!("no version of `{name}` is in that range"))
            .hint(format!("`skillpkg info {name}` lists its versions")),
    })?;
    let signers = signature::signers(release);
    if signers.contains(&None) {
        context
            .client
            .note(Note::warning(format!("{release} has a signature that does not match it")));
    }
    let signed_by = signers.into_iter().flatten().map(|key| SignedBy {
        fingerprint: key.fingerprint(),
        signer: known
            .entry
            .signers
            .iter()
            .flatten()
            .find(|listed| **listed == key)
            .map(|listed| listed.comment()),
    });
    // Recipes are only in the archive, which is worth fetching only if a program is required.
    let archive = (release.status != Status::Revoked
        && !(release.requires.bins.is_empty() && release.requires.any_bins.is_empty()))
    .then(|| known.registry.archive(release).ok());
    let head = archive
        .flatten()
        .and_then(|archive| Frontmatter::parse(&archive.open().ok()?.head().ok()?).ok());
    let mut versions: Vec<Listed> = (file.statuses())
        .map(|(version, status)| Listed {
            version: version.clone(),
            status,
            reason: file.get(version).and_then(|r| r.reason.clone()),
        })
        .collect();
    versions.sort_by(|a, b| b.version.cmp(&a.version));
    Ok(Info {
        release: release.clone(),
        registry: known.entry.name.clone(),
        locked: pin.map(|pin| pin.version.clone()),
        signed_by: signed_by.collect(),
        install_recipes: head.map(|head| head.install_recipes).unwrap_or_default(),
        versions,
    })
}
