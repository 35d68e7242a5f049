//! `install`: add skills, or make the roots match the lockfile.

use skillpkg_index_format::{Name, Range};

use super::offered::take;
use crate::project::lockfile::{Lockfile, Pins};
use crate::project::manifest::Requirement;
use crate::project::state::CheckoutState;
use crate::sources::registries::{Listed, Registries};
use crate::sources::{Sources, Spec};
use crate::sync::choose::{self, Preferences};
use crate::sync::{InstallReport, Options, Road};
use crate::{Code, Context, Error, Note, Result, ScopeKind, Workspace};

/// Asks the user to choose among items, and gives the positions of those chosen.
pub type Picker<'a> = &'a dyn Fn(&str, &[String]) -> Result<Vec<usize>>;

#[derive(Default)]
pub struct Install<'a> {
    pub specs: Vec<Spec>,
    /// Which skills of a source to take.
    pub skills: Vec<String>,
    pub agents: Vec<String>,
    pub forget_agents: Vec<String>,
    pub registry: Option<String>,
    pub locked: bool,
    pub merge_lockfile: bool,
    pub force: bool,
    pub dry_run: bool,
    /// Whether `setup` follows, so that no hint need ask for it.
    pub setting_up: bool,
    /// These are `None` where nobody can be asked.
    pub pick_skills: Option<Picker<'a>>,
    pub pick_agents: Option<Picker<'a>>,
}

pub fn install(context: Context, request: &Install) -> Result<InstallReport> {
    let scope = context.scope;
    if request.specs.is_empty() && !scope.manifest_path().exists() {
        let (code, file) = match request.locked && !scope.lockfile_path().exists() {
            true => (Code::LockfileOutdated, scope.lockfile_path()),
            false => (Code::NotFound, scope.manifest_path()),
        };
        return Err(Error::new(
            code,
            format!("there is no {}, so there is nothing to install", context.machine.show(&file)),
        )
        .hint("name a skill, as in `skillpkg install weekly-report`"));
    }
    let _lock = (!request.dry_run).then(|| scope.lock(context.client)).transpose()?;
    let mut preferences = Preferences::default();
    let mut workspace = match request.merge_lockfile {
        false => context.read()?,
        true => {
            let (lockfile, spare) = Lockfile::load_conflicted(&scope.lockfile_path())?;
            preferences.spare = spare;
            context.with_lockfile(lockfile)?
        }
    };
    let state = note_agents(&mut workspace, request)?;
    let mut registries = workspace.registries(!request.specs.is_empty())?;
    let chosen =
        request.registry.as_ref().map(|typed| registries.choose(&workspace, typed)).transpose()?;
    let chosen = chosen.map(|index| registries.0[index].entry.name.clone());
    let mut sources = Sources::new(context);

    let mut entries = Vec::new();
    for spec in &request.specs {
        match spec {
            Spec::Release { name, range } => {
                let registry = match workspace.manifest.skills.get(name) {
                    Some(source @ Requirement::Source(_))
                        if range.is_none() && chosen.is_none() =>
                    {
                        entries.push((name.clone(), source.clone()));
                        continue;
                    }
                    Some(Requirement::Release { registry, .. }) => {
                        chosen.clone().or(registry.clone())
                    }
                    _ => chosen.clone(),
                };
                preferences.unlock.insert(name.clone());
                entries.push((
                    name.clone(),
                    Requirement::Release {
                        range: range.clone().unwrap_or_else(Range::any),
                        registry,
                    },
                ));
            }
            Spec::Source(source, skill) => {
                let names: Vec<String> = request.skills.iter().chain(skill).cloned().collect();
                for (name, package) in
                    take(&workspace, &mut sources, source, &names, request.pick_skills)?
                {
                    preferences.fixed.insert(
                        name.clone(),
                        package.pin(context.client, &name, package.source())?,
                    );
                    entries.push((name, Requirement::Source(package.source())));
                }
            }
        }
    }
    if let Some((name, _)) = entries
        .iter()
        .find(|(name, asked)| entries.iter().any(|other| other.0 == *name && other.1 != *asked))
    {
        return Err(Error::new(
            Code::Usage,
            format!("`{name}` is asked for twice, in different ways"),
        )
        .hint("a scope holds one version of a name"));
    }
    let before = workspace.manifest.clone();
    workspace.manifest.set_skills(&entries)?;
    if request.locked && entries.is_empty() {
        choose::require_current(&workspace, &mut sources)?;
    }
    let pins = choose::choose(&workspace, &registries, &mut sources, &preferences)?;

    // The manifest gets each name as its author spells it, and a `^` range where none was typed.
    let untyped = |name: &Name| {
        request.specs.iter().any(|spec| matches!(spec, Spec::Release { name: typed, range } if typed == name && range.as_ref().is_none_or(|r| r.to_string() == "latest")))
    };
    for (name, requirement) in &mut entries {
        let pin = &pins[name];
        if let Requirement::Release { range, .. } = requirement
            && untyped(name)
        {
            *range = Range::compatible_with(&pin.version);
        }
        *name = pin.name.clone();
    }
    workspace.manifest = before;
    record_registries(&mut workspace, &registries, &pins)?;
    workspace.manifest.set_skills(&entries)?;
    if request.locked && (pins != workspace.lockfile.pins || !workspace.lockfile.exists()) {
        return Err(Error::new(Code::LockfileOutdated, "that would change the lockfile")
            .hint("run the command without `--locked`"));
    }
    let named = entries.into_iter().map(|(name, _)| name).collect();
    let options = Options {
        dry_run: request.dry_run,
        locked: request.locked,
        force: request.force,
        named,
        lenient: false,
        setting_up: request.setting_up,
        ..Options::default()
    };
    Road { workspace: &workspace, registries: &registries, sources: &mut sources, state, options }
        .travel(&pins)
}

