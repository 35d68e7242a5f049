//! A site's folder, in which only what has changed is written, and only an export's files deleted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::Digest;
use skillpkg_index_format::layout::CONFIG_FILE;

use super::{Exported, discovery};
use crate::error::ExportError;
use crate::search::{CATALOGUE_FILE, WITHDRAWN_FILE};
use crate::{Error, Result, disk};

/// Lists the files that an export wrote, which are the only ones that the next may delete.
const RECORD_FILE: &str = ".skillpkg-export.json";

/// The contents of [`RECORD_FILE`].
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// Each file's path. An older skillpkg needs the text beside it, which is empty.
    files: BTreeMap<String, String>,
    /// By the start of their files' paths.
    #[serde(default)]
    groups: BTreeMap<String, Group>,
}

/// Pages that are made together.
#[derive(Clone, Serialize, Deserialize)]
struct Group {
    /// Stands for all that they were made from.
    stamp: String,
    /// What was learned in making them.
    summary: serde_json::Value,
}

pub struct Site<'a> {
    folder: &'a Path,
    /// What the last export wrote, and what this one has so far.
    old: Record,
    new: Mutex<Record>,
    claimed: OnceLock<Result<()>>,
    written: AtomicUsize,
    removed: AtomicUsize,
}

impl<'a> Site<'a> {
    /// Refuses a folder in which an export would overwrite someone else's files.
    pub(super) fn open(folder: &'a Path) -> Result<Self> {
        let old = match disk::read_if_present(&folder.join(RECORD_FILE))? {
            // After a damaged record, every page is made again, and no unknown file is deleted.
            Some(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
            None => {
                require_unoccupied(folder)?;
                Record::default()
            }
        };
        Ok(Self {
            folder,
            old,
            new: Mutex::default(),
            claimed: OnceLock::new(),
            written: AtomicUsize::new(0),
            removed: AtomicUsize::new(0),
        })
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.folder.join(path)
    }

    fn new_record(&self) -> MutexGuard<'_, Record> {
        self.new.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Comes before the first change. If the export is then interrupted, the next one knows that
    /// the folder is an export's, and takes no page for up to date.
    fn claim(&self) -> Result<()> {
        let save = || {
            let record = serde_json::to_vec(&serde_json::json!({ "files": self.old.files }))?;
            Ok(disk::replace(&self.path(RECORD_FILE), &record)?)
        };
        self.claimed.get_or_init(save).clone()
    }

    /// Takes a file that is there already as one of this export's.
    pub(super) fn keep(&self, path: &str) {
        let files = &mut self.new_record().files;
        files.insert(path.to_owned(), String::new());
    }

    /// Writes a file, unless it has these bytes already.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.keep(path);
        let file = self.path(path);
        let old_time = std::fs::metadata(&file).and_then(|old| old.modified());
        if old_time.is_ok() && disk::read_if_present(&file)?.as_deref() == Some(bytes) {
            return Ok(());
        }
        self.claim()?;
        disk::replace(&file, bytes)?;
        self.written.fetch_add(1, Ordering::Relaxed);
        if let Ok(old_time) = old_time {
            // Web servers tell versions of a file apart by its time in whole seconds.
            let next = old_time + Duration::from_secs(1);
            if next > SystemTime::now() {
                let file = std::fs::File::options().write(true).open(&file)?;
                file.set_modified(next)?;
            }
        }
        Ok(())
    }

    /// Has `write` write the page at `path`, or the pages in it if it ends with `/`, and gives its
    /// result. If the last export made them from the same `inputs`, its pages and result stand.
    pub fn write_group<T, E>(
        &self,
        path: &str,
        inputs: &str,
        write: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E>
    where
        T: Serialize + DeserializeOwned,
        E: From<Error>,
    {
        let stamp = Digest::of(inputs).short();
        let summary = match self.keep_group(path, &stamp) {
            Some(summary) => summary,
            None => write()?,
        };
        let group = Group {
            stamp,
            summary: serde_json::to_value(&summary).map_err(Error::from)?,
        };
        self.new_record().groups.insert(path.to_owned(), group);
        Ok(summary)
    }

    /// The summary of a group, if it is up to date and whole.
    fn keep_group<T: DeserializeOwned>(&self, path: &str, stamp: &str) -> Option<T> {
        let group = self.old.groups.get(path)?;
        let from_here = self.old.files.range(path.to_owned()..);
        let files = from_here.take_while(|(file, _)| file.starts_with(path));
        if group.stamp != stamp || !files.clone().all(|(file, _)| self.path(file).exists()) {
            return None;
        }
        let summary = T::deserialize(&group.summary).ok()?;
        files.for_each(|(file, _)| self.keep(file));
        Some(summary)
    }

    /// Deletes files that `is_ours` knows by name, whether or not the record lists them. `folder`
    /// ends with `/`.
    pub fn remove_from(&self, folder: &str, is_ours: fn(&str) -> bool) -> Result<()> {
        if !self.path(folder).exists() {
            return Ok(());
        }
        for entry in fs_err::read_dir(self.path(folder))? {
            let name = entry?.file_name();
            if let Some(name) = name.to_str().filter(|name| is_ours(name)) {
                self.remove_unless_written(&format!("{folder}{name}"))?;
            }
        }
        Ok(())
    }

    pub(super) fn remove_unless_written(&self, path: &str) -> Result<()> {
        let is_written = self.new_record().files.contains_key(path);
        let file = self.path(path);
        if !is_written && may_delete(path) && file.is_file() {
            disk::remove(&file)?;
            self.removed.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Deletes the last export's other files, and saves the record.
    pub(super) fn finish(self) -> Result<Exported> {
        for path in self.old.files.keys() {
            self.remove_unless_written(path)?;
        }
        let exported = Exported {
            skills: 0,
            written: self.written.load(Ordering::Relaxed),
            removed: self.removed.load(Ordering::Relaxed),
        };
        let record = serde_json::to_vec(&*self.new_record())?;
        if disk::read_if_present(&self.path(RECORD_FILE))?.as_ref() != Some(&record) {
            disk::replace(&self.path(RECORD_FILE), &record)?;
        }
        Ok(exported)
    }
}

fn require_unoccupied(folder: &Path) -> Result<()> {
    for file in [
        "index.html",
        "catalogue.css",
        "catalogue.js",
        "catalogue-scripts",
        CATALOGUE_FILE,
        WITHDRAWN_FILE,
        CONFIG_FILE,
        discovery::FILE,
    ] {
        if folder.join(file).exists() {
            let (folder, file) = (folder.to_owned(), file.to_owned());
            return Err(ExportError::Occupied { folder, file }.into());
        }
    }
    Ok(())
}

/// Anyone may have edited the record, so only paths inside an export's own folders are deleted.
fn may_delete(path: &str) -> bool {
    let folders = ["archives/", "skills/", "browse/", "catalogue-scripts/"];
    folders.iter().any(|folder| path.starts_with(folder)) && !path.contains("..")
}
