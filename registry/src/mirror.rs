//! Refreshing a git registry: fetch the index branch, then judge and accept what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gix::ObjectId;
use jiff::Timestamp;
use rayon::prelude::*;
use skillpkg_index_format::Name;
use skillpkg_index_format::layout::{self, CONFIG_FILE, INDEX_BRANCH, SKILLS_FOLDER};

use crate::accepted::{self, INDEX_FILE_BYTES, Record, Shard};
use crate::disk::{self, Lock};
use crate::git::{self, Depth, Repo, branch_ref};
use crate::{Code, Error, Registry, Result};

/// Each fetch adds a pack. Past this many the mirror starts afresh, which bounds its size.
const MAX_PACKS: usize = 64;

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
        let not_a_registry = || {
            let message = format!("{} has no branch `{INDEX_BRANCH}`", self.address);
            Error::new(Code::BadRegistry, message).hint(format!(
                "`skillpkg registry init {}` makes it a registry",
                self.address
            ))
        };
        let repo = match self.local_folder()? {
            Some(folder) => Repo::open(&folder).map_err(|error| {
                error.hint("check the path; `skillpkg registry init` makes a registry")
            })?,
            None => self.fetch_mirror().map_err(|error| match error.code {
                Code::NotFound => not_a_registry(),
                _ => error,
            })?,
        };
        let commit = repo
            .tip(&branch_ref(INDEX_BRANCH))?
            .ok_or_else(not_a_registry)?;
        match self.accept(&repo, commit, accept) {
            Ok(()) => Ok(Tip {
                repo,
                commit,
                _lock: lock,
            }),
            Err(error) if error.code == Code::Io && self.local_folder()?.is_none() => {
                // Objects are missing from a damaged mirror.
                disk::remove(&self.mirror_folder())?;
                let repo = self.fetch_mirror()?;
                let commit = repo
                    .tip(&branch_ref(INDEX_BRANCH))?
                    .ok_or_else(not_a_registry)?;
                self.accept(&repo, commit, accept).map(|()| Tip {
                    repo,
                    commit,
                    _lock: lock,
                })
            }
            Err(error) => Err(error),
        }
    }

    fn mirror_folder(&self) -> PathBuf {
        self.client
            .settings
            .cache_dir
            .join("mirrors")
            .join(self.address.slug())
    }

    fn fetch_mirror(&self) -> Result<Repo> {
        let (folder, branch) = (self.mirror_folder(), branch_ref(INDEX_BRANCH));
        let fetch = |depth| {
            git::fetch(
                self.client,
                &self.address,
                &folder,
                &[format!("+{branch}:{branch}")],
                depth,
            )?;
            Repo::open(&folder)
        };
        // The marker outlives a fetch only if that was killed or failed, perhaps leaving locks.
        let marker = folder.join("fetching");
        let files = std::fs::read_dir(folder.join("objects/pack")).map_or(0, Iterator::count);
        let sound = |repo: Repo| {
            repo.tip(&branch)
                .ok()?
                .and_then(|tip| repo.tree_of(tip).ok())
        };
        self.client.require_network(&self.address)?;
        if files < 2 * MAX_PACKS
            && !marker.exists()
            && Repo::open(&folder).ok().and_then(sound).is_some()
        {
            fs_err::write(&marker, "")?;
            let fetched = fetch(Depth::Everything);
            // The mirror is not to blame when the server cannot be had.
            if fetched
                .as_ref()
                .err()
                .is_none_or(|error| !error.message.contains("object"))
            {
                disk::remove(&marker)?;
                return fetched;
            }
        }
        disk::remove(&folder)?;
        fetch(Depth::Tip)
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
