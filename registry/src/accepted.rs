//! What this machine has accepted from one registry: its copy of the index, against which every
//! refresh is judged.
//!
//! Each of the index's 256 shards is one file of records, `<name> <length> <stamp>\n<bytes>`, so
//! a look-up reads a 256th of the index and a refresh rewrites only the shards that changed.
//! Writers hold the lock and replace whole files, so readers need none.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::history::{self, Rewrite};
use skillpkg_index_format::layout::{self, Config};
use skillpkg_index_format::{IndexFile, Name};

use crate::address::Kind;
use crate::disk::{self, Lock, Pending};
use crate::error::{IndexError, LibraryError};
use crate::{Address, Client, Result, builtin};

/// The most that one skill's file in an index may hold.
pub(crate) const INDEX_FILE_BYTES: u64 = 16 << 20;
/// The most that a registry's `config.json` may hold.
pub(crate) const CONFIG_BYTES: u64 = 1 << 20;
const FORMAT: u64 = 1;
/// Ends the record of a file that is over the limit. To any reader it is a malformed line, so that
/// the releases before it, which were accepted earlier, are not taken for all that there is to know.
const TOO_LARGE_LINE: &[u8] = b"\nthe file is too large\n";

/// The one field of `state.json` and `config.json` that every format has.
#[derive(Deserialize)]
struct Format {
    format: u64,
}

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

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Record {
    /// The file's git object id, or its web validator.
    pub stamp: String,
    pub bytes: Vec<u8>,
}

impl Record {
    /// Stands for a file that is over the limit, and keeps what was accepted of it before.
    pub(crate) fn too_large(old: Option<&Self>, stamp: String) -> Self {
        let mut record = Self {
            stamp,
            bytes: old.map(|old| old.bytes.clone()).unwrap_or_default(),
        };
        if !record.is_too_large() {
            record.bytes.extend(TOO_LARGE_LINE);
        }
        record
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.bytes.ends_with(TOO_LARGE_LINE)
    }
}

/// A record as it lies in a shard's file.
pub(crate) struct RawRecord<'a> {
    name: &'a str,
    stamp: &'a str,
    bytes: &'a [u8],
}

impl<'a> RawRecord<'a> {
    /// Takes one record off the front of `rest`, or gives `None` if that is malformed.
    pub(crate) fn take(rest: &mut &'a [u8]) -> Option<Self> {
        let end = memchr::memchr(b'\n', rest)?;
        let mut head = str::from_utf8(&rest[..end]).ok()?.splitn(3, ' ');
        let name = head.next()?;
        let length = head.next()?.parse().ok()?;
        let stamp = head.next()?;
        let (bytes, after) = rest[end + 1..].split_at_checked(length)?;
        *rest = after;
        Some(Self { name, stamp, bytes })
    }

    fn to_record(&self) -> Record {
        Record {
            stamp: self.stamp.to_owned(),
            bytes: self.bytes.to_vec(),
        }
    }
}

pub(crate) type Shard = BTreeMap<Name, Record>;

pub(crate) struct Accepted {
    folder: PathBuf,
    /// What it is kept under, which is the address for any registry but `builtin`.
    key: String,
    address: Address,
}

impl Accepted {
    pub(crate) fn new(client: &Client, address: &Address) -> Self {
        // Versions of skillpkg that bundle different releases must not judge each other's index.
        let key = match address.kind {
            Kind::Builtin => &Address::local(Path::new(builtin::edition())),
            _ => address,
        };
        Self {
            folder: client.settings.data_dir.join("indexes").join(key.slug()),
            key: key.to_string(),
            address: address.clone(),
        }
    }

    pub(crate) fn lock(&self, client: &Client) -> Result<Lock> {
        Lock::acquire(client, &self.folder.join("lock"), &self.address.to_string())
    }

    /// The file that is there, with the time in it, while the registry is known not to answer.
    pub(crate) fn silence_marker(&self) -> PathBuf {
        self.folder.join("silent")
    }

