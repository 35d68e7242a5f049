//! What the user should hear after a sync: what will really be loaded, and what is missing.

mod messages;
mod origins;
mod placement;
mod references;
mod removals;
mod shadowing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;
use skillpkg_index_format::Name;

pub(super) use origins::on_origins;
pub(super) use placement::on_placement;
pub(super) use removals::{on_removals, on_unreachable_copies};

use self::messages::Advice;
use super::{LockMode, Prepared, SetupHint, SyncReport};
use crate::agents::{Agent, AgentWarning, Layout};
use crate::environments::{Environments, Staleness, Variables};
use crate::installed::scan::Installed;
use crate::installed::shadowing::View;
use crate::project::lockfile::Pins;
use crate::project::manifest::Manifest;
use crate::project::package_locks::PackageLocks;
use crate::project::placement::{Placement, Placer};
use crate::project::roots::{Root, Roots, Targets};
use crate::project::{Context, Project};
use crate::skill::packages::Languages;
use crate::skill::references::assumes_plain_folder;
use crate::sources::Sources;
use crate::system::paths::real;
use crate::system::{Diagnostics, Result, ScopeKind};

/// Speaks of the skills that the command wrote or named.
pub(super) fn on_new_copies(
    prepared: &Prepared,
    placer: &Placer,
    manifest: &Manifest,
    report: &SyncReport,
    setup_hint: SetupHint,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let written = report
        .changes
        .iter()
        .filter(|change| !change.paths.is_empty());
    let mut names: BTreeSet<&Name> = written.map(|change| &change.name).collect();
    names.extend(&prepared.request.options.named);
    if names.is_empty() && report.changes.is_empty() {
        return Ok(());
    }
    let project = prepared.request.project;
    let pins = prepared.pins();
    let mut placements = placer.copies();
    let own_copies = placements.len();
    placements.retain(|placement| names.contains(&placement.pin.name));
    let advisor = Advisor {
        project,
        context: project.context,
        targets: &prepared.targets,
        pins,
        own_copies,
    };

    let (other_readers, unserved): (Vec<_>, Vec<_>) = advisor
        .other_agents()
        .into_iter()
        .partition(|agent| advisor.reads_a_target(agent));
    advisor.warn_of_shadowing(&placements, &other_readers, diagnostics)?;
    let copies: Vec<NewCopy> = placements.par_iter().filter_map(NewCopy::read).collect();
    for agent in &prepared.targets.agents {
        advisor.check_agent(agent, &copies, diagnostics);
    }
    for NewCopy { installed, .. } in &copies {
        let pin = installed.receipt.as_ref().and_then(|it| pins.get(&it.name));
        // Whoever added a skill has been told, and a teammate need not be.
        if let Some(pin) = pin.filter(|pin| prepared.request.is_about(&pin.name, pins))
            && !prepared.request.options.only_switches
        {
            if installed.skill.head.bundle {
                diagnostics.warn(Advice::BundleWithFolder(pin.name.clone()));
            }
            references::warn(prepared, installed, pin, sources, diagnostics);
        }
    }
    if !report.changes.is_empty() {
        advisor.hint_at_reload(diagnostics);
    }
    if !names.is_empty() && project.context.roots.is_empty() {
        advisor.hint_at_unserved(&unserved, diagnostics)?;
        if unserved.is_empty() && project.lockfile.pins.is_empty() {
            advisor.hint_at_no_agent(diagnostics)?;
        }
    }
    let environments = Environments::with(project, manifest, pins);
    check_needs(&environments, &copies, diagnostics);
    if setup_hint == SetupHint::Show {
        hint_at_setup(&environments, &copies, diagnostics);
    }
    Ok(())
}

