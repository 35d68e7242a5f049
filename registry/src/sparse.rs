//! Refreshing a registry on a static web server, one small request a skill.

use std::collections::BTreeMap;

use jiff::Timestamp;
use skillpkg_index_format::layout::{self, CONFIG_FILE};
use skillpkg_index_format::{IndexFile, Name};
use url::Url;

use crate::accepted::{self, INDEX_FILE_BYTES, Record};
use crate::error::IndexError;
use crate::http::{self, Reply, Request};
use crate::{Registry, Result};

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
        accept: bool,
    ) -> Result<()> {
        let _lock = self.accepted.lock(self.client)?;
        let task = self
            .client
            .progress
            .start("Reading the index", names.len() as u64);
        // It goes first and alone, so that the rest can share its connection.
        let mut state = self.accepted.state()?;
        if first {
            state.config = match self.ask(base, CONFIG_FILE, "", 1 << 20)? {
                Reply::Found(bytes, _) => accepted::parse_config(&self.address, Some(&bytes)),
                Reply::Unchanged | Reply::Missing => accepted::parse_config(&self.address, None),
            }?;
        }
        let replies = http::in_parallel(names, |name| {
            let old = if accept {
                None
            } else {
                self.accepted.get(name)?
            };
            // A time is too coarse a stamp for a file that may change twice in a second.
            let stamp = old
                .map(|old| old.stamp)
                .filter(|stamp| stamp.starts_with("etag:"));
            let reply = self.ask(
                base,
                &layout::index_path(name),
                &stamp.unwrap_or_default(),
                INDEX_FILE_BYTES,
            );
            task.advance(1);
            reply
        })?;

        let mut shards = BTreeMap::new();
        for (name, reply) in names.iter().zip(replies) {
            state.asked.insert(name.clone(), Timestamp::now());
            let record = match reply {
                Reply::Unchanged => continue,
                Reply::Missing => None,
                Reply::Found(bytes, stamp) => Some(self.admit(name, Record { stamp, bytes })?),
            };
            shards
                .entry(layout::shard(name))
                .or_insert_with(Vec::new)
                .push((name, record));
        }
        let (mut rewrites, mut files) = (Vec::new(), Vec::new());
        for (shard, changes) in shards {
            let old = self
                .accepted
                .shard(&shard)
                .or_else(|e| accept.then(BTreeMap::new).ok_or(e))?;
            let mut new = old.clone();
            for (name, record) in changes {
                new.remove(name);
                new.extend(record.map(|record| (name.clone(), record)));
            }
            rewrites.extend(
                accepted::rewrites(&old, &new)
                    .into_iter()
                    .filter(|_| !accept),
            );
            files.push(self.accepted.prepare(&shard, &new)?);
        }
        self.accepted.refuse(&rewrites)?;
        files.into_iter().try_for_each(|file| file.commit())?;
        self.accepted.save(state)
    }

    /// A reply that is cut short or garbled is a failed download, not the registry's word.
    fn admit(&self, name: &Name, record: Record) -> Result<Record> {
        match IndexFile::parse(name, &record.bytes).bad.first() {
            Some(bad) => Err(self.damaged(name, bad)),
            None if record.bytes.is_empty() => Err(IndexError::EmptyFile {
                address: self.address.clone(),
                name: name.clone(),
            }
            .into()),
            None => Ok(record),
        }
    }
}
