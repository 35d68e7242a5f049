//! The only code that changes a root: resolve, judge, plan, fetch, stage, commit.
//!
//! [`prepare`] takes all but the last step, and changes no root, lockfile or manifest. The operation
//! then edits the manifest to suit the new pins, and calls [`Prepared::commit`], which undoes itself
//! if it fails.

mod advice;
mod aliases;
mod commit;
mod confirm;
mod conflicts;
pub(crate) mod differences;
mod errors;
mod fetch;
mod following;
mod journal;
mod links;
pub(crate) mod marketplace;
mod options;
mod patch_files;
mod patching;
mod plan;
mod prepared;
mod replacing;
mod report;
pub(crate) mod resolve;
mod stage;
mod staging;
mod switch;
mod unsatisfied;
mod verdicts;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use skillpkg_index_format::Name;

pub(crate) use confirm::{confirm_pins, confirmed_files};
pub(crate) use fetch::published_files;
pub use options::{Existing, LockMode, SetupHint};
pub(crate) use options::{Missing, OnBlocked, Options};
pub use replacing::Replaced;
pub use report::{Change, ChangeKind, SyncReport};
pub(crate) use switch::switch;
pub(crate) use unsatisfied::drop_unsatisfied;

use self::errors::{Obstacle, SyncError};
use self::fetch::Archives;
use self::fetch::is_cached;
use self::following::PinnedSources;
use self::patching::Patches;
use self::plan::Plan;
use self::resolve::{Preferences, ResolveError, Resolver};
use self::stage::Staged;
use self::staging::Staging;
use self::verdicts::Verdicts;
use self::warnings::SyncWarning;
use crate::installed::scan::Installed;
use crate::installed::status::StatusCache;
use crate::installed::survey::{Foreign, Survey};
use crate::project::activation::Activation;
use crate::project::lockfile::{Pin, Pins, dependants};
use crate::project::manifest::{Requirements, Settings, Source};
use crate::project::placement::{Placement, Placer};
use crate::project::roots::{Roots, Targets};
use crate::project::{DryRun, Project};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::system::paths::real;
use crate::system::{Batch, Diagnostics, Result};
use crate::trust::Trust;

pub(crate) struct Request<'a> {
    pub project: &'a Project<'a>,
    pub registries: &'a Registries<'a>,
    /// What the manifest is to ask for.
    pub skills: Requirements,
    pub settings: Settings,
    pub options: Options,
}

/// A change that is ready to be made.
pub(crate) struct Prepared<'a> {
    request: Request<'a>,
    targets: Targets<'a>,
    staging: Staging<'a>,
    attempt: Attempt,
    /// The skills that keep their old pins, because they could not move.
    held: BTreeSet<Name>,
    /// The new source of each skill that has moved within its own.
    moved: BTreeMap<Name, Source>,
}

/// One set of pins, and those of them that take the place of another skill.
struct ChosenPins {
    pins: Pins,
    replaced: BTreeMap<Name, Replaced>,
    patches: Patches,
    /// Whether they are all that the manifest asks for.
    is_complete: bool,
}

/// How far one set of pins can be followed.
struct Attempt {
    pins: Pins,
    replaced: BTreeMap<Name, Replaced>,
    patches: Patches,
    verdicts: Verdicts,
    plan: Plan,
    staged: Staged,
}

/// Chooses the pins, and builds every new folder outside its root.
///
/// Whether edits merge is known only once the new release is here, and holding one skill back can
/// change what the others resolve to. So there is another round whenever a skill is held. None is
/// held twice. A failure also gets another round if it came after downloading the archive of a
/// patched skill, since the lockfile may be wrong about that.
pub(crate) fn prepare<'a>(
    mut request: Request<'a>,
    mut preferences: Preferences,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Result<Prepared<'a>> {
    let PinnedSources {
        mut moved,
        mut left_out,
    } = request.pin_sources(&mut preferences, sources, diagnostics)?;
    let project = request.project;
    let targets = Roots::of(project).targets(diagnostics)?;
    let staging = Staging::new(
        project.context,
        &targets.roots,
        request.options.dry_run,
        diagnostics,
    )?;
    let mut held = BTreeSet::new();
    loop {
        let mut pins = request.choose_pins(&mut preferences, &mut held, diagnostics)?;
        if request.give_up_dependants(&pins, &mut left_out, &mut preferences, diagnostics)? {
            continue;
        }
        moved.retain(|name, source| pins.get(name).and_then(Pin::source) == Some(source));
        let old = &project.lockfile.pins;
        let replaced = replacing::find(old, &pins, &moved, request.registries, sources);
        request.check_aliases(&pins)?;
        let patches = request.pin_patches(&mut pins, &replaced, sources)?;
        let unconfirmed = patches.unconfirmed.clone();
        let would_change = pins != *old || !project.lockfile.exists();
        if request.options.lockfile == LockMode::Locked && would_change {
            let mut names = BTreeSet::from_iter(pins.keys().chain(old.keys()).cloned());
            names.retain(|name| pins.get(name) != old.get(name));
            let names = Vec::from_iter(names);
            return Err(SyncError::WouldChangeLockfile { names }.into());
        }
        let choice = ChosenPins {
            pins,
            replaced,
            patches,
            is_complete: left_out.is_empty(),
        };
        let attempt = request.attempt(choice, &held, &targets, &staging, sources, diagnostics);
        if attempt.is_err()
            && unconfirmed
                .iter()
                .any(|pin| is_cached(project.context, pin))
        {
            continue;
        }
        let attempt = attempt?;
        let blocking = request.blocking(&attempt.plan, &attempt.pins, &held);
        if blocking.is_empty() {
            return Ok(Prepared {
                request,
                targets,
                staging,
                attempt,
                held,
                moved,
            });
        }
        let obstacles = attempt.plan.obstacles_of(&blocking);
        let to_hold = request.skills_to_hold(blocking, &attempt.pins);
        if to_hold.is_subset(&held) {
            return Err(Batch::of("installed", obstacles));
        }
        for obstacle in obstacles {
            diagnostics.problem(obstacle);
        }
        for name in to_hold {
            preferences.hold(&project.lockfile.pins[&name]);
            held.insert(name);
        }
    }
}

