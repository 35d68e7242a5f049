//! Skills outside registries: in a git repository, a folder, a zip or on a web site.
//!
//! Each is opened as a [`SourceTree`], searched for skills, and packed into the same archive that
//! publishing would make, so that all sources take the one install road.

mod folder;
mod git;
mod package;
pub(crate) mod registries;
mod site;
mod spec;
mod tree;
mod zip;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use skillpkg_index_format::{Name, limits};
use skillpkg_registry::VerifiedArchive;

pub(crate) use package::{Contents, Package};
pub use spec::Spec;
pub(crate) use tree::SourceTree;

use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::Source;
use crate::system::paths::relative;
use crate::{Code, Context, Error, Note, Result};
use crate::{some_of, system::legacy::suggest};

/// Opens sources, each once in a run, so that one fetch serves all of a repository's skills.
pub(crate) struct Sources<'a> {
    context: Context<'a>,
    opened: BTreeMap<(Source, Option<String>), Opened>,
}

#[derive(Clone)]
pub(crate) struct Opened {
    volume: Arc<dyn SourceTree>,
    /// The source as a manifest may record it: without credentials, its paths relative.
    source: Source,
    pub commit: Option<String>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        Self {
            context,
            opened: BTreeMap::new(),
        }
    }

    /// Opens a source whose relative paths start at `base`; a git one at `commit`, if given.
    pub(crate) fn open(
        &mut self,
        source: &Source,
        base: &Path,
        commit: Option<&str>,
    ) -> Result<Opened> {
        let key = (source.with_path(None), commit.map(str::to_owned));
        if let Some(opened) = self.opened.get(&key) {
            return Ok(opened.clone());
        }
        let Context {
            machine,
            client,
            scope,
            ..
        } = self.context;
        let (volume, source, commit): (Arc<dyn SourceTree>, _, _) = match key.0.clone() {
            Source::Git {
                url,
                revision,
                path,
            } => {
                let address = registries::address(machine, &url, base)?;
                let repository =
                    git::Repository::fetch(client, &address, commit.or(revision.as_deref()))?;
                let url = if address.path().is_some() {
                    url
                } else {
                    address.to_string()
                };
                let commit = Some(repository.commit());
                (
                    Arc::new(repository),
                    Source::Git {
                        url,
                        revision,
                        path,
                    },
                    commit,
                )
            }
            Source::Dir { location } => {
                let path = machine.expand(&location, base);
                let location = relative(&path, &scope.folder);
                (
                    Arc::new(folder::Folder::open(&path)?),
                    Source::Dir { location },
                    None,
                )
            }
            Source::Zip { location, path } => {
                let (bytes, location) = match spec::web_url(&location) {
                    Some(url) => {
                        let bytes = client.download(&url, limits::ZIPPED_BYTES)?;
                        let url = spec::without_credentials(url);
                        let missing =
                            Error::new(Code::NotFound, format!("there is no zip at {url}"));
                        (bytes.ok_or(missing.hint("check the address"))?, url)
                    }
                    None => {
                        let file = machine.expand(&location, base);
                        let bytes =
                            crate::system::text::read_start(&file, limits::ZIPPED_BYTES + 1)?;
                        (bytes, relative(&file, &scope.folder))
                    }
                };
                let volume = zip::Zip::open(bytes, &location).map_err(|e| e.context(&location))?;
                (Arc::new(volume), Source::Zip { location, path }, None)
            }
            Source::Site { url } => {
                let (site, url) = site::Site::open(client, &url)?;
                (Arc::new(site), Source::Site { url }, None)
            }
        };
        let opened = Opened {
            volume,
            source,
            commit,
        };
        self.opened.insert(
            (opened.source.clone(), opened.commit.clone()),
            opened.clone(),
        );
        self.opened.insert(key, opened.clone());
        Ok(opened)
    }

    /// The skills at a place that the user typed, limited to `names` unless that is empty.
    pub(crate) fn find(&mut self, source: &Source, names: &[String]) -> Result<Vec<Package>> {
        let Context {
            machine, client, ..
        } = self.context;
        let mut source = match source {
            Source::Dir { location } => Spec::folder(location, &machine.cwd),
            other => other.clone(),
        };
        let opened = loop {
            let error = match self.open(&source, &machine.cwd, None) {
                Ok(opened) => break opened,
                Err(error) => error,
            };
            source = match spec::other_reading(&source, error.said().code) {
                Some(site @ Source::Site { .. }) => match self.open(&site, &machine.cwd, None) {
                    Err(other) if other.said().code != Code::BadRegistry => return Err(error),
                    other => break other?,
                },
                Some(other) => other,
                None => return Err(spec::advise(error, &source, &machine.cwd)),
            };
        };
        let opened = opened.downloaded(client, names)?;
        let (folders, notes) = tree::discover(&*opened.volume, source.path().unwrap_or_default())?;
        notes
            .into_iter()
            .for_each(|note| client.note(Note::plain(note)));
        if folders.is_empty() {
            return Err(Error::new(
                Code::NotFound,
                format!("there is no skill in {}", opened.source),
            )
            .hint(
                "a skill is a folder with a SKILL.md; for a bare repository, give a file:// URL",
            ));
        }
        package::describe_all(&opened, &folders)
    }

    /// The skills at a path or address that was typed for `pack`, `publish` or `check`.
    pub(crate) fn find_typed(&mut self, text: &str, names: &[String]) -> Result<Vec<Package>> {
        match Spec::parse_source(text, &self.context.machine.cwd)? {
            (source, None) => self.find(&source, names),
            (source, Some(skill)) => select(self.find(&source, &[])?, &[skill]),
        }
    }

    /// The one skill that a manifest entry means.
    pub(crate) fn get(
        &mut self,
        name: &Name,
        source: &Source,
        commit: Option<&str>,
    ) -> Result<Package> {
        let opened = self.open(source, &self.context.scope.folder, commit)?;
        let opened = opened.downloaded(self.context.client, &[name.to_string()])?;
        let (folders, _) = tree::discover(&*opened.volume, source.path().unwrap_or_default())?;
        let mut found = package::describe_all(&opened, &folders)?;
        if found.len() > 1 {
            found = select(found, &[name.to_string()])?;
        }
        found.pop().ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("{source} has no skill where `{name}` should be"),
            )
            .hint("mend its entry in the manifest, or `skillpkg remove` it")
        })
    }

    /// The archive of a locked skill, from the cache or else from its source.
    pub(crate) fn archive(&mut self, pin: &Pin) -> Result<VerifiedArchive> {
        let cache = self.context.client.cache();
        let load = || cache.load_packed(&pin.tree);
        if let (None, Locked::Source { source, commit }) = (load(), &pin.from) {
            let packed = self.get(&pin.name, source, commit.as_deref())?.pack()?;
            if packed.files.tree() != pin.tree {
                let message = format!("{source} no longer holds the `{}` that is locked", pin.name);
                return Err(Error::new(Code::DigestMismatch, message).hint(format!(
                    "if the change is meant, run `skillpkg update {}`",
                    pin.name
                )));
            }
            cache.store_packed(&pin.tree, &packed.bytes)?;
        }
        load().ok_or_else(|| Error::new(Code::Io, format!("{pin} vanished from the cache")))
    }
}

