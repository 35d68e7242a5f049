//! The variables, programs and system that a skill requires. No value here is ever shown.

mod clone;
pub(super) mod dotenv;

use std::cell::LazyCell;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use self::clone::{Author, author_of};
use self::dotenv::Values;
use super::errors::ClonedFile;
use super::{Environments, MissingConfig};
use crate::agents::AgentEnvironments;
use crate::installed::scan::Installed;
use crate::project::Scope;
use crate::skill::packages::Program;
use crate::system::platform::SYSTEM_NAMES;
use crate::system::{Diagnostics, Python, ScopeKind, program_in};

/// Something that a skill requires and this machine lacks. Its JSON is its sentence.
#[derive(Debug)]
pub enum Missing {
    Variable(String),
    /// Any one of these would do.
    Program(Vec<String>),
    System(Vec<String>),
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "variable {name}"),
            Self::Program(names) => write!(f, "program {}", names.join(" or ")),
            Self::System(names) => write!(f, "system {}", names.join(" or ")),
        }
    }
}

impl Serialize for Missing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A `.env` in the project.
struct ProjectFile {
    path: PathBuf,
    values: Values,
    author: Author,
}

impl ProjectFile {
    /// A file whose author cannot be told is taken to have come with the clone.
    fn read(path: PathBuf, project: &Path, diagnostics: &mut Diagnostics) -> Self {
        let mut author = Author::User;
        if path.exists() {
            match author_of(&path, project) {
                Ok(found) => author = found,
                Err(error) => {
                    diagnostics.warn(error);
                    diagnostics.warn(ClonedFile::NotChecked(path.clone()));
                    return Self::of_clone(path);
                }
            }
        }
        if author == Author::Clone {
            diagnostics.warn(ClonedFile::Variables(path.clone()));
            return Self::of_clone(path);
        }
        let values = dotenv::read(&path, diagnostics);
        Self {
            path,
            values,
            author,
        }
    }

    /// An agent reads its own file all the same, so that decides which skills it shows.
    fn of_clone(path: PathBuf) -> Self {
        Self {
            values: dotenv::read(&path, &mut Diagnostics::default()),
            path,
            author: Author::Clone,
        }
    }
}

/// The values in the `.env` files.
pub(crate) struct Variables<'a> {
    pub environments: &'a Environments<'a>,
    /// These count before the user's. With `-g` there are none.
    projects: Option<ProjectFile>,
    users: Values,
    /// An agent's own file counts last, and only for the skills in its root.
    agents: Option<(AgentEnvironments, ProjectFile)>,
}

impl<'a> Variables<'a> {
    pub(crate) fn load(environments: &'a Environments, diagnostics: &mut Diagnostics) -> Self {
        let locations = environments.locations;
        let mut variables = Self {
            environments,
            projects: None,
            users: dotenv::read(&locations.machine.config_dir.join(".env"), diagnostics),
            agents: None,
        };
        if let (Some(project), ScopeKind::Project) = (locations.project, environments.own.scope) {
            let path = Scope::project_at(project).private.join(".env");
            variables.projects = Some(ProjectFile::read(path, project, diagnostics));
            let agent = AgentEnvironments::in_project(project);
            let file = ProjectFile::read(agent.variables_file(), project, diagnostics);
            variables.agents = Some((agent, file));
        }
        variables
    }

    fn agents_file(&self, copy: &Installed) -> Option<&ProjectFile> {
        match &self.agents {
            Some((agent, file)) if agent.serves(&copy.path) => Some(file),
            _ => None,
        }
    }

    fn may_use(&self, file: &ProjectFile, copy: &Installed) -> bool {
        let project = self.environments.locations.project;
        match file.author {
            Author::User => true,
            Author::Unknown => project.is_some_and(|top| copy.path.starts_with(top)),
            Author::Clone => false,
        }
    }

