//! The skills that one run of `setup` is about.

use rayon::prelude::*;
use skillpkg_index_format::Name;

use super::{SetupRequest, Skills};
use crate::environments::Environments;
use crate::environments::setup::Recipe;
use crate::installed::locked::LockedCopies;
use crate::installed::receipt::Receipt;
use crate::installed::scan::Installed;
use crate::installed::shadowing::View;
use crate::project::Project;
use crate::project::roots::Roots;
use crate::skill::imports::offers::Offer;
use crate::skill::packages::{Added, PackageLock};
use crate::system::paths::real;
use crate::system::{Diagnostics, Result, Subject};
use crate::trust::{copies_to_use, require_usable};

pub(super) struct Target {
    pub name: String,
    /// There is at least one.
    pub copies: Vec<Installed>,
    /// Its name in the scope's lockfile, if the copies are that skill's.
    pub pinned: Option<Name>,
    pub recipe: Recipe,
    /// The package lock beside the manifest, as it was found.
    pub saved_lock: Option<PackageLock>,
    /// `None` unless packages were inferred for it.
    pub offers: Option<Vec<Offer>>,
    /// What was accepted of `offers`. It goes to the manifest if the skill is pinned, and otherwise
    /// into the skill's own files.
    pub accepted: Added,
    /// Whether the recipe's lock is other than the saved one.
    pub is_relocked: bool,
    pub progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// There is nothing to build.
    Ready,
    /// It cannot be set up as was asked.
    Refused,
    ToBuild,
    Built,
    Failed,
}

impl Target {
    pub(super) fn copy(&self) -> &Installed {
        &self.copies[0]
    }

    pub(super) fn subject(&self) -> Subject {
        Subject::Skill(self.name.clone())
    }

    /// Whether there is anything to save once it is built.
    pub(super) fn has_changes(&self) -> bool {
        self.is_relocked || !self.accepted.is_empty()
    }

    /// Whether each copy is still of the release that it was when it was read.
    pub(super) fn is_unchanged(&self) -> bool {
        let receipt = |copy: &Installed| Receipt::read(&copy.path).ok().flatten();
        self.copies.iter().all(|copy| receipt(copy) == copy.receipt)
    }

    pub(super) fn has_failed(&self) -> bool {
        [Progress::Refused, Progress::Failed].contains(&self.progress)
    }
}

/// A skill that may not be used is a problem, and is left out.
pub(super) fn find(
    project: &Project,
    environments: &Environments,
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    let locked = LockedCopies::of(project);
    let mut found = match &request.skills {
        Skills::Named(names) => named_skills(project, environments, names)?,
        Skills::All | Skills::Locked => skills_with_work(project, environments, &locked, request)?,
    };
    found.sort_by(|a, b| a.name.cmp(&b.name));
    for Found { name, copies } in found {
        if let Err(error) = check_copies(project, &locked, &copies, diagnostics) {
            diagnostics.problem(error);
            continue;
        }
        let lock = environments.lock(&copies[0]);
        targets.push(Target {
            name,
            pinned: pinned_name(project, environments, &locked, &copies[0])?,
            saved_lock: environments.saved_lock(&copies[0]),
            recipe: Recipe {
                added: environments.added(&copies[0]),
                lock,
                resolution: None,
            },
            copies,
            offers: None,
            accepted: Added::default(),
            is_relocked: false,
            progress: Progress::Ready,
        });
    }
    Ok(targets)
}

/// The name under which this scope has pinned a copy. Another project's copy has a receipt too.
fn pinned_name(
    project: &Project,
    environments: &Environments,
    locked: &LockedCopies,
    copy: &Installed,
) -> Result<Option<Name>> {
    let name = environments.own_name(copy);
    let Some(pin) = name.and_then(|name| project.lockfile.pins.get(name)) else {
        return Ok(None);
    };
    let is_ours = copy.receipt.is_none() || locked.is_managed(pin, copy)?;
    Ok(is_ours.then(|| pin.name.clone()))
}

struct Found {
    name: String,
    /// There is at least one.
    copies: Vec<Installed>,
}

/// Two paths may lead to two skills of one name, or to two copies of one skill.
fn named_skills(
    project: &Project,
    environments: &Environments,
    names: &[String],
) -> Result<Vec<Found>> {
    let mut found: Vec<Found> = Vec::new();
    for name in names {
        let copies = copies_to_use(project, name)?;
        let is_asked_for = |known: &Installed| {
            let mut same_name = copies.iter().filter(|copy| copy.name == known.name);
            same_name.any(|copy| environments.share_venvs(copy, known))
        };
        let Some(same) = found
            .iter_mut()
            .find(|it| it.copies.iter().any(is_asked_for))
        else {
            let name = copies[0].name.clone();
            found.push(Found { name, copies });
            continue;
        };
        for copy in copies {
            if same
                .copies
                .iter()
                .all(|it| real(&it.path) != real(&copy.path))
            {
                same.copies.push(copy);
            }
        }
    }
    Ok(found)
}

fn skills_with_work(
    project: &Project,
    environments: &Environments,
    locked: &LockedCopies,
    request: &SetupRequest,
) -> Result<Vec<Found>> {
    let has_work = |copy: &Installed| {
        let inspection = environments.inspect(copy);
        inspection.state.is_some()
            || !inspection.undeclared.is_empty()
            || !inspection.not_checked.is_empty()
            || !environments.added(copy).is_empty()
            || environments.lock(copy).is_some()
    };
    let wants_all = request.infer.is_some();
    let view = View::own(Roots::of(project))?;
    let groups = view.groups().into_par_iter();
    let groups: Vec<_> = groups
        .filter(|group| wants_all || group.copies.iter().any(|it| has_work(it.installed)))
        .collect();
    let mut found = Vec::new();
    for group in groups {
        let pin = locked.pin(&group.name);
        let mut copies = match pin {
            Some(pin) => locked.managed(pin)?,
            None => Vec::new(),
        };
        let is_used_in_place = pin.is_some() && environments.own_name(group.winner()).is_some();
        if copies.is_empty() && (matches!(request.skills, Skills::All) || is_used_in_place) {
            let folders = group.identical_folders();
            copies = folders.iter().filter_map(|it| Installed::at(it)).collect();
        }
        if !copies.is_empty() {
            found.push(Found {
                name: group.name,
                copies,
            });
        }
    }
    Ok(found)
}

/// Fails unless each copy may be used, since installing its packages can run code.
fn check_copies(
    project: &Project,
    locked: &LockedCopies,
    copies: &[Installed],
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    locked.warn_if_other(&copies[0], diagnostics);
    for copy in copies {
        require_usable(project, copy, diagnostics)?;
    }
    Ok(())
}
