//! Refreshing a git registry: fetch the index branch, then judge and accept what changed.

use std::collections::{BTreeMap, HashMap, HashSet};

use gix::ObjectId;
use jiff::Timestamp;
use rayon::prelude::*;
use skillpkg_index_format::Name;
use skillpkg_index_format::history::Rewrite;
use skillpkg_index_format::layout::{self, CONFIG_FILE, INDEX_BRANCH, SKILLS_FOLDER};

use crate::accepted::{self, CONFIG_BYTES, INDEX_FILE_BYTES, OnRewrite, Record, Shard, State};
use crate::disk::{Lock, Pending};
use crate::error::IndexError;
use crate::git::{Repo, TreeEntry, branch_ref, read_ahead};
use crate::mirror::Mirror;
use crate::{Error, ErrorKind, Registry, Result};

/// The index branch as it is now. Nobody else on this machine refreshes while it is held.
pub(crate) struct Tip {
    pub repo: Repo,
    pub commit: ObjectId,
    _lock: Lock,
}

/// A shard's new file, not yet in its place.
struct ShardUpdate {
    file: Pending,
    rewrites: Vec<Rewrite>,
}

/// Reads the index's files on any thread.
struct IndexReader {
    repo: gix::ThreadSafeRepository,
    read_ahead: HashMap<ObjectId, Vec<u8>>,
}

impl Registry<'_> {
    /// Fetches the index and accepts it, unless it has a rewrite that must be refused.
    pub(crate) fn refresh_git(&self, on_rewrite: OnRewrite) -> Result<Tip> {
        let lock = self.accepted.lock(self.client)?;
        let (repo, commit) = match self.local_folder()? {
            Some(folder) => {
                let repo =
                    Repo::open(&folder).map_err(|cause| IndexError::NoRepository { cause })?;
                self.accept_tip(repo, on_rewrite)?
            }
            None => self.refresh_through_mirror(on_rewrite)?,
        };
        Ok(Tip {
            repo,
            commit,
            _lock: lock,
        })
    }

    fn refresh_through_mirror(&self, on_rewrite: OnRewrite) -> Result<(Repo, ObjectId)> {
        let mirror = Mirror::new(self.client, &self.address);
        let explain = |error: Error| match error.kind() {
            ErrorKind::NotFound => self.no_index_branch(),
            _ => error,
        };
        let repo = mirror.update().map_err(explain)?;
        match self.accept_tip(repo, on_rewrite) {
            Err(error) if error.kind() == ErrorKind::Io && mirror.is_damaged() => {
                self.accept_tip(mirror.recreate().map_err(explain)?, on_rewrite)
            }
            result => result,
        }
    }

    fn accept_tip(&self, repo: Repo, on_rewrite: OnRewrite) -> Result<(Repo, ObjectId)> {
        let commit = repo
            .tip(&branch_ref(INDEX_BRANCH))?
            .ok_or_else(|| self.no_index_branch())?;
        self.accept(&repo, commit, on_rewrite)?;
        Ok((repo, commit))
    }

    fn no_index_branch(&self) -> Error {
        IndexError::NoIndexBranch {
            address: self.address.clone(),
        }
        .into()
    }

    fn accept(&self, repo: &Repo, commit: ObjectId, on_rewrite: OnRewrite) -> Result<()> {
        let top = repo.tree_of(commit)?;
        let config = repo.file(top, CONFIG_FILE, CONFIG_BYTES)?;
        let mut state = self.accepted.state()?;
        state.config = accepted::parse_config(&self.address, config.as_deref())?;

        let trees = shard_trees(repo, top)?;
        let outdated: Vec<String> = (0..=255_u8)
            .map(|byte| format!("{byte:02x}"))
            .filter(|shard| self.is_outdated(shard, trees.get(shard), &state, on_rewrite))
            .collect();
        let is_read_whole =
            |shard: &&String| on_rewrite == OnRewrite::Accept || !self.accepted.has_shard(shard);
        let whole = outdated.iter().filter(is_read_whole);
        let reader = IndexReader::new(repo, whole.filter_map(|shard| trees.get(shard)))?;
        let updates: Vec<ShardUpdate> = outdated
            .par_iter()
            .map(|shard| self.prepare_shard(&reader, shard, trees.get(shard), on_rewrite))
            .collect::<Result<_>>()?;

        let mut rewrites = Vec::new();
        for update in &updates {
            rewrites.extend_from_slice(&update.rewrites);
        }
        self.accepted.refuse(&rewrites)?;
        for update in updates {
            update.file.commit()?;
        }
        state.shards = trees
            .into_iter()
            .map(|(shard, id)| (shard, id.to_string()))
            .collect();
        state.refreshed = Some(Timestamp::now());
        self.accepted.save(state)
    }

    /// Whether this machine's copy of `shard` must be written again, now that the index has `tree`.
    fn is_outdated(
        &self,
        shard: &str,
        tree: Option<&ObjectId>,
        state: &State,
        on_rewrite: OnRewrite,
    ) -> bool {
        let Some(tree) = tree else {
            return self.accepted.has_shard(shard);
        };
        on_rewrite == OnRewrite::Accept
            || state.shards.get(shard) != Some(&tree.to_string())
            || !self.accepted.has_shard(shard)
    }

    fn prepare_shard(
        &self,
        reader: &IndexReader,
        shard: &str,
        tree: Option<&ObjectId>,
        on_rewrite: OnRewrite,
    ) -> Result<ShardUpdate> {
        let old = match on_rewrite {
            OnRewrite::Refuse => self.accepted.shard(shard)?,
            OnRewrite::Accept => Shard::new(),
        };
        let new = match tree {
            Some(tree) => reader.shard(shard, *tree, &old)?,
            None => Shard::new(),
        };
        Ok(ShardUpdate {
            rewrites: accepted::rewrites(&old, &new),
            file: self.accepted.prepare(shard, &new)?,
        })
    }
}

