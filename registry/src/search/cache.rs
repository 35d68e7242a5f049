//! What a search keeps between runs.
//!
//! Parsing a large registry takes a second, so each part of it (a shard, or a list of a static
//! site) has two files in the cache: `.keys`, an index of its words, and `.rows`, its skills as
//! JSON, which is read only for the hits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use skillpkg_index_format::{Digest, IndexFile};
use url::Url;

use super::index::{self, Matches};
use super::term::Term;
use super::{CATALOGUE_FILE, Row, WITHDRAWN_FILE};
use crate::address::Kind;
use crate::error::{IndexError, LibraryError};
use crate::http::Reply;
use crate::{Error, Registry, Result, disk};

const CATALOGUE_BYTES: u64 = 256 << 20;
/// Is in each part's name, and changes with what its files hold, since all versions of skillpkg
/// share the cache.
const EDITION: u8 = 3;

/// The path of a part's files, without an extension.
pub(super) struct Part(PathBuf);

impl Part {
    fn write(&self, rows: &[Row]) -> Result<()> {
        let mut lines = String::new();
        for row in rows {
            lines += &(serde_json::to_string(row)? + "\n");
        }
        disk::replace(&self.0.with_extension("rows"), lines.as_bytes())?;
        Ok(disk::replace(&self.keys(), index::build(rows).as_bytes())?)
    }

    fn keys(&self) -> PathBuf {
        self.0.with_extension("keys")
    }

    pub(super) fn look_up(&self, terms: &[Term]) -> Result<Matches> {
        let index = fs_err::read_to_string(self.keys())?;
        Ok(Matches::look_up(&index, terms).ok_or(IndexError::DamagedSearchCache)?)
    }

    pub(super) fn rows(&self, wanted: impl Iterator<Item = usize>) -> Result<Vec<Row>> {
        let text = fs_err::read_to_string(self.0.with_extension("rows"))?;
        let lines: Vec<&str> = text.lines().collect();
        let row = |line: usize| serde_json::from_str(lines.get(line)?).ok();
        let rows: Option<Vec<Row>> = wanted.map(row).collect();
        Ok(rows.ok_or(IndexError::DamagedSearchCache)?)
    }
}

pub(super) struct Cached {
    pub parts: Vec<Part>,
    /// Why a site's list of withdrawn skills is not among them.
    pub without_withdrawn: Option<Error>,
}

impl Registry<'_> {
    fn search_cache(&self) -> PathBuf {
        let all = self.client.settings.cache_dir.join("search");
        all.join(self.address.slug())
    }

    pub(super) fn clear_search_cache(&self) -> Result<()> {
        Ok(disk::remove(&self.search_cache())?)
    }

    /// Brings the cache in step with the index.
    pub(super) fn update_search_cache(&self) -> Result<Cached> {
        let folder = self.search_cache();
        let present: BTreeSet<PathBuf> = match std::fs::read_dir(&folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(_) => BTreeSet::new(),
        };
        let cached = match &self.address.kind {
            Kind::Sparse(base) => self.update_lists(base, &folder)?,
            _ => self.update_shards(&folder, &present)?,
        };
        remove_old_parts(&present, &cached.parts);
        Ok(cached)
    }

    fn update_shards(&self, folder: &Path, present: &BTreeSet<PathBuf>) -> Result<Cached> {
        self.refresh(&[])?;
        let mut shards = Vec::new();
        for (shard, tree) in self.accepted.state()?.shards {
            let name = format!("{shard}-{}-{EDITION}", Digest::of(tree).short());
            shards.push((shard, Part(folder.join(name))));
        }
        shards
            .par_iter()
            .filter(|(_, part)| !present.contains(&part.keys()))
            .try_for_each(|(shard, part)| self.write_shard(shard, part))?;
        Ok(Cached {
            parts: shards.into_iter().map(|(_, part)| part).collect(),
            without_withdrawn: None,
        })
    }

    fn write_shard(&self, shard: &str, part: &Part) -> Result<()> {
        let mut rows = Vec::new();
        for (name, record) in self.accepted.shard(shard)? {
            rows.extend(Row::of(&IndexFile::parse(&name, &record.bytes)));
        }
        part.write(&rows)
    }

    fn update_lists(&self, base: &Url, folder: &Path) -> Result<Cached> {
        let catalogue = Part(folder.join(format!("catalogue-{EDITION}")));
        self.update_list(base, CATALOGUE_FILE, &catalogue)?;
        let mut parts = vec![catalogue];
        let withdrawn = Part(folder.join(format!("withdrawn-{EDITION}")));
        let mut without_withdrawn = None;
        match self.update_list(base, WITHDRAWN_FILE, &withdrawn) {
            Ok(()) => parts.push(withdrawn),
            Err(error) => without_withdrawn = Some(error),
        }
        Ok(Cached {
            parts,
            without_withdrawn,
        })
    }

    /// Downloads one of a site's lists, if it has changed. The file at the part's own path holds
    /// its stamp.
    fn update_list(&self, base: &Url, file: &str, part: &Part) -> Result<()> {
        let is_cached = part.keys().exists();
        let stamp = match std::fs::read_to_string(&part.0) {
            Ok(_) if is_cached && self.client.settings.offline => return Ok(()),
            Ok(stamp) if is_cached => stamp,
            _ => String::new(),
        };
        let (rows, stamp) = match self.ask(base, file, &stamp, CATALOGUE_BYTES)? {
            Reply::Unchanged => return Ok(()),
            Reply::Found { bytes, stamp, .. } => (self.parse_list(&bytes)?, stamp),
            // A site that an older skillpkg exported has none.
            Reply::Missing if file == WITHDRAWN_FILE => (Vec::new(), String::new()),
            Reply::Missing => {
                let address = self.address.clone();
                return Err(IndexError::NoCatalogue { address }.into());
            }
        };
        part.write(&rows)?;
        Ok(disk::replace(&part.0, stamp.as_bytes())?)
    }

    fn parse_list(&self, bytes: &[u8]) -> Result<Vec<Row>> {
        let rows = serde_json::Deserializer::from_slice(bytes).into_iter();
        let rows: serde_json::Result<Vec<Row>> = rows.collect();
        Ok(rows.map_err(|error| IndexError::MalformedCatalogue {
            address: self.address.clone(),
            cause: LibraryError::new(&error),
        })?)
    }
}

fn remove_old_parts(files: &BTreeSet<PathBuf>, parts: &[Part]) {
    let current: BTreeSet<&PathBuf> = parts.iter().map(|part| &part.0).collect();
    for file in files {
        if file.extension().is_some() && !current.contains(&file.with_extension("")) {
            // One that stays is never read, and only takes up space.
            disk::remove(file).ok();
        }
    }
}