    /// The state, which is empty before the first refresh. A damaged one counts as empty, and
    /// the next refresh rebuilds it. Rewrites are found from the shards, so none is missed.
    pub(crate) fn state(&self) -> Result<State> {
        let path = self.folder.join("state.json");
        let bytes = disk::read_if_present(&path)?.unwrap_or_default();
        if let Ok(Format { format }) = serde_json::from_slice(&bytes)
            && format > FORMAT
        {
            let place = path.display().to_string();
            return Err(IndexError::NewerFormat { place, format }.into());
        }
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub(crate) fn save(&self, state: State) -> Result<()> {
        let state = State {
            format: FORMAT,
            address: self.key.clone(),
            ..state
        };
        disk::remove(&self.silence_marker())?;
        Ok(disk::replace(
            &self.folder.join("state.json"),
            &serde_json::to_vec(&state)?,
        )?)
    }

    /// Whether the shard's file is there. A power cut can leave a new one empty.
    pub(crate) fn has_shard(&self, shard: &str) -> bool {
        std::fs::metadata(self.folder.join(shard)).is_ok_and(|file| file.len() > 0)
    }

    /// Shows each record of a shard's file to `visit`, which gives `None` if it is not valid.
    fn scan(&self, shard: &str, mut visit: impl FnMut(RawRecord) -> Option<()>) -> Result<()> {
        let path = self.folder.join(shard);
        let bytes = disk::read_if_present(&path)?.unwrap_or_default();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            if RawRecord::take(&mut rest).and_then(&mut visit).is_none() {
                let address = self.address.clone();
                return Err(IndexError::DamagedShard { address, path }.into());
            }
        }
        Ok(())
    }

    pub(crate) fn shard(&self, shard: &str) -> Result<Shard> {
        let mut records = Shard::new();
        self.scan(shard, |raw| {
            records.insert(raw.name.parse().ok()?, raw.to_record());
            Some(())
        })?;
        Ok(records)
    }

    /// The files of all skills that have `word` in their text.
    pub(crate) fn files_with(&self, word: &str) -> Result<Vec<IndexFile>> {
        let finder = memchr::memmem::Finder::new(word);
        let mut files = Vec::new();
        for shard in self.state()?.shards.keys() {
            self.scan(shard, |raw| {
                if finder.find(raw.bytes).is_some() {
                    files.push(IndexFile::parse(&raw.name.parse().ok()?, raw.bytes));
                }
                Some(())
            })?;
        }
        Ok(files)
    }

    pub(crate) fn get(&self, name: &Name) -> Result<Option<Record>> {
        let wanted = name.folded();
        let mut found = None;
        self.scan(&layout::shard(name), |raw| {
            if raw.name == wanted {
                found = Some(raw.to_record());
            }
            Some(())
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
        // A power cut must not take what was accepted earlier, which cannot be fetched again. A new
        // file replaces nothing, so a first refresh does not wait for the disk.
        let sync = self.has_shard(shard);
        Ok(Pending::new(&self.folder.join(shard), &bytes, sync)?)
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

/// The changes between two states of a shard that an index must not make.
pub(crate) fn rewrites(old: &Shard, new: &Shard) -> Vec<Rewrite> {
    let mut found = Vec::new();
    for (name, old) in old {
        found.extend(rewrites_of(name, old, new.get(name)));
    }
    found
}

/// Like [`rewrites`], for one skill's file.
pub(crate) fn rewrites_of(name: &Name, old: &Record, new: Option<&Record>) -> Vec<Rewrite> {
    let new = new.map_or(&[][..], |record| &record.bytes);
    if new == old.bytes {
        return Vec::new();
    }
    let old = IndexFile::parse(name, &old.bytes);
    history::rewrites(name, &old, &IndexFile::parse(name, new))
}

/// What to do with an index that has changed or dropped a release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnRewrite {
    Refuse,
    Accept,
}

/// Reads a registry's `config.json`.
pub(crate) fn parse_config(address: &Address, bytes: Option<&[u8]>) -> Result<Config> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn accepted_with(file: &str, text: &str) -> (tempfile::TempDir, Accepted) {
        let folder = tempfile::tempdir().unwrap();
        let accepted = Accepted::new(&Client::for_tests(folder.path()), &Address::builtin());
        disk::replace(&accepted.folder.join(file), text.as_bytes()).unwrap();
        (folder, accepted)
    }

    #[test]
    fn a_newer_state_is_refused_whatever_its_other_fields_are() {
        let (_folder, accepted) = accepted_with("state.json", r#"{"format":2,"shards":[]}"#);
        assert_eq!(
            accepted.state().err().unwrap().kind(),
            ErrorKind::NewerFormat
        );
    }

    #[test]
    fn a_record_with_a_bad_name_is_damage() {
        let (_folder, accepted) = accepted_with("00", "p?f 2 stamp\n{}");
        assert_eq!(accepted.shard("00").err().unwrap().kind(), ErrorKind::Io);
    }
}
