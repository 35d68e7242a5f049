//! What is in the roots before a change: the facts from which a plan is made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use fs_err as fs;
use rayon::prelude::*;
use skillpkg_index_format::Name;

use crate::edits::{Status, StatusCache};
use crate::lockfile::Pins;
use crate::machine::real;
use crate::manifest::Source;
use crate::receipt::Receipt;
use crate::roots::scan::is_a_skill;
use crate::roots::{Layout, Ledger, Root, distinct};
use crate::{Code, Error, Result, ScopeKind, Workspace};

/// A folder that this scope installed.
#[derive(Debug, Clone)]
pub(crate) struct Ours {
    pub path: PathBuf,
    pub receipt: Receipt,
    pub status: Status,
}

#[derive(Debug)]
pub(crate) struct Surveyed {
    pub root: Root,
    /// Whether skills are installed here, or only pruned from it.
    pub is_target: bool,
    /// The only names that may be pruned from it, where it may hold other projects' skills.
    pub prunable: Option<BTreeSet<Name>>,
    pub ours: Vec<Ours>,
    /// Everything else, each with the reason if not even `--force` may replace it.
    pub others: BTreeMap<PathBuf, Option<Error>>,
    /// Skills that need no copy, because their source folder or a link to a copy is in this root.
    pub at_home: BTreeSet<Name>,
}

/// Looks at the targets, and at the roots that this checkout wrote to before. With `--root`,
/// only `named` skills may be pruned, and those that were there for them.
pub(crate) fn take(
    workspace: &Workspace,
    targets: &[Root],
    ledger: &Ledger,
    pins: &Pins,
    named: &BTreeSet<Name>,
    cache: Option<&StatusCache>,
) -> Result<Vec<Surveyed>> {
    let scope = workspace.scope;
    let written = ledger.roots(scope);
    let former = written.iter().map(|(path, _)| path.clone()).chain([scope.own_root()]);
    // A fresh clone has no ledger, but may hold committed copies of skills that have since gone.
    let in_project = workspace
        .agents
        .0
        .iter()
        .filter_map(|agent| agent.project.as_ref())
        .filter(|root| root.starts_with('.'));
    let in_project: BTreeSet<&String> =
        in_project.filter(|_| scope.kind == ScopeKind::Project).collect();
    let former = former.chain(in_project.into_iter().map(|root| scope.folder.join(root)));
    let is_recorded = |path: &PathBuf| {
        *path == scope.own_root() || written.iter().any(|(known, _)| known == path)
    };
    let former = former
        .filter(|path| workspace.roots.is_empty() && path.exists() && workspace.may_use(path));
    let former = former.map(|path| (Root { path, layout: Layout::Versioned }, false));
    let roots =
        distinct(targets.iter().map(|root| (root.clone(), true)).chain(former), |(root, _)| {
            &root.path
        });

    let folders = pins.values().filter_map(|pin| match pin.source()? {
        Source::Dir { location } => {
            Some((&pin.name, real(&workspace.machine.expand(location, &scope.folder))))
        }
        _ => None,
    });
    let folders: Vec<(&Name, PathBuf)> = folders.collect();
    let look = |(root, is_target): (Root, bool)| {
        let prunable = if !workspace.roots.is_empty() {
            let dropped = workspace.lockfile.pins.keys().filter(|name| !pins.contains_key(*name));
            Some(dropped.filter(|_| !named.is_empty()).cloned().collect())
        } else if scope.may_write(&root.path) {
            None
        } else {
            let here = written.iter().filter(|(path, _)| real(path) == real(&root.path));
            Some(here.flat_map(|(_, names)| names.iter().cloned()).collect())
        };
        let children: Vec<fs::DirEntry> = match fs::read_dir(&root.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            children => children?.collect::<Result<_, _>>()?,
        };
        let names: Vec<_> = children.iter().map(fs::DirEntry::file_name).collect();
        if is_target && is_a_skill(&root.path, &names) {
            let message =
                format!("{} is a skill, so no other can be installed in it", root.path.display());
            return Err(Error::new(Code::Occupied, message)
                .hint("name a folder of skills as the first root"));
        }
        let real_root = real(&root.path);
        let is_source = |name: &std::ffi::OsStr| {
            folders.iter().any(|(_, dir)| dir.starts_with(real_root.join(name)))
        };
        let classify = |child: &fs::DirEntry| -> Result<Result<Ours, (PathBuf, Option<Error>)>> {
            let path = child.path();
            if is_source(&child.file_name()) {
                let error = Error::new(
                    Code::Occupied,
                    format!("{} is a skill's source folder", path.display()),
                );
                return Ok(Err((path, Some(error.hint("move the source out of the root")))));
            }
            Ok(match child.file_type()?.is_dir().then(|| Receipt::read(&path)) {
                Some(Ok(Some(receipt))) if receipt.scope == scope.kind => {
                    Ok(Ours { status: Status::of(&path, &receipt, cache)?, path, receipt })
                }
                Some(Err(error)) if error.code == Code::NewerFormat => Err((path, Some(error))),
                _ => Err((path, None)),
            })
        };
        let (mut ours, mut others) = (Vec::new(), BTreeMap::new());
        for found in
            children.par_iter().with_min_len(4).map(classify).collect::<Result<Vec<_>>>()?
        {
            match found {
                Ok(found) => ours.push(found),
                Err(other) => others.extend([other]),
            }
        }
        ours.sort_by(|a, b| a.path.cmp(&b.path));
        let mut at_home = BTreeSet::new();
        for (name, dir) in &folders {
            if dir.parent() == Some(&real_root) {
                at_home.insert((*name).clone());
            } else if is_target
                && real_root.starts_with(dir)
                && !real_root.starts_with(&scope.private)
            {
                let message =
                    format!("{} is inside the source folder of `{name}`", root.path.display());
                return Err(Error::new(Code::Occupied, message)
                    .hint("install it from a project in another folder"));
            }
        }
        // The `skills` installer links each agent's root to one real copy.
        for pin in pins.values() {
            let place = |root: &Root| root.folder(&pin.name, &pin.version);
            let link = place(&root);
            let serves = |other: &Root| {
                *other != root && !place(other).is_symlink() && real(&place(other)) == real(&link)
            };
            if others.contains_key(&link) && link.is_symlink() && targets.iter().any(serves) {
                at_home.insert(pin.name.clone());
            }
        }
        let gone = || {
            ours.iter()
                .map(|ours| ours.receipt.name.clone())
                .filter(|name| !pins.contains_key(name))
                .collect()
        };
        let prunable = prunable.or_else(|| (!is_target && !is_recorded(&root.path)).then(gone));
        Ok(Surveyed { root, is_target, prunable, ours, others, at_home })
    };
    roots.into_iter().map(look).collect()
}
