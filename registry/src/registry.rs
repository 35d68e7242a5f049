//! One registry, as a client reads it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use skillpkg_index_format::{BadLine, IndexFile, Name};

use crate::accepted::{Accepted, Shard};
use crate::address::Kind;
use crate::error::IndexError;
use crate::{Address, Client, Error, ErrorKind, Result, builtin};

pub struct Registry<'a> {
    pub(crate) client: &'a Client,
    pub(crate) address: Address,
    pub(crate) accepted: Accepted,
    /// What this run has refreshed. `None` stands for the whole index.
    refreshed: Mutex<BTreeSet<Option<Name>>>,
}

impl<'a> Registry<'a> {
    pub fn new(client: &'a Client, address: Address) -> Self {
        // Versions of skillpkg that bundle different releases must not judge each other's index.
        let key = match address.kind {
            Kind::Builtin => &Address::local(&PathBuf::from(builtin::edition())),
            _ => &address,
        };
        Self {
            client,
            accepted: Accepted::new(client, key),
            address,
            refreshed: Mutex::default(),
        }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The repository, if it is on this machine.
    pub(crate) fn local_folder(&self) -> Result<Option<PathBuf>> {
        match &self.address.kind {
            Kind::Builtin => builtin::repository(self.client).map(Some),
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
        let mut done = self
            .refreshed
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if done.contains(&None) {
            return Ok(());
        }
        if self.client.settings.offline && self.is_remote() {
            return match self.age(names)? {
                Some(_) => Ok(()),
                None => self.client.require_network(&self.address),
            };
        }
        if let Kind::Sparse(base) = &self.address.kind {
            let new = names
                .iter()
                .filter(|name| !done.contains(&Some((*name).clone())));
            let new: Vec<Name> = new.cloned().collect::<BTreeSet<_>>().into_iter().collect();
            if !new.is_empty() || done.is_empty() {
                self.refresh_sparse(base, &new, done.is_empty(), false)?;
                done.extend(new.into_iter().map(Some));
            }
        } else {
            match self.refresh_git(false) {
                // An unplugged disk is offline too.
                Err(error)
                    if self.client.settings.offline && error.kind() == ErrorKind::BadRegistry =>
                {
                    self.age(names)?.ok_or(error)?;
                }
                other => drop(other?),
            }
            done.insert(None);
        }
        Ok(())
    }

    /// Refreshes all that this machine has seen. `accept` takes even a rewritten index.
    pub fn refresh_all(&self, accept: bool) -> Result<()> {
        match &self.address.kind {
            Kind::Sparse(base) => {
                let names: Vec<Name> = self.accepted.state()?.asked.into_keys().collect();
                self.refresh_sparse(base, &names, true, accept)
            }
            _ => self.refresh_git(accept).map(drop),
        }
    }

    /// How long ago the stalest of `names` was refreshed, or `None` if one never was.
    pub fn age(&self, names: &[Name]) -> Result<Option<SignedDuration>> {
        let (state, now) = (self.accepted.state()?, Timestamp::now());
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
        let record = self.accepted.get(name)?;
        let file = IndexFile::parse(name, &record.map(|record| record.bytes).unwrap_or_default());
        match file.bad.first() {
            // The line might have been a revocation, so the others cannot be relied on.
            Some(bad) => Err(self.damaged(name, bad)),
            None => Ok(file),
        }
    }

    /// The whole accepted index of a git registry, a shard at a time.
    pub(crate) fn each_shard(&self, mut visit: impl FnMut(Shard) -> Result<()>) -> Result<()> {
        self.require_git()?;
        self.refresh(&[])?;
        self.accepted
            .state()?
            .shards
            .keys()
            .try_for_each(|shard| visit(self.accepted.shard(shard)?))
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

    pub(crate) fn damaged(&self, name: &Name, bad: &BadLine) -> Error {
        IndexError::MalformedLine {
            address: self.address.clone(),
            name: name.clone(),
            line: bad.clone(),
        }
        .into()
    }
}
