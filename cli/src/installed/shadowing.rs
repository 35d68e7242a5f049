//! Which copy of each skill wins, in skillpkg's own order or in an agent's.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::scan::{Installed, ScannedRoot, scan};
use super::status::StatusCache;
use super::{InstalledError, nested};
use crate::agents::{
    Agent, AgentRoot, Identity, RootOwner, Rule, Search, Setup, Standing, Visibility,
};
use crate::project::roots::Roots;
use crate::system::paths::real;
use crate::system::words::{fold, similar};
use crate::system::{Diagnostics, Result};

/// The roots that skillpkg or an agent reads, as they are on disk.
pub(crate) struct View<'a> {
    pub agent: Option<&'a Agent>,
    /// It is there if `agent` is.
    pub(super) setup: Option<Setup>,
    pub roots: Vec<ViewedRoot>,
}

pub(crate) struct ViewedRoot {
    pub rules: AgentRoot,
    pub scanned: ScannedRoot,
}

/// All copies of one name. There is at least one.
pub(crate) struct Group<'a> {
    pub name: String,
    /// The winner comes first, if the reader's rule has one.
    pub copies: Vec<Member<'a>>,
}

pub(crate) struct Member<'a> {
    pub installed: &'a Installed,
    pub root: &'a ViewedRoot,
    pub standing: Standing,
}

impl Member<'_> {
    /// False if the agent drops it or has it switched off, so that it shadows nothing.
    pub(crate) fn is_loaded(&self) -> bool {
        self.standing.visibility != Visibility::Off
    }

    /// Whether the model hears of it, unless another copy wins.
    pub(crate) fn is_listed(&self) -> bool {
        self.standing.visibility <= Visibility::NameOnly
    }

    /// Whether it is a file of another skill.
    pub(crate) fn is_inside_a_skill(&self) -> bool {
        let (path, root) = (&self.installed.path, &self.root.scanned);
        let mut above = path.ancestors().skip(1);
        above
            .any(|it| it != root.path && it.starts_with(&root.path) && it.join("SKILL.md").exists())
    }

    /// Whether it is the user's to change, as a skill of a plugin or of an administrator is not.
    pub(crate) fn is_users(&self) -> bool {
        self.root.rules.owner == RootOwner::User && !self.is_inside_a_skill()
    }
}

impl<'a> View<'a> {
    /// The view of the agent that the user named, from the current folder, or else skillpkg's own.
    pub(crate) fn named(
        roots: Roots<'a>,
        id: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let Some(id) = id else {
            return Self::own(roots);
        };
        Ok(Self::of_agent(roots, roots.agents.get(id)?, diagnostics))
    }

    pub(crate) fn own(roots: Roots) -> Result<Self> {
        let paths = roots.search_order()?.into_iter();
        let roots = paths.map(|path| AgentRoot::new(path, Search::CHILDREN));
        Ok(Self::read(None, None, roots.collect()))
    }

    /// What `agent` sees when it is started in the current folder.
    pub(crate) fn of_agent(roots: Roots, agent: &'a Agent, diagnostics: &mut Diagnostics) -> Self {
        let context = roots.context;
        let setup = agent.setup(context.locations(), &context.machine.cwd, diagnostics);
        Self::with_setup(roots, agent, setup)
    }

    /// What it sees from the project's top, without the nested skills, which take long to find.
    /// It is for `list` and `doctor` to remark on its settings.
    pub(crate) fn without_nested(roots: Roots, agent: &'a Agent) -> Self {
        let locations = roots.context.locations();
        let mut setup = agent.setup(locations, locations.top(), &mut Diagnostics::default());
        for root in &mut setup.roots {
            root.search.depth = 1;
        }
        Self::with_setup(roots, agent, setup)
    }

    fn with_setup(roots: Roots, agent: &'a Agent, mut setup: Setup) -> Self {
        if !roots.context.roots.is_empty() {
            setup.replace_roots(roots.context.roots.iter().cloned());
        }
        let mut seen = BTreeSet::new();
        setup
            .roots
            .retain(|root| seen.insert((real(&root.path), root.prefix.clone())));
        let roots = setup.roots.clone();
        Self::read(Some(agent), Some(setup), roots)
    }

