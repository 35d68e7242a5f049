//! Roots: which ones a scope writes to, which are read, and in what order.

use std::path::{Path, PathBuf};

use skillpkg_index_format::{Name, Version};

pub(crate) use super::state::CheckoutState;

use crate::agents::Agent;
pub use crate::agents::Layout;
use crate::project::manifest::NamedRoot;
use crate::system::paths::real;
use crate::{Code, Error, Note, Result, Scope, ScopeKind, Workspace};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Root {
    pub path: PathBuf,
    pub layout: Layout,
}

impl Root {
    /// Where a skill belongs in it.
    pub(crate) fn folder(&self, name: &Name, version: &Version) -> PathBuf {
        self.path.join(match self.layout {
            Layout::Versioned => format!("{name}-{version}"),
            Layout::Plain => name.to_string(),
        })
    }
}

/// Drops later paths to a folder that is already there.
pub(crate) fn distinct<T>(
    items: impl IntoIterator<Item = T>,
    path: impl Fn(&T) -> &Path,
) -> Vec<T> {
    let mut seen = std::collections::BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(real(path(item)))).collect()
}

impl Workspace<'_> {
    /// The agents that the user has named for this scope.
    pub(crate) fn named_agents(&self, state: &CheckoutState) -> Result<Vec<&Agent>> {
        let mut agents: Vec<&Agent> = Vec::new();
        for id in self.manifest.agents.iter().chain(&self.user.agents).chain(&state.agents) {
            let agent = self.agents.get(id).map_err(|error| {
                Error::from(error).context("in `agents`").recode(Code::BadManifest)
            })?;
            agents.extend((!agents.iter().any(|known| known.id == *id)).then_some(agent));
        }
        Ok(agents)
    }

    /// The agents that get this scope's skills: those named, or with no roots either, those found.
    pub(crate) fn served_agents(&self, state: &CheckoutState) -> Result<Vec<&Agent>> {
        let named = self.named_agents(state)?;
        Ok(match named.is_empty() && self.manifest.roots.is_empty() {
            _ if !self.roots.is_empty() => Vec::new(),
            true => self.agents.detect(self.locations(), self.scope.kind),
            false => named,
        })
    }

    /// The layout of a root that no manifest gives one: plain if some agent needs that there.
    fn layout_of(&self, path: &Path) -> Layout {
        let asked = |agent: &Agent| {
            self.manifest.agents.contains(&agent.id) || self.user.agents.contains(&agent.id)
        };
        if self.agents.need_plain_layout(self.locations(), path, asked) {
            Layout::Plain
        } else {
            Layout::Versioned
        }
    }

    fn named_root(&self, root: &NamedRoot, base: &Path) -> Root {
        let (text, layout) = root.parts();
        let path = self.machine.expand(text, base);
        Root { layout: layout.unwrap_or_else(|| self.layout_of(&path)), path }
    }

    /// Whether this scope may write to a root. Outside a project, only the user can allow it.
    pub(crate) fn may_use(&self, root: &Path) -> bool {
        let allowed =
            |named: &NamedRoot| self.machine.expand(named.parts().0, &self.machine.config_dir);
        let own = real(&self.scope.own_root());
        let inside_ours = real(root).starts_with(real(&self.scope.private)) && real(root) != own;
        let is_project = self.scope.kind == ScopeKind::Project;
        (self.scope.may_write(root)
            && !(is_project && (inside_ours || real(root) == self.scope.folder)))
            || self.user.roots.iter().any(|named| real(&allowed(named)) == real(root))
    }

    /// The roots that this scope's skills are installed in.
    pub(crate) fn targets(&self, state: &CheckoutState) -> Result<Vec<Root>> {
        let note = |text: String| self.client.note(Note::warning(text));
        if let Some(path) = self.roots.first() {
            let mut named =
                self.manifest.roots.iter().map(|root| self.named_root(root, &self.scope.folder));
            let layout = named.find(|root| real(&root.path) == real(path)).map(|root| root.layout);
            return Ok(vec![Root {
                path: path.clone(),
                layout: layout.unwrap_or_else(|| self.layout_of(path)),
            }]);
        }
        let outside = |path: &Path| {
            format!(
                "{} is not a root inside the project, so it is only read",
                self.machine.show(path)
            )
        };
        let cure =
            "to write there, pass it as `--root` or list it under `roots` in your user manifest";
        let mut targets = Vec::new();
        for root in self.manifest.roots.iter().map(|root| self.named_root(root, &self.scope.folder))
        {
            if self.may_use(&root.path) {
                targets.push(root);
                break;
            }
            note(format!("{}; {cure}", outside(&root.path)));
        }
        let named = !self.named_agents(state)?.is_empty();
        for agent in self.served_agents(state)? {
            match agent.install_root(self.locations(), self.scope.kind) {
                None if self.scope.kind == ScopeKind::User => {
                    note(format!("{} has no user root: install in a project for it", agent.id));
                }
                None => note(format!("{} has no project root: install with `-g` for it", agent.id)),
                Some(path) if self.may_use(&path) => {
                    let layout = if agent.layout == Layout::Plain {
                        agent.layout
                    } else {
                        self.layout_of(&path)
                    };
                    targets.push(Root { path, layout });
                }
                Some(path) if named => {
                    return Err(Error::new(Code::OutsideProject, outside(&path)).hint(cure));
                }
                Some(path) => note(format!("{}; {cure}", outside(&path))),
            }
        }
        if targets.is_empty() {
            targets
                .push(Root { path: self.scope.private_path("skills")?, layout: Layout::Versioned });
        }
        // Where two disagree on a root's layout, plain works for both.
        targets.sort_by_key(|root| root.layout != Layout::Plain);
        Ok(distinct(targets, |root| &root.path))
    }

    /// skillpkg's own order of roots, highest priority first.
    pub(crate) fn own_order(&self) -> Result<Vec<PathBuf>> {
        if !self.roots.is_empty() {
            return Ok(distinct(self.roots.to_vec(), |path| path));
        }
        let expand = |named: &[NamedRoot], base: &Path| -> Vec<PathBuf> {
            named.iter().map(|root| self.machine.expand(root.parts().0, base)).collect()
        };
        let mut roots = expand(&self.manifest.roots, &self.scope.folder);
        roots.extend(expand(&self.user.roots, &self.machine.config_dir));
        let named = self.named_agents(&CheckoutState::load(self.scope)?)?;
        let user = Scope::user(self.machine);
        for scope in
            [self.scope, &user].into_iter().skip(usize::from(self.scope.kind == ScopeKind::User))
        {
            roots.push(scope.own_root());
            roots.extend(
                named.iter().filter_map(|agent| agent.install_root(self.locations(), scope.kind)),
            );
            // Other agents' roots count where they exist.
            roots.extend(self.agents.existing_roots(self.locations(), scope.kind));
        }
        Ok(distinct(roots, |path| path))
    }
}
