//! Which registries a scope uses: `add`, `remove`, `list` and `refresh`.

use std::collections::BTreeSet;

use serde::Serialize;
use skillpkg_index_format::Name;
use skillpkg_index_format::signature::Signer;
use skillpkg_registry::Address;

use super::Changed;
use crate::ops::errors::RegistryError;
use crate::project::manifest::{Age, RegistryEntry, check_registry_name};
use crate::project::{Context, DryRun, Project};
use crate::sources::registries::{ConfiguredRegistry, LoginNotRecorded, Origin, Registries, spell};
use crate::system::words::similar;
use crate::system::{Diagnostics, Result, ScopeKind};

pub struct NewRegistry {
    pub name: String,
    pub url: String,
    pub signers: Vec<Signer>,
    pub minimum_age: Option<Age>,
}

pub fn add(context: Context, new: NewRegistry, diagnostics: &mut Diagnostics) -> Result<Changed> {
    check_registry_name(&new.name)?;
    let machine = context.machine;
    let address = machine.address(&new.url, &machine.cwd)?;
    if address.has_login() {
        diagnostics.warn(LoginNotRecorded);
    }
    let _lock = context.scope.lock(context.client)?;
    let mut manifest = Project::load(context, diagnostics)?.manifest;
    let changed = !is_listed(context, &manifest.registries, &new, &address)?;
    if changed {
        if let Some(earlier) = bypassing(context, &manifest.registries, &new, &address) {
            diagnostics.warn(RegistryError::Bypassed {
                name: new.name.clone(),
                earlier: earlier.name.clone(),
                manifest: context.scope.manifest_path(),
            });
        }
        let mut entry = RegistryEntry::new(&new.name, &spell(&address, &new.url, context.scope));
        entry.minimum_age = new.minimum_age;
        if !new.signers.is_empty() {
            entry.signers = Some(new.signers);
        }
        manifest.add_registry(entry)?;
        manifest.save()?;
    }
    if let Some(folder) = address.path()
        && !folder.exists()
    {
        diagnostics.warn(RegistryError::NoSuchFolder(folder.to_owned()));
    }
    Ok(Changed {
        name: Some(new.name),
        url: reported(&address, context),
        changed,
    })
}

impl NewRegistry {
    /// Whether `entry` has each setting that was given.
    fn agrees_with(&self, entry: &RegistryEntry) -> bool {
        let listed = entry.signers.as_deref().unwrap_or_default();
        let has_same_signers = self.signers.iter().all(|it| listed.contains(it))
            && listed.iter().all(|it| self.signers.contains(it));
        let age = |age: &Option<Age>| age.as_ref().map(|age| age.duration);
        (self.signers.is_empty() || has_same_signers)
            && (self.minimum_age.is_none() || age(&self.minimum_age) == age(&entry.minimum_age))
    }
}

/// Whether `entries` have the registry already. It fails if one of them is in its way.
fn is_listed(
    context: Context,
    entries: &[RegistryEntry],
    new: &NewRegistry,
    address: &Address,
) -> Result<bool> {
    let manifest = context.scope.manifest_path();
    let address_of =
        |entry: &RegistryEntry| context.machine.address(&entry.url, &context.scope.folder);
    if let Some(old) = entries.iter().find(|entry| entry.name == new.name) {
        let name = old.name.clone();
        if !address_of(old).is_ok_and(|old| old.same_place(address)) {
            return Err(RegistryError::NameTaken { name, manifest }.into());
        }
        if !new.agrees_with(old) {
            return Err(RegistryError::OtherSettings { name, manifest }.into());
        }
        return Ok(true);
    }
    Ok(false)
}

/// The entry for the same address that is asked first, and lacks the new one's settings. Only a
/// project has one, since the user's settings bind every entry for their address.
fn bypassing<'a>(
    context: Context,
    entries: &'a [RegistryEntry],
    new: &NewRegistry,
    address: &Address,
) -> Option<&'a RegistryEntry> {
    if context.scope.kind != ScopeKind::Project {
        return None;
    }
    entries.iter().find(|old| {
        let place = context.machine.address(&old.url, &context.scope.folder);
        !new.agrees_with(old) && place.is_ok_and(|it| it.canonical() == address.canonical())
    })
}

pub fn remove(context: Context, name: &str, diagnostics: &mut Diagnostics) -> Result<Changed> {
    let _lock = context.lock_if_needed(DryRun::No)?;
    let mut project = Project::load(context, diagnostics)?;
    let name = name.to_owned();
    let entries = &project.manifest.registries;
    let Some(index) = entries.iter().position(|entry| entry.name == name) else {
        let similar = similar(&name, entries.iter().map(|entry| &entry.name));
        let scope = context.scope.kind;
        return Err(RegistryError::NotInScope {
            name,
            similar,
            scope,
        }
        .into());
    };
    let skills = skills_from(&project, &name);
    if !skills.is_empty() {
        return Err(RegistryError::InUse { name, skills }.into());
    }
    let written = &entries[index].url;
    let url = match context.machine.address(written, &context.scope.folder) {
        Ok(address) => reported(&address, context),
        Err(_) => written.clone(),
    };
    project.manifest.remove_registry(index)?;
    project.manifest.save()?;
    Ok(Changed {
        name: Some(name),
        url,
        changed: true,
    })
}

/// A path outside the project is absolute, since a script may not run where the manifest is.
fn reported(address: &Address, context: Context) -> String {
    spell(address, &address.to_string(), context.scope)
}

/// The skills that are locked to a registry, or ask for it.
fn skills_from(project: &Project, registry: &str) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for (name, pin) in &project.lockfile.pins {
        if pin.registry() == Some(registry) {
            names.insert(name.clone());
        }
    }
    for (name, requirement) in &project.manifest.skills {
        if requirement.registry() == Some(registry) {
            names.insert(name.clone());
        }
    }
    names
}

#[derive(Serialize)]
pub struct RegistryList {
    pub registries: Vec<Entry>,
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

impl Entry {
    fn of(context: Context, registry: &ConfiguredRegistry) -> Self {
        Self {
            name: registry.name().to_owned(),
            url: registry.registry.address().to_string(),
            scope: match registry.origin {
                Origin::Scope => context.scope.kind.to_string(),
                Origin::Elsewhere => "user".to_owned(),
                Origin::Builtin => "builtin".to_owned(),
            },
            signers: registry.entry.signers.as_ref().map_or(0, Vec::len),
            minimum_age: registry.entry.minimum_age.as_ref().map(Age::to_string),
        }
    }
}

pub fn list(context: Context, diagnostics: &mut Diagnostics) -> Result<RegistryList> {
    let all = Registries::with_users(&Project::load(context, diagnostics)?)?;
    let registries = all.iter().map(|it| Entry::of(context, it)).collect();
    Ok(RegistryList { registries })
}

/// Refreshes one registry or all, and lists those that it could. With `accept`, it takes an index
/// that was rewritten.
pub fn refresh(
    context: Context,
    only: Option<&str>,
    accept: bool,
    diagnostics: &mut Diagnostics,
) -> Result<RegistryList> {
    let mut chosen = Registries::with_users(&Project::load(context, diagnostics)?)?;
    if let Some(typed) = only {
        chosen = chosen.only(typed, diagnostics)?;
    }
    let mut registries = Vec::new();
    for registry in chosen.iter() {
        match registry.registry.refresh_all(accept) {
            Ok(()) => registries.push(Entry::of(context, registry)),
            Err(error) => diagnostics.problem(registry.error(error)),
        }
    }
    Ok(RegistryList { registries })
}
