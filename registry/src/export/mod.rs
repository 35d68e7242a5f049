//! Writing a registry as a static site: a sparse index, well-known discovery and a catalogue.

mod catalogue;
mod markdown;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config};
use skillpkg_index_format::{Digest, IndexFile, Name, Release, Status};

use self::catalogue::Catalogue;
use crate::error::ExportError;
use crate::search::{CATALOGUE_FILE, Row};
use crate::{Registry, Result, cache, disk};

/// Lists the files that an export wrote, which are the only ones that the next may delete.
const LEDGER_FILE: &str = ".skillpkg-export.json";
const DISCOVERY_FILE: &str = ".well-known/agent-skills/index.json";
const DISCOVERY_SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

#[derive(Serialize)]
pub struct Exported {
    pub skills: usize,
    pub written: usize,
    pub removed: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    /// For a page, the digest of all that it was made from.
    files: BTreeMap<String, String>,
}

struct Site<'a> {
    folder: &'a Path,
    written: AtomicUsize,
}

impl Site<'_> {
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let file = self.folder.join(path);
        let old = std::fs::metadata(&file).and_then(|old| old.modified()).ok();
        if old.is_none() || disk::read_if_present(&file)?.as_deref() != Some(bytes) {
            disk::replace(&file, bytes)?;
            self.written.fetch_add(1, Ordering::Relaxed);
            // Web servers tell versions of a file apart by its time in whole seconds.
            let next = old.map(|old| old + std::time::Duration::from_secs(1));
            if let Some(next) = next.filter(|next| *next > std::time::SystemTime::now()) {
                std::fs::File::options()
                    .write(true)
                    .open(&file)?
                    .set_modified(next)?;
            }
        }
        Ok(())
    }
}

