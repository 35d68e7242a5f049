//! Which skill belongs in which root. Whatever installs, checks or runs a locked skill asks here.
//!
//! For each skill and each target, the first row that applies:
//!
//! | the skill | it gets |
//! |---|---|
//! | is a bundle | nothing |
//! | is only for other agents, or is needed only by such skills | nothing |
//! | has its source folder in the target, and no patch or alias | nothing: that folder is used as it is |
//! | is off | an inactive copy |
//! | is linked | a link to its working folder, and an inactive copy |
//! | is any other | a copy |
//!
//! An inactive copy is in a folder that stands in for its root, where no agent looks. It keeps the
//! user's edits, is updated like any other, and comes back by one rename.

mod caveats;
mod errors;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use skillpkg_index_format::{Digest, Name};

pub(crate) use caveats::{Caveat, caveats};

use super::activation::{Activation, Off};
use super::lockfile::{Pin, Pins};
use super::manifest::Source;
use super::roots::{Root, Targets};
use super::{Context, Project, ProjectError, Scope};
use crate::system::paths::{RealPath, real};
use crate::system::{Result, ScopeKind};

/// The folder in `.skillpkg` that has one of inactive copies for each root.
pub(crate) const INACTIVE: &str = "inactive";

/// One copy that should be on disk.
pub(crate) struct Placement<'a> {
    pub pin: &'a Pin,
    pub root: &'a Root,
    pub folder: PathBuf,
}

/// One link that should be on disk. It has no version in its name, since its folder has none.
pub(crate) struct LinkPlacement<'a> {
    pub name: &'a Name,
    pub working_folder: &'a RealPath,
    pub target: &'a Target<'a>,
    pub folder: PathBuf,
}

/// The folder of each skill whose source is a folder.
pub(crate) type SourceFolders = BTreeMap<Name, RealPath>;

pub(crate) fn source_folders(context: Context, pins: &Pins) -> SourceFolders {
    let mut folders = SourceFolders::new();
    for pin in pins.values() {
        if let Some(Source::Dir { location }) = pin.source() {
            let folder = context.machine.expand(location, &context.scope.folder);
            folders.insert(pin.name.clone(), real(&folder));
        }
    }
    folders
}

/// A root that skills are installed in.
pub(crate) struct Target<'a> {
    pub root: &'a Root,
    /// Where its inactive copies are.
    pub inactive: Root,
    /// A served agent that would not follow a link here.
    pub refuses_links: Option<&'a str>,
    /// The pinned skills that are for this root.
    belonging: BTreeSet<&'a Name>,
    /// Those of them that are on.
    pub on: BTreeSet<&'a Name>,
}

pub(crate) struct Placer<'a> {
    activation: Activation<'a>,
    pub targets: Vec<Target<'a>>,
    pub sources: SourceFolders,
    /// The working folders that exist.
    links: BTreeMap<&'a Name, RealPath>,
}

impl<'a> Placer<'a> {
    pub(crate) fn of(project: &'a Project, targets: &'a Targets) -> Result<Self> {
        Self::new(project, targets, Activation::of(project))
    }

    /// For pins, settings or choices that are not those of the project's files.
    pub(crate) fn new(
        project: &Project,
        targets: &'a Targets,
        activation: Activation<'a>,
    ) -> Result<Self> {
        let context = project.context;
        let allowed = roots_by_skill(project, activation)?;
        let mut placer = Self {
            activation,
            targets: Vec::new(),
            sources: source_folders(context, activation.pins),
            links: activation.choices.working_folders().collect(),
        };
        placer.links.retain(|_, folder| folder.is_dir());
        for root in &targets.roots {
            let is_allowed =
                |name: &Name| allowed.get(name).is_none_or(|it| it.contains(&root.real));
            let belonging = activation.belonging(is_allowed);
            placer.targets.push(Target {
                root,
                inactive: Root::new(inactive_folder(context.scope, &root.real)?, root.layout),
                refuses_links: agent_refusing_links(context, targets, root),
                on: activation.on(&belonging),
                belonging,
            });
        }
        Ok(placer)
    }

