//! Which scope an installed folder belongs to. Its receipt names one, but a clone can bring any
//! receipt, so the user's scope has only what is in the user's own roots.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::scan::Installed;
use crate::agents::Agents;
use crate::project::manifest::Manifest;
use crate::project::state::CheckoutState;
use crate::project::{Context, Scope};
use crate::system::ScopeKind;
use crate::system::paths::real;

/// Where a copy is installed, as seen from the scope that the command is about.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Home {
    ThisScope,
    User,
    OtherProject,
}

pub(crate) struct Owners<'a> {
    context: Context<'a>,
    user_roots: OnceLock<Vec<PathBuf>>,
    /// For each root that has been asked about, whether it is in another project.
    foreign_roots: Mutex<BTreeMap<PathBuf, bool>>,
}

impl<'a> Owners<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        Self {
            context,
            user_roots: OnceLock::new(),
            foreign_roots: Mutex::default(),
        }
    }

    /// `None` if the copy has no receipt.
    pub(crate) fn scope_of(&self, copy: &Installed) -> Option<ScopeKind> {
        let claimed = copy.receipt.as_ref()?.scope;
        if claimed == ScopeKind::User && self.is_in_user_root(&copy.path) {
            return Some(ScopeKind::User);
        }
        Some(ScopeKind::Project)
    }

    /// Whether a copy is in a root of some project other than the one that the command is run in.
    pub(crate) fn is_in_other_project(&self, copy: &Installed) -> bool {
        let Some(root) = copy.path.parent() else {
            return false;
        };
        let mut known = self
            .foreign_roots
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *known
            .entry(root.to_owned())
            .or_insert_with(|| self.is_foreign_root(root))
    }

    /// This project's own root stays so, wherever a link takes it.
    fn is_foreign_root(&self, root: &Path) -> bool {
        let has_manifest = |folder: &Path| Scope::project_at(folder).manifest_path().exists();
        if let Some(top) = self.context.project
            && root.starts_with(top)
        {
            return root
                .ancestors()
                .take_while(|it| *it != top)
                .skip(1)
                .any(has_manifest);
        }
        Scope::project_around(root).is_some_and(|it| Some(&*it.folder) != self.context.project)
    }

    fn is_in_user_root(&self, folder: &Path) -> bool {
        let roots = self.user_roots.get_or_init(|| user_roots(self.context));
        if roots.iter().any(|root| folder.parent() == Some(root)) {
            return true;
        }
        let folder = real(folder);
        roots
            .iter()
            .any(|root| folder.parent() == Some(&real(root)))
    }
}

/// Every root that the user's scope has written to, or might. A file that cannot be read names none.
fn user_roots(context: Context) -> Vec<PathBuf> {
    let machine = context.machine;
    let user = Scope::user(machine);
    let mut roots = vec![user.own_root()];
    if context.scope.kind == ScopeKind::User {
        roots.extend_from_slice(context.roots);
    }
    if let Ok(state) = CheckoutState::load(&user) {
        let written = state.roots.iter(&user).chain(state.given_roots.iter(&user));
        roots.extend(written.map(|(root, _)| root));
    }
    if let Ok(manifest) = Manifest::load(&user.manifest_path()) {
        for root in &manifest.roots {
            roots.push(machine.expand(root.path(), &user.folder));
        }
        for agent in Agents::new(&manifest.own_agents).all() {
            roots.extend(agent.install_root(context.locations(), ScopeKind::User));
        }
    }
    roots
}
