//! The one road by which roots change:
//! manifest and lockfile, [`choose`], [`survey`], [`plan`], [`fetch`], [`stage`], [`swap`], report.
//!
//! Nothing that the user can see changes before [`swap`], and that undoes itself if it fails.

mod advice;
pub(crate) mod choose;
pub(crate) mod fetch;
mod plan;
mod report;
pub(crate) mod resolve;
mod stage;
mod staging;
mod swap;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use skillpkg_index_format::Name;

pub use report::{Backup, Change, ChangeKind, InstallReport};

use self::fetch::Fetcher;
use self::plan::{Action, Plan};
use self::staging::Staging;
use crate::installed::status::StatusCache;
use crate::installed::survey;
use crate::project::lockfile::Pins;
use crate::project::{roots::Root, state::CheckoutState};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::{Code, Error, Note, Result, Workspace, environments};

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub dry_run: bool,
    /// Whether any departure from the lockfile is a failure.
    pub locked: bool,
    pub force: bool,
    /// The skills that the command names. If there are any, `force` reaches only them and those
    /// whose pins change.
    pub named: BTreeSet<Name>,
    /// Whether a skill that cannot be put in place earns only a warning, as when removing another.
    pub lenient: bool,
    pub setting_up: bool,
    /// Skills whose installed copies are revoked, and must go even if their edits conflict.
    pub condemned: BTreeSet<Name>,
}

/// Why some skills were left as they are.
pub(crate) type Obstacles = BTreeMap<Name, Error>;

pub(crate) enum Outcome {
    Done(InstallReport),
    /// These skills' pins would change, but their folders cannot follow. Nothing was changed.
    Blocked(Obstacles),
}

pub(crate) struct Road<'a, 'w> {
    pub workspace: &'a Workspace<'w>,
    pub registries: &'a Registries<'w>,
    pub sources: &'a mut Sources<'w>,
    pub state: CheckoutState,
    pub options: Options,
}

impl Road<'_, '_> {
    /// Makes the roots, the lockfile and the manifest match `pins`, or fails.
    pub(crate) fn travel(&mut self, pins: &Pins) -> Result<InstallReport> {
        match self.attempt(pins)? {
            Outcome::Done(report) => Ok(report),
            Outcome::Blocked(obstacles) => {
                crate::system::Batch::check("installed", obstacles.into_values().collect())
                    .map(|()| InstallReport::default())
            }
        }
    }

    pub(crate) fn attempt(&mut self, pins: &Pins) -> Result<Outcome> {
        let Self { workspace, registries, options, .. } = self;
        let old = &workspace.lockfile.pins;
        let moves = |name: &Name| old.get(name) != pins.get(name);
        let forced = |name: &Name| {
            options.condemned.contains(name)
                || options.force
                    && (options.named.is_empty() || options.named.contains(name) || moves(name))
        };
        let targets = workspace.targets(&self.state)?;
        let staging = Staging::new(workspace, &targets, options.dry_run)?;
        let cache = StatusCache::load(workspace);
        let survey =
            survey::take(workspace, &targets, &self.state, pins, &options.named, Some(&cache))?;
        cache.save();

        let mut plan = plan::plan(&survey, pins, &BTreeSet::new(), &forced);
        let mut fetcher = Fetcher::new(workspace, registries);
        let revoked = fetcher.vet(pins, &plan.wanted()).or_else(|error| {
            match options.lenient && plan.wanted().is_empty() {
                true => {
                    workspace.client.note(Note::warning(error.said().text));
                    Ok(Obstacles::new())
                }
                false => Err(error),
            }
        })?;
        if !revoked.is_empty() {
            plan = plan::plan(&survey, pins, &revoked.keys().cloned().collect(), &forced);
        }
        let blocking = |plan: &Plan| {
            let blocks =
                |name: &Name| !options.lenient && (moves(name) || options.named.contains(name));
            let found = plan.obstacles.iter().filter(|(name, _)| blocks(name));
            found.map(|(name, error)| (name.clone(), error.clone())).collect::<Obstacles>()
        };
        let mut staged = Vec::new();
        if blocking(&plan).is_empty() && (!options.dry_run || plan.merges()) {
            fetcher.download(&plan.wanted(), self.sources)?;
            staged = stage::stage(workspace, &staging, &mut plan, &fetcher)?;
        }
        let copies = || survey.iter().flat_map(|place| &place.ours);
        let stuck = copies().filter(|ours| {
            plan.obstacles.contains_key(&ours.receipt.name) && !forced(&ours.receipt.name)
        });
        let mut stuck = stuck
            .filter(|ours| plan.obstacles[&ours.receipt.name].said().code == Code::MergeConflict);
        if let Some((name, error)) = stuck.find_map(|ours| {
            Some((&ours.receipt.name, registries.refuse_copy(&ours.receipt).err()?))
        }) {
            workspace.client.note(Note::warning(format!(
                "{error}; your changes to it conflict, and are only in the backup"
            )));
            options.condemned.insert(name.clone());
            drop(staging);
            return self.attempt(pins);
        }
        if !blocking(&plan).is_empty() {
            return Ok(Outcome::Blocked(blocking(&plan)));
        }

        let mut report = InstallReport::of(&plan, old, pins, &revoked, options.dry_run);
        if !options.dry_run {
            report.backups = commit(workspace, &self.state, &targets, pins, &plan, &staged)?;
        }

        advice::on_removals(workspace, &plan, pins, &revoked, options.dry_run);
        report.problems = problems(workspace, &plan, revoked, options);
        if !options.dry_run {
            advice::give(workspace, &self.state, &targets, pins, &report, options)?;
        }
        Ok(Outcome::Done(report))
    }
}

