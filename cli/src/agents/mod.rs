//! The programs that load skills: where each looks, and what it does with what it finds.
//!
//! No agent's id appears outside this folder. Most agents are only an entry in [`table`]. One that
//! needs code has a file here with its [`Behavior`].

mod agent_code;
mod agent_smith;
mod behavior;
mod budget;
mod claude_code;
mod codex;
mod copilot;
mod errors;
mod folders;
mod gemini_cli;
mod hook;
mod incompatibility;
mod lemonclaw;
pub(crate) mod lints;
mod openclaw;
mod opencode;
mod plugins;
mod plyngent;
mod settings;
mod setup;
mod table;
mod visibility;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Name;

pub(crate) use behavior::{Behavior, Loaded, PythonUse};
pub(crate) use budget::{Limit, ListEntry};
pub(crate) use errors::{AgentError, AgentWarning};
pub(crate) use folders::Locations;
pub(crate) use hook::SessionHook;
pub(crate) use incompatibility::{Effect, Incompatibility, Violation};
pub(crate) use lemonclaw::{AgentEnvironments, AgentVenv, Hidden};
pub(crate) use setup::{AgentRoot, RootOwner, Search, Setup};
pub(crate) use visibility::{Standing, Visibility};

use self::errors::AgentLint;
use self::folders::{has_generic_name, scope_of};
use self::setup::Reach;
use self::visibility::OptOut;
use crate::system::paths::real;
use crate::system::words::similar;
use crate::system::{Machine, ScopeKind};

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    pub id: String,
    /// Where a project's skills are installed for it.
    pub project: Option<String>,
    /// Where the user's are.
    pub user: Option<String>,
    /// Every root that it reads, highest priority first. If empty, `project` and `user`.
    pub roots: Vec<String>,
    pub layout: Layout,
    pub identity: Identity,
    pub duplicates: Rule,
    /// What to do to have it see a change, if not to start it again.
    pub reload: Option<String>,
    /// Paths that show it is in use. If empty, the folders that hold its own roots.
    #[serde(skip)]
    marks: Vec<String>,
    #[serde(skip)]
    reach: Reach,
    #[serde(skip)]
    search: Search,
    /// The roots that an administrator or the agent itself fills.
    #[serde(skip)]
    managed: &'static [&'static str],
    #[serde(skip)]
    opt_outs: &'static [OptOut],
    /// How its own settings make room in its list of skills.
    #[serde(skip)]
    pub(crate) budget_hint: Option<&'static str>,
    #[serde(skip)]
    pub(crate) hook: Option<&'static SessionHook>,
    /// Whether it ignores a link that leads out of its project root.
    #[serde(skip)]
    pub(crate) refuses_project_links: bool,
    #[serde(skip)]
    incompatibilities: &'static [(Incompatibility, Effect)],
    #[serde(skip)]
    pub(crate) behavior: &'static dyn Behavior,
    /// Whether the interop tests compare this entry with the real program.
    #[serde(skip_deserializing)]
    pub checked: bool,
}

impl Default for Agent {
    fn default() -> Self {
        Self {
            id: String::new(),
            project: None,
            user: None,
            roots: Vec::new(),
            layout: Layout::Plain,
            identity: Identity::Name,
            duplicates: Rule::Unknown,
            reload: None,
            marks: Vec::new(),
            reach: Reach::Project,
            search: Search::CHILDREN,
            managed: &[],
            opt_outs: &[],
            budget_hint: None,
            hook: None,
            refuses_project_links: false,
            incompatibilities: &[],
            behavior: &behavior::Usual,
            checked: false,
        }
    }
}

/// How a root names its skills' folders.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// `<name>-<version>`
    Versioned,
    /// `<name>`
    Plain,
}

/// What makes two skills the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Identity {
    Name,
    Folder,
}

/// What happens when there are two of a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    First,
    Highest,
    All,
    Crash,
    Varies,
    Unknown,
}

