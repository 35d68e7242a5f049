//! Where skills come from: registries, git repositories, folders, zips and web sites.
//!
//! Each source but a registry is opened as a [`SourceTree`], searched for skills, and packed into
//! the same archive that publishing would make. So every skill is installed from an archive.

pub(crate) mod choice;
mod contents;
mod discovery;
mod errors;
mod folder;
#[cfg(any(test, fuzzing))]
#[allow(clippy::unwrap_used, reason = "a panic is how a target fails")]
pub(crate) mod fuzz;
mod git;
mod open;
pub(crate) mod origin;
mod package;
pub(crate) mod packing;
pub(crate) mod registries;
mod site;
mod spec;
mod tree;
mod zip;

use std::collections::BTreeMap;

use skillpkg_index_format::Name;
use skillpkg_registry::{Client, VerifiedArchive};

pub(crate) use errors::{PackError, SameName};
pub(crate) use package::Package;
pub use spec::Spec;

use self::errors::SourceError;
use self::open::{Key, Opened};
use crate::project::Context;
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::Source;
use crate::system::{Diagnostics, Result};

/// Opens sources, each once in a run, so that one fetch serves all of a repository's skills.
pub(crate) struct Sources<'a> {
    context: Context<'a>,
    opened: BTreeMap<Key, Opened>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        Self {
            context,
            opened: BTreeMap::new(),
        }
    }

    /// The skills at a place that the user typed. A site is asked only for `names`, if there are
    /// any.
    pub(crate) fn find(
        &mut self,
        source: &Source,
        names: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Package>> {
        let (opened, source) = self.open_typed(source)?;
        let place = opened.source.clone();
        let found = skills_in(self.context.client, opened, &source, names, diagnostics)?;
        if found.is_empty() {
            return Err(SourceError::NoSkills { source: place }.into());
        }
        Ok(found)
    }

    /// The skills at a path or address that was typed for `pack`, `publish` or `check`.
    pub(crate) fn find_typed(
        &mut self,
        text: &str,
        names: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Package>> {
        match spec::parse_source(text, &self.context.machine.cwd) {
            (source, None) => self.find(&source, names, diagnostics),
            (source, Some(skill)) => {
                choice::select(&self.find(&source, &[], diagnostics)?, &[skill])
            }
        }
    }

    /// The one skill that a manifest entry means: the one at its very place, the only one in a zip,
    /// or else the one of its name.
    pub(crate) fn get(&mut self, name: &Name, source: &Source) -> Result<Package> {
        let found = self.skills_of_entry(name, source, None)?;
        match &found[..] {
            [only] if matches!(source, Source::Zip { .. }) || only.is_at(source) => {
                Ok(only.clone())
            }
            _ => named(name, source, &found),
        }
    }

    /// The skill that a pin means. Its `tree` will show whether it is the right one, so a lone
    /// skill in a commit may have any name.
    pub(crate) fn get_pinned(
        &mut self,
        name: &Name,
        source: &Source,
        commit: Option<&str>,
    ) -> Result<Package> {
        if commit.is_none() {
            return self.get(name, source);
        }
        match &self.skills_of_entry(name, source, commit)?[..] {
            [only] => Ok(only.clone()),
            found => named(name, source, found),
        }
    }

    fn skills_of_entry(
        &mut self,
        name: &Name,
        source: &Source,
        commit: Option<&str>,
    ) -> Result<Vec<Package>> {
        let opened = self.open(source, &self.context.scope.folder, commit)?;
        // What else is in the source was said when the skill was added.
        let unsaid = &mut Diagnostics::default();
        skills_in(
            self.context.client,
            opened,
            source,
            &[name.to_string()],
            unsaid,
        )
    }

    /// The archive of a locked skill, from the cache or else from its source.
    pub(crate) fn archive(&mut self, pin: &Pin) -> Result<VerifiedArchive> {
        let cache = self.context.client.cache();
        if let Some(archive) = cache.load_packed(&pin.tree) {
            return Ok(archive);
        }
        if let Locked::Source { source, commit } = &pin.from {
            let packed = self
                .get_pinned(&pin.name, source, commit.as_deref())?
                .pack()?;
            if packed.files.tree() != pin.tree {
                let (name, source) = (pin.name.clone(), source.clone());
                return Err(SourceError::ContentChanged { name, source }.into());
            }
            cache.store_packed(&pin.tree, &packed.bytes)?;
        }
        let missing = || SourceError::NotCached(pin.name.clone());
        Ok(cache.load_packed(&pin.tree).ok_or_else(missing)?)
    }
}

fn named(name: &Name, source: &Source, found: &[Package]) -> Result<Package> {
    let mut meant = Vec::new();
    if !found.is_empty() {
        meant = choice::select(found, &[name.to_string()])?;
    }
    let missing = || SourceError::SkillIsGone {
        name: name.clone(),
        source: source.clone(),
    };
    Ok(meant.pop().ok_or_else(missing)?)
}

/// The skills at or under the folder that `source` names in `opened`.
fn skills_in(
    client: &Client,
    mut opened: Opened,
    source: &Source,
    names: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Package>> {
    if let Some(downloaded) = opened.tree.download(client, names, diagnostics)? {
        opened.tree = downloaded;
    }
    let start = source.path().unwrap_or_default();
    let folders = discovery::skill_folders(&*opened.tree, start, diagnostics)?;
    Package::describe_all(&opened, &folders)
}
