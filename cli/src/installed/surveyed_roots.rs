//! Which roots a survey looks at, and what each is to the scope.

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillpkg_index_format::Name;

use super::pruning::RootRole;
use super::survey::RootSurvey;
use crate::agents::Layout;
use crate::project::placement::{INACTIVE, Placer, inactive_folder};
use crate::project::roots::{Root, Roots};
use crate::project::state::WrittenRoots;
use crate::project::{Project, Scope};
use crate::system::ScopeKind;
use crate::system::paths::{is_real, real};

/// The roots with their roles, and nothing in them yet. A root has the first role that fits it.
pub(super) fn roots_to_survey(project: &Project, placer: &Placer) -> Vec<RootSurvey> {
    let is_given = !project.context.roots.is_empty();
    let role = if is_given {
        RootRole::Given
    } else {
        RootRole::Own
    };
    let mut surveys = Vec::new();
    for target in &placer.targets {
        let active = RootSurvey {
            is_target: true,
            counterpart: Some(surveys.len() + 1),
            on: target.on.iter().copied().cloned().collect(),
            ..empty_survey(project, target.root.clone(), role)
        };
        let inactive = RootSurvey {
            is_target: true,
            is_inactive: true,
            counterpart: Some(surveys.len()),
            written: active.written.clone(),
            ..RootSurvey::empty(target.inactive.clone(), RootRole::Own)
        };
        surveys.extend([active, inactive]);
    }
    if is_given {
        return surveys;
    }
    let mut former = Vec::new();
    for (path, role) in former_roots(project) {
        if path.exists() && Roots::of(project).may_write(&path) {
            former.push(empty_survey(
                project,
                Root::new(path, Layout::Versioned),
                role,
            ));
        }
    }
    former.extend(
        inactive_folders(project)
            .into_iter()
            .map(|path| RootSurvey {
                is_inactive: true,
                ..RootSurvey::empty(Root::new(path, Layout::Versioned), RootRole::Own)
            }),
    );
    for survey in former {
        if surveys
            .iter()
            .all(|known| known.root.real != survey.root.real)
        {
            surveys.push(survey);
        }
    }
    surveys
}

fn empty_survey(project: &Project, root: Root, role: RootRole) -> RootSurvey {
    let (scope, state) = (project.context.scope, &project.state);
    let role = match role {
        RootRole::Own | RootRole::Unused if scope.shares(&root.real) => RootRole::Shared,
        role => role,
    };
    RootSurvey {
        written: written_to(&root, scope, [&state.roots, &state.given_roots]),
        ..RootSurvey::empty(root, role)
    }
}

fn former_roots(project: &Project) -> Vec<(PathBuf, RootRole)> {
    let scope = project.context.scope;
    let mut roots = Vec::new();
    roots.extend(
        project
            .state
            .roots
            .iter(scope)
            .map(|(path, _)| (path, RootRole::Own)),
    );
    roots.push((scope.own_root(), RootRole::Own));
    if scope.kind == ScopeKind::Project {
        // A fresh clone has no state, but may hold committed copies of skills that have since gone.
        let of_agents = project.agents.hidden_project_roots(&scope.folder);
        roots.extend(of_agents.into_iter().map(|path| (path, RootRole::Unused)));
    }
    let given = project.state.given_roots.iter(scope);
    roots.extend(given.map(|(path, _)| (path, RootRole::GivenEarlier)));
    roots
}

/// The inactive folders that there are, but for those of an earlier `--root`.
fn inactive_folders(project: &Project) -> Vec<PathBuf> {
    let scope = project.context.scope;
    let entries = std::fs::read_dir(scope.private.join(INACTIVE));
    let mut folders: Vec<PathBuf> = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .collect();
    folders.retain(|folder| scope.kind == ScopeKind::User || is_real(folder));
    for (root, _) in project.state.given_roots.iter(scope) {
        let of_given = inactive_folder(scope, &real(&root)).ok();
        folders.retain(|folder| Some(folder) != of_given.as_ref());
    }
    folders
}

fn written_to(root: &Root, scope: &Scope, records: [&WrittenRoots; 2]) -> BTreeSet<Name> {
    let records = records.into_iter().flat_map(|record| record.iter(scope));
    let here = records.filter(|(path, _)| *path == root.path || real(path) == root.real);
    here.flat_map(|(_, names)| names.iter().cloned()).collect()
}
