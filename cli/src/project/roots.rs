//! Roots: which ones a scope writes to, which are read, and in what order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillpkg_index_format::{Name, Version};

use super::errors::RootFault;
use super::manifest::Manifest;
use super::{Context, Project, ProjectError, Scope};
use crate::agents::{Agent, AgentError, Agents, Layout, Locations};
use crate::system::paths::{RealPath, distinct, real};
use crate::system::{Diagnostics, Result, ScopeKind};

/// A folder of skills.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Root {
    pub path: PathBuf,
    /// `path`, with its links resolved.
    pub real: RealPath,
    pub layout: Layout,
}

impl Root {
    pub(crate) fn new(path: PathBuf, layout: Layout) -> Self {
        Self {
            real: real(&path),
            path,
            layout,
        }
    }

    /// Where a skill belongs in it.
    pub(crate) fn folder(&self, name: &Name, version: &Version) -> PathBuf {
        self.path.join(match self.layout {
            Layout::Versioned => format!("{name}-{version}"),
            Layout::Plain => name.to_string(),
        })
    }
}

/// Where a scope's skills are installed, and for whom.
pub(crate) struct Targets<'a> {
    pub roots: Vec<Root>,
    pub agents: Vec<&'a Agent>,
}

impl Targets<'_> {
    /// Whether `agent` reads any of the roots.
    pub(crate) fn are_read_by(&self, agent: &Agent, locations: Locations) -> bool {
        let is_target = |root| self.roots.iter().any(|ours| ours.real == root);
        let read = agent.reads(locations);
        read.iter().map(|root| real(root)).any(is_target)
    }
}

/// The settings that decide a scope's roots.
#[derive(Clone, Copy)]
pub(crate) struct Roots<'a> {
    pub context: Context<'a>,
    pub agents: &'a Agents,
    manifest: &'a Manifest,
    user: &'a Manifest,
    checkout_agents: &'a BTreeSet<String>,
}

impl<'a> Roots<'a> {
    pub(crate) fn of(project: &'a Project) -> Self {
        Self {
            context: project.context,
            agents: &project.agents,
            manifest: &project.manifest,
            user: &project.user,
            checkout_agents: &project.state.agents,
        }
    }

