//! `setup`: build the environments that are not ready.

use std::collections::BTreeMap;
use std::io;

use rayon::prelude::*;
use serde::Serialize;

use super::errors::SetupNote;
use crate::environments::indexes::{self, Indexes};
use crate::environments::setup::{Permissions, Rebuild, Setup};
use crate::environments::{self, State, TEACHING_SKILL, Variables};
use crate::installed::locked::LockedCopies;
use crate::installed::scan::Installed;
use crate::installed::shadowing::{Group, View};
use crate::project::manifest::Mirrors;
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project};
use crate::skill::packages::Languages;
use crate::system::{Diagnostics, Result};
use crate::trust::{copies_to_use, require_usable};

/// The tools mostly wait for the network, so more run at once than there may be cores.
const MAX_PARALLEL: usize = 6;

#[derive(Default)]
pub struct SetupRequest {
    pub skills: Skills,
    pub allow: Permissions,
    /// Whether to use the mirrors in China.
    pub china: bool,
    pub rebuild: Rebuild,
    pub dry_run: DryRun,
}

/// Which skills to set up.
#[derive(Default)]
pub enum Skills {
    #[default]
    All,
    /// Those that this scope's lockfile has.
    Locked,
    /// By their names, or their folders' paths.
    Named(Vec<String>),
}

#[derive(Serialize)]
pub struct SetupReport {
    pub dry_run: bool,
    pub environments: Vec<Environment>,
    /// Whether some skill was refused, or could not be built.
    #[serde(skip)]
    pub has_failures: bool,
}

#[derive(Serialize)]
pub struct Environment {
    pub name: String,
    /// Whether this run built it, or tried to, or would.
    pub built: bool,
    #[serde(flatten)]
    pub state: State,
}

/// The copies of one skill. There is at least one.
struct Target {
    name: String,
    copies: Vec<Installed>,
    needs_building: bool,
}

pub fn setup(
    context: Context,
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<SetupReport> {
    let project = Project::load(context, diagnostics)?;
    let earlier_problems = diagnostics.problems().len();
    let setup = Setup {
        roots: Roots::of(&project),
        allow: request.allow,
        rebuild: request.rebuild,
    };
    let mut targets = Vec::new();
    for (name, copies) in find_copies(&project, &request.skills)? {
        if let Err(error) = check_copies(&project, &copies, diagnostics) {
            diagnostics.problem(error);
            continue;
        }
        let needs_building = copies.iter().any(|copy| setup.is_needed(copy));
        targets.push(Target {
            name,
            copies,
            needs_building,
        });
    }
    if request.dry_run == DryRun::No {
        build(&project, &setup, &targets, request, diagnostics)?;
    }
    let environments = describe(context, &targets, &request.skills, diagnostics);
    if environments.iter().any(has_new_venv)
        && View::own(setup.roots)?.group(TEACHING_SKILL).is_err()
    {
        diagnostics.hint(SetupNote::TeachAgents);
    }
    Ok(SetupReport {
        dry_run: request.dry_run == DryRun::Yes,
        environments,
        has_failures: diagnostics.problems().len() > earlier_problems,
    })
}

/// The copies of each of `skills`, by its name.
fn find_copies(project: &Project, skills: &Skills) -> Result<BTreeMap<String, Vec<Installed>>> {
    let mut found = BTreeMap::new();
    if let Skills::Named(names) = skills {
        for name in names {
            let copies = copies_to_use(project, name)?;
            found.insert(copies[0].name.clone(), copies);
        }
        return Ok(found);
    }
    let locations = project.context.locations();
    let has_packages = |group: &Group| {
        let mut copies = group.copies.iter();
        copies.any(|copy| environments::state(locations, copy.installed).is_some())
    };
    let view = View::own(Roots::of(project))?;
    let groups: Vec<Group> = view.groups().into_par_iter().filter(has_packages).collect();
    let locked = LockedCopies::of(project);
    for group in groups {
        let mut copies = match locked.pin(&group.name) {
            Some(pin) => locked.managed(pin)?,
            None => Vec::new(),
        };
        if copies.is_empty() && matches!(skills, Skills::All) {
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

fn build(
    project: &Project,
    setup: &Setup,
    targets: &[Target],
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let work: Vec<&Target> = targets.iter().filter(|it| it.needs_building).collect();
    if work.is_empty() {
        return Ok(());
    }
    let context = project.context;
    let typed = if request.china {
        indexes::china()
    } else {
        Mirrors::default()
    };
    let indexes = Indexes::choose(context.machine, &typed, &project.user.mirrors);

    // An install must not swap a folder while packages are being put into it.
    let is_in_project = |target: &&Target| {
        let folder = &target.copies[0].path;
        context.project.is_some_and(|top| folder.starts_with(top))
    };
    let mut _lock = None;
    if project.manifest.exists() || work.iter().any(is_in_project) {
        _lock = Some(context.scope.lock(context.client)?);
    }

    let task = context
        .client
        .progress
        .start("Setting up", work.len() as u64);
    let build_one = |target: &&Target| {
        let mut found = Diagnostics::default();
        let result = setup.run(&target.copies, &indexes, &mut found);
        task.advance(1);
        (found, result)
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(work.len().min(MAX_PARALLEL))
        .build()
        .map_err(io::Error::other)?;
    let results: Vec<_> = pool.install(|| work.par_iter().with_max_len(1).map(build_one).collect());
    let interruption = context.client.checkpoint();
    for (found, result) in results {
        diagnostics.append(found);
        // Ctrl-C reaches the tools too, and their failures then say nothing of the skills.
        if let (Err(error), Ok(())) = (result, &interruption) {
            diagnostics.problem(error);
        }
    }
    Ok(interruption?)
}

fn describe(
    context: Context,
    targets: &[Target],
    skills: &Skills,
    diagnostics: &mut Diagnostics,
) -> Vec<Environment> {
    let locations = context.locations();
    let variables = Variables::load(locations, diagnostics);
    let mut described = Vec::new();
    for Target {
        name,
        copies,
        needs_building,
    } in targets
    {
        let states = copies
            .iter()
            .filter_map(|it| environments::state(locations, it));
        if let Some(state) = states.max_by_key(|state| state.readiness) {
            described.push(Environment {
                name: name.clone(),
                built: *needs_building,
                state,
            });
        } else if let Skills::Named(_) = skills {
            diagnostics.note(SetupNote::NoPackages(name.clone()));
        }
        if let Some(missing) = variables.missing_config(&copies[0]) {
            diagnostics.warn(missing);
        }
    }
    described
}

fn has_new_venv(environment: &Environment) -> bool {
    let Environment { built, state, .. } = environment;
    *built && state.languages != Languages::Node && state.log.is_none()
}
