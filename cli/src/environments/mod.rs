//! Each skill's own Python and Node packages, and the variables and programs that it needs.

mod additions;
mod agent_venv;
mod check;
mod errors;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
pub(crate) mod indexes;
mod needs;
mod node;
mod output;
mod python;
pub(crate) mod run;
pub(crate) mod setup;
pub(crate) mod shims;
mod state;
mod store;
mod tool;
mod variables;

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillpkg_index_format::Name;
use skillpkg_registry::disk;

pub(crate) use errors::{MissingConfig, NotReady, RunError};
pub(crate) use state::Staleness;
pub use state::{Readiness, State};
pub use variables::Missing;
pub(crate) use variables::Variables;

use self::additions::Additions;
use self::needs::{Built, Needs};
use self::setup::Recipe;
use self::state::Unready;
use self::store::Store;
use crate::agents::{Agent, Hidden, Locations, PythonUse};
use crate::installed::STORES;
use crate::installed::owner::{Home, Owners};
use crate::installed::scan::Installed;
use crate::project::lockfile::Pins;
use crate::project::manifest::Manifest;
use crate::project::package_locks::carried_by;
use crate::project::roots::Roots;
use crate::project::{Context, Project, Scope};
use crate::skill::imports::offers::Offer;
use crate::skill::imports::{Imports, NotChecked, NotInstalled, Undeclared, UndeclaredImports};
use crate::skill::packages::{Added, PackageLock, carried};
use crate::system::paths::{real, relative};
use crate::system::words::shell_word;
use crate::system::{Diagnostics, Error, Result, ScopeKind, Subject, platform};

/// The built-in skill that teaches an agent to use `skillpkg run`.
pub(crate) const TEACHING_SKILL: &str = "skillpkg";

/// The environments of the skills that a command can see. Nothing here starts a process.
pub(crate) struct Environments<'a> {
    locations: Locations<'a>,
    owners: Owners<'a>,
    /// The roots that the run or the manifest names, which may be anywhere.
    named_roots: Vec<PathBuf>,
    own: Additions,
    /// The user's in a project, and the project's with `-g`.
    other: Option<Additions>,
}

/// All that is known of one copy's packages.
#[derive(Default)]
pub(crate) struct Inspection {
    /// `None` if it needs no environment.
    pub state: Option<State>,
    pub undeclared: Vec<Undeclared>,
    pub not_checked: Vec<NotChecked>,
}

impl<'a> Environments<'a> {
    pub(crate) fn of(project: &Project<'a>) -> Self {
        Self::with(project, &project.manifest, &project.lockfile.pins)
    }

    /// For a project whose manifest and pins have changed since it was loaded.
    pub(crate) fn with(project: &Project<'a>, manifest: &Manifest, pins: &Pins) -> Self {
        let context = project.context;
        let other = match context.scope.kind {
            ScopeKind::Project => Some(Additions::of_scope(
                &Scope::user(context.machine),
                &project.user,
            )),
            // A project's broken manifest must not stop a command that is about the user's skills.
            ScopeKind::User => context.project.map(Scope::project_at).and_then(|scope| {
                let manifest = Manifest::load(&scope.manifest_path()).ok()?;
                Some(Additions::of_scope(&scope, &manifest))
            }),
        };
        let mut named_roots = context.roots.to_vec();
        named_roots.extend(Roots::of(project).manifest_roots());
        Self {
            named_roots,
            locations: context.locations(),
            owners: Owners::new(context),
            own: Additions::of_project(project, manifest, pins),
            other,
        }
    }

    /// Whether this command runs under `exec`.
    pub(crate) fn has_shims(&self) -> bool {
        self.locations.machine.path_without_shims().is_some()
    }

    /// The scope that installed a copy. Another project's is in none that this command knows, and
    /// must not get the venv or the package lock of this project's skill of its name.
    fn scope_of(&self, copy: &Installed) -> Option<ScopeKind> {
        let scope = self.owners.scope_of(copy)?;
        let is_in = |root: &PathBuf| real(&copy.path).starts_with(real(root));
        let is_foreign = scope == ScopeKind::Project
            && self.owners.is_in_other_project(copy)
            && !self.named_roots.iter().any(is_in);
        (!is_foreign).then_some(scope)
    }

    fn home_of(&self, copy: &Installed) -> Home {
        match self.scope_of(copy) {
            Some(scope) if scope == self.own.scope => Home::ThisScope,
            Some(ScopeKind::User) => Home::User,
            _ => Home::OtherProject,
        }
    }

    /// Whether two copies keep their venvs in one place, as those of one installed skill do.
    pub(crate) fn share_venvs(&self, a: &Installed, b: &Installed) -> bool {
        Store::of(self, a).folder == Store::of(self, b).folder
    }

