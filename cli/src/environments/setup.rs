//! Bringing one skill's environment up to date, for all of its copies.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use skillpkg_registry::{ErrorKind, Wait, disk};

use super::errors::SetupError;
use super::indexes::Indexes;
use super::needs::Needs;
use super::store::Store;
use super::tool::Job;
use super::{Environments, agent_venv, check, node, python};
use crate::installed::scan::Installed;
use crate::installed::unlocked::prepare_to_run;
use crate::project::roots::Roots;
use crate::skill::packages::{Added, Declared, NodeNeed, PackageLock};
use crate::system::paths::real;
use crate::system::{Diagnostics, Result};

/// What the user has allowed a skill beyond ready-made packages from the user's own indexes.
#[derive(Clone, Default)]
pub struct Permissions {
    pub scripts: bool,
    pub indexes: bool,
    /// The Python packages that may be built from source, where `scripts` does not allow all.
    pub builds: Vec<String>,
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
    pub environments: &'a Environments<'a>,
    pub allow: Permissions,
    pub rebuild: Rebuild,
}

/// What one skill's environment is made from, beside its files. It need not be saved yet.
pub(crate) struct Recipe {
    pub added: Added,
    pub lock: Option<PackageLock>,
    /// How to pin what `lock` lacks. Without it, the lock is used as it is.
    pub resolution: Option<Resolution>,
}

/// How versions are chosen for a package lock.
pub(crate) struct Resolution {
    /// Its versions are kept wherever they still fit.
    pub preferred: PackageLock,
    /// Later releases do not count.
    pub as_of: Option<Timestamp>,
}

/// The `node_modules` that were built for one skill, by their folder and digest.
type BuiltModules<'a> = BTreeMap<(&'a str, &'a str), PathBuf>;