impl Registry<'_> {
    /// Writes what has changed since the last export to `folder`. Archives go before the lines
    /// that name them, so a site that is being served stays sound. Other installers
    /// check no signature, so they are offered only what `is_trusted` accepts.
    pub fn export(
        &self,
        folder: &Path,
        title: &str,
        is_trusted: &mut dyn FnMut(&Release) -> bool,
    ) -> Result<Exported> {
        let old = disk::read_if_present(&folder.join(LEDGER_FILE))?;
        if let Some(file) = [
            "index.html",
            "catalogue.css",
            "catalogue.js",
            CATALOGUE_FILE,
            CONFIG_FILE,
            DISCOVERY_FILE,
        ]
        .iter()
        .find(|file| old.is_none() && folder.join(file).exists())
        {
            return Err(ExportError::Occupied {
                folder: folder.to_owned(),
                file,
            }
            .into());
        }
        let old: Ledger = old
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        let mut index: BTreeMap<Name, (Vec<u8>, IndexFile)> = BTreeMap::new();
        self.each_shard(|shard| {
            for (name, record) in shard {
                let file = IndexFile::parse(&name, &record.bytes);
                file.bad
                    .first()
                    .map_or(Ok(()), |bad| Err(self.damaged(&name, bad)))?;
                index.insert(name, (record.bytes, file));
            }
            Ok(())
        })?;
        if old.files.is_empty() {
            disk::replace(&folder.join(LEDGER_FILE), &serde_json::to_vec(&old)?)?;
        }
        let (site, mut new) = (
            Site {
                folder,
                written: AtomicUsize::new(0),
            },
            Ledger::default(),
        );

        let releases = index
            .values()
            .flat_map(|(_, file)| &file.releases)
            .filter(|release| release.status != Status::Revoked);
        let mut missing: Vec<&Release> = Vec::new();
        for release in releases {
            let path = layout::archive_path(&release.sha256);
            let present =
                std::fs::metadata(folder.join(&path)).is_ok_and(|file| file.len() == release.size);
            missing.extend(
                (new.files.insert(path, String::new()).is_none() && !present).then_some(release),
            );
        }
        for batch in missing.chunks(2000) {
            self.each_archive(batch, |release, bytes| {
                let bytes = bytes?;
                cache::verify(&release.sha256, &bytes)
                    .map_err(|error| error.in_release(release))?;
                site.write(&layout::archive_path(&release.sha256), &bytes)
            })?;
        }

        let latest: Vec<&Release> = index
            .values()
            .filter_map(|(_, file)| file.latest())
            .collect();
        let catalogue = Catalogue::new(title, &latest, index.keys().collect());
        let task = self
            .client
            .progress
            .start("Writing pages", index.len() as u64);
        let one = |(name, (bytes, file)): (&Name, &(Vec<u8>, IndexFile))| {
            self.client.checkpoint()?;
            site.write(&layout::index_path(name), bytes)?;
            let mut files = vec![(layout::index_path(name), String::new())];
            if let Some(page) = catalogue.page(file) {
                let (path, stamp) = (
                    catalogue::page_path(name),
                    Digest::of(format!("{}{}", page.stamp(), Digest::of(bytes))).short(),
                );
                if old.files.get(&path) != Some(&stamp) || !folder.join(&path).exists() {
                    site.write(&path, page.render_with(folder)?.as_bytes())?;
                }
                files.push((path, stamp));
            }
            task.advance(1);
            Ok(files)
        };
        new.files.extend(
            index
                .par_iter()
                .map(one)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten(),
        );

        let mut rows = String::new();
        for release in &latest {
            rows += &(serde_json::to_string(&Row::from(*release))? + "\n");
        }
        let vouched: Vec<&Release> = latest
            .iter()
            .copied()
            .filter(|release| is_trusted(release))
            .collect();
        let mut shared = vec![
            (CATALOGUE_FILE, rows),
            (DISCOVERY_FILE, discovery(&vouched).to_string()),
            (
                CONFIG_FILE,
                serde_json::to_string(&Config::default())? + "\n",
            ),
            // Without it, GitHub Pages leaves out folders that start with a dot.
            (".nojekyll", String::new()),
        ];
        shared.extend(catalogue.shared_files()?);
        for (path, text) in shared {
            site.write(path, text.as_bytes())?;
        }
        let ours = |path: &&String| {
            ["archives/", "skills/", "browse/"]
                .iter()
                .any(|top| path.starts_with(top))
                && !path.contains("..")
        };
        let revoked = index
            .values()
            .flat_map(|(_, file)| &file.releases)
            .map(|release| layout::archive_path(&release.sha256));
        let stale = old
            .files
            .keys()
            .filter(ours)
            .cloned()
            .chain(revoked)
            .filter(|path| !new.files.contains_key(path));
        let stale: BTreeSet<_> = stale
            .map(|path| folder.join(path))
            .filter(|path| path.is_file())
            .collect();
        stale.iter().try_for_each(fs_err::remove_file)?;
        let written = site.written.load(Ordering::Relaxed);
        site.write(LEDGER_FILE, &serde_json::to_vec(&new)?)?;
        Ok(Exported {
            skills: index.len(),
            written,
            removed: stale.len(),
        })
    }
}

fn discovery(latest: &[&Release]) -> serde_json::Value {
    let entry = |release: &&Release| {
        // Other installers skip a skill whose description is empty or over 1,024 UTF-16 units.
        let mut units = 0;
        let fits = |c: &char| {
            units += c.len_utf16();
            units <= 1024
        };
        let description: String = release.description.chars().take_while(fits).collect();
        serde_json::json!({
            "name": release.name.folded(),
            "type": "archive",
            "description": if description.is_empty() { release.name.to_string() } else { description },
            "url": format!("../../{}", layout::archive_path(&release.sha256)),
            "digest": format!("sha256:{}", release.sha256),
        })
    };
    serde_json::json!({ "$schema": DISCOVERY_SCHEMA, "skills": latest.iter().map(entry).collect::<Vec<_>>() })
}
