//! The programs that load skills: where each looks, and what it does with two of a name.

pub(crate) mod agent_smith;
pub(crate) mod incompatibility;
mod plyngent;
mod table;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::project::roots::Layout;
use crate::system::legacy::suggest;
use crate::{Code, Context, Error, Machine, Result, ScopeKind};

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
    pub(crate) traps: &'static [(incompatibility::Trap, incompatibility::Effect)],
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
            traps: &[],
            checked: false,
        }
    }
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

pub(crate) struct Agents(pub Vec<Agent>);

impl Agents {
    /// The table, with the user's own entries added or standing in for ours.
    pub(crate) fn new(own: &[Agent]) -> Self {
        let mut agents = table::agents();
        agents.retain(|agent| !own.iter().any(|own| own.id == agent.id));
        agents.extend(own.iter().cloned());
        Self(agents)
    }

    pub(crate) fn get(&self, id: &str) -> Result<&Agent> {
        self.0.iter().find(|agent| agent.id == id).ok_or_else(|| {
            let error = Error::new(Code::Usage, format!("no agent is named `{id}`"));
            suggest(error, id, self.0.iter().map(|agent| &agent.id)).hint(
                "`skillpkg agents` lists them; add your own with [[agent]] in the user manifest",
            )
        })
    }

    /// The agents whose folders are in the project, or in the home folder.
    pub(crate) fn detect(&self, context: &Context, scope: ScopeKind) -> Vec<&Agent> {
        let mut found: Vec<&Agent> =
            self.0.iter().filter(|agent| agent.is_in(context, scope)).collect();
        if found.iter().any(|agent| agent.stands_for_shared()) {
            found.retain(|agent| agent.id != "shared");
        }
        found
    }
}

pub(crate) fn scope_of(folder: &str) -> ScopeKind {
    match folder.starts_with(['~', '$', '<']) || Path::new(folder).is_absolute() {
        true => ScopeKind::User,
        false => ScopeKind::Project,
    }
}

impl Agent {
    /// Whether it accounts for the shared folders, so that `shared` need not stand in for it.
    pub(crate) fn stands_for_shared(&self) -> bool {
        self.project.as_deref() == Some(".agents/skills") && !self.roots.is_empty()
    }

    fn is_in(&self, context: &Context, scope: ScopeKind) -> bool {
        // A folder with an everyday name, such as `skills` or `data`, proves nothing.
        let own = [&self.project, &self.user]
            .into_iter()
            .flatten()
            .filter_map(|root| root.rsplit_once('/'));
        let own = own.map(|(parent, _)| parent).filter(|parent| {
            !parent.ends_with("agents")
                && (parent.starts_with('.') || scope_of(parent) == ScopeKind::User)
        });
        let marks: Vec<&str> = match self.marks.is_empty() {
            true => own.collect(),
            false => self.marks.iter().map(String::as_str).collect(),
        };
        let mut marks = marks.into_iter().filter(|mark| scope_of(mark) == scope);
        marks.any(|mark| locate(context, mark).is_some_and(|path| path.exists()))
    }

    /// Where the skills of `scope` are installed for it.
    pub(crate) fn install_root(&self, context: &Context, scope: ScopeKind) -> Option<PathBuf> {
        locate(context, if scope == ScopeKind::User { &self.user } else { &self.project }.as_ref()?)
    }

    /// The roots that it reads, highest priority first, and a note if its settings are unreadable.
    pub(crate) fn reads(&self, context: &Context) -> (Vec<PathBuf>, Option<String>) {
        let own =
            [&self.project, &self.user].into_iter().flatten().filter(|_| self.roots.is_empty());
        let listed = self.roots.iter().chain(own).filter_map(|root| locate(context, root));
        let configured = match self.id.as_str() {
            "plyngent" => plyngent::roots(context),
            "agent-smith" => agent_smith::features(context.machine)
                .map(|paths| paths.iter().map(|path| path.join("skills")).collect()),
            _ => return (listed.collect(), None),
        };
        match configured {
            Ok(roots) => (roots, None),
            Err(error) => {
                (listed.collect(), Some(format!("{error}; {}'s usual roots are assumed", self.id)))
            }
        }
    }
}

/// The path that a folder of the table stands for. One in a project is nowhere if there is none.
pub(crate) fn locate(context: &Context, folder: &str) -> Option<PathBuf> {
    let machine = context.machine;
    let variable = |name: &str, default: &str| {
        machine.expand(machine.var(name).unwrap_or(default), &machine.cwd)
    };
    let (base, rest) =
        if let Some((inner, rest)) = folder.strip_prefix("${").and_then(|f| f.split_once('}')) {
            let (name, default) = inner.split_once(":-").unwrap_or((inner, ""));
            machine.var(name).or((!default.is_empty()).then_some(default))?;
            (variable(name, default), rest)
        } else if let Some(rest) = folder.strip_prefix("$XDG_CONFIG_HOME") {
            (variable("XDG_CONFIG_HOME", "~/.config"), rest)
        } else if let Some(rest) = folder.strip_prefix('$') {
            let (name, rest) = rest.split_once('/').unwrap_or((rest, ""));
            (variable(name, machine.var(name)?), rest)
        } else if let Some((id, rest)) = folder.strip_prefix('<').and_then(|f| f.split_once('>')) {
            (own_folder(machine, id), rest)
        } else if scope_of(folder) == ScopeKind::User {
            (machine.expand(folder, &machine.home), "")
        } else {
            (context.project?.to_owned(), folder)
        };
    Some(skillpkg_registry::disk::normalize(&base.join(rest.trim_start_matches('/'))))
}

fn own_folder(machine: &Machine, id: &str) -> PathBuf {
    let under = |name: &str, default: &str| {
        machine.expand(machine.var(name).unwrap_or(default), &machine.home)
    };
    match (id, std::env::consts::OS) {
        ("plyngent", "windows") => under("LOCALAPPDATA", "~").join("plyngent/plyngent"),
        ("agent-code", "windows") => under("LOCALAPPDATA", "~").join("AgentCode"),
        ("agent-smith", "windows") => under("APPDATA", "~").join(id),
        ("agent-code", _) => under("XDG_DATA_HOME", "~/.local/share").join(id),
        (_, "macos") => machine.home.join("Library/Application Support").join(id),
        ("plyngent", _) => under("XDG_CONFIG_HOME", "~/.config").join(id),
        _ => machine.home.join(".config").join(id),
    }
}