    fn value<'v>(&'v self, copy: &Installed, name: &str) -> Option<&'v String> {
        let value_in = |file: Option<&'v ProjectFile>| {
            file.filter(|file| self.may_use(file, copy))?
                .values
                .get(name)
        };
        value_in(self.projects.as_ref())
            .or_else(|| self.users.get(name))
            .or_else(|| value_in(self.agents_file(copy)))
    }

    /// The variables that a skill declares and this process does not have.
    fn unset<'c>(&self, copy: &'c Installed) -> Vec<&'c String> {
        let declared = copy.skill.head.requires.env.iter();
        let machine = self.environments.locations.machine;
        declared
            .filter(|name| machine.var(name).is_none())
            .collect()
    }

    /// The values from files that a skill is run with.
    pub(super) fn for_run<'c>(
        &'c self,
        copy: &'c Installed,
        diagnostics: &mut Diagnostics,
    ) -> Vec<(&'c String, &'c String)> {
        if let Some(file) = &self.projects
            && file.author == Author::Unknown
            && !self.may_use(file, copy)
            && self
                .unset(copy)
                .iter()
                .any(|it| file.values.contains_key(*it))
        {
            diagnostics.warn(ClonedFile::UnpackedVariables {
                path: file.path.clone(),
                skill: copy.name.clone(),
            });
        }
        let with_value = |name: &'c String| Some((name, self.value(copy, name)?));
        self.unset(copy)
            .into_iter()
            .filter_map(with_value)
            .collect()
    }

    /// The variables that an agent which reads only its own file finds no value for.
    pub(super) fn unset_for_agent(&self, copy: &Installed) -> Vec<String> {
        let Some(file) = self.agents_file(copy) else {
            return Vec::new();
        };
        let unset = self.unset(copy).into_iter();
        unset
            .filter(|name| !file.values.contains_key(*name))
            .cloned()
            .collect()
    }

    pub(crate) fn missing(&self, copy: &Installed) -> Vec<Missing> {
        let requires = &copy.skill.head.requires;
        let environments = self.environments;
        let own_folders = LazyCell::new(|| environments.program_folders(copy));
        let machine = environments.locations.machine;
        let find = |name: &str| {
            machine
                .program(name)
                .or_else(|| program_in(&own_folders, name))
        };
        let is_absent = |name: &String| match name.as_str() {
            // `run` and `exec` find it under any of its names.
            "python3" => Python::usual(find).is_none(),
            name => find(name).is_none(),
        };
        let is_this_system = |os: &String| SYSTEM_NAMES.contains(&os.to_lowercase().as_str());
        let mut missing = Vec::new();
        for name in self.unset(copy) {
            if self.value(copy, name).is_none() {
                missing.push(Missing::Variable(name.clone()));
            }
        }
        let mut programs = requires.bins.clone();
        for Program(name) in environments.added(copy).bins {
            if !programs.contains(&name) {
                programs.push(name);
            }
        }
        for name in programs.into_iter().filter(is_absent) {
            missing.push(Missing::Program(vec![name]));
        }
        if !requires.any_bins.is_empty() && requires.any_bins.iter().all(is_absent) {
            missing.push(Missing::Program(requires.any_bins.clone()));
        }
        if !requires.os.is_empty() && !requires.os.iter().any(is_this_system) {
            missing.push(Missing::System(requires.os.clone()));
        }
        missing
    }

    /// [`Variables::missing`] as a warning, if anything is.
    pub(crate) fn missing_config(&self, copy: &Installed) -> Option<MissingConfig> {
        let missing = self.missing(copy);
        if missing.is_empty() {
            return None;
        }
        let name = copy.name.clone();
        let env_file = match &self.projects {
            Some(file) if self.may_use(file, copy) => file.path.clone(),
            _ => self.environments.locations.machine.config_dir.join(".env"),
        };
        Some(MissingConfig {
            name,
            missing,
            env_file,
        })
    }
}
