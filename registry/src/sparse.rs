//! Refreshing a registry on a static web server, one small request a skill.

use std::collections::BTreeMap;

use jiff::Timestamp;
use skillpkg_index_format::Name;
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config};
use url::Url;

use crate::accepted::{self, CONFIG_BYTES, INDEX_FILE_BYTES, OnRewrite, Record, Shard};
use crate::error::IndexError;
use crate::http::{self, Reply, Request};
use crate::{Registry, Result};

/// Each skill's new file, or `None` if the site has none for it.
type Changes = BTreeMap<Name, Option<Record>>;

impl Registry<'_> {
    /// Asks the site at `base` for one of its files.
    pub(crate) fn ask(&self, base: &Url, path: &str, stamp: &str, limit: u64) -> Result<Reply> {
        let url = base
            .join(path)
            .map_err(|cause| IndexError::BadUrl { cause })?;
        let login = self.address.login.as_ref();
        self.client.get(&Request {
            login,
            stamp,
            exact: path.ends_with(".zip"),
            ..Request::new(url, limit)
        })
    }

    /// Fetches the files of `names` and accepts them. A run's `first` also reads `config.json`,
    /// because a 404 means "no such skill" only on a site that is a registry.
    pub(crate) fn refresh_sparse(
        &self,
        base: &Url,
        names: &[Name],
        first: bool,
        on_rewrite: OnRewrite,
    ) -> Result<()> {
        let _lock = self.accepted.lock(self.client)?;
        let task = self
            .client
            .progress
            .start("Reading the index", names.len() as u64);
        // It goes first and alone, so that the rest can share its connection.
        let mut state = self.accepted.state()?;
        if first {
            state.config = self.request_config(base)?;
        }
        let replies = http::in_parallel(names, |name| {
            let reply = self.request_skill(base, name, on_rewrite);
            task.advance(1);
            reply
        })?;

        let mut shards: BTreeMap<String, Changes> = BTreeMap::new();
        for (name, reply) in names.iter().zip(replies) {
            state.asked.insert(name.clone(), Timestamp::now());
            let record = match reply {
                Reply::Unchanged => continue,
                Reply::Missing => None,
                Reply::Found { bytes, stamp } => Some(Record { stamp, bytes }),
            };
            let changes = shards.entry(layout::shard(name)).or_default();
            changes.insert(name.clone(), record);
        }
        self.accept_changes(shards, on_rewrite)?;
        self.accepted.save(state)
    }

    fn request_config(&self, base: &Url) -> Result<Config> {
        match self.ask(base, CONFIG_FILE, "", CONFIG_BYTES)? {
            Reply::Found { bytes, .. } => accepted::parse_config(&self.address, Some(&bytes)),
            Reply::Unchanged | Reply::Missing => accepted::parse_config(&self.address, None),
        }
    }

    fn request_skill(&self, base: &Url, name: &Name, on_rewrite: OnRewrite) -> Result<Reply> {
        let old = match on_rewrite {
            OnRewrite::Refuse => self.accepted.get(name)?,
            OnRewrite::Accept => None,
        };
        // A time is too coarse a stamp for a file that may change twice in a second.
        let stamp = match &old {
            Some(old) if old.stamp.starts_with("etag:") => &old.stamp,
            _ => "",
        };
        match self.ask(base, &layout::index_path(name), stamp, INDEX_FILE_BYTES) {
            Ok(Reply::Found { bytes, stamp }) => {
                self.check_download(name, &bytes)?;
                Ok(Reply::Found { bytes, stamp })
            }
            Err(error) if error.is_too_large() => {
                let Record { bytes, stamp } = Record::too_large(old.as_ref(), String::new());
                Ok(Reply::Found { bytes, stamp })
            }
            other => other,
        }
    }

    /// A reply that is cut short or garbled is a failed download, and must not be accepted.
    fn check_download(&self, name: &Name, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Err(IndexError::EmptyFile {
                address: self.address.clone(),
                name: name.clone(),
            }
            .into());
        }
        self.parse_index(name, bytes)?;
        Ok(())
    }

    /// Writes the changes to all of `shards`, or to none if a rewrite is refused.
    fn accept_changes(
        &self,
        shards: BTreeMap<String, Changes>,
        on_rewrite: OnRewrite,
    ) -> Result<()> {
        let mut rewrites = Vec::new();
        let mut files = Vec::new();
        for (shard, changes) in shards {
            let old = match self.accepted.shard(&shard) {
                Ok(old) => old,
                // Accepting is also how a damaged shard is rebuilt.
                Err(_) if on_rewrite == OnRewrite::Accept => Shard::new(),
                Err(error) => return Err(error),
            };
            let mut new = old.clone();
            for (name, record) in changes {
                new.remove(&name);
                if let Some(record) = record {
                    new.insert(name, record);
                }
            }
            if on_rewrite == OnRewrite::Refuse {
                rewrites.extend(accepted::rewrites(&old, &new));
            }
            files.push(self.accepted.prepare(&shard, &new)?);
        }
        self.accepted.refuse(&rewrites)?;
        for file in files {
            file.commit()?;
        }
        Ok(())
    }
}