impl Rule {
    /// Whether it is known that one copy wins, and which.
    pub fn has_winner(self) -> bool {
        matches!(self, Self::First | Self::Highest)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::First => "loads the first",
            Self::Highest => "loads the highest version",
            Self::All => "loads all of them",
            Self::Crash => "crashes",
            Self::Varies => "loads one or another from run to run",
            Self::Unknown => "has no known rule",
        })
    }
}

impl Agent {
    /// Whether this is no program, but the entry for whichever agents read the shared folders.
    pub(crate) fn is_placeholder(&self) -> bool {
        self.id == table::PLACEHOLDER
    }

    /// Whether it is known to read the shared folders, so that the placeholder is not needed.
    fn covers_shared_folders(&self) -> bool {
        self.project.as_deref() == Some(table::SHARED) && !self.roots.is_empty()
    }

    fn install_folders(&self) -> impl Iterator<Item = &String> {
        self.project.iter().chain(&self.user)
    }

    /// The folders in which a repository would keep a build of a skill for it, the likeliest first:
    /// its own, and then the one that it is installed into.
    pub(crate) fn build_folders(&self) -> Vec<String> {
        let mut folders = Vec::new();
        let first_word = self.id.split('-').next().unwrap_or_default();
        for name in [&self.id, first_word] {
            folders.push(format!(".{name}/skills"));
        }
        let own = self.user.as_ref().and_then(|root| root.strip_prefix("~/"));
        folders.extend(own.map(str::to_owned));
        folders.extend(self.project.clone());
        folders.retain(|folder| folder.starts_with('.'));
        folders
    }

    /// Every folder of its entry.
    fn folders(&self) -> impl Iterator<Item = &String> {
        self.install_folders().chain(&self.roots)
    }

    fn marks(&self) -> Vec<&str> {
        if !self.marks.is_empty() {
            return self.marks.iter().map(String::as_str).collect();
        }
        let parents = self
            .install_folders()
            .filter_map(|root| Some(root.rsplit_once('/')?.0));
        // Neither a shared folder nor one such as `data` proves that this agent is in use.
        parents
            .filter(|parent| !parent.ends_with("agents") && !has_generic_name(parent))
            .collect()
    }

    fn is_in_use(&self, locations: Locations, scope: ScopeKind) -> bool {
        let mut marks = self
            .marks()
            .into_iter()
            .filter(|mark| scope_of(mark) == scope);
        marks.any(|mark| locations.locate(mark).is_some_and(|path| path.exists()))
    }

    /// Where the skills of `scope` are installed for it.
    pub(crate) fn install_root(&self, locations: Locations, scope: ScopeKind) -> Option<PathBuf> {
        let folder = match scope {
            ScopeKind::Project => &self.project,
            ScopeKind::User => &self.user,
        };
        locations.locate(folder.as_ref()?)
    }

    /// What the user must add to its settings for it to read `root`, and the skills `names` there.
    pub(crate) fn missing_settings<'n>(
        &self,
        machine: &Machine,
        root: &Path,
        names: impl Iterator<Item = &'n Name>,
    ) -> Option<AgentWarning> {
        let skills: Vec<PathBuf> = names.map(|name| root.join(name.as_str())).collect();
        self.behavior.missing_settings(machine, root, &skills)
    }
}

/// The table, with the user's own entries.
pub(crate) struct Agents(Vec<Agent>);

impl Agents {
    /// An entry of `own` replaces ours of the same id. It is still the same program, so it keeps
    /// that one's behavior. Of two in `own` with one id, the first counts.
    pub(crate) fn new(own: &[Agent]) -> Self {
        let mut agents = table::agents();
        let mut seen = BTreeSet::new();
        for entry in own.iter().filter(|entry| seen.insert(&entry.id)) {
            let mut entry = entry.clone();
            if let Some(index) = agents.iter().position(|agent| agent.id == entry.id) {
                let ours = agents.remove(index);
                entry = Agent {
                    project: entry.project,
                    user: entry.user,
                    roots: entry.roots,
                    layout: entry.layout,
                    identity: entry.identity,
                    duplicates: entry.duplicates,
                    reload: entry.reload,
                    marks: Vec::new(),
                    incompatibilities: &[],
                    checked: false,
                    ..ours
                };
            }
            agents.push(entry);
        }
        Self(agents)
    }

