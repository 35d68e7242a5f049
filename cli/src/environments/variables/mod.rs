//! The variables, programs and system that a skill requires. No value here is ever shown.

mod dotenv;

use std::cell::LazyCell;
use std::fmt;

use serde::{Serialize, Serializer};

use self::dotenv::Values;
use super::{Environments, MissingConfig};
use crate::agents::AgentEnvironments;
use crate::installed::scan::Installed;
use crate::project::Scope;
use crate::skill::packages::Program;
use crate::system::platform::SYSTEM_NAMES;
use crate::system::{Diagnostics, program_in};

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

/// The values in the `.env` files.
pub(crate) struct Variables<'a> {
    pub environments: &'a Environments<'a>,
    /// The project's count before the user's.
    ours: Values,
    /// An agent's own file, which is only for the skills in its root.
    agents: Option<(AgentEnvironments, Values)>,
}

impl<'a> Variables<'a> {
    pub(crate) fn load(environments: &'a Environments, diagnostics: &mut Diagnostics) -> Self {
        let locations = environments.locations;
        let mut ours = dotenv::read(&locations.machine.config_dir.join(".env"), diagnostics);
        let mut agents = None;
        if let Some(project) = locations.project {
            let file = Scope::project_at(project).private.join(".env");
            ours.extend(dotenv::read(&file, diagnostics));
            let agent = AgentEnvironments::in_project(project);
            let values = dotenv::read(&agent.variables_file(), diagnostics);
            agents = Some((agent, values));
        }
        Self {
            environments,
            ours,
            agents,
        }
    }

    fn agents_values(&self, copy: &Installed) -> Option<&Values> {
        match &self.agents {
            Some((agent, values)) if agent.serves(&copy.path) => Some(values),
            _ => None,
        }
    }

    fn value(&self, copy: &Installed, name: &str) -> Option<&String> {
        let ours = self.ours.get(name);
        ours.or_else(|| self.agents_values(copy)?.get(name))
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
    pub(super) fn for_run<'c>(&'c self, copy: &'c Installed) -> Vec<(&'c String, &'c String)> {
        let with_value = |name: &'c String| Some((name, self.value(copy, name)?));
        self.unset(copy)
            .into_iter()
            .filter_map(with_value)
            .collect()
    }

    /// The variables that an agent which reads only its own file finds no value for.
    pub(super) fn unset_for_agent(&self, copy: &Installed) -> Vec<String> {
        let Some(values) = self.agents_values(copy) else {
            return Vec::new();
        };
        let unset = self.unset(copy).into_iter();
        unset
            .filter(|name| !values.contains_key(*name))
            .cloned()
            .collect()
    }

    pub(crate) fn missing(&self, copy: &Installed) -> Vec<Missing> {
        let requires = &copy.skill.head.requires;
        let environments = self.environments;
        let own_folders = LazyCell::new(|| environments.program_folders(copy));
        let is_absent = |name: &String| {
            environments.locations.machine.program(name).is_none()
                && program_in(&own_folders, name).is_none()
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
        Some(MissingConfig { name, missing })
    }
}