    fn read(agent: Option<&'a Agent>, setup: Option<Setup>, roots: Vec<AgentRoot>) -> Self {
        let read = |rules: AgentRoot| {
            let mut scanned = scan(&rules.path);
            nested::apply(rules.search, &mut scanned);
            ViewedRoot { rules, scanned }
        };
        let mut view = Self {
            agent,
            setup,
            roots: roots.into_iter().map(read).collect(),
        };
        let may_repeat = |root: &ViewedRoot| {
            let is_child = |skill: &Installed| skill.path.parent() == Some(&root.rules.path);
            let mut skills = root.scanned.skills.iter();
            skills.any(|skill| skill.is_link || !is_child(skill))
        };
        if view.roots.iter().any(may_repeat) {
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
            let plugin = root.rules.plugin().map(str::to_owned);
            root.scanned.skills.retain(|skill| {
                let name = if by_folder {
                    skill.folder_name()
                } else {
                    String::new()
                };
                seen.insert((real(&skill.path), plugin.clone(), name))
            });
        }
    }

    pub(crate) fn rule(&self) -> Rule {
        self.agent.map_or(Rule::First, |agent| agent.duplicates)
    }

    /// Every name with its copies, sorted by name.
    pub(crate) fn groups(&self) -> Vec<Group<'_>> {
        let mut by_name: BTreeMap<String, Vec<(usize, Member)>> = BTreeMap::new();
        for (rank, root) in self.roots.iter().enumerate() {
            for installed in &root.scanned.skills {
                let standing = match self.agent.zip(self.setup.as_ref()) {
                    Some((agent, setup)) => agent.standing(setup, &root.rules, installed.folder()),
                    None => Standing::listed(fold(&installed.name)),
                };
                let key = standing.name.clone();
                let member = Member {
                    installed,
                    root,
                    standing,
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

    /// Orders copies, which come in the order of their roots. One that the model does not hear
    /// of goes last.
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
        ranked.sort_by_key(|(_, member)| (!member.is_listed(), !member.is_loaded()));
        ranked.into_iter().map(|(_, member)| member).collect()
    }

    /// The group that the user means: by the reader's name, by ours, or by a folder's.
    pub(crate) fn group(&self, name: &str) -> Result<Group<'_>, InstalledError> {
        let mut groups = self.groups();
        let index = (groups.iter().position(|group| group.name == name))
            .or_else(|| position_by_copy(&groups, |copy| copy.is_named(name)))
            .or_else(|| position_by_copy(&groups, |copy| copy.folder_name() == name));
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

/// The first group with a copy that passes `test`. Groups that are loaded come first.
fn position_by_copy(groups: &[Group], test: impl Fn(&Installed) -> bool) -> Option<usize> {
    let fitting = groups.iter().enumerate();
    let fitting = fitting.filter(|(_, it)| it.copies.iter().any(|it| test(it.installed)));
    let best = fitting.min_by_key(|(_, group)| !group.copies[0].is_loaded());
    best.map(|(index, _)| index)
}

impl<'a> Group<'a> {
    pub(crate) fn winner(&self) -> &'a Installed {
        self.copies[0].installed
    }

    /// Each copy after the winner, with whether it has the winner's content.
    pub(crate) fn others(&self, cache: Option<&StatusCache>) -> Vec<(&Member<'a>, bool)> {
        let others = &self.copies[1..];
        if others.is_empty() {
            return Vec::new();
        }
        let winner = self.winner();
        let untouched = winner.untouched_tree(cache);
        let packed = LazyCell::new(|| winner.tree());
        let is_identical = |copy: &Installed| {
            if untouched.is_some() && copy.untouched_tree(cache) == untouched {
                return true;
            }
            packed.is_some() && copy.tree() == *packed
        };
        others
            .iter()
            .map(|copy| (copy, is_identical(copy.installed)))
            .collect()
    }

    /// The winner's folder, then those of the copies that are identical to it.
    pub(crate) fn identical_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.winner().path.clone()];
        for (copy, is_identical) in self.others(None) {
            if is_identical {
                folders.push(copy.installed.path.clone());
            }
        }
        folders
    }
}
