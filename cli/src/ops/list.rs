//! `list` and `which`: what is installed, and what wins.

use std::path::PathBuf;
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::{Name, Version};

use super::errors::ListNote;
use super::{BudgetReport, Off, RootReport};
use crate::agents::{Agent, Rule};
use crate::environments::{Environments, Inspection, Missing, State, Unmet, Variables};
use crate::installed::locked::LockedCopies;
use crate::installed::receipt::Receipt;
use crate::installed::scan::Installed;
use crate::installed::shadowing::{Group, Member, View};
use crate::installed::status::StatusCache;
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::skill::imports::Undeclared;
use crate::system::paths::real;
use crate::system::{Diagnostics, Result, ScopeKind};
use crate::trust::warn_about_copies;

#[derive(Serialize)]
pub struct Listing {
    pub agent: Option<String>,
    /// What the reader does with two skills of one name.
    pub duplicates: Rule,
    pub skills: Vec<ListedSkill>,
    pub bundles: Vec<Bundle>,
    /// The locked skills and bundles that are in no root on purpose.
    pub off: Vec<OffSkill>,
    pub roots: Vec<RootReport>,
    /// Whether they are those of `--root`.
    #[serde(skip)]
    pub has_given_roots: bool,
    /// A rough count for all names and descriptions, which an agent keeps in its prompt.
    pub prompt_tokens: usize,
    /// It is there if an agent was named.
    pub budget: Option<BudgetReport>,
}

#[derive(Serialize)]
pub struct Bundle {
    pub name: Name,
    pub version: Version,
    pub skills: Vec<Name>,
}

#[derive(Serialize)]
pub struct OffSkill {
    pub name: Name,
    pub version: Version,
    pub reason: Off,
}

#[derive(Serialize)]
pub struct ListedSkill {
    pub name: String,
    pub version: Option<Version>,
    pub description: String,
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    #[serde(serialize_with = "crate::system::json::path")]
    pub root: PathBuf,
    pub managed: bool,
    pub scope: Option<ScopeKind>,
    /// The author's name for it, if it is installed under another.
    pub alias_of: Option<String>,
    pub patched: bool,
    /// The working folder that it is a link to, or a copy of.
    #[serde(serialize_with = "crate::system::json::optional_path")]
    pub linked_to: Option<PathBuf>,
    /// The id of the plugin that it comes from.
    pub plugin: Option<String>,
    /// Whether the agent tells the model about it.
    pub loaded: bool,
    /// How many characters of the agent's list it takes.
    pub cost: Option<usize>,
    pub notes: Vec<String>,
    pub environment: Option<State>,
    pub missing_config: Vec<Missing>,
    pub undeclared: Vec<Undeclared>,
    /// The command that would supply those, if the skill fails without any of them.
    #[serde(skip)]
    pub undeclared_hint: Option<String>,
    pub shadows: Vec<Shadowed>,
}

#[derive(Serialize)]
pub struct Shadowed {
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    #[serde(serialize_with = "crate::system::json::path")]
    pub root: PathBuf,
    pub version: Option<Version>,
    pub identical: bool,
    /// Whether skillpkg installed it and the winner for one scope.
    #[serde(skip)]
    pub is_of_same_scope: bool,
    /// Whether the agent loads this copy as well; `None` if that is not known.
    pub loaded: Option<bool>,
}