/// The tree of each shard that the index has.
fn shard_trees(repo: &Repo, top: ObjectId) -> Result<BTreeMap<String, ObjectId>> {
    let mut trees = BTreeMap::new();
    let Some(skills) = repo.lookup(top, SKILLS_FOLDER)? else {
        return Ok(trees);
    };
    for entry in repo.entries(skills)? {
        let is_shard = entry.name.len() == 2 && entry.name.bytes().all(|b| b.is_ascii_hexdigit());
        if is_shard && entry.mode.is_tree() {
            trees.insert(entry.name, entry.id);
        }
    }
    Ok(trees)
}

impl IndexReader {
    /// Reads the small files of `trees` ahead, if there are many.
    fn new<'a>(repo: &Repo, trees: impl Iterator<Item = &'a ObjectId>) -> Result<Self> {
        let mut ids = HashSet::new();
        for tree in trees {
            let files = repo.entries(*tree)?.into_iter();
            ids.extend(files.filter(|it| it.mode.is_blob()).map(|it| it.id));
        }
        Ok(Self {
            repo: repo.share()?,
            read_ahead: read_ahead(repo, ids)?,
        })
    }

    /// Reads the files of one shard, taking those that have not changed from `old`.
    fn shard(&self, shard: &str, tree: ObjectId, old: &Shard) -> Result<Shard> {
        let repo = Repo::from(&self.repo);
        let mut records = Shard::new();
        for entry in repo.entries(tree)? {
            let Some(name) = skill_of(&entry) else {
                continue;
            };
            if layout::shard(&name) == shard {
                let record = self.record(&repo, &entry, old.get(&name))?;
                records.insert(name, record);
            }
        }
        Ok(records)
    }

    fn record(&self, repo: &Repo, file: &TreeEntry, old: Option<&Record>) -> Result<Record> {
        let stamp = file.id.to_string();
        if let Some(old) = old.filter(|old| old.stamp == stamp) {
            return Ok(old.clone());
        }
        let bytes = if let Some(bytes) = self.read_ahead.get(&file.id) {
            bytes.clone()
        } else if repo.size(file.id)? > INDEX_FILE_BYTES {
            return Ok(Record::too_large(old, stamp));
        } else {
            repo.blob(file.id, &file.name, INDEX_FILE_BYTES)?
        };
        Ok(Record { stamp, bytes })
    }
}

/// The skill whose file this is. A file's name has `-` wherever the skill's has `_`.
fn skill_of(entry: &TreeEntry) -> Option<Name> {
    let stem = entry.name.strip_suffix(".jsonl")?;
    if !entry.mode.is_blob() || stem.contains('_') {
        return None;
    }
    stem.parse().ok()
}
