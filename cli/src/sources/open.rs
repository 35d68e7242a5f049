//! Opening a source: fetching a repository, reading an archive, or finding a folder.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::limits;
use skillpkg_registry::{Client, ErrorKind, Remote};

use super::errors::{ArchiveFault, SourceError};
use super::folder::{Folder, LineEndings};
use super::git::Repository;
use super::licenses::KnownTerms;
use super::site::{self, Site};
use super::spec::{self, web_url, without_credentials};
use super::tree::{Needed, SourceTree, is_within};
use super::{Sources, Typed, archive, discovery, registries};
use crate::project::Context;
use crate::project::manifest::Source;
use crate::system::paths::{portable, relative};
use crate::system::text::read_start;
use crate::system::{Diagnostics, Error};

#[derive(Clone)]
pub(super) struct Opened {
    pub tree: Arc<dyn SourceTree>,
    /// As the scope's manifest would record it.
    pub source: Source,
    pub commit: Option<String>,
    pub purpose: Purpose,
    /// Finding that out takes a search of the whole tree.
    only_skill: Arc<OnceLock<Option<String>>>,
    pub terms: Arc<KnownTerms>,
    /// Why each entry of a site that is missing from `tree` could not be downloaded.
    pub failed_downloads: Vec<Error>,
}

/// What the skills of a source are wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To list them, or to read one file. So no file is downloaded before it is asked for.
    Look,
    Install,
    /// ClawHub's ignore file counts too. If it did for an install, existing pins would not restore.
    Release,
}

impl Opened {
    pub(super) fn new(tree: Arc<dyn SourceTree>, source: Source, purpose: Purpose) -> Self {
        Self {
            commit: tree.commit(),
            tree,
            source,
            purpose,
            only_skill: Arc::default(),
            terms: Arc::default(),
            failed_downloads: Vec::new(),
        }
    }

    /// The skill under `folder` that holds all others there, if one does.
    pub(super) fn only_skill_in(&self, folder: &str) -> Option<String> {
        let find = || {
            let discarded = &mut Diagnostics::default();
            let folders = discovery::skill_folders(&*self.tree, folder, discarded).ok()?;
            let first = folders.first()?;
            if folders.iter().all(|it| is_within(it, first)) {
                return Some(first.clone());
            }
            None
        };
        if folder.is_empty() {
            return self.only_skill.get_or_init(find).clone();
        }
        find()
    }
}

/// What an opened source is kept under. Its spelling is the manifest's and never the user's, since
/// `./draft` is another folder wherever it is typed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    source: Source,
    commit: Option<String>,
}

/// What this run knows of the repository at one address.
#[derive(Default)]
pub(super) struct Server {
    /// The connection that a ref was asked for on, which the next fetch takes over.
    remote: Option<Remote>,
    tips: BTreeMap<Option<String>, Option<String>>,
    /// Why it cannot be reached. Each of its skills would otherwise wait for it again.
    failure: Option<skillpkg_registry::Error>,
}