pub fn list(
    context: Context,
    agent: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Listing> {
    let project = Project::load(context, diagnostics)?;
    let view = View::named(Roots::of(&project), agent, diagnostics)?;
    let groups = view.groups();
    warn_about_copies(&project, &groups, diagnostics);
    let locked = LockedCopies::of(&project);
    // Other roots need not hold the locked skills.
    if agent.is_none() && context.roots.is_empty() {
        locked.warn_of_missing(&groups, diagnostics);
    }
    if let Some(unread) = view.unread_from_here(context) {
        diagnostics.note(unread);
    }
    let environments = Environments::of(&project);
    let describer = Describer::new(&project, &view, &environments, diagnostics);
    let skills: Vec<ListedSkill> = groups
        .par_iter()
        .with_min_len(8)
        .map(|group| describer.describe(group))
        .collect();
    let pins = &project.lockfile.pins;
    let off = locked.off()?;
    let bundles = pins
        .values()
        .filter(|pin| pin.is_bundle && !off.contains_key(&pin.name));
    let bundles = bundles.map(|pin| Bundle {
        name: pin.name.clone(),
        version: pin.version.clone(),
        skills: pin.dependencies.keys().cloned().collect(),
    });
    let off = off.iter().map(|(name, reason)| OffSkill {
        name: name.clone(),
        version: pins[name].version.clone(),
        reason: *reason,
    });
    Ok(Listing {
        bundles: bundles.collect(),
        off: off.collect(),
        agent: agent.map(str::to_owned),
        duplicates: view.rule(),
        prompt_tokens: prompt_tokens(&skills),
        budget: view.budget(skills.iter().filter_map(|skill| skill.cost).sum()),
        skills,
        roots: view.root_reports(),
        has_given_roots: !context.roots.is_empty(),
    })
}

pub fn which(
    context: Context,
    agent: Option<&str>,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Result<ListedSkill> {
    let project = Project::load(context, diagnostics)?;
    let view = View::named(Roots::of(&project), agent, diagnostics)?;
    if let Some(unread) = view.unread_from_here(context) {
        diagnostics.note(unread);
    }
    let group = LockedCopies::of(&project).group(&view, name)?;
    warn_about_copies(&project, std::slice::from_ref(&group), diagnostics);
    let environments = Environments::of(&project);
    let describer = Describer::new(&project, &view, &environments, diagnostics);
    Ok(describer.describe(&group))
}

/// Four ASCII characters make about a token, and so does each other character.
fn prompt_tokens(skills: &[ListedSkill]) -> usize {
    let loaded = skills.iter().filter(|skill| skill.loaded);
    let characters = loaded.flat_map(|skill| skill.name.chars().chain(skill.description.chars()));
    let quarters: usize = characters.map(|c| if c.is_ascii() { 1 } else { 4 }).sum();
    quarters.div_ceil(4)
}

struct Describer<'a> {
    project: &'a Project<'a>,
    view: &'a View<'a>,
    variables: Variables<'a>,
    /// It is read only for a skill that has several copies.
    statuses: OnceLock<StatusCache>,
}

impl<'a> Describer<'a> {
    fn new(
        project: &'a Project<'a>,
        view: &'a View<'a>,
        environments: &'a Environments<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        Self {
            project,
            view,
            variables: Variables::load(environments, diagnostics),
            statuses: OnceLock::new(),
        }
    }

    fn describe(&self, group: &Group) -> ListedSkill {
        let winner = &group.copies[0];
        let copy = winner.installed;
        let mut notes: Vec<String> = copy.skill.notes.iter().map(ToString::to_string).collect();
        notes.extend(copy.notes.iter().map(ToString::to_string));
        let environments = self.variables.environments;
        let inspection = if winner.is_users() {
            environments.inspect(copy)
        } else {
            Inspection::default()
        };
        notes.extend(inspection.not_checked.iter().map(ToString::to_string));
        let mut undeclared_hint = None;
        if inspection.undeclared.iter().any(|import| !import.optional) {
            let argument = environments.setup_argument(copy);
            undeclared_hint = Some(
                self.project
                    .context
                    .machine
                    .command(&format!("setup --infer {argument}")),
            );
        }
        let receipt = copy.receipt.as_ref();
        let mut listed = ListedSkill {
            name: group.name.clone(),
            version: copy.version.clone(),
            description: copy.skill.description.clone(),
            path: copy.path.clone(),
            root: winner.root.rules.path.clone(),
            managed: receipt.is_some(),
            scope: receipt.map(|receipt| receipt.scope),
            alias_of: receipt.and_then(|it| it.alias_of.clone()).map(String::from),
            patched: receipt.is_some_and(|it| it.patch.is_some()),
            linked_to: self.working_folder(copy),
            plugin: winner.root.rules.plugin().map(str::to_owned),
            loaded: winner.is_listed(),
            cost: self.view.cost(group),
            notes,
            environment: inspection.state,
            missing_config: self.variables.missing(copy),
            undeclared: inspection.undeclared,
            undeclared_hint,
            shadows: self.shadows(group),
        };
        if let Some(agent) = self.view.agent {
            self.add_agents_notes(agent, group, &mut listed);
        }
        listed
    }

    fn working_folder(&self, copy: &Installed) -> Option<PathBuf> {
        if copy.is_link && self.variables.environments.is_linked(copy) {
            return Some(real(&copy.path).into_path());
        }
        let links = &self.project.choices.wanted.links;
        let folder = links.get(&copy.name.parse().ok()?)?;
        let receipt = Receipt::read(&copy.path).ok()??;
        receipt.linked.then(|| folder.clone())
    }

    fn add_agents_notes(&self, agent: &Agent, group: &Group, listed: &mut ListedSkill) {
        let copy = group.winner();
        let mut add = |note: ListNote| listed.notes.push(note.text(agent));
        for violation in agent.violations(&copy.skill, &copy.files) {
            add(ListNote::Violation(violation));
        }
        let machine = self.project.context.machine;
        if let Some(text) = group.copies[0].standing.explanation(&agent.id, machine) {
            add(ListNote::Standing(text));
        }
        let loaded = group.copies.iter().filter(|copy| copy.is_loaded()).count();
        if loaded > 1 && !agent.duplicates.has_winner() {
            add(ListNote::Copies(loaded));
        }
        if let Some(unmet) = Unmet::of(agent, &self.variables, copy) {
            if unmet.surely_hides() {
                listed.loaded = false;
            }
            add(ListNote::Unmet(unmet));
        }
        if !listed.loaded {
            listed.cost = Some(0);
        }
    }

    fn shadows(&self, group: &Group) -> Vec<Shadowed> {
        if group.copies.len() < 2 {
            return Vec::new();
        }
        let Context { machine, scope, .. } = self.project.context;
        let statuses = self
            .statuses
            .get_or_init(|| StatusCache::load(machine, scope));
        let others = group.others(Some(statuses)).into_iter();
        others
            .map(|(other, identical)| self.shadowed(group.winner(), other, identical))
            .collect()
    }

    fn shadowed(&self, winner: &Installed, other: &Member, identical: bool) -> Shadowed {
        let scope = |copy: &Installed| copy.receipt.as_ref().map(|receipt| receipt.scope);
        let loaded = match self.view.rule() {
            _ if !other.is_listed() => Some(false),
            Rule::First | Rule::Highest => Some(false),
            Rule::All => Some(true),
            Rule::Crash | Rule::Varies | Rule::Unknown => None,
        };
        Shadowed {
            path: other.installed.path.clone(),
            root: other.root.rules.path.clone(),
            version: other.installed.version.clone(),
            identical,
            is_of_same_scope: scope(winner).is_some() && scope(winner) == scope(other.installed),
            loaded,
        }
    }
}
