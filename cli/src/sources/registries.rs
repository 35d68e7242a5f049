//! The registries of a scope, in order, and what each may be trusted for.

use jiff::Timestamp;
use skillpkg_index_format::{IndexFile, Name, Release, Status, signature};
use skillpkg_registry::{Address, Registry};

use crate::installed::receipt::Receipt;
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::RegistryEntry;
use crate::system::legacy::suggest;
use crate::system::paths::relative;
use crate::{Code, Error, Machine, Note, Result, Scope, ScopeKind, Workspace};

pub(crate) const BUILTIN: &str = "builtin";

pub(crate) struct ConfiguredRegistry<'a> {
    /// Its name is the one that the scope's manifest has for it, or would have.
    pub entry: RegistryEntry,
    pub registry: Registry<'a>,
    pub listed: Listed,
    /// Its name in the user's manifest.
    alias: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listed {
    Scope,
    /// In the user's manifest or on the command line, and not yet in the scope's manifest.
    Elsewhere,
    Builtin,
}

pub(crate) struct Registries<'a>(pub Vec<ConfiguredRegistry<'a>>);

/// Reads an address in which `~` is the home folder.
pub(crate) fn address(machine: &Machine, text: &str, base: &std::path::Path) -> Result<Address> {
    Ok(match text.starts_with('~') {
        true => Address::parse(&machine.expand(text, base).to_string_lossy(), base),
        false => Address::parse(text, base),
    }?)
}

/// How the manifest of `scope` spells an address: a path inside a project moves with it.
pub(crate) fn spell(address: &Address, scope: &Scope) -> String {
    match address.path() {
        Some(path) if path.starts_with(&scope.folder) => relative(path, &scope.folder),
        _ => address.to_string(),
    }
}

impl<'a> Workspace<'a> {
    /// The scope's registries, then the user's if `with_users`, then `builtin`.
    pub(crate) fn registries(&self, with_users: bool) -> Result<Registries<'a>> {
        let mut all = Registries(Vec::new());
        let parse = |entry: &RegistryEntry, base| {
            address(self.machine, &entry.url, base).map_err(|error| {
                error.context(format!("registry `{}`", entry.name)).recode(Code::BadManifest)
            })
        };
        for entry in &self.manifest.registries {
            let registry = Registry::new(self.client, parse(entry, &self.scope.folder)?);
            // A project cannot switch off what the user demands of the same registry.
            let same = |own: &&RegistryEntry| {
                parse(own, &self.machine.config_dir)
                    .is_ok_and(|at| at.same_place(registry.address()))
            };
            let mut entry = entry.clone();
            if let Some(own) = self
                .user
                .registries
                .iter()
                .find(same)
                .filter(|_| self.scope.kind == ScopeKind::Project)
            {
                entry.signers = own
                    .signers
                    .clone()
                    .map(|own| {
                        own.into_iter()
                            .filter(|key| {
                                entry.signers.as_ref().is_none_or(|theirs| theirs.contains(key))
                            })
                            .collect()
                    })
                    .or(entry.signers);
                entry.minimum_age = [entry.minimum_age, own.minimum_age.clone()]
                    .into_iter()
                    .flatten()
                    .max_by_key(|age| age.duration);
            }
            all.0.push(ConfiguredRegistry { entry, registry, listed: Listed::Scope, alias: None });
        }
        if with_users && self.scope.kind == ScopeKind::Project {
            for entry in &self.user.registries {
                let index = all.admit(self, entry.clone(), parse(entry, &self.machine.config_dir)?);
                all.0[index].alias = Some(entry.name.clone());
            }
        }
        let registry = Registry::new(self.client, Address::builtin());
        all.0.push(ConfiguredRegistry {
            entry: bare(BUILTIN),
            registry,
            listed: Listed::Builtin,
            alias: None,
        });
        Ok(all)
    }
}

fn bare(name: &str) -> RegistryEntry {
    let (name, url) = (name.to_owned(), BUILTIN.to_owned());
    RegistryEntry { name, url, signers: None, minimum_age: None }
}

