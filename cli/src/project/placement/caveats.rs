//! The ways in which a placement may not be what the user expects.

use std::path::PathBuf;

use skillpkg_index_format::Name;

use super::Placer;
use crate::agents::Agent;
use crate::project::Project;
use crate::system::Severity;
use crate::system::paths::{RealPath, real};

#[derive(Debug)]
pub(crate) enum Caveat {
    /// None of the skill's `agents` is served.
    NoRoot {
        name: Name,
        agents: Vec<String>,
        /// Whether `--root` has replaced the roots of all agents.
        has_given_root: bool,
    },
    /// The `others` are not among the skill's `agents`, and read a root that it is in.
    SharedRoot {
        name: Name,
        root: PathBuf,
        others: Vec<String>,
    },
    /// A skill is in a root without one that it needs, which is off or for other agents.
    WithoutDependency {
        name: Name,
        dependency: Name,
        root: PathBuf,
        is_off: bool,
    },
    /// A skill is off or for other agents in a root that has its source folder.
    LoadedInPlace {
        name: Name,
        folder: PathBuf,
    },
    Linked {
        name: Name,
        folder: PathBuf,
    },
    WorkingFolderGone {
        name: Name,
        folder: PathBuf,
    },
}

pub(crate) fn caveats(project: &Project, placer: &Placer, served: &[&Agent]) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    let mut readers = Vec::new();
    if !placer.activation.settings.agents.is_empty() {
        readers = readers_of(project, served);
    }
    for (name, ids) in &placer.activation.settings.agents {
        if placer.activation.pins.contains_key(name) {
            caveats.extend(of_agents(project, placer, &readers, name, ids));
        }
    }
    caveats.extend(missing_dependencies(placer));
    for (name, folder) in &placer.sources {
        let mut targets = placer.targets.iter();
        if targets.any(|it| placer.holds_source(it, name) && !it.on.contains(name)) {
            let (name, folder) = (name.clone(), folder.to_path_buf());
            caveats.push(Caveat::LoadedInPlace { name, folder });
        }
    }
    for (name, folder) in &placer.activation.choices.links {
        let (name, folder) = (name.clone(), folder.clone());
        if placer.links.contains_key(&name) {
            caveats.push(Caveat::Linked { name, folder });
        } else {
            caveats.push(Caveat::WorkingFolderGone { name, folder });
        }
    }
    caveats
}

/// An agent that is in use, and the roots that it reads.
struct Reader {
    id: String,
    roots: Vec<RealPath>,
}

/// This reads each agent's settings, so it is done once for all skills.
fn readers_of(project: &Project, served: &[&Agent]) -> Vec<Reader> {
    let locations = project.context.locations();
    let reader = |agent: &Agent| Reader {
        id: agent.id.clone(),
        roots: agent.reads(locations).iter().map(|it| real(it)).collect(),
    };
    project
        .agents
        .in_use(locations, served)
        .into_iter()
        .map(reader)
        .collect()
}

/// For a skill that is only for the agents `ids`.
fn of_agents(
    project: &Project,
    placer: &Placer,
    readers: &[Reader],
    name: &Name,
    ids: &[String],
) -> Vec<Caveat> {
    if placer.targets.iter().all(|it| !it.belonging.contains(name)) {
        let (name, agents) = (name.clone(), ids.to_vec());
        let has_given_root = !project.context.roots.is_empty();
        return vec![Caveat::NoRoot {
            name,
            agents,
            has_given_root,
        }];
    }
    let mut caveats = Vec::new();
    for target in placer.targets.iter().filter(|it| it.on.contains(name)) {
        let others: Vec<String> = readers
            .iter()
            .filter(|it| !ids.contains(&it.id) && it.roots.contains(&target.root.real))
            .map(|it| it.id.clone())
            .collect();
        if !others.is_empty() {
            let (name, root) = (name.clone(), target.root.path.clone());
            caveats.push(Caveat::SharedRoot { name, root, others });
        }
    }
    caveats
}

/// A bundle works without any one of its skills.
fn missing_dependencies(placer: &Placer) -> Vec<Caveat> {
    let pins = placer.activation.pins;
    let mut caveats = Vec::new();
    for target in &placer.targets {
        for pin in target
            .on
            .iter()
            .map(|name| &pins[*name])
            .filter(|pin| !pin.is_bundle)
        {
            for dependency in pin.dependencies.keys() {
                if pins.contains_key(dependency) && !target.on.contains(dependency) {
                    caveats.push(Caveat::WithoutDependency {
                        name: pin.name.clone(),
                        dependency: dependency.clone(),
                        root: target.root.path.clone(),
                        is_off: target.belonging.contains(dependency),
                    });
                }
            }
        }
    }
    caveats
}

impl Caveat {
    pub(crate) fn severity(&self) -> Severity {
        match self {
            Self::NoRoot { .. } | Self::Linked { .. } => Severity::Note,
            _ => Severity::Warning,
        }
    }

    pub(crate) fn is_about(&self, skill: &Name) -> bool {
        match self {
            Self::WithoutDependency {
                name, dependency, ..
            } => name == skill || dependency == skill,
            Self::NoRoot { name, .. }
            | Self::SharedRoot { name, .. }
            | Self::LoadedInPlace { name, .. }
            | Self::Linked { name, .. }
            | Self::WorkingFolderGone { name, .. } => name == skill,
        }
    }
}
