//! The registries of a scope, in the order in which they are tried.

mod errors;
pub(crate) mod notes;
mod rules;

use std::path::Path;

use skillpkg_index_format::{IndexFile, Name, Range};
use skillpkg_registry::search::search;
use skillpkg_registry::{Address, Registry};

pub(crate) use errors::{LoginNotRecorded, LookupError, RegistryFlag};

use self::rules::UserRules;
use crate::agents::Agents;
use crate::project::lockfile::Pin;
use crate::project::manifest::{BUILTIN, RegistryEntry};
use crate::project::{Context, Project, Scope};
use crate::system::paths::portable;
use crate::system::words::similar;
use crate::system::{Diagnostics, Error, Result, ScopeKind, Subject};

/// How many search hits are looked through for a name close to a mistyped one.
const SUGGESTION_HITS: usize = 50;

/// How the manifest of `scope` spells an address, which was given as `typed`. A path moves with a
/// project if it is inside it or was typed as a relative one, so teammates on any system can use it.
pub(crate) fn spell(address: &Address, typed: &str, scope: &Scope) -> String {
    let Some(path) = address.path() else {
        return address.to_string();
    };
    let is_relative =
        !(typed.starts_with('~') || typed.contains("://") || Path::new(typed).has_root());
    if path.starts_with(&scope.folder) || (is_relative && scope.kind == ScopeKind::Project) {
        return scope.path_to(path.to_owned());
    }
    portable(path)
}

pub(crate) struct ConfiguredRegistry<'a> {
    /// What the scope's manifest has for it, or would have, with the user's rules applied.
    pub entry: RegistryEntry,
    pub registry: Registry<'a>,
    pub origin: Origin,
    /// Its name in the user's manifest, if that lists it and is not the scope's.
    pub user_name: Option<String>,
}

/// Where a registry was configured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Scope,
    /// In the user's manifest or on the command line, and not yet in the scope's manifest.
    Elsewhere,
    Builtin,
}

impl ConfiguredRegistry<'_> {
    pub(crate) fn name(&self) -> &str {
        &self.entry.name
    }

    /// Says that an error is this registry's.
    pub(crate) fn error(&self, error: impl Into<Error>) -> Error {
        error
            .into()
            .about(Subject::Registry(self.entry.name.clone()))
    }

    pub(crate) fn refresh(&self, names: &[Name]) -> Result<()> {
        self.registry
            .refresh(names)
            .map_err(|error| self.error(error))
    }

    /// The names under which this registry has those of `pins` that come from it.
    pub(crate) fn names_of<'p>(&self, pins: impl IntoIterator<Item = &'p Pin>) -> Vec<Name> {
        let here = pins
            .into_iter()
            .filter(|pin| pin.registry() == Some(self.name()));
        here.map(|pin| pin.published_name().clone()).collect()
    }

    /// What the registry says of `name` now.
    pub(crate) fn current(&self, name: &Name) -> Result<IndexFile> {
        self.refresh(std::slice::from_ref(name))?;
        Ok(self.registry.index(name)?)
    }

    /// Whether the registry now has a release of `name` in `range`, whatever its status.
    pub(crate) fn has(&self, name: &Name, range: &Range) -> Result<bool> {
        let releases = self.current(name)?.releases;
        Ok(releases.iter().any(|it| range.matches(&it.version)))
    }
}

pub(crate) struct Registries<'a> {
    context: Context<'a>,
    /// `builtin` is the last.
    all: Vec<ConfiguredRegistry<'a>>,
    user_rules: UserRules,
}

impl<'a> Registries<'a> {
    /// The scope's own registries, then `builtin`. A teammate has the same ones.
    pub(crate) fn of_scope(project: &Project<'a>) -> Result<Self> {
        let context = project.context;
        let user_rules = UserRules::of(&project.user, context.machine);
        let mut this = Self {
            context,
            all: Vec::new(),
            user_rules,
        };
        for entry in &project.manifest.registries {
            let address = this.address_of(entry, &context.scope.folder)?;
            let mut entry = entry.clone();
            this.user_rules.apply(&mut entry, &address);
            this.all.push(this.configure(entry, address, Origin::Scope));
        }
        let builtin = RegistryEntry::new(BUILTIN, BUILTIN);
        this.all
            .push(this.configure(builtin, Address::builtin(), Origin::Builtin));
        Ok(this)
    }

    /// The scope's registries, then the user's, then `builtin`.
    pub(crate) fn with_users(project: &Project<'a>) -> Result<Self> {
        let mut this = Self::of_scope(project)?;
        if this.context.scope.kind == ScopeKind::Project {
            for entry in &project.user.registries {
                let address = this.address_of(entry, &this.context.machine.config_dir)?;
                let mut own = entry.clone();
                // A relative path there starts at the user's manifest, which no teammate has.
                own.url = address.to_string();
                let index = this.add(own, address);
                this.all[index].user_name = Some(entry.name.clone());
            }
        }
        Ok(this)
    }

    fn address_of(&self, entry: &RegistryEntry, base: &Path) -> Result<Address, LookupError> {
        self.context
            .machine
            .address(&entry.url, base)
            .map_err(|cause| LookupError::BadAddress {
                registry: entry.name.clone(),
                cause,
            })
    }