/// Changes the roots, the lockfile, the manifest and the state, and gives the backups made.
fn commit(
    workspace: &Workspace,
    asked: &CheckoutState,
    targets: &[Root],
    pins: &Pins,
    plan: &Plan,
    staged: &[PathBuf],
) -> Result<Vec<Backup>> {
    let old = &workspace.lockfile.pins;
    let mut files = Vec::new();
    if !pins.is_empty() || workspace.manifest.exists() || workspace.lockfile.exists() {
        files.extend(workspace.lockfile.prepare(pins)?);
        files.extend(workspace.manifest.prepare()?);
    }
    // Until all is done, the state names the old roots and the new.
    let record = |state: &mut CheckoutState| {
        let targets = targets.iter().filter(|_| workspace.roots.is_empty());
        targets.for_each(|root| state.roots.record(workspace.scope, &root.path, pins));
    };
    let mut state = CheckoutState::load(workspace.scope)?;
    record(&mut state);
    state.save(workspace.scope)?;
    let backups = swap::swap(workspace, plan, staged, files)?;
    if workspace.roots.is_empty() && plan.obstacles.is_empty() {
        state.forget_installs();
        record(&mut state);
    }
    state.agents.clone_from(&asked.agents);
    state.save(workspace.scope)?;
    let touched = plan
        .actions
        .iter()
        .map(Action::name)
        .chain(old.keys().filter(|name| old.get(*name) != pins.get(*name)));
    environments::after_install(workspace, &touched.cloned().collect(), pins)?;
    Ok(backups)
}

/// What is still amiss once the plan is done: each is a failure or a warning, as `options` say.
fn problems(
    workspace: &Workspace,
    plan: &Plan,
    revoked: Obstacles,
    options: &Options,
) -> Vec<Error> {
    let mut problems = Vec::new();
    for (found, status) in &plan.modified {
        let what =
            format!("{} is modified: {}", workspace.machine.show(&found.path), status.summary());
        let cure = format!(
            "`skillpkg diff {}` shows how; `--force` restores it, after a backup",
            found.receipt.name
        );
        match options.locked {
            true => problems.push(Error::new(Code::Modified, what).hint(cure)),
            false => workspace.client.note(Note::warning(format!("{what}; your changes are kept"))),
        }
    }
    for error in revoked.into_values().chain(plan.obstacles.values().cloned()) {
        match error.said().code {
            _ if options.lenient => workspace.client.note(Note::warning(error.said().text)),
            Code::Occupied if options.locked => problems.push(error.recode(Code::Modified)),
            _ => problems.push(error),
        }
    }
    problems
}
