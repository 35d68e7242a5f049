//! What a scope adds to its skills: packages in its manifest, and package locks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use skillpkg_index_format::Name;

use crate::installed::scan::Installed;
use crate::project::choices::{Choices, ChoicesFile};
use crate::project::lockfile::{Locked, Lockfile, Pin, Pins};
use crate::project::manifest::Manifest;
use crate::project::package_locks::PackageLocks;
use crate::project::placement::source_folders;
use crate::project::roots::Roots;
use crate::project::{Project, Scope};
use crate::skill::packages::{Added, PackageLock};
use crate::system::paths::{RealPath, real};
use crate::system::{Diagnostics, ScopeKind};

pub(super) struct Additions {
    pub scope: ScopeKind,
    added: BTreeMap<Name, Added>,
    locks: PackageLocks,
    /// The skills that the lockfile says have a package lock, whether or not its files are there.
    /// The other scope's lockfile is read only for one of its skills.
    expected_locks: OnceLock<Vec<Name>>,
    lockfile_path: PathBuf,
    /// The skills that have neither a release nor a commit.
    pub undated: Vec<Name>,
    /// The source folders that are in a root, and so are used as they are.
    source_folders: BTreeMap<RealPath, Name>,
    /// The working folders that are linked.
    working_folders: BTreeMap<RealPath, Name>,
}

impl Additions {
    /// Those of the scope that the command is about.
    pub(super) fn of_project(project: &Project, manifest: &Manifest, pins: &Pins) -> Self {
        let mut folders = source_folders(project.context, pins);
        if !folders.is_empty() {
            // What is odd about the targets is for the commands that write to them to say.
            let targets = Roots::of(project).targets(&mut Diagnostics::default());
            let roots = targets.map(|targets| targets.roots).unwrap_or_default();
            folders.retain(|_, folder| roots.iter().any(|it| folder.parent() == Some(&it.real)));
        }
        let is_undated = |pin: &&Pin| matches!(pin.from, Locked::Source { commit: None, .. });
        Self {
            expected_locks: OnceLock::from(locked_names(&project.lockfile)),
            undated: pins
                .values()
                .filter(is_undated)
                .map(|it| it.name.clone())
                .collect(),
            source_folders: folders.into_iter().map(|(name, it)| (it, name)).collect(),
            ..Self::new(project.context.scope, manifest, &project.choices.wanted)
        }
    }

    /// Those of the other scope, whose faults are for a command about it to report.
    pub(super) fn of_scope(scope: &Scope, manifest: &Manifest) -> Self {
        let file = ChoicesFile::load(scope, &mut Diagnostics::default());
        Self::new(
            scope,
            manifest,
            &file.map(|it| it.saved).unwrap_or_default(),
        )
    }

    fn new(scope: &Scope, manifest: &Manifest, choices: &Choices) -> Self {
        let links = choices.working_folders();
        Self {
            working_folders: links.map(|(name, it)| (it, name.clone())).collect(),
            scope: scope.kind,
            added: manifest.added.clone(),
            locks: PackageLocks::of(scope),
            expected_locks: OnceLock::new(),
            lockfile_path: scope.lockfile_path(),
            undated: Vec::new(),
            source_folders: BTreeMap::new(),
        }
    }

    /// The name under which this scope has a copy of `scope`. It has no hand-made one, whatever its
    /// name.
    pub(super) fn name_of<'c>(
        &'c self,
        copy: &'c Installed,
        scope: Option<ScopeKind>,
    ) -> Option<&'c Name> {
        match &copy.receipt {
            Some(receipt) if scope == Some(self.scope) => Some(&receipt.name),
            None if !self.source_folders.is_empty() => self.source_folders.get(&real(&copy.path)),
            _ => None,
        }
    }

    /// The skill that a copy stands in for, if it is a working folder of this scope's.
    pub(super) fn linked_as(&self, copy: &Installed) -> Option<&Name> {
        if self.working_folders.is_empty() {
            return None;
        }
        self.working_folders.get(&real(&copy.path))
    }

    pub(super) fn added(&self, name: &Name) -> Added {
        self.added.get(name).cloned().unwrap_or_default()
    }

    /// A lock whose files are missing is empty, and so out of date.
    pub(super) fn lock(&self, name: &Name) -> Option<PackageLock> {
        match self.locks.read(name) {
            None if self.expects_lock(name) => Some(PackageLock::default()),
            lock => lock,
        }
    }

    /// If the other scope's lockfile cannot be read, an environment that was built from a lock is
    /// stale all the same, since its digest differs.
    fn expects_lock(&self, name: &Name) -> bool {
        let read = || match Lockfile::load(&self.lockfile_path) {
            Ok(lockfile) => locked_names(&lockfile),
            Err(_) => Vec::new(),
        };
        self.expected_locks.get_or_init(read).contains(name)
    }
}

fn locked_names(lockfile: &Lockfile) -> Vec<Name> {
    lockfile.package_locks().iter().cloned().collect()
}