/// Writes into the manifest each registry that serves a pin, so that a teammate needs no set-up.
fn record_registries(
    workspace: &mut Workspace,
    registries: &Registries,
    pins: &Pins,
) -> Result<()> {
    for known in registries.0.iter().filter(|known| known.listed == Listed::Elsewhere) {
        if pins.values().any(|pin| pin.registry() == Some(&known.entry.name)) {
            workspace.manifest.add_registry(known.entry.clone())?;
        }
    }
    Ok(())
}

/// Records the agents asked for: in the manifest when skills are added, else for this checkout.
fn note_agents(workspace: &mut Workspace, request: &Install) -> Result<CheckoutState> {
    let (mut state, mut ids) = (CheckoutState::load(workspace.scope)?, request.agents.clone());
    for id in request.forget_agents.iter().filter(|id| !state.agents.contains(*id)) {
        workspace.agents.get(id)?;
        workspace.client.note(Note::plain(format!(
            "this checkout had not added {id}; see `agents` in the manifests"
        )));
    }
    state.agents.retain(|id| !request.forget_agents.contains(id));
    for id in &ids {
        let (agent, kind) = (workspace.agents.get(id)?, workspace.scope.kind);
        if agent.install_root(workspace.locations(), kind).is_none() {
            let cure = if kind == ScopeKind::User {
                "install in a project, without `-g`"
            } else {
                "install with `-g`"
            };
            return Err(Error::new(Code::Usage, format!("{id} has no {kind} root")).hint(cure));
        }
    }
    workspace.state = state.clone();
    let undecided = workspace.roots.is_empty()
        && workspace.manifest.roots.is_empty()
        && workspace.served_agents(&state)?.is_empty();
    if let Some(pick) = request
        .pick_agents
        .filter(|_| ids.is_empty() && undecided && !workspace.scope.own_root().exists())
    {
        let found = workspace.agents.detect(workspace.locations(), ScopeKind::User).into_iter();
        let found = found.filter(|agent| {
            agent.install_root(workspace.locations(), workspace.scope.kind).is_some()
        });
        let found: Vec<String> = found.map(|agent| agent.id.clone()).collect();
        if !found.is_empty() {
            ids.extend(
                pick("Which agents should get this project's skills?", &found)?
                    .into_iter()
                    .map(|at| found[at].clone()),
            );
        }
    }
    for id in ids {
        // Teammates do not know an agent that only this user has defined.
        let private = workspace.scope.kind == ScopeKind::Project
            && workspace.user.own_agents.iter().any(|own| own.id == id);
        match request.specs.is_empty() || private {
            true => drop(state.agents.insert(id)),
            false => workspace.manifest.add_agent(&id)?,
        }
    }
    workspace.state = state.clone();
    Ok(state)
}
