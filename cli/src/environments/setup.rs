//! Bringing one skill's environment up to date, for all of its copies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use skillpkg_registry::{ErrorKind, disk};

use super::errors::SetupError;
use super::indexes::Indexes;
use super::store::Store;
use super::tool::Job;
use super::{agent_venv, node, python};
use crate::installed::scan::Installed;
use crate::project::roots::Roots;
use crate::skill::packages::{Declared, NodeNeed};
use crate::system::paths::real;
use crate::system::{Diagnostics, Result};

/// What the user has allowed a skill beyond ready-made packages from the user's own indexes.
#[derive(Clone, Copy, Default)]
pub struct Permissions {
    pub scripts: bool,
    pub indexes: bool,
}

/// Which environments are built.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Rebuild {
    #[default]
    IfNeeded,
    Always,
}

pub(crate) struct Setup<'a> {
    pub roots: Roots<'a>,
    pub allow: Permissions,
    pub rebuild: Rebuild,
}

/// The `node_modules` that were built for one skill, by their folder and digest.
type BuiltModules<'a> = BTreeMap<(&'a str, &'a str), PathBuf>;

impl Setup<'_> {
    /// Whether there is anything to build for a copy. This starts no process.
    pub(crate) fn is_needed(&self, copy: &Installed) -> bool {
        let Some(state) = super::state(self.roots.context.locations(), copy) else {
            return false;
        };
        if self.rebuild == Rebuild::Always || !state.is_ready() {
            return true;
        }
        if !self.allow.scripts {
            return false;
        }
        let declared = Declared::in_folder(&copy.path, &copy.files);
        let mut needs = declared.node.iter();
        needs.any(|need| node::has_skipped_scripts(&copy.path, need))
    }

    /// Sets up the copies of one skill. Those that have one store share their venvs.
    pub(crate) fn run(
        &self,
        copies: &[Installed],
        indexes: &Indexes,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let store_of = |copy: &Installed| Store::of(self.roots.context.locations(), copy);
        for copies in copies.chunk_by(|a, b| store_of(a).folder == store_of(b).folder) {
            self.run_in(store_of(&copies[0]), copies, indexes, diagnostics)?;
        }
        Ok(())
    }

    fn run_in(
        &self,
        mut store: Store,
        copies: &[Installed],
        indexes: &Indexes,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let context = self.roots.context;
        let name = &copies[0].name;
        let _lock = store.lock(context, name)?;
        disk::remove(&store.log())?;
        store.remove_unrecorded()?;
        let scratch = context.client.cache().scratch()?;
        let mut job = Job {
            context,
            name,
            allow: self.allow,
            indexes,
            log: store.log(),
            scratch: scratch.path(),
            diagnostics,
        };
        let declared: Vec<Declared> = copies
            .iter()
            .map(|copy| Declared::in_folder(&copy.path, &copy.files))
            .collect();

        let result = self.build(&mut job, &mut store, copies, &declared);
        match &result {
            Ok(()) => store.record_success(&declared)?,
            Err(error) if error.registry_kind() == Some(ErrorKind::Interrupted) => {}
            Err(error) => {
                job.log_error(error)?;
                store.record_failure(&declared[0])?;
            }
        }
        store.remove_unrecorded()?;
        Ok(result.map_err(|cause| SetupError::Failed {
            name: name.clone(),
            log: store.log(),
            cause,
        })?)
    }

    fn build(
        &self,
        job: &mut Job,
        store: &mut Store,
        copies: &[Installed],
        declared: &[Declared],
    ) -> Result<()> {
        let mut new_venvs = BTreeSet::new();
        for need in declared.iter().flat_map(|declared| &declared.python) {
            let is_forced = self.rebuild == Rebuild::Always && !new_venvs.contains(&need.digest);
            if is_forced || store.venv(need).is_err() {
                store.add_venv(need, |venv| python::build(job, need, &venv))?;
                new_venvs.insert(&need.digest);
            }
        }
        let mut modules = BuiltModules::new();
        for (copy, declared) in copies.iter().zip(declared) {
            for need in &declared.node {
                if self.needs_modules(&copy.path, need) {
                    self.install_modules(job, &copy.path, need, &mut modules, &store.spare())?;
                }
            }
            if let Some(venv) = agent_venv::of(job.context.locations(), copy)
                && (!new_venvs.is_empty() || !venv.is_ready())
            {
                let ours = declared.shared_python().and_then(|it| store.venv(it).ok());
                agent_venv::fill(job, &venv, ours.as_deref(), &store.spare())?;
            }
        }
        Ok(())
    }

    fn needs_modules(&self, skill: &Path, need: &NodeNeed) -> bool {
        self.rebuild == Rebuild::Always
            || node::check(skill, need).is_err()
            || (self.allow.scripts && node::has_skipped_scripts(skill, need))
    }

    /// Copies with the same packages share one run of npm.
    fn install_modules<'n>(
        &self,
        job: &mut Job,
        skill: &Path,
        need: &'n NodeNeed,
        built: &mut BuiltModules<'n>,
        spare: &Path,
    ) -> Result<()> {
        let folder = skill.join(need.folder);
        if !self.may_write_in(skill) || !real(&folder).starts_with(real(skill)) {
            return Err(SetupError::OutsideProject(real(&folder)).into());
        }
        let key = (need.folder, need.digest.as_str());
        if !built.contains_key(&key) {
            let work = job.scratch.join(format!("node-{}", built.len()));
            built.insert(key, node::build(job, skill, need, &work)?);
        }
        node::place(job, &built[&key], skill, need, spare)
    }

    /// `node_modules` goes only where the user's own choices lead, not where a project's links do.
    ///
    /// | the skill is | answer |
    /// |---|---|
    /// | in a root given by `--root`, or in none that the project chose | yes |
    /// | really inside the project | yes |
    /// | not a link, and in a root that this scope may install into | yes |
    /// | anywhere else | no |
    fn may_write_in(&self, skill: &Path) -> bool {
        let context = self.roots.context;
        let is_given = context.roots.iter().any(|root| skill.starts_with(root));
        let is_projects_choice = context.project.is_some_and(|top| skill.starts_with(top))
            || self
                .roots
                .manifest_roots()
                .any(|root| skill.starts_with(root));
        if is_given || !is_projects_choice || context.scope.may_write(skill) {
            return true;
        }
        !skill.is_symlink() && self.roots.may_write(skill.parent().unwrap_or(skill))
    }
}
