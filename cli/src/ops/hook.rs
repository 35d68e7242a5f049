//! `hook install` and `hook remove`, and what `hook run` does before and after it installs.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_registry::checkout;

use crate::agents::{Agent, Agents, SessionHook};
use crate::environments::shims;
use crate::project::hooks::{AgentHook, GitHooks, HookError, HookNote};
use crate::project::roots::Roots;
use crate::project::{Context, Project, Scope};
use crate::system::paths::portable;
use crate::system::platform::sh_search_folder;
use crate::system::{Diagnostics, Machine, Result};

pub struct Hooks {
    pub agents: Vec<String>,
    pub git: bool,
}

#[derive(Default, Serialize)]
pub struct HookReport {
    pub hooks: Vec<Hook>,
}

#[derive(Serialize)]
pub struct Hook {
    /// `None` for one of git's.
    pub agent: Option<String>,
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    pub changed: bool,
}

impl HookReport {
    /// A file that cannot be changed does not keep the others from it.
    fn add(
        &mut self,
        agent: Option<&Agent>,
        path: &Path,
        changed: Result<bool>,
        diagnostics: &mut Diagnostics,
    ) {
        match changed {
            Ok(changed) => self.hooks.push(Hook {
                agent: agent.map(|agent| agent.id.clone()),
                path: path.to_owned(),
                changed,
            }),
            Err(error) => diagnostics.problem(error),
        }
    }
}

fn named<'a>(agents: &'a Agents, ids: &[String]) -> Result<Vec<(&'a Agent, &'static SessionHook)>> {
    ids.iter().map(|id| Ok(agents.hook_of(id)?)).collect()
}

pub fn install(
    context: Context,
    hooks: &Hooks,
    diagnostics: &mut Diagnostics,
) -> Result<HookReport> {
    let project = Project::load(context, diagnostics)?;
    let agents = named(&project.agents, &hooks.agents)?;
    if !context.roots.is_empty() {
        return Err(HookError::TakesNoRoot.into());
    }
    let path = context.scope.manifest_path();
    if !path.exists() {
        return Err(HookError::NoManifest { path }.into());
    }
    let mut report = HookReport::default();
    if hooks.git {
        let git = GitHooks::of(context)?;
        if let Err(error) = git.require_own_folder(context) {
            diagnostics.problem(error);
        } else {
            for script in git.scripts() {
                report.add(None, &script, git.install(&script), diagnostics);
            }
        }
    }
    for (agent, hook) in agents {
        let place = AgentHook::of(context, agent, hook);
        let changed = place.install();
        if changed.is_ok()
            && let Err(error) = advise(&project, agent, hook, &place, diagnostics)
        {
            diagnostics.warn(error);
        }
        report.add(Some(agent), &place.path, changed, diagnostics);
    }
    Ok(report)
}

fn advise(
    project: &Project,
    agent: &Agent,
    hook: &SessionHook,
    place: &AgentHook,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let context = project.context;
    let id = || agent.id.clone();
    if let Some(how) = hook.approval {
        diagnostics.note(HookNote::NeedsApproval { agent: id(), how });
    }
    if let Some(path) = place.switched_off_by(context.locations()) {
        diagnostics.warn(HookNote::SwitchedOff { agent: id(), path });
    }
    if !hook.reloads_skills {
        diagnostics.note(HookNote::NextSession { agent: id() });
    }
    let targets = Roots::of(project).targets(&mut Diagnostics::default())?;
    if !targets.are_read_by(agent, context.locations()) {
        diagnostics.warn(HookNote::NotServed { agent: id() });
    }
    if let Some((top, file)) = place.top.as_ref().zip(hook.repository_file)
        && checkout::would_commit(context.client, top, file)?
    {
        let path = place.path.clone();
        diagnostics.warn(HookNote::WouldBeCommitted { path });
    }
    Ok(())
}

/// With none named, it removes all of the scope's hooks. It needs no manifest, which may be gone.
pub fn remove(
    context: Context,
    hooks: &Hooks,
    diagnostics: &mut Diagnostics,
) -> Result<HookReport> {
    let table = Agents::new(&[]);
    let mut agents = named(&table, &hooks.agents)?;
    let mut git = None;
    if hooks.git {
        git = Some(GitHooks::of(context)?);
    } else if agents.is_empty() {
        agents.extend(table.with_hooks());
        // Without a repository there are none.
        git = GitHooks::of(context).ok();
    }
    let mut report = HookReport::default();
    if let Some(git) = git {
        for script in git.scripts() {
            report.add(None, &script, git.remove(&script), diagnostics);
        }
    }
    for (agent, hook) in agents {
        let place = AgentHook::of(context, agent, hook);
        report.add(Some(agent), &place.path, place.remove(), diagnostics);
    }
    report.hooks.retain(|hook| hook.changed);
    Ok(report)
}

/// The scopes that a hook is to restore here, which are those that have a lockfile.
pub fn scopes_to_restore(context: Context, projects: &[PathBuf]) -> Vec<Scope> {
    let named = projects
        .iter()
        .filter_map(|it| Scope::of_hook(context.machine, it));
    let mut scopes: Vec<Scope> = named.collect();
    if projects.is_empty() {
        scopes.push(context.scope.clone());
    }
    scopes.retain(|scope| scope.lockfile_path().exists());
    scopes
}

/// The session of the agent that has started the hook.
pub struct AgentSession(&'static SessionHook);

impl AgentSession {
    pub fn of(id: &str) -> Result<Self> {
        Ok(Self(Agents::new(&[]).hook_of(id)?.1))
    }

    pub fn reloads_skills(&self) -> bool {
        self.0.reloads_skills
    }

    /// Puts the `python` shims on the PATH of the session's commands, if the agent allows that.
    pub fn add_shims(&self, machine: &Machine) -> Result<()> {
        let Some(script) = self.0.environment_file.and_then(|name| machine.var(name)) else {
            return Ok(());
        };
        let folder = sh_search_folder(&portable(&shims::folder(machine)?));
        let mut options = fs_err::OpenOptions::new();
        let mut script = options.append(true).create(true).open(script)?;
        writeln!(script, "\nexport PATH={folder}:\"$PATH\"")?;
        Ok(())
    }

    /// What the hook is to print, with a `message` for the user.
    pub fn reply(&self, message: &str) -> String {
        self.0.reply(message).to_string()
    }
}