    pub(crate) fn all(&self) -> &[Agent] {
        &self.0
    }

    pub(crate) fn get(&self, id: &str) -> Result<&Agent, AgentError> {
        self.0
            .iter()
            .find(|agent| agent.id == id)
            .ok_or_else(|| AgentError::Unknown {
                id: id.to_owned(),
                similar: similar(id, self.0.iter().map(|agent| &agent.id)),
            })
    }

    pub(crate) fn get_all(&self, ids: &[String]) -> Result<Vec<&Agent>, AgentError> {
        ids.iter().map(|id| self.get(id)).collect()
    }

    /// The entry whose roots are the shared folders, such as `.agents/skills`.
    pub(crate) fn placeholder(&self) -> Result<&Agent, AgentError> {
        self.get(table::PLACEHOLDER)
    }

    /// The `served` agents, and the others whose folders are in the project or the home folder.
    pub(crate) fn in_use<'a>(
        &'a self,
        locations: Locations,
        served: &[&'a Agent],
    ) -> Vec<&'a Agent> {
        let mut agents = served.to_vec();
        for scope in [ScopeKind::Project, ScopeKind::User] {
            agents.extend(self.detect(locations, scope));
        }
        without_repeats(agents)
    }

    /// The agents whose folders are in the project, or in the home folder.
    pub(crate) fn detect(&self, locations: Locations, scope: ScopeKind) -> Vec<&Agent> {
        without_repeats(
            self.0
                .iter()
                .filter(|agent| agent.is_in_use(locations, scope))
                .collect(),
        )
    }

    /// Whether some agent that reads `root` needs the plain layout. A folder with a generic name,
    /// such as `skills`, counts as an agent's only if `is_named` says that the user asked for it.
    pub(crate) fn need_plain_layout(
        &self,
        locations: Locations,
        root: &Path,
        is_named: impl Fn(&Agent) -> bool,
    ) -> bool {
        let root = real(root);
        let is_root = |path: PathBuf| {
            // Resolving links is slow, and of no use where there is nothing of that name.
            let might_be = path.file_name() == root.file_name() || path.exists();
            path == *root || (might_be && real(&path) == root)
        };
        self.0
            .iter()
            .filter(|agent| agent.layout == Layout::Plain)
            .any(|agent| {
                let folders = agent
                    .folders()
                    .filter(|folder| is_named(agent) || !has_generic_name(folder));
                folders
                    .filter_map(|folder| locations.locate(folder))
                    .any(is_root)
            })
    }

    /// The roots of `scope` that exist and can only be some agent's, in the order of the table.
    pub(crate) fn existing_roots(&self, locations: Locations, scope: ScopeKind) -> Vec<PathBuf> {
        let mut seen = BTreeSet::new();
        (self.0.iter().flat_map(Agent::folders))
            .filter(|folder| !has_generic_name(folder) && scope_of(folder) == scope)
            .filter(|folder| seen.insert(*folder))
            .filter_map(|folder| locations.locate(folder))
            .filter(|path| path.exists())
            .collect()
    }

    /// The hidden folders of a project that skillpkg installs to for some agent.
    pub(crate) fn hidden_project_roots(&self, project: &Path) -> Vec<PathBuf> {
        let roots = self.0.iter().filter_map(|agent| agent.project.as_ref());
        let hidden: BTreeSet<&String> = roots.filter(|root| root.starts_with('.')).collect();
        hidden.into_iter().map(|root| project.join(root)).collect()
    }
}

/// `agents` without repeats, and without the placeholder if a real agent makes it needless.
fn without_repeats(mut agents: Vec<&Agent>) -> Vec<&Agent> {
    let mut seen = BTreeSet::new();
    agents.retain(|agent| seen.insert(&agent.id));
    if agents.iter().any(|agent| agent.covers_shared_folders()) {
        agents.retain(|agent| !agent.is_placeholder());
    }
    agents
}