    fn configure(
        &self,
        entry: RegistryEntry,
        address: Address,
        origin: Origin,
    ) -> ConfiguredRegistry<'a> {
        let registry = Registry::new(self.context.client, address);
        ConfiguredRegistry {
            entry,
            registry,
            origin,
            user_name: None,
        }
    }

    /// Adds a registry before `builtin`, unless it is here already, and returns its position.
    fn add(&mut self, mut entry: RegistryEntry, address: Address) -> usize {
        let is_same = |other: &ConfiguredRegistry| other.registry.address().same_place(&address);
        if let Some(index) = self.all.iter().position(is_same) {
            if address.has_login() {
                self.all[index].registry = Registry::new(self.context.client, address);
            }
            return index;
        }
        self.user_rules.apply(&mut entry, &address);
        entry.name = self.free_name(&entry.name);
        entry.url = spell(&address, &entry.url, self.context.scope);
        let index = self.all.len() - 1;
        self.all
            .insert(index, self.configure(entry, address, Origin::Elsewhere));
        index
    }

    fn free_name(&self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while self.all.iter().any(|other| other.name() == name) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        name
    }

    /// The name of the registry that the user typed. An address that is not here yet is added.
    pub(crate) fn choose(&mut self, typed: &str, diagnostics: &mut Diagnostics) -> Result<String> {
        let is_meant = |other: &&ConfiguredRegistry| {
            other.name() == typed || other.user_name.as_deref() == Some(typed)
        };
        if let Some(found) = self.all.iter().find(is_meant) {
            return Ok(found.name().to_owned());
        }
        let machine = self.context.machine;
        if !typed.contains(['/', '\\', ':', '.']) && !machine.cwd.join(typed).exists() {
            return Err(self.unknown(typed).into());
        }
        let address = machine.address(typed, &machine.cwd)?;
        if address.has_login() {
            diagnostics.note(LoginNotRecorded);
        }
        let stem = address.stem();
        let entry = RegistryEntry::new(if stem.is_empty() { "registry" } else { &stem }, typed);
        let index = self.add(entry, address);
        Ok(self.all[index].name().to_owned())
    }

    /// The name of the registry to write to: the one typed, or else the first that is configured.
    pub(crate) fn choose_for_writing(
        &mut self,
        typed: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<String> {
        if let Some(typed) = typed {
            return self.choose(typed, diagnostics);
        }
        let first = self.iter().find(|first| first.origin != Origin::Builtin);
        Ok(first.ok_or(LookupError::NoneConfigured)?.name().to_owned())
    }

    /// The name of the registry in which to change the skill `name`: the one typed, or else the
    /// first that has it.
    pub(crate) fn holder_of(
        &mut self,
        name: &Name,
        typed: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<String> {
        let chosen = self.choose_for_writing(typed, diagnostics)?;
        if typed.is_some() {
            return Ok(chosen);
        }
        let (first, _) = self.first_with(name)?.ok_or_else(|| self.not_found(name))?;
        Ok(first.name().to_owned())
    }

    /// Drops all but the registry that the user typed.
    pub(crate) fn only(mut self, typed: &str, diagnostics: &mut Diagnostics) -> Result<Self> {
        let name = self.choose(typed, diagnostics)?;
        self.all.retain(|other| other.name() == name);
        Ok(self)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &ConfiguredRegistry<'a>> {
        self.all.iter()
    }

    pub(crate) fn named(&self, name: &str) -> Result<&ConfiguredRegistry<'a>, LookupError> {
        self.iter()
            .find(|other| other.name() == name)
            .ok_or_else(|| self.unknown(name))
    }

    /// `None` for a pin from a source, and for one whose registry is not configured.
    pub(crate) fn of_pin(&self, pin: &Pin) -> Option<&ConfiguredRegistry<'a>> {
        self.named(pin.registry()?).ok()
    }

    fn unknown(&self, name: &str) -> LookupError {
        let similar = similar(name, self.iter().map(ConfiguredRegistry::name));
        LookupError::UnknownRegistry {
            name: name.to_owned(),
            similar,
        }
    }

    /// The first registry that has `name`. One that cannot be reached is an error.
    pub(crate) fn first_with(
        &self,
        name: &Name,
    ) -> Result<Option<(&ConfiguredRegistry<'a>, IndexFile)>> {
        for configured in self.iter() {
            let file = configured.current(name)?;
            if !file.is_empty() {
                return Ok(Some((configured, file)));
            }
        }
        Ok(None)
    }

    pub(crate) fn not_found(&self, name: &Name) -> LookupError {
        // A registry that cannot be searched only has nothing to suggest.
        let found = self
            .iter()
            .flat_map(|one| search(&[&one.registry], name.as_str(), SUGGESTION_HITS));
        let rows = found.flat_map(|found| found.rows).map(|row| row.value);
        let near = rows
            .filter(|row| row.withdrawn.is_none())
            .map(|row| row.name.to_string());
        LookupError::NotInAny {
            name: name.clone(),
            registries: self.iter().map(|one| one.name().to_owned()).collect(),
            similar: similar(name.as_str(), near),
            is_agent: Agents::new(&[]).get(name.as_str()).is_ok(),
        }
    }
}
