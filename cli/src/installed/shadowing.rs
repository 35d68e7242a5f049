//! Which copy of each skill wins, in skillpkg's own order or in an agent's.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::scan::{Installed, Scanned, scan};
use crate::agents::Effect;
use crate::agents::{Agent, Identity, Rule};
use crate::system::legacy::suggest;
use crate::system::paths::real;
use crate::{Code, Error, Result, Workspace};

/// The roots that skillpkg or an agent reads, as they are on disk.
pub(crate) struct View<'a> {
    pub agent: Option<&'a Agent>,
    pub roots: Vec<Scanned>,
}

/// All copies of one name. The first is the winner, if the rule has one.
pub(crate) struct Group<'a> {
    pub name: String,
    pub copies: Vec<Copy<'a>>,
}

pub(crate) struct Copy<'a> {
    pub installed: &'a Installed,
    pub root: &'a Scanned,
    /// False if the agent would drop it, so that it shadows nothing.
    pub loaded: bool,
}

impl<'w> Workspace<'w> {
    /// The view of the agent that the user named, or else skillpkg's own.
    pub(crate) fn view_of(&self, id: Option<&str>) -> Result<View<'_>> {
        self.view(id.map(|id| self.agents.get(id)).transpose()?)
    }

    pub(crate) fn view<'a>(&self, agent: Option<&'a Agent>) -> Result<View<'a>> {
        let paths: Vec<PathBuf> = match agent {
            Some(agent) if self.roots.is_empty() => {
                let paths = self.client.noting(|d| agent.reads(self.locations(), d));
                crate::system::paths::distinct(paths)
            }
            _ => self.own_order()?,
        };
        let mut roots: Vec<Scanned> = paths.iter().map(|path| scan(path)).collect();
        // Two paths to one folder are one copy.
        let skills = || roots.iter().flat_map(|root| &root.skills);
        if skills().any(|skill| skill.linked || paths.contains(&skill.path)) {
            let mut seen = std::collections::BTreeSet::new();
            let by_folder = agent.is_some_and(|agent| agent.identity == Identity::Folder);
            for root in &mut roots {
                root.skills.retain(|skill| {
                    seen.insert((real(&skill.path), by_folder.then(|| skill.folder_name())))
                });
            }
        }
        Ok(View { agent, roots })
    }
}

impl View<'_> {
    pub(crate) fn rule(&self) -> Rule {
        self.agent.map_or(Rule::First, |agent| agent.duplicates)
    }

    /// The name under which the reader knows a copy.
    fn name_of(&self, installed: &Installed) -> String {
        self.agent.map_or(installed.name.clone(), |agent| agent.name_of(installed.folder()))
    }

    /// Every name with its copies, sorted by name. This reads nothing from the disk.
    pub(crate) fn groups<'v>(&'v self) -> Vec<Group<'v>> {
        let mut groups: BTreeMap<String, Vec<(usize, Copy)>> = BTreeMap::new();
        for (rank, root) in self.roots.iter().enumerate() {
            for installed in &root.skills {
                let sprung =
                    self.agent.map(|agent| agent.violations(&installed.skill, &installed.files));
                let loaded = !sprung.iter().flatten().any(|trap| trap.effect == Effect::Drops);
                let name = self.name_of(installed);
                let key = if self.agent.is_some() { name } else { name.replace('_', "-") };
                groups.entry(key).or_default().push((rank, Copy { installed, root, loaded }));
            }
        }
        let order = |mut copies: Vec<(usize, Copy<'v>)>| {
            copies.sort_by_key(|(rank, copy)| {
                let version = Reverse(copy.installed.version.as_ref());
                let first = (self.rule() == Rule::Highest).then_some(version);
                (!copy.loaded, first, *rank, self.agent.is_none().then_some(version))
            });
            let name = self.name_of(copies[0].1.installed);
            (name, copies.into_iter().map(|(_, copy)| copy).collect())
        };
        groups.into_values().map(order).map(|(name, copies)| Group { name, copies }).collect()
    }

    pub(crate) fn group(&self, name: &str) -> Result<Group<'_>> {
        let mut groups = self.groups();
        let exact = groups.iter().position(|group| group.name == name);
        let by = |test: &dyn Fn(&Installed) -> bool| {
            groups.iter().position(|group| group.copies.iter().any(|copy| test(copy.installed)))
        };
        match exact
            .or_else(|| by(&|copy| copy.is_named(name)))
            .or_else(|| by(&|copy| copy.folder_name() == name))
        {
            Some(index) => Ok(groups.swap_remove(index)),
            None => {
                let reader = self.agent.map_or(String::new(), |agent| format!(" for {}", agent.id));
                let error = Error::new(
                    Code::NotFound,
                    format!("no skill named `{name}` is installed{reader}"),
                );
                Err(suggest(error, name, groups.iter().map(|group| &group.name))
                    .hint("`skillpkg list` shows what is installed"))
            }
        }
    }
}

impl Group<'_> {
    /// The winner's folder, then those of the copies that are identical to it.
    pub(crate) fn same_as_winner(&self) -> Vec<PathBuf> {
        let same = [true].into_iter().chain(self.identical());
        self.copies
            .iter()
            .zip(same)
            .filter(|(_, same)| *same)
            .map(|(copy, _)| copy.installed.path.clone())
            .collect()
    }

    /// For each copy after the first, whether it has the first's content.
    pub(crate) fn identical(&self) -> Vec<bool> {
        let first = (self.copies.len() > 1).then(|| self.copies[0].installed.tree()).flatten();
        self.copies[1..]
            .iter()
            .map(|copy| first.is_some() && copy.installed.tree() == first)
            .collect()
    }
}
