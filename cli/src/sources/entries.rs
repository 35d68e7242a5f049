//! The skill that a manifest entry or a pin means.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillpkg_index_format::{Digest, Name, limits};
use skillpkg_registry::{VerifiedArchive, disk};

use super::discovery::{certain_files, has_entry_file, is_skill};
use super::errors::{EntryError, EntryName};
use super::open::Opened;
use super::rank::Aside;
use super::search::search;
use super::spec::web_url;
use super::tree::{Needed, Node, ancestors, follow, is_within, join};
use super::{Package, Sources, choice};
use crate::project::Context;
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::Source;
use crate::skill::alias::AuthorsName;
use crate::system::paths::{normalize, relative, with_slashes};
use crate::system::{Diagnostics, Error, Result};

/// A skill of the manifest that has a source.
pub(crate) struct Entry<'a> {
    pub name: &'a Name,
    pub alias_of: Option<&'a AuthorsName>,
    pub source: &'a Source,
    /// Its pin, if that is of the same source.
    pub pin: Option<&'a Pin>,
}

/// What an entry means now, where that is not what is locked.
pub(crate) struct News {
    pub package: Package,
    /// The entry's, or the one that it needs now that the skill has moved.
    pub source: Source,
    pub tree: Digest,
}

impl Sources<'_> {
    /// The news of each entry. Of a repository that has none, only the ref is asked for.
    pub(crate) fn news(&mut self, entries: &[Entry]) -> Vec<Result<Option<News>>> {
        let may_differ: Vec<Result<bool>> = entries.iter().map(|it| self.may_differ(it)).collect();
        let due = entries.iter().zip(&may_differ);
        let due = due.filter(|(_, may_differ)| matches!(may_differ, Ok(true)));
        self.prefetch(due.map(|(entry, _)| (entry.source, None)));
        let mut news = Vec::new();
        for (entry, may_differ) in entries.iter().zip(may_differ) {
            news.push(match may_differ {
                Ok(true) => self.news_of(entry),
                Ok(false) => Ok(None),
                Err(error) => Err(error),
            });
        }
        news
    }

    fn may_differ(&mut self, entry: &Entry) -> Result<bool> {
        let (Some(pin), Source::Git { .. }) = (entry.pin, entry.source) else {
            return Ok(true);
        };
        let commit = pin.commit().unwrap_or_default();
        if pin.is_held_by_ref() {
            return Ok(false);
        }
        let Some(tip) = self.tip(entry.source)? else {
            return Ok(true);
        };
        let last_seen = std::fs::read_to_string(self.last_seen_file(pin));
        Ok(tip != commit && !last_seen.is_ok_and(|seen| seen == tip))
    }

    /// A pin keeps its commit while the skill stays the same. This file has the latest commit in
    /// which it was seen to, so that the repository is not fetched again to find that out.
    fn last_seen_file(&self, pin: &Pin) -> PathBuf {
        let key = Digest::of(format!("{:?} {}", pin.source(), pin.tree));
        let folder = self.context.machine.cache_dir.join("status");
        folder.join(format!("seen-{key}"))
    }

    fn news_of(&mut self, entry: &Entry) -> Result<Option<News>> {
        self.context.client.checkpoint()?;
        let (package, source) = match entry.pin {
            Some(pin) => self.follow(pin, entry.source)?,
            None => {
                let own_name = entry
                    .alias_of
                    .map_or(entry.name.as_str(), AuthorsName::as_str);
                (
                    self.get_as(entry.name, own_name, entry.source)?,
                    entry.source.clone(),
                )
            }
        };
        let tree = package.tree()?;
        if let Some(pin) = entry.pin
            && pin.tree == tree
            && source == *entry.source
            && self.can_restore(pin)?
        {
            if let Some(commit) = package.commit() {
                // Without the file, the next check only takes longer.
                disk::replace(&self.last_seen_file(pin), commit.as_bytes()).ok();
            }
            return Ok(None);
        }
        Ok(Some(News {
            package,
            source,
            tree,
        }))
    }

    /// The server is asked only where it would have to be for an install.
    fn can_restore(&mut self, pin: &Pin) -> Result<bool> {
        if pin.commit().is_none() || self.context.client.cache().load_packed(&pin.tree).is_some() {
            return Ok(true);
        }
        self.has_commit(pin)
    }

    /// The skill that an entry with no pin means: the one at its very place, the only one in an
    /// archive, or else the best of its name. A repository's top gives way to a skill of that name.
    pub(crate) fn get(&mut self, name: &Name, source: &Source) -> Result<Package> {
        self.get_as(name, name.as_str(), source)
    }

    /// Like [`Sources::get`], for the skill that its author calls `own_name`.
    pub(super) fn get_as(
        &mut self,
        name: &Name,
        own_name: &str,
        source: &Source,
    ) -> Result<Package> {
        let names = [own_name.to_owned()];
        let opened = self.open_entry(source, None, Needed::Named(&names))?;
        let here = at_place(&opened, source)?;
        let is_whole_source = source.path().is_none() && !matches!(source, Source::Dir { .. });
        if let Some(here) = &here
            && (!is_whole_source || here.skill.is_named(own_name))
        {
            return Ok(here.clone());
        }
        let found = self.search_entry(&opened, source.folder(), &names)?;
        let meant = choice::meant_by(own_name, &found);
        let best = choice::best_of(meant.iter().map(|at| &found[*at]));
        if let Some(package) = best.cloned().or(here) {
            return Ok(package);
        }
        let skill = EntryName {
            name: name.clone(),
            authors_name: own_name.to_owned(),
        };
        Err(self.not_among(&found, &opened, skill, source))
    }

    /// What else is in a source was said when the skill was added.
    pub(super) fn search_entry(
        &self,
        opened: &Opened,
        start: &str,
        names: &[String],
    ) -> Result<Vec<Package>> {
        search(
            opened,
            start,
            names,
            &self.builds,
            &mut Diagnostics::default(),
        )
    }

    /// The skill that has the content of `pin`, wherever the rules of its day found it.
    pub(crate) fn pinned(&mut self, pin: &Pin) -> Result<Package> {
        let Locked::Source { source, commit } = &pin.from else {
            return Err(EntryError::NotCached(pin.name.clone()).into());
        };
        let names = [pin.authors_name().to_owned()];
        let opened = match self.open_entry(source, commit.as_deref(), Needed::Locked(&names)) {
            Err(error) if commit.is_some() && error.is_missing_on_server() => {
                return Err(EntryError::CommitIsGone(Box::new(pin.clone())).into());
            }
            other => other?,
        };
        let here = at_place(&opened, source)?;
        let changed = || EntryError::ContentChanged {
            name: pin.name.clone(),
            source: source.clone(),
        };
        let mut error = None;
        if let Some(here) = here {
            match here.tree() {
                Ok(tree) if tree == pin.tree => return Ok(here),
                Ok(_) => error = Some(changed().into()),
                Err(cause) => error = Some(cause),
            }
        }
        let found = self.search_entry(&opened, source.folder(), &[])?;
        let mut candidates = choice::meant_by(pin.authors_name(), &found);
        // A skill that is alone may have any name.
        let whole: Vec<usize> = (0..found.len())
            .filter(|at| found[*at].aside != Some(Aside::Part))
            .collect();
        if let ([only], Some(_)) = (&whole[..], commit) {
            candidates.push(*only);
        }
        for package in candidates.into_iter().map(|at| &found[at]) {
            match package.tree() {
                Ok(tree) if tree == pin.tree => return Ok(package.clone()),
                Ok(_) => error = error.or(Some(changed().into())),
                Err(cause) => error = error.or(Some(cause)),
            }
        }
        Err(error.unwrap_or_else(|| self.not_among(&found, &opened, pin.into(), source)))
    }

    /// The archive of a locked skill, from the cache or else from its source.
    pub(crate) fn archive(&mut self, pin: &Pin) -> Result<VerifiedArchive> {
        let cache = self.context.client.cache();
        if let Some(archive) = cache.load_packed(&pin.tree) {
            return Ok(archive);
        }
        let package = self.pinned(pin)?;
        let packed = package.pack()?;
        // A folder may have changed since it was compared.
        if packed.files.tree() != pin.tree {
            let (name, source) = (pin.name.clone(), package.source());
            return Err(EntryError::ContentChanged { name, source }.into());
        }
        cache.store_packed(&pin.tree, &packed.bytes)?;
        let missing = || EntryError::NotCached(pin.name.clone());
        Ok(cache.load_packed(&pin.tree).ok_or_else(missing)?)
    }

    /// [`Sources::prefetch`] for those of `pins` that have a source.
    pub(crate) fn prefetch_pins<'p>(&mut self, pins: impl IntoIterator<Item = &'p Pin>) {
        let pins = pins.into_iter();
        self.prefetch(pins.filter_map(|pin| Some((pin.source()?, pin.commit()))));
    }

    /// Gets the files of many skills with one request to each repository. This only saves
    /// requests: what it fails to get is asked for again, and reported then.
    pub(crate) fn prefetch<'s>(
        &mut self,
        skills: impl Iterator<Item = (&'s Source, Option<&'s str>)>,
    ) {
        let mut requests = BTreeMap::new();
        for (source, commit) in skills {
            let Source::Git {
                path: Some(path), ..
            } = source
            else {
                continue;
            };
            let Ok(opened) = self.open_entry(source, commit, Needed::Named(&[])) else {
                continue;
            };
            let tree = &*opened.tree;
            if !is_skill(tree, path) {
                continue;
            }
            let files = certain_files(tree, path, limits::FILES);
            let key = (source.with_path(None), commit);
            let (_, wanted) = requests.entry(key).or_insert((opened, Vec::new()));
            wanted.extend(files);
        }
        for (opened, files) in requests.into_values() {
            opened.tree.fetch(&files).ok();
        }
    }

    /// The name and the source of the other skill that `path` leads into, from the folder of `pin`.
    pub(crate) fn skill_at(&mut self, pin: &Pin, path: &str) -> Option<(String, Source)> {
        let Context { machine, scope, .. } = self.context;
        if let Source::Dir { location } = pin.source()? {
            let own = machine.expand(location, &scope.folder);
            let target = normalize(&own.join(path));
            let mut others = target.ancestors().take_while(|it| !own.starts_with(it));
            let folder = others.find(|it| has_entry_file(it))?;
            let location = relative(folder, &machine.cwd);
            return Some((Package::at(folder).ok()?.label(), Source::Dir { location }));
        }
        let own = self.pinned(pin).ok()?;
        let opened = own.opened();
        let (target, _) = follow(&*opened.tree, &join(&own.folder, path)).ok()?;
        let folders = [target.as_str()].into_iter().chain(ancestors(&target));
        let mut others = folders.take_while(|it| !is_within(&own.folder, it));
        let folder = others.find(|it| is_skill(&*opened.tree, it))?.to_owned();
        let other = Package::describe_all(opened, &[&folder]).ok()?.pop()?;
        Some((other.label(), self.as_typed(&other.source())))
    }

    /// Whether the commit of a pin can still be fetched. A force-push may have taken it away.
    pub(crate) fn has_commit(&mut self, pin: &Pin) -> Result<bool> {
        let Locked::Source {
            source,
            commit: Some(commit),
        } = &pin.from
        else {
            return Ok(false);
        };
        match self.open_entry(source, Some(commit), Needed::Locked(&[])) {
            Ok(_) => Ok(true),
            Err(error) if error.is_missing_on_server() => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// `source` as the user would type it in the folder that they are in.
    pub(super) fn as_typed(&self, source: &Source) -> Source {
        let Context { machine, scope, .. } = self.context;
        let mut typed = source.clone();
        match &mut typed {
            Source::Zip { location, .. } if web_url(location).is_some() => {}
            Source::Zip { location, .. } | Source::Dir { location } => {
                *location = relative(&machine.expand(location, &scope.folder), &machine.cwd);
            }
            Source::Git { url, .. } if url.starts_with('.') => {
                *url = with_slashes(&machine.expand(url, &scope.folder));
            }
            Source::Git { .. } | Source::Site { .. } => {}
        }
        typed
    }

    /// The error for a skill that is none of those `found` in `opened`.
    fn not_among(
        &self,
        found: &[Package],
        opened: &Opened,
        skill: EntryName,
        source: &Source,
    ) -> Error {
        if !opened.failed_downloads.is_empty() {
            let causes = opened.failed_downloads.clone();
            return EntryError::NotDownloaded { skill, causes }.into();
        }
        EntryError::SkillIsGone {
            skill,
            source: self.as_typed(source),
            namesake: None,
            offered: choice::listed_names(found),
        }
        .into()
    }
}

/// The skill in the very folder that `source` names, or the only one in an archive.
pub(super) fn at_place(opened: &Opened, source: &Source) -> Result<Option<Package>> {
    let tree = &*opened.tree;
    let folder = match follow(tree, source.folder()) {
        Ok((folder, Node::Folder)) if is_skill(tree, &folder) => Some(folder),
        Ok((folder, Node::Folder)) if matches!(source, Source::Zip { .. }) => {
            opened.only_skill_in(&folder)
        }
        _ => None,
    };
    Ok(Package::describe_all(opened, &Vec::from_iter(&folder))?.pop())
}