    fn additions_for<'c>(&'c self, copy: &'c Installed) -> Option<(&'c Additions, &'c Name)> {
        let mut all = std::iter::once(&self.own).chain(&self.other);
        let scope = self.scope_of(copy);
        all.find_map(|additions| Some((additions, additions.name_of(copy, scope)?)))
    }

    /// The name under which the command's own scope has a copy.
    pub(crate) fn own_name<'c>(&'c self, copy: &'c Installed) -> Option<&'c Name> {
        self.own.name_of(copy, self.scope_of(copy))
    }

    fn link_of(&self, copy: &Installed) -> Option<(&Additions, &Name)> {
        let mut all = std::iter::once(&self.own).chain(&self.other);
        all.find_map(|additions| Some((additions, additions.linked_as(copy)?)))
    }

    /// Whether a copy is an author's working folder, in which nothing may be written.
    pub(crate) fn is_linked(&self, copy: &Installed) -> bool {
        self.link_of(copy).is_some()
    }

    /// What the manifest adds to a copy, and what a mirror did. A working folder gets the packages
    /// that are added to its skill, and no package lock.
    pub(crate) fn added(&self, copy: &Installed) -> Added {
        // A fault in that file is reported with the skill's other requirements.
        let carried = carried::read_added(&copy.path, &copy.files).unwrap_or_default();
        match self.additions_for(copy).or_else(|| self.link_of(copy)) {
            Some((additions, name)) => carried.overridden_by(&additions.added(name)),
            None => carried,
        }
    }

    /// The lock that is beside the manifest.
    pub(crate) fn saved_lock(&self, copy: &Installed) -> Option<PackageLock> {
        let (additions, name) = self.additions_for(copy)?;
        additions.lock(name)
    }

    /// That one, or else the one that the release has brought. A copy that no scope has cannot be
    /// locked again, so its own lock counts only while it is up to date.
    pub(crate) fn lock(&self, copy: &Installed) -> Option<PackageLock> {
        let saved = self.saved_lock(copy);
        if saved.is_some() || !copy.files.iter().any(|name| name == carried::FOLDER) {
            return saved;
        }
        let lock = carried_by(&copy.path)?;
        if self.additions_for(copy).is_none() {
            lock.pin(&copy.path, &self.imports(copy).declared(&self.added(copy)))?;
        }
        Some(lock)
    }

    pub(crate) fn needs(&self, copy: &Installed) -> Needs {
        self.needs_with(copy, &self.imports(copy))
    }

    fn needs_with(&self, copy: &Installed, imports: &Imports) -> Needs {
        self.buildable(
            copy,
            Needs::new(imports, &self.added(copy), self.lock(copy).as_ref()),
        )
    }

    /// What a copy would need if `recipe` were saved.
    pub(crate) fn needs_by(&self, copy: &Installed, recipe: &Recipe) -> Needs {
        self.buildable(
            copy,
            Needs::new(&self.imports(copy), &recipe.added, recipe.lock.as_ref()),
        )
    }

    /// A `node_modules` goes into the skill's folder, so that of a working folder is its author's job.
    fn buildable(&self, copy: &Installed, mut needs: Needs) -> Needs {
        if self.is_linked(copy) {
            needs.wanted.node.clear();
        }
        needs
    }

    /// What to type after `setup`, to set up a copy and to add to its packages or lock them.
    pub(crate) fn setup_argument(&self, copy: &Installed) -> String {
        match self.additions_for(copy) {
            None => shell_word(&relative(&copy.path, &self.locations.machine.cwd)),
            Some((additions, name)) if additions.scope == self.own.scope => name.to_string(),
            Some((additions, name)) => format!("{name}{}", additions.scope.flag()),
        }
    }

    /// The state of a copy's environment, or `None` if it needs none.
    pub(crate) fn state(&self, copy: &Installed) -> Option<State> {
        self.state_with(copy, &self.needs(copy))
    }

    fn state_with(&self, copy: &Installed, needs: &Needs) -> Option<State> {
        let agents_venv = agent_venv::of(self.locations, copy, needs);
        if needs.wanted.is_empty() && agents_venv.is_none() {
            return None;
        }
        let store = Store::of(self, copy);
        let mut unready = state::worst(&store, &copy.path, &needs.wanted);
        if agents_venv.is_some_and(|venv| !venv.is_ready(self.locations.machine)) {
            unready = unready.max(Some(Unready::Absent));
        }
        Some(State::new(&store, needs, unready))
    }

    pub(crate) fn not_ready(&self, copy: &Installed, state: State) -> NotReady {
        NotReady {
            name: copy.name.clone(),
            state,
            argument: self.setup_argument(copy),
            is_hand_made: copy.is_hand_made(),
        }
    }

    fn imports<'c>(&self, copy: &'c Installed) -> Imports<'c> {
        Imports::read(copy.folder(), Some(&self.locations.machine.cache_dir))
    }

    pub(crate) fn inspect(&self, copy: &Installed) -> Inspection {
        let imports = self.imports(copy);
        let needs = self.needs_with(copy, &imports);
        let undeclared = if needs.declared.python.is_empty() {
            imports.undeclared(&needs.declared, &NotInstalled)
        } else {
            let built = Built {
                needs: &needs,
                store: &Store::of(self, copy),
            };
            imports.undeclared(&needs.declared, &built)
        };
        Inspection {
            state: self.state_with(copy, &needs),
            undeclared,
            not_checked: imports.not_checked,
        }
    }

    /// What to tell the user of a copy's imports.
    pub(crate) fn import_warnings(&self, copy: &Installed, inspection: &Inspection) -> Vec<Error> {
        let mut warnings = Vec::new();
        let argument = self.setup_argument(copy);
        let imports = inspection.undeclared.clone();
        if let Some(undeclared) = UndeclaredImports::of(&copy.name, Some(&argument), imports) {
            warnings.push(undeclared.into());
        }
        for script in &inspection.not_checked {
            warnings.push(Error::from(script.clone()).about(Subject::Skill(copy.name.clone())));
        }
        warnings
    }

    /// The packages and programs that a copy seems to need, and does not have.
    pub(crate) fn offers(&self, copy: &Installed, diagnostics: &mut Diagnostics) -> Vec<Offer> {
        let imports = self.imports(copy);
        let needs = self.needs_with(copy, &imports);
        let built = Built {
            needs: &needs,
            store: &Store::of(self, copy),
        };
        let requires = &copy.skill.head.requires;
        let added = self.added(copy);
        let mut programs: Vec<&String> = requires.bins.iter().chain(&requires.any_bins).collect();
        programs.extend(added.bins.iter().map(|program| &program.0));
        let offered = imports.offers(&needs.declared, &programs, &built);
        for file in offered.not_checked {
            diagnostics.warn(Error::from(file).about(Subject::Skill(copy.name.clone())));
        }
        offered.offers
    }

    /// The folders in which a copy's packages have put their programs.
    fn program_folders(&self, copy: &Installed) -> Vec<PathBuf> {
        let wanted = self.needs(copy).wanted;
        let store = Store::of(self, copy);
        let venvs = wanted.python.iter().filter_map(|it| store.venv(it).ok());
        let mut folders: Vec<PathBuf> = venvs.map(|it| it.join(platform::VENV_PROGRAMS)).collect();
        let top = real(&copy.path);
        folders.extend(wanted.node.iter().map(|need| node::programs(&top, need)));
        folders
    }
}