    /// The agents that the user has named for this scope.
    pub(crate) fn named_agents(self) -> Result<Vec<&'a Agent>> {
        let mut agents: Vec<&Agent> = Vec::new();
        for id in self
            .manifest
            .agents
            .iter()
            .chain(&self.user.agents)
            .chain(self.checkout_agents)
        {
            if !agents.iter().any(|agent| agent.id == *id) {
                agents.push(self.agents.get(id).map_err(ProjectError::UnknownAgent)?);
            }
        }
        Ok(agents)
    }

    /// The agents that get this scope's skills.
    ///
    /// | the user has | they are |
    /// |---|---|
    /// | given `--root` | none |
    /// | named agents, or listed `roots` | those named |
    /// | done neither | those whose folders are here |
    pub(crate) fn served_agents(self) -> Result<Vec<&'a Agent>> {
        let named = self.named_agents()?;
        if !self.context.roots.is_empty() {
            return Ok(Vec::new());
        }
        if named.is_empty() && self.manifest.roots.is_empty() {
            return Ok(self
                .agents
                .detect(self.context.locations(), self.context.scope.kind));
        }
        Ok(named)
    }

    /// The roots that this scope's skills are installed in. There is at least one.
    pub(crate) fn targets(self, diagnostics: &mut Diagnostics) -> Result<Targets<'a>> {
        if let Some(given) = self.context.roots.first() {
            return Ok(Targets {
                roots: vec![self.given_root(given)],
                agents: Vec::new(),
            });
        }
        let mut roots = Vec::from_iter(self.first_listed_root(diagnostics));
        let agents = self.served_agents()?;
        for agent in &agents {
            roots.extend(self.agent_root(agent, diagnostics)?);
        }
        if roots.is_empty() {
            roots.push(Root::new(
                self.context.scope.private_path("skills")?,
                Layout::Versioned,
            ));
        }
        // Where two disagree on a root's layout, plain works for both.
        roots.sort_by_key(|root| root.layout != Layout::Plain);
        let mut seen = BTreeSet::new();
        roots.retain(|root| seen.insert(root.real.clone()));
        Ok(Targets { roots, agents })
    }

    /// The roots that the scope's manifest lists.
    fn listed_roots(self) -> impl Iterator<Item = Root> {
        let Context { machine, scope, .. } = self.context;
        self.manifest.roots.iter().map(move |listed| {
            let path = machine.expand(listed.path(), &scope.folder);
            let layout = listed
                .layout()
                .unwrap_or_else(|| self.default_layout(&path));
            Root::new(path, layout)
        })
    }

    fn given_root(self, path: &Path) -> Root {
        let target = real(path);
        let layout = match self.listed_roots().find(|root| root.real == target) {
            Some(listed) => listed.layout,
            None => self.default_layout(path),
        };
        Root::new(path.to_owned(), layout)
    }

    fn first_listed_root(self, diagnostics: &mut Diagnostics) -> Option<Root> {
        for root in self.listed_roots() {
            if self.may_write(&root.path) {
                return Some(root);
            }
            diagnostics.warn(self.read_only_root(root.path));
        }
        None
    }

    /// A root that cannot be written is an error only if the user asked for its agent.
    fn agent_root(self, agent: &Agent, diagnostics: &mut Diagnostics) -> Result<Option<Root>> {
        let scope = self.context.scope.kind;
        let Some(path) = agent.install_root(self.context.locations(), scope) else {
            diagnostics.warn(AgentError::NoRoot {
                agent: agent.id.clone(),
                scope,
            });
            return Ok(None);
        };
        if !self.may_write(&path) {
            let outside = self.read_only_root(path);
            if !self.named_agents()?.is_empty() {
                return Err(outside.into());
            }
            diagnostics.warn(outside);
            return Ok(None);
        }
        let layout = match agent.layout {
            Layout::Plain => Layout::Plain,
            Layout::Versioned => self.default_layout(&path),
        };
        Ok(Some(Root::new(path, layout)))
    }

    /// The layout of a root that no manifest gives one.
    fn default_layout(self, root: &Path) -> Layout {
        let is_named = |agent: &Agent| {
            self.manifest.agents.contains(&agent.id) || self.user.agents.contains(&agent.id)
        };
        if self
            .agents
            .need_plain_layout(self.context.locations(), root, is_named)
        {
            Layout::Plain
        } else {
            Layout::Versioned
        }
    }

    /// Whether this scope may install into `root`.
    ///
    /// | the root is | answer |
    /// |---|---|
    /// | listed in the user's manifest, or the scope is the user's | yes |
    /// | outside the project, or in its `.git` | no |
    /// | the project's top, or in `.skillpkg` without being its own root | no |
    /// | elsewhere in the project | yes |
    pub(crate) fn may_write(self, root: &Path) -> bool {
        let scope = self.context.scope;
        let target = real(root);
        if scope.kind == ScopeKind::User || self.user_roots().any(|own| real(&own) == target) {
            return true;
        }
        let is_private =
            target.starts_with(real(&scope.private)) && target != real(&scope.own_root());
        scope.may_write(root) && !is_private && *target != scope.folder
    }

    /// The error for a root that [`Roots::may_write`] refuses.
    fn read_only_root(self, root: PathBuf) -> ProjectError {
        let project = &self.context.scope.folder;
        let reason = match RealPath::try_of(&root) {
            None => RootFault::Unresolvable,
            Some(end) if end.starts_with(project) => RootFault::Reserved,
            Some(end) if root.starts_with(project) => RootFault::LeadsOut(end.into_path()),
            Some(_) => RootFault::Outside,
        };
        ProjectError::ReadOnlyRoot { root, reason }
    }

    /// The paths under `roots` in the scope's manifest.
    pub(crate) fn manifest_roots(self) -> impl Iterator<Item = PathBuf> {
        let Context { machine, scope, .. } = self.context;
        self.manifest
            .roots
            .iter()
            .map(|root| machine.expand(root.path(), &scope.folder))
    }

    fn user_roots(self) -> impl Iterator<Item = PathBuf> {
        let machine = self.context.machine;
        self.user
            .roots
            .iter()
            .map(|root| machine.expand(root.path(), &machine.config_dir))
    }

    /// skillpkg's own order of roots, highest priority first: those that the manifests list, then
    /// the project's, then the user's.
    pub(crate) fn search_order(self) -> Result<Vec<PathBuf>> {
        if !self.context.roots.is_empty() {
            return Ok(distinct(self.context.roots.to_vec()));
        }
        let mut roots: Vec<PathBuf> = self.manifest_roots().chain(self.user_roots()).collect();
        if self.context.scope.kind == ScopeKind::Project {
            roots.extend(self.roots_of(self.context.scope)?);
        }
        roots.extend(self.roots_of(&Scope::user(self.context.machine))?);
        Ok(distinct(roots))
    }

    /// A scope's own root, those of the named agents, and those of other agents that exist.
    fn roots_of(self, scope: &Scope) -> Result<Vec<PathBuf>> {
        let locations = self.context.locations();
        let mut roots = vec![scope.own_root()];
        for agent in self.named_agents()? {
            roots.extend(agent.install_root(locations, scope.kind));
        }
        roots.extend(self.agents.existing_roots(locations, scope.kind));
        Ok(roots)
    }
}
