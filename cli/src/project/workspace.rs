//! A scope's files, read for one command.

use std::path::{Path, PathBuf};

use skillpkg_index_format::Name;
use skillpkg_registry::disk::Lock;

use crate::agents::{Agents, Locations};
use crate::project::lockfile::{Lockfile, Pin};
use crate::system::legacy::suggest;
use crate::{Client, Code, Error, Machine, Manifest, Result, Scope, ScopeKind};

/// What a command is given before any file is read.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub machine: &'a Machine,
    pub client: &'a Client,
    pub scope: &'a Scope,
    /// The project's folder, in either scope. In the home folder there is none.
    pub project: Option<&'a Path>,
    /// The roots given by `--root`, which stand in for all others.
    pub roots: &'a [PathBuf],
}

impl<'a> Context<'a> {
    pub(crate) fn locations(&self) -> Locations<'a> {
        Locations { machine: self.machine, project: self.project }
    }

    /// Reads the scope's files, to look at.
    pub fn read(self) -> Result<Workspace<'a>> {
        self.with_lockfile(Lockfile::load(&self.scope.lockfile_path())?)
    }

    /// Waits for other processes to be done with the scope, then reads its files, to change. A dry
    /// run changes nothing, and neither does a command on a scope that has no manifest yet.
    pub(crate) fn open(self, dry_run: bool) -> Result<(Workspace<'a>, Option<Lock>)> {
        let changes = !dry_run && self.scope.manifest_path().exists();
        let lock = changes.then(|| self.scope.lock(self.client)).transpose()?;
        Ok((self.read()?, lock))
    }

    pub(crate) fn with_lockfile(self, lockfile: Lockfile) -> Result<Workspace<'a>> {
        let manifest = Manifest::load(&self.scope.manifest_path(), self.scope.kind)?;
        let user = match self.scope.kind {
            ScopeKind::User => manifest.clone(),
            ScopeKind::Project => {
                Manifest::load(&Scope::user(self.machine).manifest_path(), ScopeKind::User)?
            }
        };
        manifest.notes.iter().chain(&user.notes).for_each(|note| self.client.note(note.clone()));
        Ok(Workspace {
            context: self,
            agents: Agents::new(&user.own_agents),
            manifest,
            user,
            lockfile,
        })
    }
}

pub struct Workspace<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) manifest: Manifest,
    /// The user's manifest, which in the user's scope is `manifest` as it was read.
    pub(crate) user: Manifest,
    pub(crate) lockfile: Lockfile,
    pub(crate) agents: Agents,
}

impl<'a> std::ops::Deref for Workspace<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl Workspace<'_> {
    pub(crate) fn pin(&self, name: &Name) -> Result<&Pin> {
        self.lockfile.pins.get(name).ok_or_else(|| self.not_here(name))
    }

    pub(crate) fn not_here(&self, name: &Name) -> Error {
        let path = self.machine.show(&self.scope.manifest_path());
        let error = Error::new(Code::NotFound, format!("`{name}` is not a skill of {path}"));
        let error = suggest(error, name.as_str(), self.lockfile.pins.keys().map(Name::as_str));
        error.hint("`skillpkg list` shows what is installed; `-g` chooses the user's scope")
    }
}
