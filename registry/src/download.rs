//! Getting archives from a registry into the cache.

use std::path::Path;

use gix::ObjectId;
use rayon::prelude::*;
use skillpkg_index_format::layout::{self, ARCHIVES_BRANCH};
use skillpkg_index_format::{Release, limits};

use crate::address::Kind;
use crate::error::ArchiveError;
use crate::git::{self, Depth, Repo};
use crate::http::Reply;
use crate::object_store::Store;
use crate::parallel::InFlight;
use crate::{Error, Registry, Result, VerifiedArchive, Warning, cache};

/// Larger archives are downloaded one at a time, to bound the memory in use.
const PARALLEL_ARCHIVE_BYTES: u64 = 4 << 20;
/// How many archives a copy of a whole registry fetches at once.
const COPY_BATCH: usize = 2000;

impl Registry<'_> {
    /// Downloads those of `releases` that the cache lacks. From git that is one request.
    pub fn download(&self, releases: &[&Release]) -> Result<Option<Warning>> {
        let cache = self.client.cache();
        let missing = releases
            .iter()
            .filter(|release| !cache.has(&release.sha256, release.size));
        let missing: Vec<&Release> = missing.copied().collect();
        self.each_archive(&missing, |release, bytes| {
            cache
                .store(&release.sha256, &bytes?, &self.address)
                .map_err(|error| error.in_release(release))
        })
    }

    /// One release's archive, from the cache if it is whole there.
    pub fn archive(&self, release: &Release) -> Result<VerifiedArchive> {
        let load = || self.client.cache().load(&release.sha256);
        if let Some(archive) = load() {
            return Ok(archive);
        }
        self.download(&[release])?;
        load().ok_or_else(|| {
            ArchiveError::RemovedFromCache {
                release: release.into(),
            }
            .into()
        })
    }

    /// Fetches any number of archives past the cache, and hands each to `take` once it is verified.
    pub(crate) fn copy_archives(
        &self,
        releases: &[&Release],
        take: impl Fn(&Release, &[u8]) -> Result<()> + Sync,
    ) -> Result<()> {
        for batch in releases.chunks(COPY_BATCH) {
            self.each_archive(batch, |release, bytes| {
                let bytes = bytes?;
                cache::verify(&release.sha256, &bytes, Some(&self.address))
                    .map_err(|error| error.in_release(release))?;
                take(release, &bytes)
            })?;
        }
        Ok(())
    }

    /// Fetches archives past the cache, and hands each, or the reason for its absence, to `take`.
    pub(crate) fn each_archive(
        &self,
        releases: &[&Release],
        take: impl Fn(&Release, Result<Vec<u8>>) -> Result<()> + Sync,
    ) -> Result<Option<Warning>> {
        let Some(&first) = releases.first() else {
            return Ok(None);
        };
        if self.client.settings.offline && self.is_remote() {
            return Err(ArchiveError::NotCachedOffline {
                release: first.into(),
            }
            .into());
        }
        let (too_large, releases): (Vec<&Release>, Vec<&Release>) = releases
            .iter()
            .partition(|release| release.size > limits::ZIPPED_BYTES);
        for release in too_large {
            let error = ArchiveError::TooLarge {
                release: release.into(),
            };
            take(release, Err(error.into()))?;
        }
        if releases.is_empty() {
            return Ok(None);
        }
        let take = |release: &Release, bytes: Result<Option<Vec<u8>>>| {
            let whole = bytes.and_then(|bytes| match bytes {
                Some(bytes) if bytes.len() as u64 == release.size => Ok(bytes),
                Some(_) => Err(self.wrong_size(release)),
                None => Err(self.missing(release)),
            });
            take(release, whole)
        };
        if let Some(config) = self.accepted.state()?.config.archives {
            let store = Store::new(self.client, &config)?;
            self.each_download(&releases, InFlight::MOST, |it| store.get(it), take)?;
            Ok(None)
        } else if let Kind::Sparse(base) = &self.address.kind {
            let get = |release: &Release| self.ask_for_archive(base, release);
            self.each_download(&releases, self.in_flight(), get, take)?;
            Ok(None)
        } else {
            self.each_blob(&releases, take)
        }
    }

    fn each_download(
        &self,
        releases: &[&Release],
        in_flight: InFlight,
        get: impl Fn(&Release) -> Result<Reply> + Sync,
        take: impl Fn(&Release, Result<Option<Vec<u8>>>) -> Result<()> + Sync,
    ) -> Result<()> {
        let task = self
            .client
            .progress
            .start("Downloading", releases.len() as u64);
        let download = |release: &&Release| {
            let bytes = get(release).map(|reply| match reply {
                Reply::Found { bytes, .. } => Some(bytes),
                Reply::Unchanged | Reply::Missing => None,
            });
            task.advance(1);
            take(release, bytes)
        };
        let (large, small): (Vec<_>, Vec<_>) = releases
            .iter()
            .partition(|release| release.size > PARALLEL_ARCHIVE_BYTES);
        in_flight.run(&small, download)?;
        large.iter().try_for_each(download)
    }

    fn each_blob(
        &self,
        releases: &[&Release],
        take: impl Fn(&Release, Result<Option<Vec<u8>>>) -> Result<()> + Sync,
    ) -> Result<Option<Warning>> {
        let scratch;
        let mut warning = None;
        let folder = match self.local_folder()? {
            Some(folder) => folder,
            None => {
                scratch = self.client.cache().scratch()?;
                warning = self.fetch_blobs(scratch.path(), releases)?;
                scratch.path().to_owned()
            }
        };
        let shared = Repo::open(&folder)?.share()?;
        releases
            .par_iter()
            .try_for_each(|release| take(release, self.read_blob(&Repo::from(&shared), release)))?;
        Ok(warning)
    }

    fn fetch_blobs(&self, into: &Path, releases: &[&Release]) -> Result<Option<Warning>> {
        let mut ids: Vec<ObjectId> = releases.iter().filter_map(|it| blob_id(it)).collect();
        ids.sort();
        ids.dedup();
        let largest_size = releases.iter().map(|it| it.size).max().unwrap_or(0);
        match git::fetch_objects(self.client, &self.address, into, &ids, largest_size) {
            Err(error) if error.may_refuse_single_objects() => {
                self.fetch_archives_branch(into)?;
                Ok(Some(Warning::FetchedAllArchives {
                    address: self.address.to_string(),
                }))
            }
            other => other.map(|()| None),
        }
    }

    /// Fetches every archive. A registry without the branch has none.
    pub(crate) fn fetch_archives_branch(&self, into: &Path) -> Result<()> {
        git::fetch_branch_if_present(
            self.client,
            &self.address,
            into,
            ARCHIVES_BRANCH,
            Depth::Everything,
        )?;
        Ok(())
    }

    fn read_blob(&self, repo: &Repo, release: &Release) -> Result<Option<Vec<u8>>> {
        let Some(id) = blob_id(release).filter(|id| repo.gix.has_object(id)) else {
            return Ok(None);
        };
        if repo.size(id)? != release.size {
            return Err(self.wrong_size(release));
        }
        let path = layout::archive_path(&release.sha256);
        Ok(Some(repo.blob(id, &path, release.size)?))
    }

    fn wrong_size(&self, release: &Release) -> Error {
        ArchiveError::WrongSize {
            address: self.address.clone(),
            release: release.into(),
            expected: release.size,
        }
        .into()
    }

    fn missing(&self, release: &Release) -> Error {
        ArchiveError::Missing {
            address: self.address.clone(),
            release: release.into(),
        }
        .into()
    }
}

/// The git object that holds a release's archive, if its line names a valid one.
pub(crate) fn blob_id(release: &Release) -> Option<ObjectId> {
    ObjectId::from_hex(release.blob.as_ref()?.as_bytes()).ok()
}