impl Setup<'_> {
    /// Whether there is anything to build for a copy. This starts no process.
    pub(crate) fn is_needed(&self, copy: &Installed, recipe: &Recipe) -> bool {
        let needs = self.environments.needs_by(copy, recipe);
        let Some(state) = self.environments.state_with(copy, &needs) else {
            return false;
        };
        if self.rebuild == Rebuild::Always || !state.is_ready() {
            return true;
        }
        let mut modules = needs.wanted.node.iter();
        self.allow.scripts && modules.any(|need| node::has_skipped_scripts(&copy.path, need))
    }

    /// Sets up the copies of one skill, and completes the recipe's lock if it asks for that.
    /// Copies that have one store share their venvs.
    pub(crate) fn run(
        &self,
        copies: &[Installed],
        recipe: &mut Recipe,
        indexes: &Indexes,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        for copies in copies.chunk_by(|a, b| self.environments.share_venvs(a, b)) {
            self.with_job(&copies[0], indexes, diagnostics, |job, store| {
                disk::remove(&store.log())?;
                self.run_in(job, store, copies, recipe)
            })?;
        }
        Ok(())
    }

    /// Tries each third-party import of a copy in its environment, and returns how many there are.
    /// Those that fail are a problem in `diagnostics`.
    pub(crate) fn check_imports(
        &self,
        copy: &Installed,
        diagnostics: &mut Diagnostics,
    ) -> Result<usize> {
        let home = self.environments.home_of(copy);
        prepare_to_run(self.roots.context.machine, copy, home, diagnostics)?;
        self.with_job(copy, &Indexes::default(), diagnostics, |job, store| {
            job.wait = Wait::Imports;
            // The times of the other log tell when an older skillpkg built the environment.
            job.log.set_file_name("check.log");
            disk::remove(&job.log)?;
            check::imports(job, self.environments, store, copy)
        })
    }

    fn with_job<T>(
        &self,
        copy: &Installed,
        indexes: &Indexes,
        diagnostics: &mut Diagnostics,
        work: impl FnOnce(&mut Job, &mut Store) -> Result<T>,
    ) -> Result<T> {
        let context = self.roots.context;
        let mut store = Store::of(self.environments, copy);
        let _lock = store.lock(context, &copy.name)?;
        let scratch = context.client.cache().scratch()?;
        let mut job = Job {
            context,
            name: &copy.name,
            argument: self.environments.setup_argument(copy),
            has_entry: self.environments.additions_for(copy).is_some(),
            allow: &self.allow,
            indexes,
            log: store.log(),
            wait: Wait::Installer,
            scratch: scratch.path(),
            diagnostics,
            conflict: RefCell::default(),
        };
        job.hide_folders_above()?;
        work(&mut job, &mut store)
    }

    fn run_in(
        &self,
        job: &mut Job,
        store: &mut Store,
        copies: &[Installed],
        recipe: &mut Recipe,
    ) -> Result<()> {
        store.remove_unrecorded()?;
        let environments = self.environments;
        let declared = environments.needs_by(&copies[0], recipe).declared;
        let result = complete_lock(job, &copies[0].path, &declared, recipe).and_then(|()| {
            let needs: Vec<Needs> = copies
                .iter()
                .map(|it| environments.needs_by(it, recipe))
                .collect();
            self.build(job, store, copies, &needs)?;
            Ok(needs)
        });
        let conflict = job.conflict.take();
        match &result {
            Ok(needs) => store.record_success(needs)?,
            Err(error) if error.registry_kind() == Some(ErrorKind::Interrupted) => {}
            Err(error) => {
                job.log_error(error)?;
                let wanted = environments.needs_by(&copies[0], recipe).wanted;
                store.record_failure(&wanted, conflict.clone())?;
            }
        }
        store.remove_unrecorded()?;
        let Err(cause) = result else {
            return Ok(());
        };
        let has_date = recipe
            .resolution
            .as_ref()
            .is_some_and(|it| it.as_of.is_some());
        let mut may_override = None;
        if job.has_entry {
            may_override = conflict.as_ref().map(|it| it.ecosystem);
        }
        let error = SetupError::Failed {
            name: job.name.to_owned(),
            log: store.log(),
            cause,
            may_be_too_early: conflict.is_some() && has_date,
            may_override,
        };
        Err(error.into())
    }

    /// All is built before anything is put in place, so a failure leaves what worked.
    fn build(
        &self,
        job: &mut Job,
        store: &mut Store,
        copies: &[Installed],
        needs: &[Needs],
    ) -> Result<()> {
        if let Some(index) = needs.iter().position(|needs| needs.has_outdated_lock) {
            return Err(SetupError::CopyDiffers(copies[index].path.clone()).into());
        }
        let mut new_venvs = BTreeSet::new();
        for need in needs.iter().flat_map(|needs| &needs.wanted.python) {
            let is_forced = self.rebuild == Rebuild::Always && !new_venvs.contains(&need.digest);
            if is_forced || store.venv(need).is_err() {
                store.add_venv(need, |venv| python::build(job, need, &venv))?;
                new_venvs.insert(&need.digest);
            }
        }
        let mut built = BuiltModules::new();
        let mut to_place = Vec::new();
        for (copy, needs) in copies.iter().zip(needs) {
            for need in &needs.wanted.node {
                if self.needs_modules(&copy.path, need) {
                    let modules = self.build_modules(job, &copy.path, need, &mut built)?;
                    to_place.push((modules, &copy.path, need));
                }
            }
        }
        for (modules, skill, need) in to_place {
            node::place(job, &modules, skill, need, &store.temp_path())?;
        }
        for (copy, needs) in copies.iter().zip(needs) {
            if let Some(venv) = agent_venv::of(job.context.locations(), copy, needs)
                && (!new_venvs.is_empty() || !venv.is_ready(store.machine))
            {
                let ours = needs.wanted.shared_python();
                let ours = ours.and_then(|need| store.venv(need).ok());
                agent_venv::fill(job, &venv, ours.as_deref(), &store.temp_path())?;
            }
        }
        Ok(())
    }

    fn needs_modules(&self, skill: &Path, need: &NodeNeed) -> bool {
        self.rebuild == Rebuild::Always
            || node::check(self.roots.context.machine, skill, need).is_err()
            || (self.allow.scripts && node::has_skipped_scripts(skill, need))
    }

    /// Copies with the same packages share one run of npm.
    fn build_modules<'n>(
        &self,
        job: &mut Job,
        skill: &Path,
        need: &'n NodeNeed,
        built: &mut BuiltModules<'n>,
    ) -> Result<PathBuf> {
        let folder = skill.join(&need.folder);
        if !self.may_write_in(skill) {
            return Err(SetupError::OutsideProject(real(&folder).into_path()).into());
        }
        if !real(&folder).starts_with(real(skill)) {
            return Err(SetupError::ThroughLink(folder).into());
        }
        let key = (need.folder.as_str(), need.digest.as_str());
        if !built.contains_key(&key) {
            let work = job.scratch.join(format!("node-{}", built.len()));
            built.insert(key, node::build(job, skill, need, &work)?);
        }
        Ok(built[&key].clone())
    }

    /// A skill's folder is written to only where the user's own choices lead, not where a
    /// project's links do.
    ///
    /// | the skill is | answer |
    /// |---|---|
    /// | in a root given by `--root`, or in none that the project chose | yes |
    /// | really inside the project | yes |
    /// | not a link, and in a root that this scope may install into | yes |
    /// | anywhere else | no |
    pub(crate) fn may_write_in(&self, skill: &Path) -> bool {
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

/// Pins each part of `declared` that the recipe's lock has no current pins for.
fn complete_lock(
    job: &mut Job,
    skill: &Path,
    declared: &Declared,
    recipe: &mut Recipe,
) -> Result<()> {
    let (Some(resolution), Some(lock)) = (&recipe.resolution, &recipe.lock) else {
        return Ok(());
    };
    let mut lock = lock.clone();
    for need in &declared.python {
        if lock.pin_python(skill, need).is_none() {
            python::lock(job, skill, need, resolution, &mut lock)?;
        }
    }
    for need in &declared.node {
        if lock.pin_node(need).is_none() {
            node::lock(job, skill, need, resolution, &mut lock)?;
        }
    }
    recipe.lock = Some(lock);
    Ok(())
}
