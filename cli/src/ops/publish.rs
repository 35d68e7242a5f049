//! `publish`, `yank` and `revoke`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use skillpkg_index_format::{Digest, IndexFile, Name, Origin, Release, Status, Version};
use skillpkg_registry::checkout;
pub use skillpkg_registry::publish::Outcome;
use skillpkg_registry::publish::{Upload, judge};

use super::pack::{self, Prepared, Selection};
use crate::project::manifest::Source;
use crate::sources::Package;
use crate::sources::registries::Registries;
use crate::{Code, Context, Error, Note, Result};

#[derive(Clone, Copy)]
pub enum Bump {
    Patch,
    Minor,
    Major,
}

pub struct Publish {
    pub selection: Selection,
    pub registry: Option<String>,
    pub bump: Option<Bump>,
    /// An SSH key, or the public half of one that is in the agent.
    pub sign: Option<PathBuf>,
    pub keep_going: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct PublishReport {
    pub dry_run: bool,
    pub registry: String,
    pub releases: Vec<Published>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct Published {
    pub name: Name,
    pub version: Version,
    pub outcome: Outcome,
    pub sha256: Digest,
    pub size: u64,
    pub tree: Digest,
    pub left_out: Vec<String>,
}

pub fn publish(context: Context, request: &Publish) -> Result<PublishReport> {
    let workspace = context.read()?;
    let mut registries = crate::sources::registries::Registries::with_users(&workspace)?;
    let target = context
        .client
        .noting(|d| registries.choose_for_writing(request.registry.as_deref(), d))?;
    let known = registries.named(&target)?;
    known.registry.require_writable()?;
    let (prepared, mut problems) = pack::prepare(context, &request.selection)?;
    known.refresh(&[])?;

    let published = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
    let (mut origins, mut uploads, mut left_out) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
    for one in prepared {
        let file = known.registry.index(&one.name)?;
        let Some(version) = version_for(&one, &file, request.bump) else {
            problems.push(pack::no_version(
                &one.package,
                "`--version` or `--bump patch`",
            ));
            continue;
        };
        let Prepared {
            package,
            name,
            packed,
            ..
        } = one;
        let mut release = Release::new(name, version, &packed, published);
        let head = package.skill.head.clone();
        release.dependencies = head.dependencies.unwrap_or_default();
        release.description = package.skill.description.chars().take(4096).collect();
        (release.tags, release.license, release.requires) =
            (head.tags, head.license, head.requires);
        release.origin = origin(&package, &mut origins);
        let same = file
            .get(&release.version)
            .filter(|old| old.tree == release.tree);
        match judge(&file, &release).map_err(Error::from) {
            // A pipeline must not fail for ever on a skill that nobody has changed since.
            Err(error)
                if error.said().code == Code::Revoked
                    && request.bump.is_some()
                    && same.is_some() =>
            {
                context.client.note(Note::warning(format!(
                    "{release} was revoked, and its content has not changed"
                )));
                continue;
            }
            Err(error) => {
                problems.push(error.context(package.place()));
                continue;
            }
            Ok(_) => {}
        }
        // A signature added later must be over the archive that is already there.
        if let Some(old) = same {
            release = old.clone();
            release.signatures.clear();
        }
        left_out.insert(release.name.clone(), one.left_out);
        uploads.push(Upload {
            release,
            archive: packed.bytes,
        });
    }
    drop_unsatisfied(&registries, &mut uploads, &mut problems)?;
    if !request.keep_going || uploads.is_empty() {
        let many = !uploads.is_empty();
        let result = crate::system::Batch::check("published", std::mem::take(&mut problems));
        result.map_err(|error| {
            if many {
                error.hint("nothing was published; `--keep-going` publishes the others")
            } else {
                error
            }
        })?;
    }

    match &request.sign {
        Some(key) => super::sign::sign(context, key, &mut uploads)?,
        None if known.entry.signers.is_some() => {
            context.client.note(Note::warning(format!("registry `{}` has `signers`, so unsigned releases will be refused: pass `--sign KEY`", known.entry.name)));
        }
        None => {}
    }
    let outcomes = match request.dry_run {
        true => uploads
            .iter()
            .map(|one| judge(&known.registry.index(&one.release.name)?, &one.release))
            .collect::<Result<_, _>>()?,
        false => known.registry.publish(&uploads)?,
    };
    let releases = uploads.into_iter().zip(outcomes).map(|(upload, outcome)| {
        let Release {
            name,
            version,
            sha256,
            size,
            tree,
            ..
        } = upload.release;
        Published {
            left_out: left_out.remove(&name).unwrap_or_default(),
            name,
            version,
            outcome,
            sha256,
            size,
            tree,
        }
    });
    Ok(PublishReport {
        dry_run: request.dry_run,
        registry: known.registry.address().to_string(),
        releases: releases.collect(),
        problems,
    })
}

/// With `bump`: the last version if the content is the same, a declared one if that is higher,
/// and otherwise the next.
fn version_for(skill: &Prepared, file: &IndexFile, bump: Option<Bump>) -> Option<Version> {
    let (Some(bump), declared) = (bump, skill.version.clone()) else {
        return skill.version.clone();
    };
    let Some(last) = file.statuses().map(|(version, _)| version).max() else {
        return declared.or(Some(Version::new(0, 1, 0)));
    };
    let tree = skill.packed.files.tree();
    if let Some(same) = [file.get(last), file.latest()]
        .into_iter()
        .flatten()
        .find(|release| release.tree == tree)
    {
        return Some(same.version.clone());
    }
    let (major, minor, patch) = last.numbers();
    declared
        .filter(|declared| declared > last)
        .or(Some(match bump {
            Bump::Patch => Version::new(
                major,
                minor,
                patch.saturating_add(u64::from(!last.is_prerelease())),
            ),
            Bump::Minor => Version::new(major, minor.saturating_add(1), 0),
            Bump::Major => Version::new(major.saturating_add(1), 0, 0),
        }))
}

/// Where a skill came from. `checkouts` remembers what git said of each folder that was typed.
fn origin(package: &Package, checkouts: &mut BTreeMap<PathBuf, Option<Origin>>) -> Option<Origin> {
    let mut origin = Origin::default();
    match package.source() {
        Source::Git { url, .. } => {
            origin.url = Some(url).filter(|url| url.contains(':') && !url.starts_with("file:"));
            origin.commit = package.commit().cloned();
        }
        // A query may be a credential.
        Source::Zip { location: url, .. } | Source::Site { url } => {
            origin.url = Some(
                url.split('?')
                    .next()
                    .filter(|url| url.contains("://"))?
                    .to_owned(),
            );
        }
        Source::Dir { .. } => {
            let folder = package.on_disk()?;
            let top = folder
                .ancestors()
                .nth(package.folder.split_terminator('/').count())?;
            let in_checkout =
                |top: &PathBuf| top.ancestors().any(|above| above.join(".git").exists());
            origin = checkouts
                .entry(top.to_owned())
                .or_insert_with_key(|top| in_checkout(top).then(|| checkout::origin(top))?)
                .clone()?;
        }
    }
    let parts = origin
        .path
        .iter()
        .chain([&package.folder])
        .filter(|part| !part.is_empty());
    origin.path =
        Some(parts.cloned().collect::<Vec<_>>().join("/")).filter(|path| !path.is_empty());
    Some(origin)
}

/// Takes out each upload that needs a skill which neither the batch nor any registry has.
fn drop_unsatisfied(
    registries: &Registries,
    uploads: &mut Vec<Upload>,
    problems: &mut Vec<Error>,
) -> Result<()> {
    let mut index = 0;
    while let Some(Upload { release, .. }) = uploads.get(index) {
        let mut unmet = Vec::new();
        for (name, range) in &release.dependencies {
            let fits = |other: &Release| {
                other.name == *name
                    && other.status == Status::Active
                    && range.matches(&other.version)
            };
            let mut met = uploads.iter().any(|other| fits(&other.release));
            for known in registries.iter() {
                met = met || known.current(name)?.releases.iter().any(fits);
            }
            unmet.extend((!met).then(|| format!("`{name}` {range}")));
        }
        index += 1;
        if !unmet.is_empty() {
            let message = format!(
                "{release} needs {}, which no configured registry has",
                unmet.join(" and ")
            );
            problems.push(
                Error::new(Code::NotFound, message)
                    .hint("publish dependencies first, or in the same command"),
            );
            uploads.remove(index - 1);
            // An earlier one may have counted on it.
            index = 0;
        }
    }
    Ok(())
}

#[derive(Serialize)]
pub struct StatusReport {
    pub name: Name,
    pub version: Version,
    pub status: Status,
    pub changed: bool,
    pub dry_run: bool,
}

pub struct SetStatus<'a> {
    pub name: Name,
    pub version: Version,
    pub status: Status,
    pub reason: Option<&'a str>,
    pub registry: Option<&'a str>,
    pub dry_run: bool,
}

pub fn set_status(context: Context, request: SetStatus) -> Result<StatusReport> {
    let SetStatus {
        name,
        version,
        status,
        reason,
        dry_run,
        ..
    } = request;
    let workspace = context.read()?;
    let mut registries = crate::sources::registries::Registries::with_users(&workspace)?;
    let index = context
        .client
        .noting(|d| registries.choose_for_writing(request.registry, d))?;
    let known = match request.registry {
        Some(_) => registries.named(&index)?,
        None => {
            registries
                .first_with(&name)?
                .ok_or_else(|| registries.not_found(&name))?
                .0
        }
    };
    let now = known.current(&name)?.status(&version);
    let changed = match now {
        Some(now) if dry_run && now != Status::Revoked => now != status,
        _ => known.registry.set_status(&name, &version, status, reason)?,
    };
    if !dry_run {
        // So that this machine need not wait to hear its own news.
        known.registry.refresh_all(false)?;
    }
    Ok(StatusReport {
        name,
        version,
        status,
        changed,
        dry_run,
    })
}
