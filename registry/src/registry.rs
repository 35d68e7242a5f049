//! One registry, as a client reads it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use skillpkg_index_format::{IndexFile, Name};

use crate::accepted::{Accepted, OnRewrite, Record};
use crate::address::Kind;
use crate::error::IndexError;
use crate::git::Repo;
use crate::{Address, Client, ErrorKind, Result, builtin};

pub struct Registry<'a> {
    pub(crate) client: &'a Client,
    pub(crate) address: Address,
    pub(crate) accepted: Accepted,
    refreshed: Mutex<Refreshed>,
    /// How long a static site took for its first answer.
    pub(crate) first_answer: OnceLock<Duration>,
    /// The repository of `builtin`, once it has been checked.
    builtin_folder: OnceLock<Result<PathBuf>>,
}

/// What this run has refreshed.
#[derive(Default)]
struct Refreshed {
    whole_index: bool,
    /// A static site is refreshed one skill at a time.
    names: BTreeSet<Name>,
}

impl<'a> Registry<'a> {
    pub fn new(client: &'a Client, address: Address) -> Self {
        Self {
            client,
            accepted: Accepted::new(client, &address),
            address,
            refreshed: Mutex::default(),
            first_answer: OnceLock::new(),
            builtin_folder: OnceLock::new(),
        }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The repository, if it is on this machine and can be opened without git.
    pub(crate) fn local_folder(&self) -> Result<Option<PathBuf>> {
        match &self.address.kind {
            Kind::Builtin => {
                let check = || builtin::repository(self.client);
                self.builtin_folder.get_or_init(check).clone().map(Some)
            }
            Kind::Local(path) if Repo::has_reftables(path) => Ok(None),
            Kind::Local(path) => Ok(Some(path.clone())),
            Kind::Git(_) | Kind::Sparse(_) => Ok(None),
        }
    }

    /// Whether reading it needs a network.
    pub fn is_remote(&self) -> bool {
        matches!(self.address.kind, Kind::Git(_) | Kind::Sparse(_))
    }

    /// Makes sure that what the index says of `names` is current. Nothing is asked twice in a
    /// run. Offline, what was accepted earlier has to do.
    pub fn refresh(&self, names: &[Name]) -> Result<()> {
        let mut done = self.refreshed();
        if done.whole_index {
            return Ok(());
        }
        if self.client.settings.offline && self.is_remote() {
            return match self.age(names)? {
                Some(_) => Ok(()),
                None => self.client.require_network(&self.address),
            };
        }
        if let Kind::Sparse(base) = &self.address.kind {
            let wanted: BTreeSet<Name> = names.iter().cloned().collect();
            let new: Vec<Name> = wanted.difference(&done.names).cloned().collect();
            let is_first = done.names.is_empty();
            if is_first || !new.is_empty() {
                self.refresh_sparse(base, &new, is_first, OnRewrite::Refuse)?;
                done.names.extend(new);
            }
            return Ok(());
        }
        if let Err(error) = self.refresh_git(OnRewrite::Refuse) {
            // An unplugged disk is offline too.
            let is_unplugged =
                self.client.settings.offline && error.kind() == ErrorKind::BadRegistry;
            if !is_unplugged || self.age(names)?.is_none() {
                return Err(error);
            }
        }
        done.whole_index = true;
        Ok(())
    }

    fn refreshed(&self) -> MutexGuard<'_, Refreshed> {
        self.refreshed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts what `other`, which has the same address, has refreshed as refreshed here too.
    pub(crate) fn take_refreshes_of(&self, other: &Registry) {
        let (mut done, mut theirs) = (self.refreshed(), other.refreshed());
        done.whole_index |= theirs.whole_index;
        done.names.append(&mut theirs.names);
        if let Some(time) = other.first_answer.get() {
            self.first_answer.get_or_init(|| *time);
        }
    }

    /// Whether this run has no need to ask about `names` again.
    pub(crate) fn has_refreshed(&self, names: &[Name]) -> bool {
        let done = self.refreshed();
        done.whole_index || names.iter().all(|name| done.names.contains(name))
    }

    /// Refreshes all that this machine has seen. `accept` takes even a rewritten index.
    pub fn refresh_all(&self, accept: bool) -> Result<()> {
        let on_rewrite = if accept {
            OnRewrite::Accept
        } else {
            OnRewrite::Refuse
        };
        match &self.address.kind {
            Kind::Sparse(base) => {
                let names: Vec<Name> = self.accepted.state()?.asked.into_keys().collect();
                self.refresh_sparse(base, &names, true, on_rewrite)
            }
            _ => self.refresh_git(on_rewrite).map(drop),
        }
    }

    /// How long ago the stalest of `names` was refreshed, or `None` if one never was.
    pub fn age(&self, names: &[Name]) -> Result<Option<SignedDuration>> {
        let state = self.accepted.state()?;
        let now = Timestamp::now();
        let time = match self.address.kind {
            Kind::Sparse(_) => names
                .iter()
                .map(|name| state.asked.get(name).copied())
                .min()
                .unwrap_or(Some(now)),
            _ => state.refreshed,
        };
        // A time in the future means that the clock was wrong, so it counts as long ago too.
        Ok(time.map(|time| now.duration_since(time).abs()))
    }

    /// The accepted releases of a skill. It is empty if the registry has no such name.
    pub fn index(&self, name: &Name) -> Result<IndexFile> {
        match self.accepted.get(name)? {
            None => Ok(IndexFile::default()),
            Some(record) => self.parse_record(name, &record),
        }
    }

    /// Refuses a file that is over the limit or has a bad line.
    pub(crate) fn parse_record(&self, name: &Name, record: &Record) -> Result<IndexFile> {
        if record.is_too_large() {
            return Err(IndexError::FileTooLarge {
                address: self.address.clone(),
                name: name.clone(),
            }
            .into());
        }
        self.parse_index(name, &record.bytes)
    }

    /// Refuses a file with a bad line. That might have been a revocation, so the other lines
    /// cannot be relied on.
    pub(crate) fn parse_index(&self, name: &Name, bytes: &[u8]) -> Result<IndexFile> {
        let file = IndexFile::parse(name, bytes);
        if let Some(line) = file.bad.first() {
            return Err(IndexError::MalformedLine {
                address: self.address.clone(),
                name: name.clone(),
                line: line.clone(),
            }
            .into());
        }
        Ok(file)
    }

    /// The whole index of a git registry as it was last accepted, a skill at a time.
    pub(crate) fn each_record(
        &self,
        mut visit: impl FnMut(Name, Record) -> Result<()>,
    ) -> Result<()> {
        for shard in self.accepted.state()?.shards.keys() {
            for (name, record) in self.accepted.shard(shard)? {
                visit(name, record)?;
            }
        }
        Ok(())
    }

    pub(crate) fn require_git(&self) -> Result<()> {
        match self.address.kind {
            Kind::Sparse(_) => Err(IndexError::NeedsGit {
                address: self.address.clone(),
            }
            .into()),
            _ => Ok(()),
        }
    }
}
