//! `setup`: build the environments that are not ready, and record what was added to them or locked.
//!
//! Shared files are written last, and only for the skills that could be built from them.

mod author;
mod infer;
mod locks;
mod save;
mod targets;

use std::io;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

pub use self::infer::{Chooser, Inferred};
pub use self::locks::{AsOf, Locking};
use self::targets::{Progress, Target};
use super::errors::{SetupError, SetupNote};
use crate::environments::indexes::{self, Indexes};
use crate::environments::setup::{Permissions, Rebuild, Setup};
use crate::environments::{Environments, State, TEACHING_SKILL, Variables};
use crate::installed::owner::Owners;
use crate::installed::shadowing::View;
use crate::project::manifest::Mirrors;
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project, Scope, ScopeLock};
use crate::skill::packages::Languages;
use crate::system::{Diagnostics, Result, ScopeKind};

/// The tools mostly wait for the network, so more run at once than there may be cores.
const MAX_PARALLEL: usize = 6;

#[derive(Default)]
pub struct SetupRequest<'a> {
    pub skills: Skills,
    pub allow: Permissions,
    /// Whether to use the mirrors in China.
    pub china: bool,
    pub rebuild: Rebuild,
    /// Who chooses among the packages that skills seem to need, if those are to be offered.
    pub infer: Option<Chooser<'a>>,
    pub locking: Locking,
    /// Whether to try each third-party import afterwards.
    pub check: bool,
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

#[derive(Default, Serialize)]
pub struct SetupReport {
    pub dry_run: bool,
    pub environments: Vec<Environment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inferred: Option<Vec<Inferred>>,
    /// The skills whose package locks this run wrote, or would.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locked: Vec<String>,
    /// How many imports were tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked_imports: Option<usize>,
    /// Whether some skill was refused, or could not be built.
    #[serde(skip)]
    pub has_failures: bool,
    /// Whether some skill still imports what it does not declare.
    #[serde(skip)]
    pub has_undeclared: bool,
}

#[derive(Serialize)]
pub struct Environment {
    pub name: String,
    /// Whether this run built it, or tried to, or would.
    pub built: bool,
    #[serde(flatten)]
    pub state: State,
    /// Whether that failed. The state is still that of the environment that was there.
    #[serde(skip)]
    pub has_failed: bool,
}

pub fn setup(
    context: Context,
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<SetupReport> {
    let mut project = Project::load(context, diagnostics)?;
    let earlier_problems = diagnostics.problems().len();
    let mut found = Diagnostics::default();
    let planned = plan(&project, request, &mut found);
    let mut targets = planned.inspect_err(|_| diagnostics.append(std::mem::take(&mut found)))?;
    let has_work = targets.iter().any(|it| it.progress == Progress::ToBuild);
    let will_build = has_work && request.dry_run == DryRun::No;
    let mut locks = Vec::new();
    if will_build {
        locks = lock_if_needed(&project, &targets)?;
        // What was read before the wait may be out of date. Questions are not asked twice.
        if request.infer.is_none() && !is_unchanged(&project, &targets) {
            found = Diagnostics::default();
            project = Project::load(context, &mut Diagnostics::default())?;
            targets = plan(&project, request, &mut found)?;
        }
    }
    diagnostics.append(found);
    if will_build {
        build_and_save(&project, &mut targets, request, diagnostics)?;
        project = Project::load(context, &mut Diagnostics::default())?;
    }

    let environments = Environments::of(&project);
    let mut report = describe(&environments, &targets, request, diagnostics);
    if request.check && request.dry_run == DryRun::No {
        let setup = request.setup(&project, &environments);
        report.checked_imports = Some(check(&setup, &targets, diagnostics));
    }
    if report.environments.iter().any(has_new_venv) && lacks_teaching_skill(&project) {
        diagnostics.hint(SetupNote::TeachAgents);
    }
    drop(locks);
    report.has_failures = diagnostics.problems().len() > earlier_problems;
    Ok(report)
}

fn build_and_save(
    project: &Project,
    targets: &mut [Target],
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    for target in targets.iter_mut() {
        if target.progress == Progress::ToBuild && !target.is_unchanged() {
            diagnostics.problem(SetupError::ChangedMeanwhile(target.name.clone()));
            target.progress = Progress::Refused;
        }
    }
    let built = build(project, targets, request, diagnostics);
    // Another command may have changed the files while this one asked, or waited.
    let project = Project::load(project.context, &mut Diagnostics::default())?;
    save::save(&project, targets, &request.locking)?;
    built
}

/// This serves only a hint, so roots that cannot be listed must not cost the report.
fn lacks_teaching_skill(project: &Project) -> bool {
    View::own(Roots::of(project)).is_ok_and(|view| view.group(TEACHING_SKILL).is_err())
}

impl SetupRequest<'_> {
    fn setup<'a>(&self, project: &'a Project, environments: &'a Environments) -> Setup<'a> {
        let mut allow = self.allow.clone();
        allow
            .builds
            .extend(project.user.allow_build.iter().cloned());
        Setup {
            roots: Roots::of(project),
            environments,
            allow,
            rebuild: self.rebuild,
        }
    }
}