    /// The copies that agents load.
    pub(crate) fn copies(&self) -> Vec<Placement<'_>> {
        let mut placements = Vec::new();
        for target in &self.targets {
            let pins = self
                .pins_for(target)
                .filter(|pin| self.is_active(target, pin));
            placements.extend(pins.map(|pin| Placement::new(pin, target.root)));
        }
        placements
    }

    pub(crate) fn inactive_copies(&self) -> Vec<Placement<'_>> {
        let mut placements = Vec::new();
        for target in &self.targets {
            let pins = self
                .pins_for(target)
                .filter(|pin| !self.is_active(target, pin));
            placements.extend(pins.map(|pin| Placement::new(pin, &target.inactive)));
        }
        placements
    }

    /// A linked skill that is not pinned goes into every target.
    pub(crate) fn links(&self) -> Vec<LinkPlacement<'_>> {
        let mut placements = Vec::new();
        for target in &self.targets {
            for (name, working_folder) in &self.links {
                let is_wanted = match self.activation.pins.get(*name) {
                    Some(pin) => target.on.contains(name) && self.needs_folder(target, pin),
                    None => true,
                };
                if is_wanted {
                    placements.push(LinkPlacement {
                        name,
                        working_folder,
                        target,
                        folder: target.root.path.join(name.as_str()),
                    });
                }
            }
        }
        placements
    }

    /// The pinned skills that are on in no target, and why.
    pub(crate) fn off(&self) -> BTreeMap<&'a Name, Off> {
        let mut off = self.activation.off();
        for name in self.activation.pins.keys() {
            if self.targets.iter().all(|target| !target.on.contains(name)) {
                off.entry(name).or_insert(Off::OtherAgents);
            }
        }
        off.retain(|name, _| !self.is_used_in_place(name));
        off
    }

    /// Whether a skill's source folder is in a target, where skillpkg cannot take it away.
    pub(crate) fn is_used_in_place(&self, name: &Name) -> bool {
        self.targets
            .iter()
            .any(|target| self.holds_source(target, name))
    }

    fn holds_source(&self, target: &Target, name: &Name) -> bool {
        let source = self.sources.get(name);
        source.and_then(|folder| folder.parent()) == Some(&target.root.real)
            && self.activation.pins[name].installed_tree.is_none()
    }

    fn needs_folder(&self, target: &Target, pin: &Pin) -> bool {
        !pin.is_bundle && !self.holds_source(target, &pin.name)
    }

    fn pins_for(&self, target: &Target) -> impl Iterator<Item = &'a Pin> {
        let pins = self.activation.pins.values();
        pins.filter(|pin| target.belonging.contains(&pin.name) && self.needs_folder(target, pin))
    }

    fn is_active(&self, target: &Target, pin: &Pin) -> bool {
        target.on.contains(&pin.name) && !self.links.contains_key(&pin.name)
    }
}

impl<'a> Placement<'a> {
    pub(crate) fn new(pin: &'a Pin, root: &'a Root) -> Self {
        let folder = root.folder(&pin.name, &pin.version);
        Self { pin, root, folder }
    }
}

/// Where the inactive copies of the root at the real path `root` are. The project can move.
pub(crate) fn inactive_folder(scope: &Scope, root: &Path) -> Result<PathBuf, ProjectError> {
    let key = scope.key_of(root);
    scope.private_path(Path::new(INACTIVE).join(Digest::of(key).short()))
}

/// The roots that each skill with `agents` may go into.
fn roots_by_skill<'a>(
    project: &Project,
    activation: Activation<'a>,
) -> Result<BTreeMap<&'a Name, Vec<RealPath>>> {
    let context = project.context;
    let mut allowed = BTreeMap::new();
    for (name, ids) in &activation.settings.agents {
        let agents = project.agents.get_all(ids).map_err(|cause| {
            let name = name.clone();
            ProjectError::UnknownAgentOfSkill { name, cause }
        })?;
        let roots = agents
            .iter()
            .filter_map(|it| it.install_root(context.locations(), context.scope.kind));
        allowed.insert(name, roots.map(|root| real(&root)).collect());
    }
    Ok(allowed)
}

fn agent_refusing_links<'a>(
    context: Context,
    targets: &'a Targets,
    root: &Root,
) -> Option<&'a str> {
    let mut refusing = targets.agents.iter().filter(|it| it.refuses_project_links);
    let agent = refusing.find(|agent| {
        let own = agent.install_root(context.locations(), ScopeKind::Project);
        own.is_some_and(|own| real(&own) == root.real)
    })?;
    Some(&agent.id)
}