impl Request<'_> {
    fn trust(&self) -> Trust<'_> {
        Trust::new(self.project, self.registries)
            .with_minimum_age(self.options.minimum_age.as_ref())
    }

    /// Resolves. A skill that cannot move without one that is `held` is held too.
    fn choose_pins(
        &self,
        preferences: &mut Preferences,
        held: &mut BTreeSet<Name>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Pins> {
        let lockfile = &self.project.lockfile;
        let resolver = Resolver {
            context: self.project.context,
            registries: self.registries,
            trust: &self.trust(),
            skills: &self.skills,
            settings: &self.settings,
            locked: &lockfile.pins,
        };
        let pins = loop {
            let conflict = match resolver.resolve(preferences, diagnostics) {
                Ok(pins) => break pins,
                Err(ResolveError::Conflict(conflict)) if !held.is_empty() => conflict,
                Err(error) => return Err(error.into()),
            };
            let involved = conflict.skills().filter_map(|name| lockfile.pins.get(name));
            let stuck: Vec<_> = involved.filter(|pin| !held.contains(&pin.name)).collect();
            if stuck.is_empty() {
                // A skill that is new to the manifest needs a held one to move.
                diagnostics.problem(*conflict);
                held.extend(lockfile.pins.keys().cloned());
                break lockfile.pins.clone();
            }
            for pin in stuck {
                diagnostics.note(SyncWarning::HeldWithOthers { pin: pin.clone() });
                preferences.hold(pin);
                held.insert(pin.name.clone());
            }
        };
        Ok(pins)
    }

    /// Surveys, judges and plans. Unless that shows it to be pointless, it fetches and stages too.
    fn attempt(
        &self,
        choice: ChosenPins,
        held: &BTreeSet<Name>,
        targets: &Targets,
        staging: &Staging,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Attempt> {
        let ChosenPins {
            pins,
            replaced,
            patches,
            is_complete,
        } = choice;
        let context = self.project.context;
        let placer = self.placer(&pins, targets)?;
        let cache = StatusCache::load(context.machine, context.scope);
        let survey = Survey::take(self.project, &placer, Some(&cache))?;
        cache.save();
        let (placements, links) = (self.placements(&placer, &survey), placer.links());

        let verdicts = verdicts::gather(self, &pins, &placements, &survey, sources, diagnostics)?;
        let mut spared = BTreeSet::new();
        if !is_complete {
            spared = self.unknown_copies(&survey, &pins);
        }
        let mut plan = plan::plan(&plan::Inputs {
            scope: context.scope.kind,
            pins: &pins,
            placements: &placements,
            links: &links,
            current_links: links::current(&links, &survey),
            only_switches: self.options.only_switches,
            survey: &survey,
            verdicts: &verdicts,
            // Edits are not given up for a release that is not taken after all.
            forced: &self.forced(&pins) - held,
            replaced: replaced.keys().cloned().collect(),
            dropped: self.dropped(&pins),
            spared,
            adoptable: self.adoptable(&placements, &survey),
            unedited: self.unedited(&placements),
        });

        if self.options.only_switches {
            plan.keep_only(&self.options.named);
        }
        plan.go_on_without(patches.blocked.clone(), &verdicts);

        let mut staged = Staged::default();
        let needs_files = self.options.dry_run == DryRun::No || plan.has_merges();
        if needs_files && self.blocking(&plan, &pins, held).is_empty() {
            let archives = Archives::new(self, &patches.pinned);
            let lost = archives.fetch(&plan.pins_to_fetch(), sources, diagnostics)?;
            let lost = lost
                .into_iter()
                .map(|(name, it)| (name, Obstacle::Failed(it)));
            plan.go_on_without(lost.collect(), &verdicts);
            staged = stage::stage(self, staging, &archives, &plan)?;
            plan.apply_merge_results(&staged, &verdicts);
        }
        if self.options.dry_run == DryRun::No {
            self.mark_conflicts(&mut plan, held, diagnostics)?;
        }
        Ok(Attempt {
            pins,
            replaced,
            patches,
            verdicts,
            plan,
            staged,
        })
    }

    fn placer<'p>(&'p self, pins: &'p Pins, targets: &'p Targets) -> Result<Placer<'p>> {
        let activation = Activation {
            pins,
            skills: &self.skills,
            settings: &self.settings,
            choices: &self.project.choices.wanted,
        };
        Placer::new(self.project, targets, activation)
    }

    /// The copies that this command sees to, whether active or not.
    fn placements<'p>(&self, placer: &'p Placer, survey: &Survey) -> Vec<Placement<'p>> {
        let mut placements = placer.copies();
        placements.extend(placer.inactive_copies());
        if self.options.missing == Missing::Leave {
            placements.retain(|placement| {
                let found = survey.at(placement);
                found.copy.or(found.counterpart).is_some()
            });
        }
        if self.options.only_switches {
            placements.retain(|placement| self.options.named.contains(&placement.pin.name));
        }
        placements
    }

    /// Whether the command is about a skill, because it names it or changes its pin.
    fn is_about(&self, name: &Name, pins: &Pins) -> bool {
        self.options.named.contains(name) || self.project.lockfile.pins.get(name) != pins.get(name)
    }

    /// The blocked skills that keep `pins` from being committed.
    fn blocking(&self, plan: &Plan, pins: &Pins, held: &BTreeSet<Name>) -> BTreeSet<Name> {
        if self.options.on_blocked.pins_blocked_skills() {
            return BTreeSet::new();
        }
        let blocked = plan.blocked.keys().filter(|name| !held.contains(*name));
        blocked
            .filter(|name| self.is_about(name, pins))
            .cloned()
            .collect()
    }

    /// The locked skills that must keep their pins for the others to go on without `blocking`. A new
    /// dependency has no pin to keep, so those that bring it in keep theirs. There are none if the
    /// command cannot go on.
    fn skills_to_hold(&self, blocking: BTreeSet<Name>, pins: &Pins) -> BTreeSet<Name> {
        let mut to_hold = BTreeSet::new();
        if self.options.on_blocked != OnBlocked::Hold {
            return to_hold;
        }
        let mut queue = Vec::from_iter(blocking);
        let mut seen = BTreeSet::new();
        while let Some(name) = queue.pop() {
            if self.project.lockfile.pins.contains_key(&name) {
                to_hold.insert(name);
            } else if self.skills.contains_key(&name) {
                return BTreeSet::new();
            } else if seen.insert(name.clone()) {
                queue.extend(dependants(pins, &name));
            }
        }
        to_hold
    }

    /// The skills whose folders are replaced whatever is in them.
    fn forced(&self, pins: &Pins) -> BTreeSet<Name> {
        if self.options.existing != Existing::Replace {
            return BTreeSet::new();
        }
        let is_forced = |name: &&Name| self.options.named.is_empty() || self.is_about(name, pins);
        pins.keys().filter(is_forced).cloned().collect()
    }

    /// The skills that go because the command names them, or names what needed them.
    fn dropped(&self, pins: &Pins) -> BTreeSet<Name> {
        if self.options.named.is_empty() {
            return BTreeSet::new();
        }
        let known = self.project.lockfile.pins.keys().chain(&self.options.named);
        known
            .filter(|name| !pins.contains_key(*name))
            .cloned()
            .collect()
    }

    /// The installed skills that neither the lockfile nor `pins` have, and the command does not name.
    fn unknown_copies(&self, survey: &Survey, pins: &Pins) -> BTreeSet<Name> {
        let is_known =
            |name: &Name| pins.contains_key(name) || self.project.lockfile.pins.contains_key(name);
        let names = survey.copies().map(|copy| copy.receipt.name.clone());
        names
            .filter(|name| !is_known(name) && !self.options.named.contains(name))
            .collect()
    }

    fn unedited(&self, placements: &[Placement]) -> BTreeSet<PathBuf> {
        if self.options.existing != Existing::Adopt {
            return BTreeSet::new();
        }
        let folders = placements.iter().map(|placement| placement.folder.clone());
        folders
            .filter(|folder| self.options.unedited.contains(&real(folder)))
            .collect()
    }

    /// The folders without a receipt that hold exactly what a named skill's pin says.
    fn adoptable(&self, placements: &[Placement], survey: &Survey) -> BTreeSet<PathBuf> {
        if self.options.existing != Existing::Adopt {
            return BTreeSet::new();
        }
        let is_adoptable = |placement: &&Placement| {
            self.options.named.contains(&placement.pin.name)
                && matches!(survey.at(placement).foreign, Some(Foreign::Users))
                && Installed::at(&placement.folder).and_then(|copy| copy.tree())
                    == Some(placement.pin.tree_on_disk())
        };
        placements
            .iter()
            .filter(is_adoptable)
            .map(|placement| placement.folder.clone())
            .collect()
    }
}
