//! `list`, `which` and `agents`: what is installed, and what wins.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::Version;

use crate::agents::{Agent, Rule};
use crate::environments::{self, State, Variables};
use crate::installed::scan::Scanned;
use crate::installed::shadowing::{Group, View};
use crate::{Context, Result, ScopeKind, Workspace};

#[derive(Serialize)]
pub struct Listing {
    pub agent: Option<String>,
    /// What the reader does with two skills of one name.
    pub duplicates: Rule,
    pub skills: Vec<Listed>,
    pub roots: Vec<ListedRoot>,
    /// A rough count for all names and descriptions, which an agent keeps in its prompt.
    pub prompt_tokens: usize,
}

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub version: Option<Version>,
    pub description: String,
    pub path: PathBuf,
    pub root: PathBuf,
    pub managed: bool,
    pub scope: Option<ScopeKind>,
    /// False if the agent would drop it.
    pub loaded: bool,
    pub notes: Vec<String>,
    pub environment: Option<State>,
    pub missing_config: Vec<String>,
    pub shadows: Vec<Shadowed>,
}

#[derive(Serialize)]
pub struct Shadowed {
    pub path: PathBuf,
    pub root: PathBuf,
    pub version: Option<Version>,
    pub identical: bool,
    /// Whether the agent loads this copy as well; `None` if that is not known.
    pub loaded: Option<bool>,
}

#[derive(Serialize)]
pub struct ListedRoot {
    pub path: PathBuf,
    pub exists: bool,
    pub notes: Vec<String>,
}

impl ListedRoot {
    pub(super) fn of(root: &Scanned) -> Self {
        Self { path: root.path.clone(), exists: root.exists, notes: root.notes.clone() }
    }
}

pub fn which(context: Context, agent: Option<&str>, name: &str) -> Result<Listed> {
    let workspace = context.read()?;
    let view = workspace.view_of(agent)?;
    Ok(describe(&workspace, &view, &Variables::load(&workspace), &view.group(name)?))
}

pub fn list(context: Context, agent: Option<&str>) -> Result<Listing> {
    let workspace = context.read()?;
    let view = workspace.view_of(agent)?;
    let groups = view.groups();
    let variables = Variables::load(&workspace);
    let skills: Vec<Listed> = groups
        .par_iter()
        .with_min_len(8)
        .map(|group| describe(&workspace, &view, &variables, group))
        .collect();
    // Four ASCII characters make about a token, and so does each other character.
    let quarters =
        |text: &str| text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<usize>();
    let loaded = skills.iter().filter(|skill| skill.loaded);
    let prompt_tokens = loaded
        .map(|skill| quarters(&skill.name) + quarters(&skill.description))
        .sum::<usize>()
        .div_ceil(4);
    let roots = view.roots.iter().map(ListedRoot::of);
    let listing = Listing {
        agent: agent.map(str::to_owned),
        duplicates: view.rule(),
        skills,
        roots: roots.collect(),
        prompt_tokens,
    };
    Ok(listing)
}

fn describe(workspace: &Workspace, view: &View, variables: &Variables, group: &Group) -> Listed {
    let (first, rule) = (&group.copies[0], view.rule());
    let copy = first.installed;
    let (mut notes, mut loaded) = (copy.skill.notes.clone(), first.loaded);
    let environment = environments::state(workspace, copy);
    if let Some(agent) = view.agent {
        let sprung = agent.violations(&copy.skill, &copy.files);
        notes.extend(
            sprung.iter().map(|sprung| {
                format!("{} {}: {}", agent.id, sprung.effect, sprung.incompatibility)
            }),
        );
        if group.copies.iter().filter(|copy| copy.loaded).count() > 1 && !rule.has_winner() {
            notes.push(format!("there are {} copies, and {} {rule}", group.copies.len(), agent.id));
        }
        if agent.behavior.python() == crate::agents::PythonUse::OwnVenv {
            let hidden = environments::hidden_from_lemonclaw(workspace, variables, copy);
            loaded &= hidden.is_none();
            notes.extend(hidden);
        }
    }
    let shadows =
        group.copies[1..].iter().zip(group.identical()).map(|(other, identical)| Shadowed {
            path: other.installed.path.clone(),
            root: other.root.path.clone(),
            version: other.installed.version.clone(),
            identical,
            loaded: if rule.has_winner() || !other.loaded {
                Some(false)
            } else {
                (rule == Rule::All).then_some(true)
            },
        });
    Listed {
        name: group.name.clone(),
        version: copy.version.clone(),
        description: copy.skill.description.clone(),
        path: copy.path.clone(),
        root: first.root.path.clone(),
        managed: copy.receipt.is_some(),
        scope: copy.receipt.as_ref().map(|receipt| receipt.scope),
        loaded,
        notes,
        environment,
        missing_config: variables.missing(workspace.machine, copy),
        shadows: shadows.collect(),
    }
}

#[derive(Serialize)]
pub struct AgentTable {
    pub agents: Vec<Agent>,
}

pub fn agents(context: Context) -> Result<AgentTable> {
    Ok(AgentTable { agents: context.read()?.agents.all().to_vec() })
}
