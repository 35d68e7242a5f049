//! Refreshing a registry on a static web server, one small request a skill.

use std::collections::BTreeMap;
use std::time::Instant;

use jiff::Timestamp;
use reqwest::StatusCode;
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config};
use skillpkg_index_format::{Name, Release};
use url::Url;

use crate::accepted::{self, CONFIG_BYTES, INDEX_FILE_BYTES, OnRewrite, Record, Shard};
use crate::error::{HttpFailure, IndexError, UnclearAnswer};
use crate::http::{Reply, Request};
use crate::parallel::InFlight;
use crate::{Registry, Result};

/// Each skill's new file, or `None` if the site has none for it.
type Changes = BTreeMap<Name, Option<Record>>;

enum Answer {
    Unchanged,
    /// `None` if the site has none.
    File(Option<Record>),
}

impl Registry<'_> {
    /// Asks the site at `base` for a release's archive.
    pub(crate) fn ask_for_archive(&self, base: &Url, release: &Release) -> Result<Reply> {
        let path = layout::archive_path(&release.sha256);
        let mut request = self.request(base, &path, release.size)?;
        request.exact = true;
        match self.client.get(&request)? {
            // A CDN may have kept that answer from before the last export.
            Reply::Missing => {
                request.no_cache = true;
                self.client.get(&request)
            }
            reply => Ok(reply),
        }
    }

    /// Asks the site at `base` for one of its files.
    pub(crate) fn ask(&self, base: &Url, path: &str, stamp: &str, limit: u64) -> Result<Reply> {
        self.client.get(&Request {
            stamp,
            ..self.request(base, path, limit)?
        })
    }

    /// Asks again, after an answer that a CDN may have kept from before the last export.
    fn ask_uncached(&self, base: &Url, path: &str, limit: u64) -> Result<Reply> {
        self.client.get(&Request {
            no_cache: true,
            ..self.request(base, path, limit)?
        })
    }

    pub(crate) fn in_flight(&self) -> InFlight {
        match self.first_answer.get() {
            Some(time) => InFlight::for_answer_in(*time),
            None => InFlight::MOST,
        }
    }

    fn request(&self, base: &Url, path: &str, limit: u64) -> Result<Request<'_>> {
        let url = base
            .join(path)
            .map_err(|cause| IndexError::BadUrl { cause })?;
        Ok(Request {
            login: self.address.login.as_ref(),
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
            let start = Instant::now();
            state.config = self.request_config(base)?;
            self.first_answer.get_or_init(|| start.elapsed());
        }
        let replies = self.in_flight().run(names, |name| {
            let reply = self.request_skill(base, name, on_rewrite);
            task.advance(1);
            reply
        })?;

        let mut shards: BTreeMap<String, Changes> = BTreeMap::new();
        for (name, reply) in names.iter().zip(replies) {
            state.asked.insert(name.clone(), Timestamp::now());
            let record = match reply {
                Answer::Unchanged => continue,
                Answer::File(record) => record,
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

    fn request_skill(&self, base: &Url, name: &Name, on_rewrite: OnRewrite) -> Result<Answer> {
        let old = match on_rewrite {
            OnRewrite::Refuse => self.accepted.get(name)?,
            OnRewrite::Accept => None,
        };
        // A time is too coarse a stamp for a file that may change twice in a second.
        let stamp = match &old {
            Some(old) if old.stamp.starts_with("etag:") => &old.stamp,
            _ => "",
        };
        let path = layout::index_path(name);
        let reply = self.ask(base, &path, stamp, INDEX_FILE_BYTES);
        let answer = self.read_reply(name, old.as_ref(), reply)?;
        if let (Some(old), Answer::File(new)) = (&old, &answer)
            && !accepted::rewrites_of(name, old, new.as_ref()).is_empty()
        {
            let reply = self.ask_uncached(base, &path, INDEX_FILE_BYTES);
            return self.read_reply(name, Some(old), reply);
        }
        Ok(answer)
    }

    fn read_reply(
        &self,
        name: &Name,
        old: Option<&Record>,
        reply: Result<Reply>,
    ) -> Result<Answer> {
        let error = match reply {
            Ok(Reply::Unchanged) => return Ok(Answer::Unchanged),
            Ok(Reply::Missing) => return Ok(Answer::File(None)),
            Ok(Reply::Found { bytes, stamp, .. }) => {
                self.check_download(name, &bytes)?;
                return Ok(Answer::File(Some(Record { stamp, bytes })));
            }
            Err(error) => error,
        };
        if error.is_too_large() {
            return Ok(Answer::File(Some(Record::too_large(old, String::new()))));
        }
        // The site has just served its `config.json`, so this is hardly about a login. To take it
        // for "no such skill" would let the next registry supply one of that name.
        let answer = match error.http_failure() {
            Some(HttpFailure::WebPage) => UnclearAnswer::WebPage,
            Some(HttpFailure::Denied(StatusCode::FORBIDDEN)) => UnclearAnswer::Forbidden,
            _ => return Err(error),
        };
        Err(IndexError::NoClearAnswer {
            address: self.address.clone(),
            name: name.clone(),
            answer,
        }
        .into())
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
                // A server without ETags sends the same files each time.
                if new == old {
                    continue;
                }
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
