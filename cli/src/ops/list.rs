//! `list` and `which`: what is installed, and what wins.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::Version;

use super::RootReport;
use crate::agents::{Agent, PythonUse, Rule};
use crate::environments::{self, Environments, Missing, State, Variables};
use crate::installed::locked::LockedCopies;
use crate::installed::shadowing::{Group, Member, View};
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::skill::imports::Undeclared;
use crate::system::{Diagnostics, Machine, Result, ScopeKind};
use crate::trust::warn_about_copies;

#[derive(Serialize)]
pub struct Listing {
    pub agent: Option<String>,
    /// What the reader does with two skills of one name.
    pub duplicates: Rule,
    pub skills: Vec<ListedSkill>,
    pub roots: Vec<RootReport>,
    /// A rough count for all names and descriptions, which an agent keeps in its prompt.
    pub prompt_tokens: usize,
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
    /// False if the agent would drop it.
    pub loaded: bool,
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
    // Other roots need not hold the locked skills.
    if agent.is_none() && context.roots.is_empty() {
        LockedCopies::of(&project).warn_of_missing(&groups, diagnostics);
    }
    let environments = Environments::of(&project);
    let describer = Describer {
        machine: context.machine,
        view: &view,
        variables: Variables::load(&environments, diagnostics),
    };
    let skills: Vec<ListedSkill> = groups
        .par_iter()
        .with_min_len(8)
        .map(|group| describer.describe(group))
        .collect();
    Ok(Listing {
        agent: agent.map(str::to_owned),
        duplicates: view.rule(),
        prompt_tokens: prompt_tokens(&skills),
        skills,
        roots: view.roots.iter().map(RootReport::of).collect(),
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
    let group = LockedCopies::of(&project).group(&view, name)?;
    warn_about_copies(&project, std::slice::from_ref(&group), diagnostics);
    let environments = Environments::of(&project);
    let describer = Describer {
        machine: context.machine,
        view: &view,
        variables: Variables::load(&environments, diagnostics),
    };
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
    machine: &'a Machine,
    view: &'a View<'a>,
    variables: Variables<'a>,
}

impl Describer<'_> {
    fn describe(&self, group: &Group) -> ListedSkill {
        let winner = &group.copies[0];
        let copy = winner.installed;
        let mut notes: Vec<String> = copy.skill.notes.iter().map(ToString::to_string).collect();
        notes.extend(copy.notes.iter().map(ToString::to_string));
        let environments = self.variables.environments;
        let inspection = environments.inspect(copy);
        notes.extend(inspection.not_checked.iter().map(ToString::to_string));
        let mut undeclared_hint = None;
        if inspection.undeclared.iter().any(|import| !import.optional) {
            let argument = environments.setup_argument(copy);
            undeclared_hint = Some(self.machine.command(&format!("setup --infer {argument}")));
        }
        let shadowed = |(other, identical)| self.shadowed(other, identical);
        let mut listed = ListedSkill {
            name: group.name.clone(),
            version: copy.version.clone(),
            description: copy.skill.description.clone(),
            path: copy.path.clone(),
            root: winner.root.path.clone(),
            managed: copy.receipt.is_some(),
            scope: copy.receipt.as_ref().map(|receipt| receipt.scope),
            loaded: winner.is_loaded,
            notes,
            environment: inspection.state,
            missing_config: self.variables.missing(copy),
            undeclared: inspection.undeclared,
            undeclared_hint,
            shadows: group.others().into_iter().map(shadowed).collect(),
        };
        if let Some(agent) = self.view.agent {
            self.add_agents_notes(agent, group, &mut listed);
        }
        listed
    }

    fn add_agents_notes(&self, agent: &Agent, group: &Group, listed: &mut ListedSkill) {
        let copy = group.winner();
        let Agent {
            id,
            duplicates: rule,
            ..
        } = agent;
        for violation in agent.violations(&copy.skill, &copy.files) {
            listed.notes.push(format!(
                "{id} {}: {}",
                violation.effect, violation.incompatibility
            ));
        }
        let loaded = group.copies.iter().filter(|copy| copy.is_loaded).count();
        if loaded > 1 && !rule.has_winner() {
            listed.notes.push(format!(
                "there are {} copies, and {id} {rule}",
                group.copies.len()
            ));
        }
        if agent.behavior.python() == PythonUse::OwnVenv
            && let Some(hidden) = environments::hidden_by_agent(&self.variables, copy)
        {
            listed.loaded = false;
            listed.notes.push(hidden.to_string());
        }
    }

    fn shadowed(&self, other: &Member, identical: bool) -> Shadowed {
        let loaded = match self.view.rule() {
            _ if !other.is_loaded => Some(false),
            Rule::First | Rule::Highest => Some(false),
            Rule::All => Some(true),
            Rule::Crash | Rule::Varies | Rule::Unknown => None,
        };
        Shadowed {
            path: other.installed.path.clone(),
            root: other.root.path.clone(),
            version: other.installed.version.clone(),
            identical,
            loaded,
        }
    }
}