impl Sources<'_> {
    /// Opens the source of a manifest entry or a pin; a git one at `commit`, if given.
    pub(super) fn open_entry(
        &mut self,
        source: &Source,
        commit: Option<&str>,
        needed: Needed,
    ) -> Result<Opened, SourceError> {
        let Context { client, scope, .. } = self.context;
        let mut opened = self.unless_unreachable(source, |this| {
            this.open(client, source, &scope.folder, commit)
        })?;
        let mut diagnostics = Diagnostics::default();
        if let Some(downloaded) = opened.tree.download(client, needed, &mut diagnostics)? {
            opened.tree = downloaded;
            opened.failed_downloads = diagnostics.problems().to_vec();
        }
        Ok(opened)
    }

    /// The commit that the branch or tag of a git source is at, if it has that ref.
    pub(super) fn tip(&mut self, source: &Source) -> Result<Option<String>, SourceError> {
        let Source::Git { url, revision, .. } = source else {
            return Ok(None);
        };
        let Context { client, scope, .. } = self.context;
        self.unless_unreachable(source, |this| {
            if let Some(tip) = this.server(url).tips.get(revision) {
                return Ok(tip.clone());
            }
            let mut remote = this.remote(client, url, &scope.folder)?;
            let tip = remote.tip(revision.as_deref())?;
            let server = this.server(url);
            server.tips.insert(revision.clone(), tip.clone());
            server.remote = Some(remote);
            Ok(tip)
        })
    }

    fn server(&mut self, url: &str) -> &mut Server {
        self.servers.entry(url.to_owned()).or_default()
    }

    fn unless_unreachable<T>(
        &mut self,
        source: &Source,
        ask: impl FnOnce(&mut Self) -> Result<T, SourceError>,
    ) -> Result<T, SourceError> {
        let (Source::Git { url, .. } | Source::Site { url } | Source::Zip { location: url, .. }) =
            source
        else {
            return ask(self);
        };
        if let Some(failure) = &self.server(url).failure {
            return Err(failure.clone().into());
        }
        let answer = ask(self);
        if let Err(SourceError::Remote(failure)) = &answer
            && matches!(failure.kind(), ErrorKind::Network | ErrorKind::Credentials)
        {
            self.server(url).failure = Some(failure.clone());
        }
        answer
    }

    fn remote(&mut self, client: &Client, url: &str, base: &Path) -> Result<Remote, SourceError> {
        if let Some(remote) = self.server(url).remote.take() {
            return Ok(remote);
        }
        let address = self.context.machine.address(url, base)?;
        Ok(Remote::new(client, address)?)
    }

    /// Opens a source whose relative paths start at `base`.
    fn open(
        &mut self,
        client: &Client,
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
        let machine = self.context.machine;
        let tree: Arc<dyn SourceTree> = match source {
            Source::Git { url, revision, .. } => {
                let name = machine.address(url, base)?.stem();
                let remote = self.remote(client, url, base)?;
                Arc::new(Repository::open(
                    remote,
                    name,
                    commit.or(revision.as_deref()),
                )?)
            }
            Source::Dir { location } => {
                let folder = machine.expand(location, base);
                Arc::new(Folder::open(&folder, LineEndings::AsCommitted)?)
            }
            Source::Zip { location, .. } => open_file(self.context, location, base)?,
            Source::Site { url } => Arc::new(Site::open(client, url)?),
        };
        let opened = Opened::new(tree, key.source.clone(), self.purpose);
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
    pub(super) fn open_typed(&mut self, typed: &Typed) -> Result<(Opened, Source), SourceError> {
        if let Some(known) = self.typed.get(&typed.text) {
            return Ok(known.clone());
        }
        let Context {
            machine, client, ..
        } = self.context;
        let readings = typed.readings_on(machine);
        // A host asks for a password for a repository that it does not have, too.
        let repositories = readings
            .iter()
            .filter(|it| matches!(it, Source::Git { .. }));
        let mut found = None;
        if repositories.count() > 1 && client.settings.interactive {
            found = self.open_any(&client.without_prompts(), &readings).ok();
        }
        let found = match found {
            Some(found) => found,
            None => self
                .open_any(client, &readings)
                .map_err(|error| with_local_hint(error, &readings[0], &machine.cwd))?,
        };
        self.typed.insert(typed.text.clone(), found.clone());
        Ok(found)
    }

    /// If all fail, the error is the first's, unless a later one found something and refused it.
    fn open_any(
        &mut self,
        client: &Client,
        readings: &[Source],
    ) -> Result<(Opened, Source), SourceError> {
        let mut error = match self.open_trying_longer_branches(client, &readings[0]) {
            Ok(found) => return Ok(found),
            Err(error) => error,
        };
        let mut is_no_site = false;
        for reading in &readings[1..] {
            // That server would be just as silent if it were asked for something else.
            if matches!(&error, SourceError::Remote(cause) if cause.is_timeout()) {
                break;
            }
            match self.open_trying_longer_branches(client, reading) {
                Ok(found) => return Ok(found),
                Err(later) if later.is_about_content() => {
                    (error, is_no_site) = (later, false);
                }
                // A server may say in plain text that it wants a login.
                Err(later @ SourceError::UnknownFile { .. }) if !error.is_about_login() => {
                    return Err(later);
                }
                Err(SourceError::NoSiteIndex) => is_no_site = true,
                Err(_) => {}
            }
        }
        if is_no_site && !error.is_about_login() {
            return Err(SourceError::NothingAtAddress(error.into()));
        }
        Err(error)
    }

    /// If a page's branch is missing, it tries that with more and more of the path.
    fn open_trying_longer_branches(
        &mut self,
        client: &Client,
        source: &Source,
    ) -> Result<(Opened, Source), SourceError> {
        let cwd = &self.context.machine.cwd;
        let mut first_error = None;
        let mut source = source.clone();
        loop {
            let error = match self.open(client, &source, cwd, None) {
                Ok(opened) => return Ok((opened, source)),
                Err(error) => error,
            };
            if !error.is_missing_on_server() {
                return Err(error);
            }
            let error = first_error.take().unwrap_or(error);
            match spec::with_longer_branch(&source) {
                Some(longer) => source = longer,
                None => return Err(error),
            }
            first_error = Some(error);
        }
    }
}

/// `source` without credentials or a skill's folder, and with its paths from the scope's folder.
fn as_recorded(context: Context, source: &Source, base: &Path) -> Result<Source, SourceError> {
    let Context { machine, scope, .. } = context;
    let from_scope = |path: &str| scope.path_to(machine.expand(path, base));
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
            let address = machine.address(url, base)?;
            let read_by_scope = machine.address(url, &scope.folder)?;
            // A path keeps its spelling if that means the same in the manifest.
            if address.path().is_none() || address.path() != read_by_scope.path() {
                *url = registries::spell(&address, url, scope);
            } else {
                *url = portable(Path::new(url));
            }
        }
    }
    Ok(recorded)
}

fn open_file(
    context: Context,
    location: &str,
    base: &Path,
) -> Result<Arc<dyn SourceTree>, SourceError> {
    let client = context.client;
    let Some(url) = web_url(location) else {
        let file = context.machine.expand(location, base);
        if !file.try_exists()? {
            let location = context.machine.show(&file);
            return Err(SourceError::NoFileAt { location });
        }
        let bytes = read_start(&file, limits::ZIPPED_BYTES + 1)?;
        return archive::open(client, bytes, &relative(&file, &context.scope.folder));
    };
    let found = client.download(&url, limits::ZIPPED_BYTES);
    let location = without_credentials(url);
    match found {
        Ok(Some(found)) => archive::open(client, found.bytes, &location),
        Ok(None) => Err(SourceError::NoFileAt { location }),
        Err(error) if error.is_too_large() => Err(SourceError::BadArchive {
            location,
            kind: "archive",
            fault: ArchiveFault::Rule(Problem::TooLargeZipped),
        }),
        Err(error) => Err(error.into()),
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
