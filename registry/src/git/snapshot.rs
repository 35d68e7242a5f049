//! One commit of a repository of skills, read without checking it out.

use std::path::Path;

use gix::ObjectId;
use skillpkg_index_format::limits;
use tempfile::TempDir;

use super::{Depth, Repo, TreeEntry, fetch};
use crate::error::GitError;
use crate::{Address, Client, Error, ErrorKind, Result};

const TIP: &str = "refs/skillpkg/snapshot";
/// Trees can share subtrees, so a tiny repository can spell out any number of paths.
const MAX_ENTRIES: usize = 1_000_000;
const MAX_PATH_BYTES: usize = 4096;

pub struct Snapshot {
    repo: gix::ThreadSafeRepository,
    commit: ObjectId,
    _scratch: TempDir,
}

pub struct SnapshotEntry {
    pub path: String,
    pub executable: bool,
    pub link: bool,
    /// Another repository's commit stands here.
    pub submodule: bool,
    id: ObjectId,
}

impl Snapshot {
    /// Gets `revision` (a branch, tag or commit), or else the default branch.
    pub fn fetch(client: &Client, address: &Address, revision: Option<&str>) -> Result<Self> {
        let revision = revision.unwrap_or("HEAD");
        let missing = || {
            Error::from(GitError::NoSuchRevision {
                address: address.clone(),
                revision: revision.to_owned(),
            })
        };
        if gix::validate::reference::name_partial(revision.into()).is_err() {
            return Err(missing());
        }
        let scratch = client.cache().scratch()?;
        let folder = scratch.path();
        let refspec = format!("+{revision}:{TIP}");
        let commit = match fetch(client, address, folder, &[refspec], Depth::Tip) {
            Ok(()) => Repo::open(folder)?.tip(TIP)?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if is_commit_id(revision) => find_in_history(client, address, folder, revision)?,
            Err(_) => None,
        };
        let repo = Repo::open(folder)?.gix.into_sync();
        Ok(Self {
            repo,
            commit: commit.ok_or_else(missing)?,
            _scratch: scratch,
        })
    }

    pub fn commit(&self) -> String {
        self.commit.to_string()
    }

    /// When the commit was made, in seconds since 1970.
    pub fn time(&self) -> Option<i64> {
        let repo = self.repo.to_thread_local();
        Some(repo.find_commit(self.commit).ok()?.time().ok()?.seconds)
    }

    /// Everything in the commit but folders.
    pub fn entries(&self) -> Result<Vec<SnapshotEntry>> {
        let repo = Repo::from(&self.repo);
        let mut found = Vec::new();
        let mut seen = 0;
        let mut folders = vec![(String::new(), repo.tree_of(self.commit)?)];
        while let Some((prefix, tree)) = folders.pop() {
            for TreeEntry { name, mode, id } in repo.entries(tree)? {
                let path = format!("{prefix}{name}");
                seen += 1;
                if path.len() > MAX_PATH_BYTES {
                    return Err(GitError::PathTooLong {
                        limit: MAX_PATH_BYTES,
                    }
                    .into());
                }
                if seen > MAX_ENTRIES {
                    return Err(GitError::TooManyFiles { limit: MAX_ENTRIES }.into());
                }
                if mode.is_tree() {
                    folders.push((path + "/", id));
                } else {
                    found.push(SnapshotEntry {
                        path,
                        executable: mode.is_executable(),
                        link: mode.is_link(),
                        submodule: mode.is_commit(),
                        id,
                    });
                }
            }
        }
        Ok(found)
    }

    pub fn size(&self, entry: &SnapshotEntry) -> Result<u64> {
        Repo::from(&self.repo).size(entry.id)
    }

    pub fn read(&self, entry: &SnapshotEntry) -> Result<Vec<u8>> {
        Repo::from(&self.repo).blob(entry.id, &entry.path, limits::UNPACKED_BYTES)
    }
}

fn is_commit_id(revision: &str) -> bool {
    revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Fetches every branch and tag, and looks for the commit `id` in them. A short id needs this, and
/// so does a server that serves only what its refs name.
fn find_in_history(
    client: &Client,
    address: &Address,
    folder: &Path,
    id: &str,
) -> Result<Option<ObjectId>> {
    let fetch_all = |kind: &str| {
        let refspec = format!("+refs/{kind}/*:refs/all/{kind}/*");
        fetch(client, address, folder, &[refspec], Depth::Everything)
    };
    fetch_all("heads")?;
    // The commit may be on a branch, so the tags are not required.
    if let Err(error) = fetch_all("tags") {
        client
            .progress
            .detail(&format!("going on without tags, because: {error}"));
    }
    let Ok(prefix) = gix::hash::Prefix::from_hex(id) else {
        return Ok(None);
    };
    match Repo::open(folder)?.gix.objects.lookup_prefix(prefix, None) {
        Ok(Some(Ok(commit))) => Ok(Some(commit)),
        // No object that can be read starts with these digits, or several do.
        _ => Ok(None),
    }
}
