//! Opening a source: fetching a repository, reading a zip, or finding a folder.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use skillpkg_index_format::limits;
use skillpkg_registry::ErrorKind;

use super::errors::SourceError;
use super::folder::Folder;
use super::git::Repository;
use super::site::{self, Site};
use super::spec::{self, web_url, without_credentials};
use super::tree::SourceTree;
use super::zip::Zip;
use super::{Sources, registries};
use crate::project::Context;
use crate::project::manifest::Source;
use crate::system::paths::relative;
use crate::system::text::read_start;

#[derive(Clone)]
pub(super) struct Opened {
    pub tree: Arc<dyn SourceTree>,
    /// As the scope's manifest would record it.
    pub source: Source,
    pub commit: Option<String>,
    /// Finding that out takes a search of the whole tree.
    pub has_one_skill: Arc<OnceLock<bool>>,
}

/// What an opened source is kept under. Its spelling is the manifest's and never the user's, since
/// `./draft` is another folder wherever it is typed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    source: Source,
    commit: Option<String>,
}

impl Sources<'_> {
    /// Opens a source whose relative paths start at `base`; a git one at `commit`, if given.
    pub(super) fn open(
        &mut self,
        source: &Source,
        base: &Path,
        commit: Option<&str>,
    ) -> Result<Opened, SourceError> {
        let key = Key {
            source: as_recorded(self.context, source, base)?,
            commit: commit.map(str::to_owned),
        };
        if let Some(opened) = self.opened.get(&key) {
            return Ok(opened.clone());
        }
        let tree = load(self.context, source, base, commit)?;
        let opened = Opened {
            source: key.source.clone(),
            commit: tree.commit(),
            has_one_skill: Arc::default(),
            tree,
        };
        // A pin will ask for it by its commit.
        let by_commit = Key {
            source: key.source.clone(),
            commit: opened.commit.clone(),
        };
        self.opened.insert(by_commit, opened.clone());
        self.opened.insert(key, opened.clone());
        Ok(opened)
    }

    /// Opens what the user typed, and returns the reading of it that worked.
    ///
    /// | git fails on | what is tried next |
    /// |---|---|
    /// | a page's address, for want of the branch | the branch with the path's first folder added |
    /// | a web address with no `.git`, branch or path | a site with well-known discovery |
    pub(super) fn open_typed(&mut self, typed: &Source) -> Result<(Opened, Source), SourceError> {
        let cwd = &self.context.machine.cwd;
        let mut source = match typed {
            Source::Dir { location } => spec::folder_source(location, cwd),
            other => other.clone(),
        };
        loop {
            let error = match self.open(&source, cwd, None) {
                Ok(opened) => return Ok((opened, source)),
                Err(error) => error,
            };
            // That server would be just as silent if it were asked for a site.
            if matches!(&error, SourceError::Remote(cause) if cause.is_timeout()) {
                return Err(error);
            }
            if let Some(site) = spec::as_site(&source) {
                return match self.open(&site, cwd, None) {
                    Ok(opened) => Ok((opened, site)),
                    Err(malformed @ SourceError::MalformedSite { .. }) => Err(malformed),
                    Err(SourceError::Remote(cause)) if cause.is_too_large() => Err(cause.into()),
                    Err(_no_site) => Err(with_local_hint(error, &source, cwd)),
                };
            }
            let is_not_found =
                matches!(&error, SourceError::Remote(cause) if cause.kind() == ErrorKind::NotFound);
            match spec::with_longer_branch(&source) {
                Some(longer) if is_not_found => source = longer,
                _ => return Err(with_local_hint(error, &source, cwd)),
            }
        }
    }
}

/// `source` without credentials or a skill's folder, and with its paths from the scope's folder.
fn as_recorded(context: Context, source: &Source, base: &Path) -> Result<Source, SourceError> {
    let Context { machine, scope, .. } = context;
    let from_scope = |path: &str| relative(&machine.expand(path, base), &scope.folder);
    let mut recorded = source.with_path(None);
    match &mut recorded {
        Source::Dir { location } => *location = from_scope(location),
        Source::Zip { location, .. } => {
            *location = match web_url(location) {
                Some(url) => without_credentials(url),
                None => from_scope(location),
            };
        }
        Source::Site { url } => *url = without_credentials(site::base_url(url)?),
        Source::Git { url, .. } => {
            let address = registries::address(machine, url, base)?;
            let read_by_scope = registries::address(machine, url, &scope.folder)?;
            // A path keeps its spelling if that means the same in the manifest.
            if address.path().is_none() || address.path() != read_by_scope.path() {
                *url = registries::spell(&address, scope);
            }
        }
    }
    Ok(recorded)
}

fn load(
    context: Context,
    source: &Source,
    base: &Path,
    commit: Option<&str>,
) -> Result<Arc<dyn SourceTree>, SourceError> {
    let Context {
        machine, client, ..
    } = context;
    Ok(match source {
        Source::Git { url, revision, .. } => {
            let address = registries::address(machine, url, base)?;
            let revision = commit.or(revision.as_deref());
            Arc::new(Repository::fetch(client, &address, revision)?)
        }
        Source::Dir { location } => Arc::new(Folder::open(&machine.expand(location, base))?),
        Source::Zip { location, .. } => Arc::new(load_zip(context, location, base)?),
        Source::Site { url } => Arc::new(Site::open(client, url)?),
    })
}

fn load_zip(context: Context, location: &str, base: &Path) -> Result<Zip, SourceError> {
    let Some(url) = web_url(location) else {
        let file = context.machine.expand(location, base);
        let bytes = read_start(&file, limits::ZIPPED_BYTES + 1)?;
        return Zip::open(bytes, &relative(&file, &context.scope.folder));
    };
    let bytes = context.client.download(&url, limits::ZIPPED_BYTES)?;
    let url = without_credentials(url);
    match bytes {
        Some(bytes) => Zip::open(bytes, &url),
        None => Err(SourceError::NoZipAt { url }),
    }
}

/// Adds a hint where the user may have meant something on this machine.
fn with_local_hint(error: SourceError, source: &Source, cwd: &Path) -> SourceError {
    match source {
        Source::Git { url, .. } => match url.strip_prefix("https://github.com/") {
            Some(folder) if cwd.join(folder).is_dir() => SourceError::MayMeanFolder {
                folder: folder.to_owned(),
                cause: error.into(),
            },
            _ => error,
        },
        Source::Dir { location } if location.contains('#') => {
            SourceError::MayMeanBranch(error.into())
        }
        _ => error,
    }
}
