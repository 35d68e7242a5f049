//! One commit of a repository of skills, read without checking it out. Its folders are fetched at
//! once, and its files when they are asked for.

use std::sync::{Mutex, PoisonError, RwLock};

use gix::ObjectId;
use skillpkg_index_format::limits;
use tempfile::TempDir;

use super::fetch::Files;
use super::{Remote, Repo, TreeEntry};
use crate::Result;
use crate::error::GitError;

/// Trees can share subtrees, so a tiny repository can spell out any number of paths.
const MAX_ENTRIES: usize = 1_000_000;
const MAX_PATH_BYTES: usize = 4096;
const MAX_FOLDER_BYTES: usize = 32 << 20;

pub struct Snapshot {
    remote: Mutex<Remote>,
    /// It is opened again after each fetch, since a handle has room for only so many new packs.
    repo: RwLock<gix::ThreadSafeRepository>,
    commit: ObjectId,
    scratch: TempDir,
}

pub struct SnapshotEntry {
    pub path: String,
    pub kind: EntryKind,
    id: ObjectId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Executable,
    Link,
    Folder,
    /// Another repository's commit stands here.
    Submodule,
}

impl SnapshotEntry {
    /// The id of its blob or tree, or of a submodule's commit.
    pub fn id(&self) -> String {
        self.id.to_string()
    }
}

impl Snapshot {
    /// Gets `revision` (a branch, tag or commit), or else the default branch.
    pub fn fetch(mut remote: Remote, revision: Option<&str>) -> Result<Self> {
        let scratch = remote.client().cache().scratch()?;
        let commit = remote.fetch_commit(scratch.path(), revision, Files::Later)?;
        Ok(Self {
            remote: Mutex::new(remote),
            repo: RwLock::new(Repo::open(scratch.path())?.share()?),
            commit,
            scratch,
        })
    }

    fn repo(&self) -> Repo {
        Repo::from(&*self.repo.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn commit(&self) -> String {
        self.commit.to_string()
    }

    /// When the commit was made, in seconds since 1970.
    pub fn time(&self) -> Option<i64> {
        let repo = self.repo().gix;
        Some(repo.find_commit(self.commit).ok()?.time().ok()?.seconds)
    }

    /// Everything in the commit. The first is its top, whose path is empty.
    pub fn entries(&self) -> Result<Vec<SnapshotEntry>> {
        let repo = self.repo();
        let top = repo.tree_of(self.commit)?;
        let mut found = vec![SnapshotEntry {
            path: String::new(),
            kind: EntryKind::Folder,
            id: top,
        }];
        let mut folders = vec![(String::new(), top)];
        let mut folder_bytes = 0;
        while let Some((prefix, tree)) = folders.pop() {
            folder_bytes += prefix.len();
            if folder_bytes > MAX_FOLDER_BYTES {
                let limit = MAX_FOLDER_BYTES;
                return Err(GitError::TooManyFolders { limit }.into());
            }
            for TreeEntry { name, mode, id } in repo.entries(tree)? {
                let path = format!("{prefix}{name}");
                if path.len() > MAX_PATH_BYTES {
                    let limit = MAX_PATH_BYTES;
                    return Err(GitError::PathTooLong { limit }.into());
                }
                if found.len() > MAX_ENTRIES {
                    return Err(GitError::TooManyFiles { limit: MAX_ENTRIES }.into());
                }
                let kind = kind_of(mode);
                if kind == EntryKind::Folder {
                    folders.push((format!("{path}/"), id));
                }
                found.push(SnapshotEntry { path, kind, id });
            }
        }
        Ok(found)
    }

    /// Downloads those of `files` that are not here yet, in one request. Only then can they be read.
    pub fn fetch_files(&self, files: &[&SnapshotEntry]) -> Result<()> {
        let mut remote = self.remote.lock().unwrap_or_else(PoisonError::into_inner);
        let mut repo = self.repo().gix;
        // Each miss would otherwise look for new packs.
        repo.objects.refresh_never();
        let mut ids: Vec<ObjectId> = files.iter().map(|file| file.id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|id| !repo.has_object(id));
        if ids.is_empty() {
            return Ok(());
        }
        remote.fetch_blobs(self.scratch.path(), self.commit, &ids)?;
        let reopened = Repo::open(self.scratch.path())?.share()?;
        *self.repo.write().unwrap_or_else(PoisonError::into_inner) = reopened;
        Ok(())
    }

    pub fn size(&self, entry: &SnapshotEntry) -> Result<u64> {
        self.repo().size(entry.id)
    }

    pub fn read(&self, entry: &SnapshotEntry) -> Result<Vec<u8>> {
        self.repo()
            .blob(entry.id, &entry.path, limits::UNPACKED_BYTES)
    }
}

fn kind_of(mode: gix::objs::tree::EntryMode) -> EntryKind {
    use gix::objs::tree::EntryKind as Git;
    match mode.kind() {
        Git::Blob => EntryKind::File,
        Git::BlobExecutable => EntryKind::Executable,
        Git::Link => EntryKind::Link,
        Git::Tree => EntryKind::Folder,
        Git::Commit => EntryKind::Submodule,
    }
}
