//! The `registry` commands.

use std::path::Path;

use serde::Serialize;
use skillpkg_index_format::layout::ObjectStore;
use skillpkg_index_format::signature::Signer;
pub use skillpkg_registry::Exported;
use skillpkg_registry::Registry;

use crate::project::manifest::{Age, RegistryEntry, Requirement, check_registry_name};
use crate::sources::registries::{ConfiguredRegistry, Origin, address, spell};
use crate::system::legacy::suggest;
use crate::{Code, Context, Error, Note, Result, some_of};

#[derive(Serialize)]
pub struct Changed {
    pub name: Option<String>,
    pub url: String,
    pub changed: bool,
}

/// The store at `url`, with the user's endpoint and region unless others are given.
pub fn object_store(
    context: Context,
    url: String,
    endpoint: Option<String>,
    public_url: Option<String>,
) -> ObjectStore {
    let (aws, mut store) = (&context.client.settings.aws, ObjectStore::default());
    (store.url, store.public_url) = (url, public_url);
    (store.endpoint, store.region) = (endpoint.or(aws.endpoint.clone()), aws.region.clone());
    store
}

pub fn init(context: Context, url: &str, archives: Option<ObjectStore>) -> Result<Changed> {
    let address = address(context.machine, url, &context.machine.cwd)?;
    let changed = Registry::new(context.client, address.clone()).init(archives)?;
    Ok(Changed {
        name: None,
        url: address.to_string(),
        changed,
    })
}

pub fn add(
    context: Context,
    name: &str,
    url: &str,
    signers: Vec<Signer>,
    minimum_age: Option<Age>,
) -> Result<Changed> {
    check_registry_name(name)?;
    let address = address(context.machine, url, &context.machine.cwd)?;
    if address.has_login() {
        context.client.note(Note::warning("the credentials in the address are not recorded: use a git credential helper, or [credentials]"));
    }
    let _lock = context.scope.lock(context.client)?;
    let (mut workspace, url) = (context.read()?, spell(&address, context.scope));
    let old = workspace
        .manifest
        .registries
        .iter()
        .find(|entry| entry.name == name);
    let changed = old.is_none();
    if old.is_some_and(|old| old.url != url || !signers.is_empty() || minimum_age.is_some()) {
        return Err(Error::new(
            Code::Conflict,
            format!("there is a registry named `{name}` already"),
        )
        .hint(format!(
            "edit its entry in {}",
            context.machine.show(&context.scope.manifest_path())
        )));
    } else if changed {
        let signers = Some(signers).filter(|signers| !signers.is_empty());
        workspace.manifest.add_registry(RegistryEntry {
            name: name.to_owned(),
            url: url.clone(),
            signers,
            minimum_age,
        })?;
        workspace.manifest.save()?;
    }
    Ok(Changed {
        name: Some(name.to_owned()),
        url,
        changed,
    })
}

pub fn remove(context: Context, name: &str) -> Result<Changed> {
    let (mut workspace, _lock) = context.open(false)?;
    let entries = &workspace.manifest.registries;
    let Some(index) = entries.iter().position(|entry| entry.name == name) else {
        let error = Error::new(
            Code::NotFound,
            format!("this scope has no registry named `{name}`"),
        );
        return Err(
            suggest(error, name, entries.iter().map(|entry| &entry.name))
                .hint("`skillpkg registry list` shows them; `-g` chooses the user's"),
        );
    };
    let pinned = workspace
        .lockfile
        .pins
        .values()
        .filter(|pin| pin.registry() == Some(name))
        .map(|pin| &pin.name);
    let asks = |requirement: &Requirement| matches!(requirement, Requirement::Release { registry: Some(wanted), .. } if wanted == name);
    let users: std::collections::BTreeSet<_> = pinned
        .chain(
            workspace
                .manifest
                .skills
                .iter()
                .filter(|(_, r)| asks(r))
                .map(|(name, _)| name),
        )
        .collect();
    if !users.is_empty() {
        return Err(Error::new(
            Code::Conflict,
            format!("registry `{name}` still serves {}", some_of(users)),
        )
        .hint("remove those skills first, or change the registry's `url` in the manifest"));
    }
    let url = entries[index].url.clone();
    workspace.manifest.remove_registry(index)?;
    workspace.manifest.save()?;
    Ok(Changed {
        name: Some(name.to_owned()),
        url,
        changed: true,
    })
}