impl<'a> Registries<'a> {
    /// Adds a registry before `builtin`, under a name that no other has, unless it is here already.
    fn admit(&mut self, workspace: &Workspace<'a>, entry: RegistryEntry, at: Address) -> usize {
        if let Some(index) = self.0.iter().position(|k| k.registry.address().same_place(&at)) {
            if at.has_login() {
                self.0[index].registry = Registry::new(workspace.client, at);
            }
            return index;
        }
        let taken = |name: &String| name == BUILTIN || self.0.iter().any(|k| k.entry.name == *name);
        let numbered = (2..).map(|number| format!("{}-{number}", entry.name));
        let name = [entry.name.clone()].into_iter().chain(numbered).find(|name| !taken(name));
        let (name, url) = (name.unwrap_or_default(), spell(&at, workspace.scope));
        let index = self.0.iter().take_while(|known| known.listed != Listed::Builtin).count();
        let (entry, registry) =
            (RegistryEntry { name, url, ..entry }, Registry::new(workspace.client, at));
        self.0.insert(
            index,
            ConfiguredRegistry { entry, registry, listed: Listed::Elsewhere, alias: None },
        );
        index
    }

    /// The position of the registry that the user typed, by name or by address.
    pub(crate) fn choose(&mut self, workspace: &Workspace<'a>, typed: &str) -> Result<usize> {
        let named = |known: &ConfiguredRegistry| {
            known.entry.name == typed || known.alias.as_deref() == Some(typed)
        };
        if let Some(index) = self.0.iter().position(named) {
            return Ok(index);
        }
        let machine = workspace.machine;
        if !typed.contains(['/', '\\', ':', '.']) && !machine.cwd.join(typed).exists() {
            return Err(self.unknown(typed));
        }
        let address = address(machine, typed, &machine.cwd)?;
        if address.has_login() {
            workspace.client.note(Note::plain("the credentials in the address are not recorded"));
        }
        let name = Some(address.stem()).filter(|stem| !stem.is_empty());
        Ok(self.admit(workspace, bare(name.as_deref().unwrap_or("registry")), address))
    }

    /// The registry to write to: the one typed, or else the first that is configured.
    pub(crate) fn for_writing(
        &mut self,
        workspace: &Workspace<'a>,
        typed: Option<&str>,
    ) -> Result<usize> {
        match typed {
            Some(typed) => self.choose(workspace, typed),
            None if self.0.len() > 1 => Ok(0),
            None => Err(Error::new(Code::Usage, "no registry is configured")
                .hint("pass `--registry URL`, or run `skillpkg registry add NAME URL`")),
        }
    }

    pub(crate) fn named(&self, name: &str) -> Result<&ConfiguredRegistry<'a>> {
        self.0.iter().find(|known| known.entry.name == name).ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> Error {
        let error = Error::new(Code::NotFound, format!("there is no registry named `{name}`"));
        suggest(error, name, self.0.iter().map(|known| &known.entry.name))
            .hint(format!("add it with `skillpkg registry add {name} URL`"))
    }

    /// The first registry that has `name`. One that cannot be reached is an error.
    pub(crate) fn first_with(
        &self,
        name: &Name,
    ) -> Result<Option<(&ConfiguredRegistry<'a>, IndexFile)>> {
        for known in &self.0 {
            let file = known.current(name)?;
            if !file.is_empty() {
                return Ok(Some((known, file)));
            }
        }
        Ok(None)
    }

    /// Fails if an installed copy is of a release that is revoked, by what was last accepted.
    pub(crate) fn refuse_copy(&self, receipt: &Receipt) -> Result<()> {
        for known in &self.0 {
            let file = known.registry.index(&receipt.name).unwrap_or_default();
            if let Some(release) =
                file.get(&receipt.version).filter(|release| release.tree == receipt.tree)
            {
                refuse_revoked(&file, &Pin::of(release, &known.entry.name))?;
            }
        }
        Ok(())
    }