impl Opened {
    /// A site only lists its skills, so those that are wanted have yet to be downloaded.
    fn downloaded(mut self, client: &crate::Client, names: &[String]) -> Result<Self> {
        if let Some(volume) = self.volume.download(client, names)? {
            self.volume = volume;
        }
        Ok(self)
    }
}

/// Those of `packages` that `names` mean, by name or by folder. `*` means all.
pub(crate) fn select(packages: Vec<Package>, names: &[String]) -> Result<Vec<Package>> {
    let means = |name: &String, package: &Package| {
        let folder = package.folder.rsplit('/').next().unwrap_or_default();
        let by_name =
            |package: &Package| package.label().replace('_', "-") == name.replace('_', "-");
        let otherwise = [Some(folder), package.skill.head.name.as_deref()].contains(&Some(name));
        name == "*" || by_name(package) || (otherwise && !packages.iter().any(by_name))
    };
    if let Some(name) = names
        .iter()
        .find(|name| !packages.iter().any(|p| means(name, p)))
    {
        let error = Error::new(Code::NotFound, format!("the source has no skill `{name}`"));
        return Err(
            suggest(error, name, packages.iter().map(Package::label)).hint(format!(
                "it has {}",
                some_of(packages.iter().map(Package::label))
            )),
        );
    }
    let chosen = packages
        .iter()
        .filter(|package| names.iter().any(|name| means(name, package)));
    Ok(chosen.cloned().collect())
}

/// Keeps one skill of each name: the one nearest the top, outside dot-folders if possible.
/// Collections often hold a copy for each agent. It gives notes on those that differ.
pub(crate) fn one_of_each(packages: Vec<Package>) -> (Vec<Package>, Vec<(Package, String)>) {
    let mut packages = packages;
    packages.sort_by_key(|p| {
        let misnamed = p.folder.rsplit('/').next() != Some(&p.label());
        (
            p.label().replace('_', "-"),
            p.folder.starts_with('.'),
            misnamed,
            p.folder.matches('/').count(),
        )
    });
    let (mut kept, mut differing) = (Vec::<Package>::new(), Vec::new());
    for package in packages {
        match kept
            .last()
            .filter(|first| first.skill.name.is_some() && first.skill.name == package.skill.name)
        {
            Some(first) if first.tree().ok() == package.tree().ok() => {}
            Some(first) => {
                let why = format!(
                    "{} has the name `{}` too, with other content",
                    first.place(),
                    first.label()
                );
                differing.push((package, why));
            }
            None => kept.push(package),
        }
    }
    (kept, differing)
}
