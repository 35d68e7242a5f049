//! What is in the roots before a change: the facts from which a plan is made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fs_err as fs;
use rayon::prelude::*;
use skillpkg_index_format::Name;

use crate::agents::Layout;
use crate::installed::receipt::Receipt;
use crate::installed::scan::is_a_skill;
use crate::installed::status::{Status, StatusCache};
use crate::project::lockfile::{Pin, Pins};
use crate::project::manifest::Source;
use crate::project::{roots::Root, state::CheckoutState};
use crate::system::paths::real;
use crate::{Code, Error, Result, ScopeKind, Workspace};

/// A folder that this scope installed.
#[derive(Debug, Clone)]
pub(crate) struct Ours {
    pub path: PathBuf,
    pub receipt: Receipt,
    pub status: Status,
}

/// Which of this scope's folders may be removed from a root.
#[derive(Debug)]
pub(crate) enum Prunable {
    All,
    /// The root may hold copies that another project or checkout put there.
    Only(BTreeSet<Name>),
}

impl Prunable {
    pub(crate) fn allows(&self, name: &Name) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.contains(name),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Surveyed {
    pub root: Root,
    /// Whether skills are installed here, or only pruned from it.
    pub is_target: bool,
    pub prunable: Prunable,
    pub ours: Vec<Ours>,
    /// Everything else, each with the reason if not even `--force` may replace it.
    pub others: BTreeMap<PathBuf, Option<Error>>,
    /// Skills whose folder here is ours but cannot be read, so that they cannot change.
    pub unreadable: BTreeMap<Name, Error>,
    /// Skills that need no copy, because their source folder or a link to a copy is in this root.
    pub at_home: BTreeSet<Name>,
}

enum Child {
    Ours(Box<Ours>),
    Unreadable(Name, Error),
    Users,
    Untouchable(Error),
}

struct Surveyor<'a> {
    workspace: &'a Workspace<'a>,
    targets: &'a [Root],
    /// The roots that this checkout wrote to, and the names that it wrote there.
    written: Vec<(PathBuf, &'a BTreeSet<Name>)>,
    pins: &'a Pins,
    named: &'a BTreeSet<Name>,
    cache: Option<&'a StatusCache>,
    /// The real folders of the skills that come from one.
    sources: Vec<(&'a Name, PathBuf)>,
}

/// Looks at the targets, and at the roots that may hold this scope's folders from before. With
/// `--root`, skills are pruned only by a command that has `named` some.
pub(crate) fn take(
    workspace: &Workspace,
    targets: &[Root],
    state: &CheckoutState,
    pins: &Pins,
    named: &BTreeSet<Name>,
    cache: Option<&StatusCache>,
) -> Result<Vec<Surveyed>> {
    let scope = workspace.scope;
    let sources = pins.values().filter_map(|pin| match pin.source()? {
        Source::Dir { location } => {
            Some((&pin.name, real(&workspace.machine.expand(location, &scope.folder))))
        }
        _ => None,
    });
    let surveyor = Surveyor {
        workspace,
        targets,
        written: state.roots.iter(scope).collect(),
        pins,
        named,
        cache,
        sources: sources.collect(),
    };
    surveyor.roots().into_iter().map(|root| surveyor.look(root)).collect()
}

impl Surveyor<'_> {
    fn roots(&self) -> Vec<Root> {
        let (workspace, scope) = (self.workspace, self.workspace.scope);
        // A fresh clone has no state, but may hold committed copies of skills that have since gone.
        let of_agents = workspace.agents.all().iter().filter_map(|agent| agent.project.as_ref());
        let of_agents: BTreeSet<&String> = of_agents
            .filter(|root| scope.kind == ScopeKind::Project && root.starts_with('.'))
            .collect();
        let former = self.written.iter().map(|(path, _)| path.clone()).chain([scope.own_root()]);
        let former = former.chain(of_agents.into_iter().map(|root| scope.folder.join(root)));
        let former = former
            .filter(|path| workspace.roots.is_empty() && path.exists() && workspace.may_use(path));
        let former = former.map(|path| Root::new(path, Layout::Versioned));
        let mut seen = BTreeSet::new();
        self.targets
            .iter()
            .cloned()
            .chain(former)
            .filter(|root| seen.insert(root.real.clone()))
            .collect()
    }

    fn look(&self, root: Root) -> Result<Surveyed> {
        let (is_target, real_root) = (self.targets.contains(&root), real(&root.path));
        let children: Vec<fs::DirEntry> = match fs::read_dir(&root.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound || !is_target => Vec::new(),
            children => children?.collect::<Result<_, _>>()?,
        };
        let names: Vec<_> = children.iter().map(fs::DirEntry::file_name).collect();
        let refuse = |what: String, hint| {
            Err(Error::new(Code::Occupied, format!("{} {what}", root.path.display())).hint(hint))
        };
        let around = self.sources.iter().find(|(_, folder)| real_root.starts_with(folder));
        if is_target && is_a_skill(&root.path, &names) {
            return refuse(
                "is a skill, so no other can be installed in it".to_owned(),
                "name a folder of skills as the first root",
            );
        } else if let Some((name, _)) =
            around.filter(|_| is_target && !real_root.starts_with(&self.workspace.scope.private))
        {
            return refuse(
                format!("is inside the source folder of `{name}`"),
                "install it from a project in another folder",
            );
        }
        let (mut ours, mut others, mut unreadable) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        let found: Vec<Child> = children
            .par_iter()
            .with_min_len(4)
            .map(|child| self.classify(&real_root, child))
            .collect();
        for (child, found) in children.iter().zip(found) {
            match found {
                Child::Ours(found) => ours.push(*found),
                Child::Unreadable(name, error) => drop(unreadable.insert(name, error)),
                Child::Users => drop(others.insert(child.path(), None)),
                Child::Untouchable(reason) => drop(others.insert(child.path(), Some(reason))),
            }
        }
        ours.sort_by(|a, b| a.path.cmp(&b.path));
        let here = self
            .sources
            .iter()
            .filter(|(_, folder)| folder.parent() == Some(&real_root))
            .map(|(name, _)| *name);
        let linked = self.pins.values().filter(|pin| {
            others.contains_key(&root.folder(&pin.name, &pin.version)) && self.is_linked(&root, pin)
        });
        let at_home = here.chain(linked.map(|pin| &pin.name)).cloned().collect();
        let prunable = self.prunable(&real_root, is_target, &ours);
        Ok(Surveyed { root, is_target, prunable, ours, others, unreadable, at_home })
    }

    fn classify(&self, real_root: &Path, child: &fs::DirEntry) -> Child {
        let path = child.path();
        if self
            .sources
            .iter()
            .any(|(_, folder)| folder.starts_with(real_root.join(child.file_name())))
        {
            let error = Error::new(
                Code::Occupied,
                format!("{} is a skill's source folder", path.display()),
            );
            return Child::Untouchable(error.hint("move the source out of the root"));
        }
        match child.file_type().is_ok_and(|kind| kind.is_dir()).then(|| Receipt::read(&path)) {
            Some(Ok(Some(receipt))) if receipt.scope == self.workspace.scope.kind => {
                match Status::of(&path, &receipt, self.cache) {
                    Ok(status) => Child::Ours(Box::new(Ours { path, receipt, status })),
                    Err(error) => Child::Unreadable(receipt.name, error),
                }
            }
            Some(Err(error)) if error.said().code == Code::NewerFormat => Child::Untouchable(error),
            _ => Child::Users,
        }
    }

    /// Whether a skill's place in `root` is a link to its copy in another target, as the `skills`
    /// installer leaves it.
    fn is_linked(&self, root: &Root, pin: &Pin) -> bool {
        let place = |root: &Root| root.folder(&pin.name, &pin.version);
        let serves =
            |other: &Root| !place(other).is_symlink() && real(&place(other)) == real(&place(root));
        place(root).is_symlink() && self.targets.iter().any(serves)
    }

    fn prunable(&self, root: &Path, is_target: bool, ours: &[Ours]) -> Prunable {
        let (workspace, scope) = (self.workspace, self.workspace.scope);
        let is_gone = |name: &&Name| !self.pins.contains_key(*name);
        let mut written = self.written.iter().filter(|(path, _)| real(path) == root).peekable();
        let mut above = root.ancestors().take_while(|folder| *folder != scope.folder);
        let is_shared = scope.kind == ScopeKind::Project
            && (!scope.may_write(root)
                || above.any(|folder| folder.join("skillpkg.toml").exists()));
        Prunable::Only(if !workspace.roots.is_empty() {
            workspace
                .lockfile
                .pins
                .keys()
                .filter(is_gone)
                .filter(|_| !self.named.is_empty())
                .cloned()
                .collect()
        } else if is_shared {
            written.flat_map(|(_, names)| names.iter().cloned()).collect()
        } else if is_target || written.peek().is_some() || root == real(&scope.own_root()) {
            return Prunable::All;
        } else {
            ours.iter().map(|ours| &ours.receipt.name).filter(is_gone).cloned().collect()
        })
    }
}
