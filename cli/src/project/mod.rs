//! What a scope wants and has pinned, and which skill goes into which root.
//!
//! A scope is a project, or the user's own set of skills. Each has a manifest, a lockfile and a
//! state of its own.

pub(crate) mod activation;
pub(crate) mod choices;
mod errors;
pub(crate) mod hooks;
mod lock;
pub(crate) mod lockfile;
pub(crate) mod manifest;
pub(crate) mod package_locks;
pub(crate) mod patches;
pub(crate) mod placement;
pub(crate) mod policy;
pub(crate) mod roots;
mod scope;
pub(crate) mod state;

use std::path::{Path, PathBuf};

use skillpkg_index_format::Name;
use skillpkg_registry::Client;

pub(crate) use errors::ProjectError;
pub(crate) use lock::ScopeLock;
pub use scope::Scope;

use self::choices::ChoicesFile;
use self::errors::ProjectWarning;
use self::lockfile::{Lockfile, Pin};
use self::manifest::Manifest;
use self::policy::Policy;
use self::state::CheckoutState;
use crate::agents::{Agents, Locations};
use crate::system::words::similar;
use crate::system::{Diagnostics, Machine, Result, ScopeKind};

/// What a command is given before any file is read.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub machine: &'a Machine,
    pub client: &'a Client,
    pub scope: &'a Scope,
    /// The project's folder, in either scope. In the home folder there is none.
    pub project: Option<&'a Path>,
    /// The roots given by `--root`, which replace all others.
    pub roots: &'a [PathBuf],
    /// The machine's policies, and those given by `--policy`.
    pub policies: &'a [Policy],
}

impl<'a> Context<'a> {
    pub(crate) fn locations(&self) -> Locations<'a> {
        Locations {
            machine: self.machine,
            project: self.project,
        }
    }

    /// The same, as if the command had been run in another project.
    pub(crate) fn in_project(self, scope: &'a Scope) -> Self {
        Self {
            scope,
            project: Some(&scope.folder),
            roots: &[],
            ..self
        }
    }

    /// Waits for other processes to finish with the scope. No lock is needed by a dry run, or
    /// where there is no manifest to change.
    pub(crate) fn lock_if_needed(&self, dry_run: DryRun) -> Result<Option<ScopeLock>> {
        if !self.scope.manifest_path().exists() {
            return Ok(None);
        }
        self.lock_unless(dry_run)
    }

    /// Like [`Context::lock_if_needed`], for a command that changes a scope with no manifest too.
    pub(crate) fn lock_unless(&self, dry_run: DryRun) -> Result<Option<ScopeLock>> {
        if dry_run == DryRun::Yes {
            return Ok(None);
        }
        self.scope.lock(self.client).map(Some)
    }
}

/// Whether a command only says what it would do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DryRun {
    #[default]
    No,
    Yes,
}

impl From<bool> for DryRun {
    fn from(flag: bool) -> Self {
        if flag { Self::Yes } else { Self::No }
    }
}

/// A scope's files, read once for a command.
pub(crate) struct Project<'a> {
    pub context: Context<'a>,
    pub manifest: Manifest,
    /// The user's manifest, which in the user's scope is `manifest` as it was read.
    pub user: Manifest,
    pub lockfile: Lockfile,
    pub state: CheckoutState,
    pub choices: ChoicesFile,
    pub agents: Agents,
    /// Each of them must allow a skill.
    pub policies: Vec<Policy>,
}

impl<'a> Project<'a> {
    pub(crate) fn load(context: Context<'a>, diagnostics: &mut Diagnostics) -> Result<Self> {
        let lockfile = Lockfile::load(&context.scope.lockfile_path())?;
        Self::with_lockfile(context, lockfile, diagnostics)
    }

    pub(crate) fn with_lockfile(
        context: Context<'a>,
        lockfile: Lockfile,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let manifest = load_manifest(context.scope, diagnostics)?;
        let user = match context.scope.kind {
            ScopeKind::User => manifest.clone(),
            ScopeKind::Project => load_manifest(&Scope::user(context.machine), diagnostics)?,
        };
        Ok(Self {
            context,
            policies: policies(context, &manifest, &user)?,
            agents: Agents::new(&user.own_agents),
            state: CheckoutState::load(context.scope)?,
            choices: ChoicesFile::load(context.scope, diagnostics)?,
            manifest,
            user,
            lockfile,
        })
    }

    pub(crate) fn pin(&self, name: &Name) -> Result<&Pin> {
        self.lockfile
            .pins
            .get(name)
            .ok_or_else(|| self.unknown_skill(name).into())
    }

    /// Fails if someone has changed the manifest or the lockfile since they were read.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.manifest.check_unchanged()?;
        self.lockfile.check_unchanged()
    }

    /// Whether the manifest or the lockfile has `name`.
    pub(crate) fn has(&self, name: &Name) -> bool {
        self.manifest.skills.contains_key(name) || self.lockfile.pins.contains_key(name)
    }

    pub(crate) fn unknown_skill(&self, name: &Name) -> ProjectError {
        ProjectError::UnknownSkill {
            name: name.clone(),
            scope: self.context.scope.kind,
            manifest: self.context.scope.manifest_path(),
            similar: similar(name.as_str(), self.lockfile.pins.keys().map(Name::as_str)),
        }
    }
}

fn policies(context: Context, manifest: &Manifest, user: &Manifest) -> Result<Vec<Policy>> {
    let mut manifests = vec![(user, Scope::user(context.machine).manifest_path())];
    if context.scope.kind == ScopeKind::Project {
        manifests.push((manifest, context.scope.manifest_path()));
    }
    let mut policies = context.policies.to_vec();
    for (manifest, path) in manifests {
        if let Some(rules) = &manifest.policy {
            policies.push(Policy::new(context.machine, &path, rules.clone())?);
        }
    }
    Ok(policies)
}

fn load_manifest(scope: &Scope, diagnostics: &mut Diagnostics) -> Result<Manifest> {
    let path = scope.manifest_path();
    let manifest = Manifest::load(&path)?;
    for key in manifest.unknown_keys() {
        diagnostics.warn(ProjectWarning::UnknownKey {
            key,
            path: path.clone(),
        });
    }
    if scope.kind == ScopeKind::Project {
        for key in manifest.user_keys() {
            diagnostics.warn(ProjectWarning::UserKey {
                key,
                path: path.clone(),
            });
        }
    }
    Ok(manifest)
}
