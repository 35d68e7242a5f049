//! Writing a registry as a static site: a sparse index, well-known discovery and a catalogue.

mod catalogue;
mod markdown;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config};
use skillpkg_index_format::{Digest, IndexFile, Name, Release, Status};

use self::catalogue::Catalogue;
use crate::error::ExportError;
use crate::search::{CATALOGUE_FILE, Row};
use crate::{Registry, Result, disk};

/// Lists the files that an export wrote, which are the only ones that the next may delete.
const RECORD_FILE: &str = ".skillpkg-export.json";
/// A site's own is kept.
const NOT_FOUND_FILE: &str = "404.html";
const DISCOVERY_FILE: &str = ".well-known/agent-skills/index.json";
const DISCOVERY_SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

#[derive(Default, Serialize)]
pub struct Exported {
    pub skills: usize,
    pub written: usize,
    pub removed: usize,
}

/// The contents of [`RECORD_FILE`].
#[derive(Default, Serialize, Deserialize)]
struct ExportRecord {
    /// Each file's path. A page also has the digest of all that it was made from.
    files: BTreeMap<String, String>,
}

/// One skill's file in the index.
pub(crate) struct Skill {
    bytes: Vec<u8>,
    pub file: IndexFile,
}

struct Site<'a> {
    folder: &'a Path,
    /// What the last export wrote.
    old: ExportRecord,
    written: AtomicUsize,
}

