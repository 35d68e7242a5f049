//! Where skills come from: registries, git repositories, folders, archives and web sites.
//!
//! Each source but a registry is opened as a [`tree::SourceTree`], searched for skills, and packed
//! into the archive that publishing would make. So every skill is installed from an archive.

mod archive;
pub(crate) mod choice;
mod contents;
mod discovery;
mod entries;
mod errors;
pub(crate) mod facts;
mod files;
mod folder;
#[cfg(any(test, fuzzing))]
#[allow(clippy::unwrap_used, reason = "a panic is how a target fails")]
pub(crate) mod fuzz;
mod git;
mod heads;
mod identity;
mod licenses;
mod links;
mod listing;
mod marketplace;
mod open;
pub(crate) mod origin;
mod package;
pub(crate) mod packing;
mod rank;
pub(crate) mod registries;
mod search;
mod site;
mod spec;
mod submodules;
mod symlinks;
mod taking;
mod tar;
mod tree;
mod zip;

use std::collections::BTreeMap;

use skillpkg_index_format::limits;

pub(crate) use entries::{Entry, News};
pub(crate) use errors::{PackError, PackNote, SameName};
pub use listing::{Available, AvailableSkill};
pub(crate) use package::Package;
pub use rank::Aside;
pub use spec::{Spec, Typed};
pub use taking::{Item, Picker};
pub(crate) use taking::{Taken, Wanted};

use self::errors::{ChoiceError, SourceError};
use self::open::{Key, Opened, Purpose, Server};
use self::tree::{Needed, Node};
use crate::agents::Agent;
use crate::project::manifest::Source;
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::system::{Diagnostics, Error, Result};

/// Opens sources, each once in a run, so that one fetch serves all of a repository's skills.
pub(crate) struct Sources<'a> {
    context: Context<'a>,
    purpose: Purpose,
    /// The folders in which a repository keeps its build for the one agent that is being served.
    builds: Vec<String>,
    opened: BTreeMap<Key, Opened>,
    /// What each thing that the user typed has turned out to be.
    typed: BTreeMap<String, (Opened, Source)>,
    /// The repositories of manifest entries, by their addresses.
    servers: BTreeMap<String, Server>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        Self {
            context,
            purpose: Purpose::Install,
            builds: Vec::new(),
            opened: BTreeMap::new(),
            typed: BTreeMap::new(),
            servers: BTreeMap::new(),
        }
    }

    /// For the agents that `project` serves.
    pub(crate) fn of_project(project: &Project<'a>) -> Result<Self> {
        let agents = Roots::of(project).served_agents()?;
        Ok(Self::for_agents(project.context, &agents))
    }

    /// Where there is one agent, its build of a skill is preferred.
    fn for_agents(context: Context<'a>, agents: &[&Agent]) -> Self {
        let mut sources = Self::new(context);
        if let [agent] = agents {
            sources.builds = agent.build_folders();
        }
        sources
    }

    pub(crate) fn for_looking(context: Context<'a>, agents: &[&Agent]) -> Self {
        Self {
            purpose: Purpose::Look,
            ..Self::for_agents(context, agents)
        }
    }

    pub(crate) fn for_release(context: Context<'a>) -> Self {
        Self {
            purpose: Purpose::Release,
            ..Self::new(context)
        }
    }

    /// The skills at a place that the user typed: all if there are no `names`, and otherwise at
    /// least those that the names mean.
    pub(crate) fn find(
        &mut self,
        typed: &Typed,
        names: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Package>> {
        let (mut opened, source) = self.open_typed(typed)?;
        let client = self.context.client;
        if let Some(downloaded) = opened
            .tree
            .download(client, Needed::Named(names), diagnostics)?
        {
            opened.tree = downloaded;
        }
        let start = search::folder_meant(&*opened.tree, source.folder());
        let found = search::search(&opened, &start, names, &self.builds, diagnostics)?;
        if found.is_empty() {
            let mut files =
                discovery::files_under(&*opened.tree, &start, limits::FILES).unwrap_or_default();
            files.retain(|file| archive::has_suffix(file));
            return Err(SourceError::NoSkills {
                source: opened.source.with_path(source.path()),
                names: names.to_vec(),
                archives: files,
            }
            .into());
        }
        Ok(found)
    }

    /// The skills that `names` mean at a typed place, or without any those that it offers. Each
    /// comes with its namesakes.
    pub(crate) fn select(
        &mut self,
        typed: &Typed,
        names: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Package>> {
        let found = self.find(typed, names, diagnostics)?;
        if names.is_empty() {
            return choice::unnamed(&found, diagnostics);
        }
        choice::select(&found, names, diagnostics).map_err(|cause| {
            match typed.text.split_once('@') {
                Some((place, revision)) if typed.skill.as_deref() == Some(revision) => {
                    let spec = format!("{place}#{revision}");
                    SourceError::MayMeanRevision { spec, cause }.into()
                }
                _ => cause,
            }
        })
    }

    /// The one skill that a typed place and `names` mean.
    pub(crate) fn one(
        &mut self,
        typed: &Typed,
        names: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<Package> {
        let names = typed.with_own_skill(names);
        let mut offered = choice::by_name(self.select(typed, &names, diagnostics)?);
        if offered.len() != 1 {
            let offered = offered.iter().map(|it| it.best.label()).collect();
            return Err(ChoiceError::MustChooseOne { offered }.into());
        }
        choice::report(&offered, diagnostics);
        Ok(offered.remove(0).best)
    }

    /// The file of `package` that a typed link leads to, if it leads to one.
    pub(crate) fn file_meant(
        &mut self,
        typed: &Typed,
        package: &Package,
    ) -> Result<Option<String>> {
        let (opened, source) = self.open_typed(typed)?;
        let place = tree::follow(&*opened.tree, source.folder());
        let Ok((file, Node::File { .. })) = place else {
            return Ok(None);
        };
        let inside = file.strip_prefix(&tree::join(&package.folder, ""));
        Ok(inside.map(str::to_owned))
    }

    /// The skills of the paths and addresses that were typed for `pack`, `publish` or `check`. A
    /// place that cannot be read adds its reason to `problems`.
    pub(crate) fn select_in_paths(
        &mut self,
        paths: &[String],
        names: &[String],
        problems: &mut Vec<Error>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<choice::Namesakes>> {
        let mut packages = Vec::new();
        for path in paths {
            let typed = Typed::of_path(path, &self.context.machine.cwd);
            // Each of `names` has only to be in one of the places.
            let found = if typed.skill.is_none() && !names.is_empty() {
                self.find(&typed, names, diagnostics)
            } else {
                self.select(&typed, &typed.with_own_skill(&[]), diagnostics)
            };
            match found {
                Ok(found) => packages.extend(found),
                Err(error) => problems.push(error),
            }
        }
        if !packages.is_empty() && !names.is_empty() {
            packages = choice::select(&packages, names, diagnostics)?;
        }
        Ok(choice::by_name(packages))
    }

    /// All that a source has, at `commit` if one is given. Its relative paths start at the scope's
    /// folder. The skills in the folders `preferred` rank first.
    pub(crate) fn all_in(
        &mut self,
        source: &Source,
        commit: Option<&str>,
        preferred: &[&str],
    ) -> Result<Vec<Package>> {
        let opened = self.open_entry(source, commit, Needed::Named(&[]))?;
        let start = source.folder();
        let preferred: Vec<String> = preferred.iter().map(|it| (*it).to_owned()).collect();
        search::search(&opened, start, &[], &preferred, &mut Diagnostics::default())
    }
}