#[derive(Serialize)]
pub struct RegistryList {
    pub registries: Vec<Entry>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    pub url: String,
    /// `project`, `user` or `builtin`.
    pub scope: String,
    pub signers: usize,
    pub minimum_age: Option<String>,
}

fn entry(context: Context, known: &ConfiguredRegistry) -> Entry {
    Entry {
        name: known.entry.name.clone(),
        url: known.registry.address().to_string(),
        scope: match known.origin {
            Origin::Scope => context.scope.kind.to_string(),
            Origin::Elsewhere => "user".to_owned(),
            Origin::Builtin => "builtin".to_owned(),
        },
        signers: known.entry.signers.as_ref().map_or(0, Vec::len),
        minimum_age: known.entry.minimum_age.as_ref().map(|age| age.to_string()),
    }
}

pub fn list(context: Context) -> Result<RegistryList> {
    let registries = crate::sources::registries::Registries::with_users(&context.read()?)?;
    Ok(RegistryList {
        registries: registries
            .iter()
            .map(|known| entry(context, known))
            .collect(),
        problems: Vec::new(),
    })
}

/// Refreshes one registry or all, and lists those that it could.
pub fn refresh(context: Context, only: Option<&str>, accept: bool) -> Result<RegistryList> {
    let workspace = context.read()?;
    let mut all = crate::sources::registries::Registries::with_users(&workspace)?;
    let only = only
        .map(|typed| context.client.noting(|d| all.choose(typed, d)))
        .transpose()?;
    let mut report = RegistryList {
        registries: Vec::new(),
        problems: Vec::new(),
    };
    for known in all
        .iter()
        .filter(|known| only.as_ref().is_none_or(|only| only == known.name()))
    {
        match known.registry.refresh_all(accept) {
            Ok(()) => report.registries.push(entry(context, known)),
            Err(error) => report
                .problems
                .push(Error::from(error).context(format!("registry `{}`", known.entry.name))),
        }
    }
    Ok(report)
}

/// Calls `work` with the registry that was typed, or else the first, and with all of them.
fn with<T>(
    context: Context,
    typed: Option<&str>,
    work: impl FnOnce(&ConfiguredRegistry, &crate::sources::registries::Registries) -> Result<T>,
) -> Result<T> {
    let workspace = context.read()?;
    let mut all = crate::sources::registries::Registries::with_users(&workspace)?;
    let index = context
        .client
        .noting(|d| all.choose_for_writing(typed, d))?;
    work(all.named(&index)?, &all)
}

#[derive(Serialize)]
pub struct Audit {
    pub skills: usize,
    pub releases: usize,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

pub fn check(context: Context, typed: Option<&str>) -> Result<Audit> {
    with(context, typed, |known, all| {
        let others = || {
            all.iter()
                .filter(|other| other.entry.name != known.entry.name)
        };
        let elsewhere = |name: &_, range: &skillpkg_index_format::Range| {
            others().any(|other| {
                other
                    .current(name)
                    .is_ok_and(|file| file.releases.iter().any(|r| range.matches(&r.version)))
            })
        };
        let mut unsigned = Vec::new();
        let mut visit = |release: &_| {
            unsigned.extend(
                crate::trust::check_signature(known, release)
                    .map_err(Error::from)
                    .err(),
            )
        };
        let audit = known.registry.audit(&mut visit, &elsewhere)?;
        let problems = audit
            .problems
            .into_iter()
            .map(Error::from)
            .chain(unsigned)
            .collect();
        Ok(Audit {
            skills: audit.skills,
            releases: audit.releases,
            problems,
        })
    })
}

pub fn export(
    context: Context,
    typed: &str,
    folder: &Path,
    title: Option<&str>,
) -> Result<Exported> {
    with(context, Some(typed), |known, _| {
        let mut is_trusted = |release: &_| {
            let checked = crate::trust::check_signature(known, release).map_err(Error::from);
            if let Err(error) = &checked {
                let text = format!("{error}, so other installers are not offered it");
                context.client.note(Note::warning(text));
            }
            checked.is_ok()
        };
        Ok(known
            .registry
            .export(folder, title.unwrap_or(&known.entry.name), &mut is_trusted)?)
    })
}

#[derive(Serialize)]
pub struct Moved {
    pub archives: usize,
}

pub fn move_archives(context: Context, typed: &str, store: &ObjectStore) -> Result<Moved> {
    with(context, Some(typed), |known, _| {
        Ok(Moved {
            archives: known.registry.move_archives(store)?,
        })
    })
}
