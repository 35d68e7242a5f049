//! Which copy of each skill wins, in skillpkg's own order or in an agent's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::InstalledError;
use super::scan::{Installed, ScannedRoot, scan};
use crate::agents::{Agent, Effect, Identity, Rule};
use crate::project::roots::Roots;
use crate::system::paths::{distinct, real};
use crate::system::words::{fold, similar};
use crate::system::{Diagnostics, Result};

/// The roots that skillpkg or an agent reads, as they are on disk.
pub(crate) struct View<'a> {
    pub agent: Option<&'a Agent>,
    pub roots: Vec<ScannedRoot>,
}

/// All copies of one name. There is at least one.
pub(crate) struct Group<'a> {
    pub name: String,
    /// The winner comes first, if the reader's rule has one.
    pub copies: Vec<Member<'a>>,
}

pub(crate) struct Member<'a> {
    pub installed: &'a Installed,
    pub root: &'a ScannedRoot,
    /// False if the agent would drop it, so that it shadows nothing.
    pub is_loaded: bool,
}

impl<'a> View<'a> {
    /// The view of the agent that the user named, or else skillpkg's own.
    pub(crate) fn named(
        roots: Roots<'a>,
        id: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        match id {
            Some(id) => Ok(Self::of_agent(roots, roots.agents.get(id)?, diagnostics)),
            None => Self::own(roots),
        }
    }

    pub(crate) fn own(roots: Roots) -> Result<Self> {
        Ok(Self::read(None, &roots.search_order()?))
    }

    pub(crate) fn of_agent(roots: Roots, agent: &'a Agent, diagnostics: &mut Diagnostics) -> Self {
        let paths = match roots.context.roots {
            [] => agent.reads(roots.context.locations(), diagnostics),
            given => given.to_vec(),
        };
        Self::read(Some(agent), &distinct(paths))
    }

    fn read(agent: Option<&'a Agent>, paths: &[PathBuf]) -> Self {
        let mut view = Self {
            agent,
            roots: paths.iter().map(|path| scan(path)).collect(),
        };
        let mut skills = view.roots.iter().flat_map(|root| &root.skills);
        if skills.any(|skill| skill.is_link || paths.contains(&skill.path)) {
            view.drop_second_paths();
        }
        view
    }

    /// Two paths to one folder are one copy, except to an agent that goes by folders' names.
    fn drop_second_paths(&mut self) {
        let by_folder = self
            .agent
            .is_some_and(|agent| agent.identity == Identity::Folder);
        let mut seen = BTreeSet::new();
        for root in &mut self.roots {
            root.skills.retain(|skill| {
                let name = if by_folder {
                    skill.folder_name()
                } else {
                    String::new()
                };
                seen.insert((real(&skill.path), name))
            });
        }
    }

    pub(crate) fn rule(&self) -> Rule {
        self.agent.map_or(Rule::First, |agent| agent.duplicates)
    }

    /// Every name with its copies, sorted by name. This reads nothing from the disk.
    pub(crate) fn groups(&self) -> Vec<Group<'_>> {
        let mut by_name: BTreeMap<String, Vec<(usize, Member)>> = BTreeMap::new();
        for (rank, root) in self.roots.iter().enumerate() {
            for installed in &root.skills {
                let key = match self.agent {
                    Some(agent) => agent.name_of(installed.folder()),
                    None => fold(&installed.name),
                };
                let member = Member {
                    installed,
                    root,
                    is_loaded: self.loads(installed),
                };
                by_name.entry(key).or_default().push((rank, member));
            }
        }
        let group = |(key, ranked)| {
            let copies = self.winner_first(ranked);
            let name = if self.agent.is_some() {
                key
            } else {
                copies[0].installed.name.clone()
            };
            Group { name, copies }
        };
        by_name.into_iter().map(group).collect()
    }

    fn loads(&self, installed: &Installed) -> bool {
        let Some(agent) = self.agent else { return true };
        let violations = agent.violations(&installed.skill, &installed.files);
        violations
            .iter()
            .all(|violation| violation.effect != Effect::Drops)
    }

    /// Orders copies, which come in the order of their roots. A dropped copy goes last.
    ///
    /// | the reader | prefers |
    /// |---|---|
    /// | skillpkg | the earlier root, then the higher version |
    /// | an agent that loads the highest version | the higher version, then the earlier root |
    /// | any other agent | the earlier root |
    fn winner_first<'v>(&self, mut ranked: Vec<(usize, Member<'v>)>) -> Vec<Member<'v>> {
        let highest = |member: &Member<'v>| Reverse(member.installed.version.as_ref());
        if self.agent.is_none() {
            ranked.sort_by_key(|(rank, member)| (*rank, highest(member)));
        } else if self.rule() == Rule::Highest {
            ranked.sort_by_key(|(_, member)| highest(member));
        }
        ranked.sort_by_key(|(_, member)| !member.is_loaded);
        ranked.into_iter().map(|(_, member)| member).collect()
    }

    /// The group that the user means: by the reader's name, by ours, or by a folder's.
    pub(crate) fn group(&self, name: &str) -> Result<Group<'_>, InstalledError> {
        let mut groups = self.groups();
        let with_copy = |test: &dyn Fn(&Installed) -> bool| {
            groups
                .iter()
                .position(|group| group.copies.iter().any(|copy| test(copy.installed)))
        };
        let index = (groups.iter().position(|group| group.name == name))
            .or_else(|| with_copy(&|copy| copy.is_named(name)))
            .or_else(|| with_copy(&|copy| copy.folder_name() == name));
        match index {
            Some(index) => Ok(groups.swap_remove(index)),
            None => Err(InstalledError::NoSuchSkill {
                name: name.to_owned(),
                agent: self.agent.map(|agent| agent.id.clone()),
                similar: similar(name, groups.iter().map(|group| &group.name)),
            }),
        }
    }
}

impl<'a> Group<'a> {
    pub(crate) fn winner(&self) -> &'a Installed {
        self.copies[0].installed
    }

    /// Each copy after the winner, with whether it has the winner's content.
    pub(crate) fn others(&self) -> Vec<(&Member<'a>, bool)> {
        let others = &self.copies[1..];
        if others.is_empty() {
            return Vec::new();
        }
        let tree = self.winner().tree();
        others
            .iter()
            .map(|copy| (copy, tree.is_some() && copy.installed.tree() == tree))
            .collect()
    }

    /// The winner's folder, then those of the copies that are identical to it.
    pub(crate) fn identical_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.winner().path.clone()];
        for (copy, is_identical) in self.others() {
            if is_identical {
                folders.push(copy.installed.path.clone());
            }
        }
        folders
    }
}
