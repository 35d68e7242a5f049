//! What this machine has accepted from one registry: its copy of the index, against which every
//! refresh is judged.
//!
//! Each of the index's 256 shards is one file of records, `<name> <length> <stamp>\n<bytes>`, so
//! a look-up reads a 256th of the index and a refresh rewrites only the shards that changed.
//! Writers hold the lock and replace whole files, so readers need none.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::history::Rewrite;
use skillpkg_index_format::layout::{self, Config};
use skillpkg_index_format::{IndexFile, Name};

use crate::disk::{self, Lock, Pending};
use crate::error::{IndexError, LibraryError};
use crate::{Address, Client, Result};

/// The most that one skill's file in an index may hold.
pub(crate) const INDEX_FILE_BYTES: u64 = 16 << 20;
const FORMAT: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    format: u64,
    address: String,
    pub config: Config,
    /// When the whole index was last refreshed.
    pub refreshed: Option<Timestamp>,
    /// Each shard's git tree.
    pub shards: BTreeMap<String, String>,
    /// For a static site, when each skill's file was last asked for.
    pub asked: BTreeMap<Name, Timestamp>,
}

#[derive(Clone)]
pub(crate) struct Record {
    /// The file's git object id, or its web validator.
    pub stamp: String,
    pub bytes: Vec<u8>,
}

pub(crate) type Shard = BTreeMap<Name, Record>;

pub(crate) struct Accepted {
    folder: PathBuf,
    address: String,
}

impl Accepted {
    pub(crate) fn new(client: &Client, address: &Address) -> Self {
        let folder = client
            .settings
            .data_dir
            .join("indexes")
            .join(address.slug());
        Self {
            folder,
            address: address.to_string(),
        }
    }

    pub(crate) fn lock(&self, client: &Client) -> Result<Lock> {
        Lock::acquire(client, &self.folder.join("lock"), &self.address)
    }

    /// The state, which is empty before the first refresh. A damaged one is made anew from the
    /// shards by the next.
    pub(crate) fn state(&self) -> Result<State> {
        let path = self.folder.join("state.json");
        let bytes = disk::read_if_present(&path)?.unwrap_or_default();
        let state: State = serde_json::from_slice(&bytes).unwrap_or_default();
        if state.format > FORMAT {
            return Err(IndexError::NewerFormat {
                place: path.display().to_string(),
                format: state.format,
            }
            .into());
        }
        Ok(state)
    }

    pub(crate) fn save(&self, state: State) -> Result<()> {
        let state = State {
            format: FORMAT,
            address: self.address.clone(),
            ..state
        };
        Ok(disk::replace(
            &self.folder.join("state.json"),
            &serde_json::to_vec(&state)?,
        )?)
    }

    /// Whether the shard's file is there. A power cut can leave it empty.
    pub(crate) fn holds(&self, shard: &str) -> bool {
        std::fs::metadata(self.folder.join(shard)).is_ok_and(|file| file.len() > 0)
    }

    fn scan(&self, shard: &str, mut visit: impl FnMut(&str, &str, &[u8])) -> Result<()> {
        let path = self.folder.join(shard);
        let bytes = disk::read_if_present(&path)?.unwrap_or_default();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let mut next = || {
                let end = memchr::memchr(b'\n', rest)?;
                let mut head = str::from_utf8(&rest[..end]).ok()?.splitn(3, ' ');
                let (name, length, stamp) = (head.next()?, head.next()?, head.next()?);
                let (file, after) = rest[end + 1..].split_at_checked(length.parse().ok()?)?;
                visit(name, stamp, file);
                Some(after)
            };
            rest = next().ok_or_else(|| IndexError::DamagedShard { path: path.clone() })?;
        }
        Ok(())
    }

    pub(crate) fn shard(&self, shard: &str) -> Result<Shard> {
        let mut records = Shard::new();
        self.scan(shard, |name, stamp, bytes| {
            let record = Record {
                stamp: stamp.to_owned(),
                bytes: bytes.to_vec(),
            };
            records.extend(name.parse().ok().map(|name| (name, record)));
        })?;
        Ok(records)
    }

    pub(crate) fn get(&self, name: &Name) -> Result<Option<Record>> {
        let (wanted, mut found) = (name.folded(), None);
        self.scan(&layout::shard(name), |name, stamp, bytes| {
            if name == wanted {
                found = Some(Record {
                    stamp: stamp.to_owned(),
                    bytes: bytes.to_vec(),
                });
            }
        })?;
        Ok(found)
    }

    pub(crate) fn prepare(&self, shard: &str, records: &Shard) -> Result<Pending> {
        let mut bytes = Vec::new();
        for (name, record) in records {
            let head = format!(
                "{} {} {}\n",
                name.folded(),
                record.bytes.len(),
                record.stamp
            );
            bytes.extend(head.bytes());
            bytes.extend(&record.bytes);
        }
        Ok(Pending::new(&self.folder.join(shard), &bytes, false)?)
    }

    /// Fails if there are any `rewrites`.
    pub(crate) fn refuse(&self, rewrites: &[Rewrite]) -> Result<()> {
        if rewrites.is_empty() {
            return Ok(());
        }
        Err(IndexError::Rewritten {
            address: self.address.clone(),
            rewrites: rewrites.to_vec(),
        }
        .into())
    }
}

/// The illegal changes between two states of a shard.
pub(crate) fn rewrites(old: &Shard, new: &Shard) -> Vec<Rewrite> {
    let compare = |(name, old): (&Name, &Record)| {
        let new = new.get(name).map_or(&[][..], |record| &record.bytes);
        if new == old.bytes {
            return Vec::new();
        }
        let (old, new) = (
            IndexFile::parse(name, &old.bytes),
            IndexFile::parse(name, new),
        );
        skillpkg_index_format::history::rewrites(name, &old, &new)
    };
    old.iter().flat_map(compare).collect()
}

/// Reads a registry's `config.json`.
pub(crate) fn parse_config(address: &Address, bytes: Option<&[u8]>) -> Result<Config> {
    #[derive(Deserialize)]
    struct Format {
        format: u64,
    }
    let bytes = bytes.ok_or_else(|| IndexError::NoConfig {
        address: address.clone(),
    })?;
    let malformed = |error: serde_json::Error| IndexError::MalformedConfig {
        address: address.clone(),
        cause: LibraryError::new(&error),
    };
    let Format { format } = serde_json::from_slice(bytes).map_err(malformed)?;
    if format > Config::FORMAT {
        let place = address.to_string();
        return Err(IndexError::NewerFormat { place, format }.into());
    }
    Ok(serde_json::from_slice(bytes).map_err(malformed)?)
}
