//! The archive cache. Anything in it may be damaged or deleted at any time, so each archive is
//! checked as it is loaded.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fs_err as fs;
use skillpkg_index_format::archive::Archive;
use skillpkg_index_format::{Digest, layout, limits};
use tempfile::TempDir;

use crate::disk::Lock;
use crate::error::ArchiveError;
use crate::{Address, Client, Result, disk};

/// An archive whose bytes have the digest that was asked for. Only this crate makes one.
pub struct VerifiedArchive(Vec<u8>);

impl VerifiedArchive {
    pub(crate) fn new(sha256: &Digest, bytes: Vec<u8>) -> Result<Self> {
        verify(sha256, &bytes, None)?;
        Ok(Self(bytes))
    }

    pub fn open(&self) -> Result<Archive<'_>> {
        Ok(Archive::open(&self.0)?)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

#[derive(Clone, Copy)]
pub struct Cache<'a>(&'a Path);

impl<'a> Cache<'a> {
    pub(crate) fn new(folder: &'a Path) -> Self {
        Self(folder)
    }

    fn archive_path(self, sha256: &Digest) -> PathBuf {
        self.0.join(layout::archive_path(sha256))
    }

    fn tree_path(self, tree: &Digest) -> PathBuf {
        self.0.join("trees").join(tree.to_string())
    }

    /// Whether a file of the right size is there. Only [`Cache::load`] checks its bytes.
    pub fn has(self, sha256: &Digest, size: u64) -> bool {
        std::fs::metadata(self.archive_path(sha256)).is_ok_and(|file| file.len() == size)
    }

    /// The archive with this digest. A damaged one is dropped, so it will be fetched again.
    pub fn load(self, sha256: &Digest) -> Option<VerifiedArchive> {
        let path = self.archive_path(sha256);
        let file = std::fs::File::open(&path).ok()?;
        let size = file.metadata().ok()?.len().min(limits::ZIPPED_BYTES);
        let mut bytes = Vec::with_capacity(size as usize + 1);
        if file.take(size).read_to_end(&mut bytes).is_err() || Digest::of(&bytes) != *sha256 {
            disk::remove(&path).ok();
            return None;
        }
        Some(VerifiedArchive(bytes))
    }

    /// Keeps a download, if it has the digest that it should.
    pub(crate) fn store(self, sha256: &Digest, bytes: &[u8], from: &Address) -> Result<()> {
        verify(sha256, bytes, Some(from))?;
        Ok(disk::replace(&self.archive_path(sha256), bytes)?)
    }

    /// Keeps an archive that was packed here, to be found again by its `tree`.
    pub fn store_packed(self, tree: &Digest, bytes: &[u8]) -> Result<()> {
        let sha256 = Digest::of(bytes);
        if !self.has(&sha256, bytes.len() as u64) || self.load(&sha256).is_none() {
            disk::replace(&self.archive_path(&sha256), bytes)?;
        }
        Ok(disk::replace(
            &self.tree_path(tree),
            sha256.to_string().as_bytes(),
        )?)
    }

    /// The archive last stored for `tree`. Whoever unpacks it must still compare the tree.
    pub fn load_packed(self, tree: &Digest) -> Option<VerifiedArchive> {
        self.load(
            &std::fs::read_to_string(self.tree_path(tree))
                .ok()?
                .parse()
                .ok()?,
        )
    }

    /// A folder for this run's work. Those that killed runs left over a day ago are swept away.
    pub fn scratch(self) -> Result<TempDir> {
        let folder = self.0.join("tmp");
        fs::create_dir_all(&folder)?;
        let stale = SystemTime::now() - Duration::from_secs(24 * 3600);
        for entry in fs::read_dir(&folder)?.flatten() {
            if entry
                .metadata()
                .and_then(|found| found.modified())
                .is_ok_and(|time| time < stale)
            {
                disk::remove(&entry.path()).ok();
            }
        }
        Ok(tempfile::tempdir_in(folder)?)
    }
}

impl Client {
    /// Keeps the cache from being cleaned. Where its lock cannot be made, a command that needs the
    /// cache will say why.
    pub fn use_cache(&self) -> Result<Option<Lock>> {
        match Lock::share(self, &self.cache_lock(), "the cache") {
            Err(error) if error.io_kind().is_some() => Ok(None),
            other => other.map(Some),
        }
    }

    /// Waits until no other process is using the cache.
    pub fn lock_cache(&self) -> Result<Lock> {
        Lock::acquire(self, &self.cache_lock(), "the cache")
    }

    fn cache_lock(&self) -> PathBuf {
        self.settings.cache_dir.join("lock")
    }
}

/// `from` is the registry that sent the bytes, if one did.
pub(crate) fn verify(sha256: &Digest, bytes: &[u8], from: Option<&Address>) -> Result<()> {
    let found = Digest::of(bytes);
    if found != *sha256 {
        return Err(ArchiveError::WrongDigest {
            address: from.cloned(),
            expected: *sha256,
            found,
        }
        .into());
    }
    Ok(())
}