impl<'a> Site<'a> {
    /// Refuses a folder in which an export would overwrite someone else's files.
    fn open(folder: &'a Path) -> Result<Self> {
        let old = match disk::read_if_present(&folder.join(RECORD_FILE))? {
            // After a damaged record, every page is made again, and no unknown file is deleted.
            Some(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
            None => {
                require_unoccupied(folder)?;
                ExportRecord::default()
            }
        };
        Ok(Self {
            folder,
            old,
            written: AtomicUsize::new(0),
        })
    }

    /// Marks the folder as an export's, so that an interrupted first export can be run again.
    fn claim(&self) -> Result<()> {
        if self.old.files.is_empty() {
            let record = serde_json::to_vec(&self.old)?;
            disk::replace(&self.folder.join(RECORD_FILE), &record)?;
        }
        Ok(())
    }

    /// Writes a file, unless it has these bytes already.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let file = self.folder.join(path);
        let old_time = std::fs::metadata(&file).and_then(|old| old.modified());
        if old_time.is_ok() && disk::read_if_present(&file)?.as_deref() == Some(bytes) {
            return Ok(());
        }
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

    /// Writes a skill's index file and page, and gives their entries for the record.
    fn write_skill(
        &self,
        name: &Name,
        skill: &Skill,
        catalogue: &Catalogue,
    ) -> Result<ExportRecord> {
        let mut record = ExportRecord::default();
        let path = layout::index_path(name);
        self.write(&path, &skill.bytes)?;
        record.files.insert(path, String::new());
        if let Some(page) = catalogue.page(&skill.file) {
            let path = catalogue::page_path(name);
            let stamp = Digest::of(format!("{}{}", page.stamp(), Digest::of(&skill.bytes))).short();
            if self.old.files.get(&path) != Some(&stamp) || !self.folder.join(&path).exists() {
                self.write(&path, page.render_with(self.folder)?.as_bytes())?;
            }
            record.files.insert(path, stamp);
        }
        Ok(record)
    }

    /// Writes the files that are about all skills.
    fn write_shared(
        &self,
        files: &[&IndexFile],
        catalogue: &Catalogue,
        is_trusted: &mut dyn FnMut(&Release) -> bool,
    ) -> Result<()> {
        let mut rows = String::new();
        let mut trusted = Vec::new();
        for row in files.iter().filter_map(|file| Row::of(file)) {
            if row.withdrawn.is_none() {
                rows += &(serde_json::to_string(&row)? + "\n");
            }
        }
        for release in files.iter().filter_map(|file| file.latest()) {
            if is_trusted(release) {
                trusted.push(discovery_entry(release));
            }
        }
        let discovery = serde_json::json!({ "$schema": DISCOVERY_SCHEMA, "skills": trusted });
        let config = serde_json::to_string(&Config::default())? + "\n";
        let mut files = vec![
            (CATALOGUE_FILE, rows),
            (DISCOVERY_FILE, discovery.to_string()),
            (CONFIG_FILE, config),
            // Without it, GitHub Pages leaves out folders that start with a dot.
            (".nojekyll", String::new()),
        ];
        files.extend(catalogue.shared_files()?);
        // Without it, some hosts answer a request for a missing file with `index.html`.
        if !self.folder.join(NOT_FOUND_FILE).exists() {
            let page = "<!doctype html>\n<title>Not found</title>\n<p>There is no such page.\n";
            files.push((NOT_FOUND_FILE, page.to_owned()));
        }
        for (path, text) in files {
            self.write(path, text.as_bytes())?;
        }
        Ok(())
    }

    /// Deletes the files that `new` no longer lists, and gives their number. The archive of a
    /// revoked release goes even if the old record does not list it.
    fn remove_stale(&self, new: &ExportRecord, releases: &[&Release]) -> Result<usize> {
        let mut paths: BTreeSet<String> = self.old.files.keys().cloned().collect();
        paths.extend(
            releases
                .iter()
                .map(|release| layout::archive_path(&release.sha256)),
        );
        let mut removed = 0;
        for path in paths {
            let file = self.folder.join(&path);
            if may_delete(&path) && !new.files.contains_key(&path) && file.is_file() {
                fs_err::remove_file(file)?;
                removed += 1;
            }
        }
        Ok(removed)
    }
}

fn require_unoccupied(folder: &Path) -> Result<()> {
    for file in [
        "index.html",
        "catalogue.css",
        "catalogue.js",
        CATALOGUE_FILE,
        CONFIG_FILE,
        DISCOVERY_FILE,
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
    let folders = ["archives/", "skills/", "browse/"];
    folders.iter().any(|folder| path.starts_with(folder)) && !path.contains("..")
}

impl Registry<'_> {
    /// Writes what has changed since the last export to `folder`. Archives go before the lines
    /// that name them, so a site that is being served stays valid. Other installers check no
    /// signature, so they are offered only what `is_trusted` accepts.
    pub fn export(
        &self,
        folder: &Path,
        title: &str,
        is_trusted: &mut dyn FnMut(&Release) -> bool,
    ) -> Result<Exported> {
        let site = Site::open(folder)?;
        let skills = self.all_skills()?;
        site.claim()?;
        let files = skills.values().map(|skill| &skill.file);
        let releases: Vec<&Release> = files.clone().flat_map(|file| &file.releases).collect();
        let files: Vec<&IndexFile> = files.collect();
        let latest: Vec<&Release> = files.iter().filter_map(|file| file.latest()).collect();
        let catalogue = Catalogue::new(title, &latest, skills.keys().collect());

        let mut new = ExportRecord::default();
        self.export_archives(&site, &releases, &mut new)?;
        self.export_skills(&site, &skills, &catalogue, &mut new)?;
        site.write_shared(&files, &catalogue, is_trusted)?;
        let removed = site.remove_stale(&new, &releases)?;
        let written = site.written.load(Ordering::Relaxed);
        site.write(RECORD_FILE, &serde_json::to_vec(&new)?)?;
        Ok(Exported {
            skills: skills.len(),
            written,
            removed,
        })
    }

    pub(crate) fn all_skills(&self) -> Result<BTreeMap<Name, Skill>> {
        let mut skills = BTreeMap::new();
        self.each_shard(|shard| {
            for (name, record) in shard {
                let bytes = record.bytes;
                let file = self.parse_index(&name, &bytes)?;
                skills.insert(name, Skill { bytes, file });
            }
            Ok(())
        })?;
        Ok(skills)
    }

    fn export_archives(
        &self,
        site: &Site,
        releases: &[&Release],
        record: &mut ExportRecord,
    ) -> Result<()> {
        let mut missing = Vec::new();
        for &release in releases {
            let path = layout::archive_path(&release.sha256);
            if release.status == Status::Revoked || record.files.contains_key(&path) {
                continue;
            }
            let found = std::fs::metadata(site.folder.join(&path));
            if !found.is_ok_and(|file| file.len() == release.size) {
                missing.push(release);
            }
            record.files.insert(path, String::new());
        }
        self.copy_archives(&missing, |release, bytes| {
            site.write(&layout::archive_path(&release.sha256), bytes)
        })
    }

    fn export_skills(
        &self,
        site: &Site,
        skills: &BTreeMap<Name, Skill>,
        catalogue: &Catalogue,
        record: &mut ExportRecord,
    ) -> Result<()> {
        let task = self
            .client
            .progress
            .start("Writing pages", skills.len() as u64);
        let write = |(name, skill)| {
            self.client.checkpoint()?;
            let written = site.write_skill(name, skill, catalogue)?;
            task.advance(1);
            Ok(written)
        };
        for written in skills.par_iter().map(write).collect::<Result<Vec<_>>>()? {
            record.files.extend(written.files);
        }
        Ok(())
    }
}

fn discovery_entry(release: &Release) -> serde_json::Value {
    serde_json::json!({
        "name": release.name.folded(),
        "type": "archive",
        "description": discovery_description(release),
        "url": format!("../../{}", layout::archive_path(&release.sha256)),
        "digest": format!("sha256:{}", release.sha256),
    })
}

/// Other installers skip a skill whose description is empty or over 1,024 UTF-16 units.
fn discovery_description(release: &Release) -> &str {
    if release.description.is_empty() {
        return release.name.as_str();
    }
    let mut units = 0;
    for (at, character) in release.description.char_indices() {
        units += character.len_utf16();
        if units > 1024 {
            return &release.description[..at];
        }
    }
    &release.description
}
