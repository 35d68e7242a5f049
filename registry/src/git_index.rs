//! Refreshing a git registry: fetch the index branch, then judge and accept what changed.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use jiff::Timestamp;
use rayon::prelude::*;
use skillpkg_index_format::Name;
use skillpkg_index_format::layout::{self, CONFIG_FILE, INDEX_BRANCH, SKILLS_FOLDER};

use crate::accepted::{self, INDEX_FILE_BYTES, Record, Shard};
use crate::disk::Lock;
use crate::error::IndexError;
use crate::git::{Repo, branch_ref};
use crate::mirror::Mirror;
use crate::{Error, ErrorKind, Registry, Result};

/// The index branch as it is now. Nobody else on this machine refreshes while it is held.
pub(crate) struct Tip {
    pub repo: Repo,
    pub commit: ObjectId,
    _lock: Lock,
}

impl Registry<'_> {
    /// Fetches the index and accepts it, unless it rewrites history and `accept` is false.
    pub(crate) fn refresh_git(&self, accept: bool) -> Result<Tip> {
        let lock = self.accepted.lock(self.client)?;
        let (repo, commit) = match self.local_folder()? {
            Some(folder) => {
                let repo =
                    Repo::open(&folder).map_err(|cause| IndexError::NoRepository { cause })?;
                self.accept_tip(repo, accept)?
            }
            None => self.refresh_through_mirror(accept)?,
        };
        Ok(Tip {
            repo,
            commit,
            _lock: lock,
        })
    }

    fn refresh_through_mirror(&self, accept: bool) -> Result<(Repo, ObjectId)> {
        let mirror = Mirror::new(self.client, &self.address);
        let explain = |error: Error| match error.kind() {
            ErrorKind::NotFound => self.no_index_branch(),
            _ => error,
        };
        let repo = mirror.update().map_err(explain)?;
        match self.accept_tip(repo, accept) {
            Err(error) if error.kind() == ErrorKind::Io && mirror.is_damaged() => {
                self.accept_tip(mirror.recreate().map_err(explain)?, accept)
            }
            result => result,
        }
    }

    fn accept_tip(&self, repo: Repo, accept: bool) -> Result<(Repo, ObjectId)> {
        let commit = repo
            .tip(&branch_ref(INDEX_BRANCH))?
            .ok_or_else(|| self.no_index_branch())?;
        self.accept(&repo, commit, accept)?;
        Ok((repo, commit))
    }

    fn no_index_branch(&self) -> Error {
        IndexError::NoIndexBranch {
            address: self.address.clone(),
        }
        .into()
    }

    fn accept(&self, repo: &Repo, commit: ObjectId, accept: bool) -> Result<()> {
        let top = repo.tree_of(commit)?;
        let config = repo
            .lookup(top, CONFIG_FILE)?
            .map(|id| repo.blob(id, 1 << 20))
            .transpose()?;
        let mut state = self.accepted.state()?;
        state.config = accepted::parse_config(&self.address, config.as_deref())?;

        let folders = repo
            .lookup(top, SKILLS_FOLDER)?
            .map(|id| repo.entries(id))
            .transpose()?;
        let is_shard = |name: &str| name.len() == 2 && name.bytes().all(|b| b.is_ascii_hexdigit());
        let trees: BTreeMap<String, ObjectId> = (folders.into_iter().flatten())
            .filter(|(name, mode, _)| mode.is_tree() && is_shard(name))
            .map(|(name, _, id)| (name, id))
            .collect();
        let changed: BTreeSet<String> = (0..=255_u8)
            .map(|byte| format!("{byte:02x}"))
            .filter(|shard| match trees.get(shard) {
                Some(id) if !accept && state.shards.get(shard) == Some(&id.to_string()) => {
                    !self.accepted.holds(shard)
                }
                Some(_) => true,
                None => self.accepted.holds(shard),
            })
            .collect();

        let shared = repo.gix.clone().into_sync();
        let judge = |shard: &String| {
            let old = if accept {
                Shard::new()
            } else {
                self.accepted.shard(shard)?
            };
            let new = read_shard(&Repo::from(&shared), shard, trees.get(shard), &old)?;
            Ok((
                accepted::rewrites(&old, &new),
                self.accepted.prepare(shard, &new)?,
            ))
        };
        let (rewrites, files): (Vec<_>, Vec<_>) = changed
            .par_iter()
            .map(judge)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .unzip();
        self.accepted.refuse(&rewrites.concat())?;
        files.into_iter().try_for_each(|file| file.commit())?;
        state.shards = trees
            .into_iter()
            .map(|(shard, id)| (shard, id.to_string()))
            .collect();
        state.refreshed = Some(Timestamp::now());
        self.accepted.save(state)
    }
}

/// Reads the files of one shard, taking those that have not changed from `old`.
fn read_shard(repo: &Repo, shard: &str, tree: Option<&ObjectId>, old: &Shard) -> Result<Shard> {
    let mut records = Shard::new();
    for (file, mode, id) in tree
        .map(|id| repo.entries(*id))
        .transpose()?
        .into_iter()
        .flatten()
    {
        let name = file
            .strip_suffix(".jsonl")
            .filter(|stem| mode.is_blob() && !stem.contains('_'));
        let Some(name) = name.and_then(|stem| stem.parse::<Name>().ok()) else {
            continue;
        };
        let stamp = id.to_string();
        let record = match old.get(&name) {
            Some(record) if record.stamp == stamp => record.clone(),
            _ if layout::shard(&name) != shard => continue,
            _ => Record {
                stamp,
                bytes: repo.blob(id, INDEX_FILE_BYTES)?,
            },
        };
        records.insert(name, record);
    }
    Ok(records)
}