/// Finds the skills, asks what to add to them, and works out which have anything to build.
fn plan(
    project: &Project,
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Target>> {
    let environments = Environments::of(project);
    let setup = request.setup(project, &environments);
    let mut targets = targets::find(project, &environments, request, diagnostics)?;
    for target in &mut targets {
        if let Some(choose) = request.infer {
            infer::offer(&environments, target, request, choose, diagnostics)?;
        }
        let planned = locks::plan(project, &environments, target, request, diagnostics);
        if let Err(error) = planned.and_then(|()| save::check(project, &setup, target)) {
            diagnostics.problem(error);
            target.progress = Progress::Refused;
        }
        let mut copies = target.copies.iter();
        if target.progress != Progress::Refused
            && (target.has_changes() || copies.any(|it| setup.is_needed(it, &target.recipe)))
        {
            target.progress = Progress::ToBuild;
        }
    }
    Ok(targets)
}

/// An install must not swap a folder while packages are being put into it. The project's lock is
/// always taken before the user's.
fn lock_if_needed(project: &Project, targets: &[Target]) -> Result<Vec<ScopeLock>> {
    let context = project.context;
    let to_build = targets.iter().filter(|it| it.progress == Progress::ToBuild);
    let copies: Vec<_> = to_build.map(Target::copy).collect();
    let is_in_project = |path: &Path| context.project.is_some_and(|top| path.starts_with(top));
    let mut locks = Vec::new();
    if project.manifest.exists() || copies.iter().any(|copy| is_in_project(&copy.path)) {
        locks.push(context.scope.lock(context.client)?);
    }
    let owners = Owners::new(context);
    if context.scope.kind == ScopeKind::Project
        && copies
            .iter()
            .any(|copy| owners.scope_of(copy) == Some(ScopeKind::User))
    {
        locks.push(Scope::user(context.machine).lock(context.client)?);
    }
    Ok(locks)
}

fn is_unchanged(project: &Project, targets: &[Target]) -> bool {
    project.check_unchanged().is_ok() && targets.iter().all(Target::is_unchanged)
}

fn build(
    project: &Project,
    targets: &mut [Target],
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let mut work: Vec<&mut Target> = targets.iter_mut().collect();
    work.retain(|target| target.progress == Progress::ToBuild);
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
    let environments = Environments::of(project);
    let setup = request.setup(project, &environments);

    let task = context
        .client
        .progress
        .start("Setting up", work.len() as u64);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(work.len().min(MAX_PARALLEL))
        .build()
        .map_err(io::Error::other)?;
    let build_one = |target: &mut Target| {
        let mut found = Diagnostics::default();
        let result = author::with_new_files(target, &mut found, |target, found| {
            setup.run(&target.copies, &mut target.recipe, &indexes, found)
        });
        target.progress = match result {
            Ok(()) => Progress::Built,
            Err(_) => Progress::Failed,
        };
        task.advance(1);
        (found, result)
    };
    let work = work.into_par_iter().with_max_len(1);
    let results: Vec<_> = pool.install(|| work.map(build_one).collect());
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

/// Returns how many imports were tried.
fn check(setup: &Setup, targets: &[Target], diagnostics: &mut Diagnostics) -> usize {
    let mut count = 0;
    for target in targets.iter().filter(|target| !target.has_failed()) {
        match setup.check_imports(target.copy(), diagnostics) {
            Ok(tried) => count += tried,
            Err(error) => diagnostics.problem(error.about(target.subject())),
        }
    }
    count
}

fn describe(
    environments: &Environments,
    targets: &[Target],
    request: &SetupRequest,
    diagnostics: &mut Diagnostics,
) -> SetupReport {
    let variables = Variables::load(environments, diagnostics);
    let mut report = SetupReport {
        dry_run: request.dry_run == DryRun::Yes,
        inferred: request
            .infer
            .map(|_| targets.iter().filter_map(infer::report).collect()),
        ..SetupReport::default()
    };
    for target in targets {
        let (name, copy) = (target.name.clone(), target.copy());
        let mut inspection = environments.inspect(copy);
        let has_undeclared = inspection.undeclared.iter().any(|it| !it.optional);
        report.has_undeclared |= has_undeclared;
        if target.offers.is_some() {
            let imports = std::mem::take(&mut inspection.undeclared);
            infer::warn_of_imports_left(target, imports, diagnostics);
        }
        for warning in environments.import_warnings(copy, &inspection) {
            diagnostics.warn(warning);
        }
        if target.is_relocked && !target.has_failed() {
            report.locked.push(name.clone());
        }
        if target.progress == Progress::Built {
            locks::note_moved_pins(target, diagnostics);
            author::note_new_files(target, diagnostics);
        }
        let others = target.copies[1..].iter();
        let mut states = Vec::from_iter(inspection.state);
        states.extend(others.filter_map(|it| environments.state(it)));
        if let Some(state) = states.into_iter().max_by_key(|state| state.readiness) {
            report.environments.push(Environment {
                name,
                built: ![Progress::Ready, Progress::Refused].contains(&target.progress),
                state,
                has_failed: target.has_failed(),
            });
        } else if matches!(request.skills, Skills::Named(_))
            && !has_undeclared
            && target.offers.as_ref().is_none_or(Vec::is_empty)
        {
            diagnostics.note(SetupNote::NoPackages(name));
        }
        if let Some(missing) = variables.missing_config(copy) {
            diagnostics.warn(missing);
        }
    }
    report
}

fn has_new_venv(environment: &Environment) -> bool {
    let Environment {
        built,
        state,
        has_failed,
        ..
    } = environment;
    *built && !has_failed && state.languages != Languages::Node
}