    pub(crate) fn not_found(&self, name: &Name) -> Error {
        let names: Vec<_> = self.0.iter().map(|known| format!("`{}`", known.entry.name)).collect();
        let message = format!("no skill is named `{name}` in {}", names.join(" or "));
        let near = self.0.iter().flat_map(|known| known.registry.search(name.as_str(), 50));
        let near = near.flatten().map(|(_, row)| row.name.to_string());
        suggest(Error::new(Code::NotFound, message), name.as_str(), near)
            .hint("`skillpkg search WORD` finds skills; a folder's path starts with `./`")
    }
}

impl ConfiguredRegistry<'_> {
    pub(crate) fn refresh(&self, names: &[Name]) -> Result<()> {
        let what = format!("registry `{}`", self.entry.name);
        self.registry.refresh(names).map_err(|error| Error::from(error).context(what))
    }

    /// Refreshes those of `pins` that come from this registry. With none, it is not asked.
    pub(crate) fn refresh_pins<'p>(&self, pins: impl Iterator<Item = &'p Pin>) -> Result<()> {
        let here = pins.filter(|pin| pin.registry() == Some(&self.entry.name));
        let names: Vec<Name> = here.map(|pin| pin.name.clone()).collect();
        if names.is_empty() { Ok(()) } else { self.refresh(&names) }
    }

    /// What the registry says of `name` now.
    pub(crate) fn current(&self, name: &Name) -> Result<IndexFile> {
        self.refresh(std::slice::from_ref(name))?;
        Ok(self.registry.index(name)?)
    }

    /// When a release that is still too young to pick will be old enough.
    pub(crate) fn too_young(&self, release: &Release) -> Option<Timestamp> {
        let age = self.entry.minimum_age.as_ref().filter(|age| !age.duration.is_zero())?;
        let ripe = release.published.checked_add(age.duration).unwrap_or(Timestamp::MAX);
        (ripe > Timestamp::now()).then_some(ripe)
    }

    pub(crate) fn check_signature(&self, release: &Release) -> Result<()> {
        let Some(allowed) = &self.entry.signers else { return Ok(()) };
        let signers = signature::signers(release);
        if signers.iter().flatten().any(|signer| allowed.contains(signer)) {
            return Ok(());
        }
        let why = match signers.iter().flatten().next() {
            Some(other) => {
                format!("is signed by {}, which is not a listed signer", other.fingerprint())
            }
            None if signers.is_empty() => "is not signed".to_owned(),
            None => "has a signature that does not match it".to_owned(),
        };
        Err(Error::new(Code::BadSignature, format!("{release} {why}")).hint(format!(
            "registry `{}` has `signers`: one of them must `skillpkg publish --sign KEY`",
            self.entry.name
        )))
    }

    /// Fails unless the index describes a release exactly as the lockfile does.
    pub(crate) fn check_pin(&self, pin: &Pin, release: &Release) -> Result<()> {
        let listed = Pin::of(release, &self.entry.name);
        let field = match (&pin.from, &listed.from) {
            (Locked::Release { sha256: a, .. }, Locked::Release { sha256: b, .. }) if a != b => {
                "sha256"
            }
            (a, b) if a != b => "size",
            _ if pin.tree != listed.tree => "tree",
            _ if pin.dependencies != listed.dependencies => "dependencies",
            _ => return Ok(()),
        };
        let name = &self.entry.name;
        let message =
            format!("{pin} has another `{field}` in registry `{name}` than in the lockfile");
        Err(Error::new(Code::DigestMismatch, message)
            .hint("find out which of the two was changed, and by whom, before you trust either"))
    }
}

/// Fails if a release is revoked.
pub(crate) fn refuse_revoked(file: &IndexFile, pin: &Pin) -> Result<()> {
    if file.status(&pin.version) != Some(Status::Revoked) {
        return Ok(());
    }
    let reason = file.get(&pin.version).and_then(|release| release.reason.as_deref());
    Err(Error::new(
        Code::Revoked,
        format!("{pin} was revoked: {}", reason.unwrap_or("no reason given")),
    )
    .hint(format!("move off it with `skillpkg update {0}`, or `skillpkg remove {0}`", pin.name)))
}
