//! `setup`: build the environments that are not ready.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::Permissions;
use crate::environments::setup::Setup;
use crate::environments::{self, State, Variables, indexes};
use crate::installed::scan::Installed;
use crate::project::manifest::Mirrors;
use crate::{Code, Context, Error, Note, Result};

#[derive(Default)]
pub struct SetupRequest {
    /// Every installed skill, if empty.
    pub names: Vec<String>,
    /// Whether "every" means only those that the scope locks.
    pub only_locked: bool,
    pub allow: Permissions,
    /// Whether to use the mirrors in China.
    pub china: bool,
    pub force: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct SetupReport {
    pub dry_run: bool,
    pub environments: Vec<Environment>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct Environment {
    pub name: String,
    /// Whether this run built it, or tried to, or would.
    pub built: bool,
    #[serde(flatten)]
    pub state: State,
}

pub fn setup(context: Context, request: &SetupRequest) -> Result<SetupReport> {
    let workspace = context.read()?;
    let mut skills: BTreeMap<String, Vec<Installed>> = BTreeMap::new();
    if request.names.is_empty() {
        let view =
            crate::installed::shadowing::View::own(crate::project::roots::Roots::of(&workspace))?;
        let with_needs = view.groups().into_par_iter().filter(|group| {
            group
                .copies
                .iter()
                .any(|copy| environments::state(&workspace, copy.installed).is_some())
        });
        let found: Vec<_> = with_needs
            .map(|group| (group.name.clone(), group.copies[0].installed.path.clone()))
            .collect();
        for (name, winner) in found {
            let locked = crate::installed::locked::LockedCopies::of(&workspace);
            let locked = locked
                .pin(&name)
                .map_or(Ok(Vec::new()), |pin| locked.managed(pin))?;
            if request.only_locked && locked.is_empty() {
                continue;
            }
            let twins = || {
                view.group(&name)
                    .map_or_else(|_| vec![winner], |group| group.identical_folders())
            };
            let copies = if locked.is_empty() {
                twins()
                    .iter()
                    .filter_map(|path| Installed::read(path).ok()?)
                    .collect()
            } else {
                locked
            };
            skills.extend((!copies.is_empty()).then_some((name, copies)));
        }
    }
    for name in &request.names {
        let copies = crate::trust::copies_to_use(&workspace, name)?;
        skills.insert(copies[0].name.clone(), copies);
    }
    let mirrors = if request.china {
        indexes::china()
    } else {
        Mirrors::default()
    };
    let setup = Setup {
        workspace: &workspace,
        allow: request.allow,
        mirrors,
        force: request.force,
    };
    let mut problems = Vec::new();
    skills.retain(|_, copies| {
        context
            .client
            .noting(|d| crate::trust::require_usable(&workspace, &copies[0], d))
            .map_err(|error| problems.push(error))
            .is_ok()
    });
    let work: Vec<&Vec<Installed>> = skills
        .values()
        .filter(|copies| setup.is_needed(copies))
        .collect();
    if !work.is_empty() && !request.dry_run {
        // An install must not swap a folder while packages are being put into it.
        let in_project = context.project.is_some_and(|project| {
            work.iter()
                .any(|copies| copies[0].path.starts_with(project))
        });
        let _lock = (in_project || context.scope.manifest_path().exists())
            .then(|| context.scope.lock(context.client))
            .transpose()?;
        let task = context
            .client
            .progress
            .start("Setting up", work.len() as u64);
        // The tools mostly wait for the network.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(work.len().min(6))
            .build();
        let pool = pool.map_err(|error| Error::from_chain(Code::Io, &error))?;
        let build = |copies: &&Vec<Installed>| {
            // Copies that do not share a place for their venvs are set up one after another.
            let home = |copy: &Installed| environments::Home::of(&workspace, copy).folder;
            let outcome = copies
                .chunk_by(|a, b| home(a) == home(b))
                .try_for_each(|copies| setup.run(copies));
            task.advance(1);
            outcome.err()
        };
        problems.extend(pool.install(|| {
            work.par_iter()
                .with_max_len(1)
                .filter_map(build)
                .collect::<Vec<_>>()
        }));
        context.client.checkpoint()?;
    }

    let (variables, mut environments) = (Variables::load(&workspace), Vec::new());
    for (name, copies) in &skills {
        let built = work.iter().any(|other| other[0].path == copies[0].path);
        let states = copies
            .iter()
            .filter_map(|copy| environments::state(&workspace, copy));
        match states.max_by_key(|state| state.readiness) {
            Some(state) => environments.push(Environment {
                name: name.clone(),
                built,
                state,
            }),
            None if request.names.is_empty() => {}
            None => context
                .client
                .note(Note::plain(format!("`{name}` declares no packages"))),
        }
        if let Some(message) = variables.complaint(context.machine, &copies[0]) {
            context.client.note(Note::warning(message));
        }
    }
    let has_python = |built: &Environment| {
        built.built && built.state.kinds.contains("Python") && built.state.log.is_none()
    };
    if environments.iter().any(has_python)
        && crate::installed::shadowing::View::own(crate::project::roots::Roots::of(&workspace))?
            .group("skillpkg")
            .is_err()
    {
        let command = format!("skillpkg install{} skillpkg", context.scope.kind.flag());
        context.client.note(Note::hint(format!(
            "agents run plain `python`, which misses these packages: `{command}` teaches them"
        )));
    }
    Ok(SetupReport {
        dry_run: request.dry_run,
        environments,
        problems,
    })
}
