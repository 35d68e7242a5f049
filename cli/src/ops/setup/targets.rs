//! The skills that one run of `setup` is about.

use std::collections::BTreeMap;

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
    pub(super) fn is_as_read(&self) -> bool {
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
    for (name, copies) in find_copies(project, environments, request)? {
        if let Err(error) = check_copies(project, &copies, diagnostics) {
            diagnostics.problem(error);
            continue;
        }
        let lock = environments.lock(&copies[0]);
        targets.push(Target {
            name,
            pinned: pinned_name(project, environments, &copies[0])?,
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
    copy: &Installed,
) -> Result<Option<Name>> {
    let name = environments.own_name(copy);
    let Some(pin) = name.and_then(|name| project.lockfile.pins.get(name)) else {
        return Ok(None);
    };
    let is_ours = copy.receipt.is_none() || LockedCopies::of(project).is_managed(pin, copy)?;
    Ok(is_ours.then(|| pin.name.clone()))
}

/// The copies of each skill that is asked for, by its name.
fn find_copies(
    project: &Project,
    environments: &Environments,
    request: &SetupRequest,
) -> Result<BTreeMap<String, Vec<Installed>>> {
    let mut found = BTreeMap::new();
    if let Skills::Named(names) = &request.skills {
        for name in names {
            let copies = copies_to_use(project, name)?;
            found.insert(copies[0].name.clone(), copies);
        }
        return Ok(found);
    }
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
    let locked = LockedCopies::of(project);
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
            found.insert(group.name, copies);
        }
    }
    Ok(found)
}

/// Fails unless each copy may be used, since installing its packages can run code.
fn check_copies(
    project: &Project,
    copies: &[Installed],
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    LockedCopies::of(project).warn_if_other(&copies[0], diagnostics);
    for copy in copies {
        require_usable(project, copy, diagnostics)?;
    }
    Ok(())
}
