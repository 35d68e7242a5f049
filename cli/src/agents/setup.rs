//! How an agent is set up in one folder: its entry in the table, with its own settings applied.

use std::path::{Path, PathBuf};

use skillpkg_registry::checkout;

use super::budget::Budget;
use super::folders::scope_of;
use super::settings::SettingsReader;
use super::visibility::Switch;
use super::{Agent, Identity, Locations};
use crate::system::{Diagnostics, ScopeKind};

/// The folders in which an agent looks for its project roots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It is not known, so the project's folder is assumed.
    Project,
    /// The one in which it is started.
    Start,
    /// That one, and each above it up to the top of the repository.
    Repository,
    /// The same, and outside a repository each above it that is below the home folder.
    Parents,
}

/// How an agent looks through a root.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    /// How many folders down a skill may be. A child of the root is at 1.
    pub depth: usize,
    pub enters_skills: bool,
    pub enters_dot_folders: bool,
    pub enters_node_modules: bool,
}

impl Search {
    pub(crate) const CHILDREN: Self = Self {
        depth: 1,
        enters_skills: false,
        enters_dot_folders: true,
        enters_node_modules: true,
    };

    /// Skills may be sorted into folders, as in `group/name/SKILL.md`.
    pub(super) const fn groups(depth: usize) -> Self {
        Self {
            depth,
            enters_dot_folders: false,
            ..Self::CHILDREN
        }
    }

    /// A `SKILL.md` inside a skill is a skill too.
    pub(super) const fn everything(depth: usize) -> Self {
        Self {
            enters_skills: true,
            ..Self::groups(depth)
        }
    }

    pub(crate) fn enters(self, name: &str) -> bool {
        (self.enters_dot_folders || !name.starts_with('.'))
            && (self.enters_node_modules || name != "node_modules")
    }
}

/// Who puts the skills into a root.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum RootOwner {
    User,
    /// An administrator, or the agent itself.
    System,
    /// The plugin that has this id.
    Plugin(String),
}

#[derive(Clone)]
pub(crate) struct AgentRoot {
    pub path: PathBuf,
    pub owner: RootOwner,
    pub search: Search,
    /// What names its skills, if not what usually does for the agent.
    pub identity: Option<Identity>,
    /// The agent calls its skills `<prefix>:<name>`.
    pub prefix: Option<String>,
    /// The settings file that switches all its skills off.
    pub off: Option<PathBuf>,
    pub in_project: bool,
}

impl AgentRoot {
    pub(crate) fn new(path: PathBuf, search: Search) -> Self {
        Self {
            path,
            owner: RootOwner::User,
            search,
            identity: None,
            prefix: None,
            off: None,
            in_project: false,
        }
    }

    pub(crate) fn plugin(&self) -> Option<&str> {
        match &self.owner {
            RootOwner::Plugin(id) => Some(id),
            RootOwner::User | RootOwner::System => None,
        }
    }
}

pub(crate) struct Setup {
    /// The folder in which the agent is started.
    pub(super) start: PathBuf,
    /// The folders that its [`Reach`] covers, nearest first.
    pub(super) folders: Vec<PathBuf>,
    pub(super) search: Search,
    /// Highest priority first.
    pub roots: Vec<AgentRoot>,
    /// Of those that fit a skill, the last counts.
    pub(super) switches: Vec<Switch>,
    pub budget: Budget,
}

impl Setup {
    pub(crate) fn replace_roots(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.roots.clear();
        self.add_roots(paths);
    }

    /// Adds roots of the user's, with the lowest priority.
    pub(super) fn add_roots(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.roots.push(AgentRoot::new(path, self.search));
        }
    }

    /// Has the settings in `file` switch off the roots that `is_meant` picks.
    pub(super) fn switch_off_roots(&mut self, file: &Path, is_meant: impl Fn(&AgentRoot) -> bool) {
        for root in self.roots.iter_mut().filter(|root| is_meant(root)) {
            root.off = Some(file.to_owned());
        }
    }
}

impl Agent {
    /// Its setup when it is started in the folder `start`.
    pub(crate) fn setup(
        &self,
        locations: Locations,
        start: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Setup {
        let mut setup = Setup {
            start: start.to_owned(),
            folders: self.folders_in_reach(locations, start),
            search: self.search,
            roots: Vec::new(),
            switches: Vec::new(),
            budget: Budget::default(),
        };
        self.add_own_roots(&mut setup, locations);
        self.add_managed_roots(&mut setup, locations);
        let agent = &self.id;
        let mut reader = SettingsReader { agent, diagnostics };
        self.behavior.configure(&mut setup, locations, &mut reader);
        setup
    }

    /// The roots that it reads when it is started in the project's folder. It is for `list` and
    /// `doctor` to say if its settings are unreadable.
    pub(crate) fn reads(&self, locations: Locations) -> Vec<PathBuf> {
        let setup = self.setup(locations, locations.top(), &mut Diagnostics::default());
        setup.roots.into_iter().map(|root| root.path).collect()
    }

    fn folders_in_reach(&self, locations: Locations, start: &Path) -> Vec<PathBuf> {
        let Some(project) = locations.project else {
            return Vec::new();
        };
        let upwards = start.ancestors().map(Path::to_owned);
        let top = self.behavior.highest_folder(start, locations);
        match (self.reach, top.or_else(|| checkout::top(start))) {
            (Reach::Project, _) => vec![project.to_owned()],
            (Reach::Start, _) | (Reach::Repository, None) => vec![start.to_owned()],
            (Reach::Repository | Reach::Parents, Some(top)) => {
                upwards.take_while(|it| it.starts_with(top)).collect()
            }
            (Reach::Parents, None) => {
                let home = &locations.machine.home;
                upwards.take_while(|it| it != home).collect()
            }
        }
    }

    /// A project root that is missing is listed only for the project's own folder.
    fn add_own_roots(&self, setup: &mut Setup, locations: Locations) {
        let mut entries: Vec<&String> = self.roots.iter().collect();
        if entries.is_empty() {
            entries.extend(self.install_folders());
        }
        for entries in entries.chunk_by(|a, b| scope_of(a) == scope_of(b)) {
            if scope_of(entries[0]) == ScopeKind::User {
                setup.add_roots(entries.iter().filter_map(|entry| locations.locate(entry)));
                continue;
            }
            for folder in &setup.folders {
                let there = Locations {
                    project: Some(folder),
                    ..locations
                };
                for path in entries.iter().filter_map(|entry| there.locate(entry)) {
                    if there.project == locations.project || path.exists() {
                        setup.roots.push(AgentRoot {
                            in_project: true,
                            ..AgentRoot::new(path, self.search)
                        });
                    }
                }
            }
        }
    }

    /// They outrank the others, if one copy wins at all.
    fn add_managed_roots(&self, setup: &mut Setup, locations: Locations) {
        let paths = self.managed.iter().filter_map(|it| locations.locate(it));
        let roots = paths.filter(|path| path.exists()).map(|path| AgentRoot {
            owner: RootOwner::System,
            ..AgentRoot::new(path, self.search)
        });
        if self.duplicates.has_winner() {
            setup.roots.splice(..0, roots);
        } else {
            setup.roots.extend(roots);
        }
    }
}