/// Warns of packages that are added to no skill, and of package locks that have gone.
pub(super) fn on_additions(
    prepared: &Prepared,
    manifest: &Manifest,
    diagnostics: &mut Diagnostics,
) {
    let project = prepared.request.project;
    let pins = prepared.pins();
    for name in manifest.added.keys().filter(|it| !pins.contains_key(*it)) {
        diagnostics.warn(Advice::AddedToNothing(name.clone()));
    }
    let expected = project.lockfile.package_locks();
    if expected.is_empty() {
        return;
    }
    let locks = PackageLocks::of(project.context.scope);
    if let Err(error) = locks.check_listed() {
        diagnostics.warn(error);
        return;
    }
    for name in expected.difference(locks.names()) {
        if pins.contains_key(name) {
            diagnostics.warn(Advice::PackageLockGone {
                name: name.clone(),
                folder: locks.folder(name),
                is_forgotten: prepared.request.options.lockfile == LockMode::Update,
            });
        }
    }
}

struct NewCopy<'a> {
    root: &'a Root,
    installed: Installed,
}

impl<'a> NewCopy<'a> {
    fn read(placement: &Placement<'a>) -> Option<Self> {
        Some(Self {
            root: placement.root,
            installed: Installed::at(&placement.folder)?,
        })
    }
}

struct Advisor<'a> {
    project: &'a Project<'a>,
    context: Context<'a>,
    targets: &'a Targets<'a>,
    pins: &'a Pins,
    /// How many copies the placement has.
    own_copies: usize,
}

impl<'a> Advisor<'a> {
    /// The agents that are in use on this machine or in this project, and are not served.
    fn other_agents(&self) -> Vec<&'a Agent> {
        let mut agents = BTreeMap::new();
        for scope in [ScopeKind::User, self.context.scope.kind] {
            let detected = self.project.agents.detect(self.context.locations(), scope);
            agents.extend(detected.into_iter().map(|agent| (&agent.id, agent)));
        }
        for served in &self.targets.agents {
            agents.remove(&served.id);
        }
        agents
            .into_values()
            .filter(|agent| !agent.is_placeholder())
            .collect()
    }

    fn reads_a_target(&self, agent: &Agent) -> bool {
        self.targets.are_read_by(agent, self.context.locations())
    }

    /// Whether `roots` hold nothing but the placement's copies. That is much quicker to tell than
    /// which copies win.
    fn hold_only_ours(&self, roots: &[PathBuf]) -> bool {
        let [target] = &self.targets.roots[..] else {
            return false;
        };
        let count = |root: &PathBuf| std::fs::read_dir(root).map_or(0, Iterator::count);
        roots.contains(&target.path) && roots.iter().map(count).sum::<usize>() <= self.own_copies
    }

    fn warn_of_shadowing(
        &self,
        placements: &[Placement],
        other_readers: &[&Agent],
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let roots = Roots::of(self.project);
        let mut views = Vec::new();
        if self.targets.agents.is_empty() && !self.hold_only_ours(&roots.search_order()?) {
            views.push(View::own(roots)?);
        }
        let locations = self.context.locations();
        for agent in self.targets.agents.iter().chain(other_readers) {
            if !self.hold_only_ours(&agent.reads(locations)) {
                views.push(View::without_nested(roots, agent));
            }
        }
        if views.is_empty() {
            return Ok(());
        }
        let new = placements
            .iter()
            .map(|placement| real(&placement.folder))
            .collect();
        for view in views {
            shadowing::warn(&view, &new, diagnostics);
        }
        Ok(())
    }

    /// Warns if a served agent would not load the new copies as they are meant.
    fn check_agent(&self, agent: &Agent, copies: &[NewCopy], diagnostics: &mut Diagnostics) {
        let Some(root) = agent.install_root(self.context.locations(), self.context.scope.kind)
        else {
            return;
        };
        let real_root = real(&root);
        for copy in copies.iter().filter(|copy| copy.root.real == real_root) {
            for warning in agent.incompatibilities(copy.installed.folder()) {
                diagnostics.warn(warning);
            }
        }
        let names = self.pins.keys();
        if let Some(missing) = agent.missing_settings(self.context.machine, &root, names) {
            diagnostics.warn(missing);
        } else if !self.reads_a_target(agent) {
            diagnostics.warn(AgentWarning::DoesNotRead {
                agent: agent.id.clone(),
                root,
                scope: self.context.scope.kind,
            });
        }
    }

    fn has_root(&self, agent: &Agent) -> bool {
        agent
            .install_root(self.context.locations(), self.context.scope.kind)
            .is_some()
    }

    fn hint_at_reload(&self, diagnostics: &mut Diagnostics) {
        let mut ways: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for agent in &self.targets.agents {
            if self.has_root(agent) && !agent.is_placeholder() {
                let how = agent.reload.as_deref().unwrap_or("start a new session");
                ways.entry(how.to_owned())
                    .or_default()
                    .push(agent.id.clone());
            }
        }
        if !ways.is_empty() {
            diagnostics.hint(Advice::Reload(ways.into_iter().collect()));
        }
    }

    /// Some people mean to use skillpkg's own root, so this is said only for the first skill.
    fn hint_at_no_agent(&self, diagnostics: &mut Diagnostics) -> Result<()> {
        if let [root] = &self.targets.roots[..]
            && self.targets.agents.is_empty()
            && root.path == self.context.scope.private_path("skills")?
        {
            diagnostics.hint(Advice::NoAgent(root.path.clone()));
        }
        Ok(())
    }

    fn hint_at_unserved(&self, unserved: &[&Agent], diagnostics: &mut Diagnostics) -> Result<()> {
        let unserved = unserved.iter().filter(|agent| self.has_root(agent));
        let agents: Vec<String> = unserved.map(|agent| agent.id.clone()).collect();
        if agents.is_empty() {
            return Ok(());
        }
        let mut wanted = Vec::new();
        // Naming an agent ends detection, so those that were detected must be named too.
        if Roots::of(self.project).named_agents()?.is_empty() {
            wanted.extend(self.targets.agents.iter().map(|agent| agent.id.clone()));
        }
        wanted.extend(agents.iter().cloned());
        diagnostics.hint(Advice::Unserved { agents, wanted });
        Ok(())
    }
}