/// What keeps a skill out of an agent's list, although the agent has found it.
pub(crate) enum Unmet {
    /// The agent keeps its own venvs and variables.
    OwnSetup(Hidden),
    Requirement,
    /// Only variables are missing, which the agent's own settings may supply.
    Variables,
}

impl Unmet {
    pub(crate) fn of(agent: &Agent, variables: &Variables, copy: &Installed) -> Option<Self> {
        if agent.behavior.python() == PythonUse::OwnVenv
            && let Some(hidden) = hidden_by_agent(variables, copy)
        {
            return Some(Self::OwnSetup(hidden));
        }
        if !agent.behavior.checks_requirements(copy.folder()) {
            return None;
        }
        let missing = variables.missing(copy);
        if missing.is_empty() {
            None
        } else if missing.iter().all(|it| matches!(it, Missing::Variable(_))) {
            Some(Self::Variables)
        } else {
            Some(Self::Requirement)
        }
    }

    pub(crate) fn surely_hides(&self) -> bool {
        !matches!(self, Self::Variables)
    }
}

/// Why an agent that keeps its own venvs would not show a skill of its root, if it would not.
pub(crate) fn hidden_by_agent(variables: &Variables, copy: &Installed) -> Option<Hidden> {
    let unset = variables.unset_for_agent(copy);
    if !unset.is_empty() {
        return Some(Hidden::UnsetVariables(unset));
    }
    if agent_venv::is_required_and_missing(variables.environments.locations, copy) {
        return Some(Hidden::NotSetUp(copy.name.clone()));
    }
    None
}

/// Deletes the environments of the skills that are no longer pinned, and brings an agent's own
/// venvs into line with the skills that `changed`.
pub(crate) fn after_sync(context: Context, changed: &BTreeSet<Name>, pins: &Pins) -> Result<()> {
    let all = context.scope.private_path(STORES)?;
    // A run with `--root` that changed nothing has removed no skill, so it deletes no environment.
    if context.roots.is_empty() || !changed.is_empty() {
        for entry in std::fs::read_dir(all).into_iter().flatten().flatten() {
            // The folder of a hand-made skill has no valid name, and stays.
            if let Ok(name) = entry.file_name().to_string_lossy().parse::<Name>()
                && !pins.contains_key(&name)
            {
                disk::remove(&entry.path())?;
            }
        }
    }
    for name in changed {
        agent_venv::after_sync(context, name)?;
    }
    Ok(())
}
