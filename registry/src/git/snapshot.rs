//! One commit of a repository of skills, read without checking it out.

use gix::ObjectId;
use skillpkg_index_format::limits;
use tempfile::TempDir;

use super::{Depth, Repo, fetch};
use crate::error::GitError;
use crate::{Address, Client, Error, ErrorKind, Result};

const TIP: &str = "refs/skillpkg/snapshot";
/// Trees can share subtrees, so a tiny repository can spell out any number of paths.
const MAX_ENTRIES: usize = 1_000_000;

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
        let folder = scratch.path().to_owned();
        let get = |refspec: String, depth| fetch(client, address, &folder, &[refspec], depth);
        let is_hex = revision.len() >= 7 && revision.bytes().all(|b| b.is_ascii_hexdigit());
        let commit = match get(format!("+{revision}:{TIP}"), Depth::Tip) {
            Ok(()) => Repo::open(&folder)?.tip(TIP)?,
            // A short id, or a server that serves only what its refs name.
            Err(error) if error.kind() == ErrorKind::NotFound && is_hex => {
                get(
                    "+refs/heads/*:refs/all/heads/*".to_owned(),
                    Depth::Everything,
                )?;
                get("+refs/tags/*:refs/all/tags/*".to_owned(), Depth::Everything).ok();
                let repo = Repo::open(&folder)?;
                let prefix = gix::hash::Prefix::from_hex(revision).map_err(|_| missing())?;
                let found = repo.gix.objects.lookup_prefix(prefix, None).ok().flatten();
                found.and_then(|found| found.ok())
            }
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let repo = Repo::open(&folder)?.gix.into_sync();
        Ok(Self {
            repo,
            commit: commit.ok_or_else(missing)?,
            _scratch: scratch,
        })
    }

    pub fn commit(&self) -> String {
        self.commit.to_string()
    }

    /// Everything in the commit but folders.
    pub fn entries(&self) -> Result<Vec<SnapshotEntry>> {
        let repo = Repo::from(&self.repo);
        let (mut found, mut seen) = (Vec::new(), 0);
        let mut folders = vec![(String::new(), repo.tree_of(self.commit)?)];
        while let Some((prefix, tree)) = folders.pop() {
            for (name, mode, id) in repo.entries(tree)? {
                let path = format!("{prefix}{name}");
                seen += 1;
                if seen > MAX_ENTRIES || path.len() > 4096 {
                    return Err(GitError::TooManyFiles { limit: MAX_ENTRIES }.into());
                } else if mode.is_tree() {
                    folders.push((path + "/", id));
                } else {
                    let (executable, link) = (mode.is_executable(), mode.is_link());
                    let submodule = mode.is_commit();
                    found.push(SnapshotEntry {
                        path,
                        executable,
                        link,
                        submodule,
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
        Repo::from(&self.repo).blob(entry.id, limits::UNPACKED_BYTES)
    }
}