/// Warns of the variables, programs and folder names that the new copies need and do not have.
fn check_needs(environments: &Environments, copies: &[NewCopy], diagnostics: &mut Diagnostics) {
    let variables = Variables::load(environments, diagnostics);
    let check = |NewCopy { root, installed }: &NewCopy| {
        let mut found = Diagnostics::default();
        if let Some(missing) = variables.missing_config(installed) {
            found.warn(missing);
        }
        if root.layout == Layout::Versioned && assumes_plain_folder(installed.folder()) {
            let name = installed.name.clone();
            found.note(Advice::AssumesPlainFolder {
                name,
                root: root.path.clone(),
            });
        }
        found
    };
    for found in copies.par_iter().map(check).collect::<Vec<_>>() {
        diagnostics.append(found);
    }
}

fn hint_at_setup(environments: &Environments, copies: &[NewCopy], diagnostics: &mut Diagnostics) {
    let inspect = |copy: &NewCopy| environments.inspect(&copy.installed);
    let inspections: Vec<_> = copies.par_iter().map(inspect).collect();
    let mut unready: BTreeMap<String, Languages> = BTreeMap::new();
    for (NewCopy { installed, .. }, inspection) in copies.iter().zip(inspections) {
        for warning in environments.import_warnings(installed, &inspection) {
            diagnostics.warn(warning);
        }
        match inspection.state {
            Some(state) if state.reason == Some(Staleness::LockOutOfDate) => {
                diagnostics.warn(environments.not_ready(installed, state));
            }
            Some(state) if !state.is_ready() => {
                unready.insert(installed.name.clone(), state.languages);
            }
            _ => {}
        }
    }
    if unready.len() > 1 {
        diagnostics.hint(Advice::ManyNeedSetup {
            names: unready.into_keys().collect(),
        });
    } else if let Some((name, languages)) = unready.pop_first() {
        diagnostics.hint(Advice::NeedsSetup { name, languages });
    }
}
