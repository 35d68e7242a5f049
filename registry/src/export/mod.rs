//! Writing a registry as a static site: a sparse index and well-known discovery. The caller adds
//! the catalogue, which takes knowing what is in a skill.

mod discovery;
mod site;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config};
use skillpkg_index_format::{IndexFile, Name, Release, Status};

pub use self::site::Site;
use crate::error::ExportError;
use crate::marketplace::Index;
use crate::{Registry, Result, VerifiedArchive};

/// A site's own is kept.
const NOT_FOUND_FILE: &str = "404.html";

#[derive(Default, Serialize)]
pub struct Exported {
    pub skills: usize,
    pub written: usize,
    pub removed: usize,
}

/// One skill's file in the index.
pub(crate) struct Skill {
    bytes: Vec<u8>,
    pub file: IndexFile,
}

/// An export whose registry is written, and whose catalogue is not yet.
pub struct Export<'a> {
    pub site: Site<'a>,
    pub index: Index,
}

impl Export<'_> {
    /// The site's copy of the archive of a release that is not revoked.
    pub fn archive(&self, release: &Release) -> Result<VerifiedArchive> {
        let path = self.site.path(&layout::archive_path(&release.sha256));
        let archive = VerifiedArchive::new(&release.sha256, fs_err::read(&path)?);
        Ok(archive.map_err(|cause| ExportError::DamagedArchive {
            name: release.name.clone(),
            path,
            cause,
        })?)
    }

    /// Deletes what the last export wrote and this one did not.
    pub fn finish(self) -> Result<Exported> {
        Ok(Exported {
            skills: self.index.len(),
            ..self.site.finish()?
        })
    }

    fn write_shared(&self, is_trusted: &mut dyn FnMut(&Release) -> bool) -> Result<()> {
        let latest = self.index.values().filter_map(IndexFile::latest);
        let discovery = discovery::list(latest.filter(|release| is_trusted(release)));
        self.site.write(discovery::FILE, discovery.as_bytes())?;
        let config = serde_json::to_string(&Config::default())? + "\n";
        self.site.write(CONFIG_FILE, config.as_bytes())?;
        // Without it, GitHub Pages leaves out folders that start with a dot.
        self.site.write(".nojekyll", b"")?;
        // Without it, some hosts answer a request for a missing file with `index.html`.
        if !self.site.path(NOT_FOUND_FILE).exists() {
            let page = "<!doctype html>\n<title>Not found</title>\n<p>There is no such page.\n";
            self.site.write(NOT_FOUND_FILE, page.as_bytes())?;
        }
        Ok(())
    }

    /// The archive of a revoked release goes even if no record lists it.
    fn remove_revoked_archives(&self) -> Result<()> {
        for release in self.index.values().flat_map(|file| &file.releases) {
            if release.status == Status::Revoked {
                let path = layout::archive_path(&release.sha256);
                self.site.remove_unless_written(&path)?;
            }
        }
        Ok(())
    }
}

impl Registry<'_> {
    /// Writes what has changed since the last export to `folder`. Archives go before the lines
    /// that name them, so a site that is being served stays valid. Other installers check no
    /// signature, so they are offered only what `is_trusted` accepts.
    pub fn export<'a>(
        &self,
        folder: &'a Path,
        is_trusted: &mut dyn FnMut(&Release) -> bool,
    ) -> Result<Export<'a>> {
        let site = Site::open(folder)?;
        let skills = self.all_skills()?;
        self.export_archives(&site, &skills)?;
        skills.par_iter().try_for_each(|(name, skill)| {
            self.client.checkpoint()?;
            site.write(&layout::index_path(name), &skill.bytes)
        })?;
        let index = skills.into_iter().map(|(name, skill)| (name, skill.file));
        let export = Export {
            site,
            index: index.collect(),
        };
        export.write_shared(is_trusted)?;
        export.remove_revoked_archives()?;
        Ok(export)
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

    fn export_archives(&self, site: &Site, skills: &BTreeMap<Name, Skill>) -> Result<()> {
        let mut seen = BTreeSet::new();
        let mut missing = Vec::new();
        for release in skills.values().flat_map(|skill| &skill.file.releases) {
            if release.status == Status::Revoked || !seen.insert(release.sha256) {
                continue;
            }
            let path = layout::archive_path(&release.sha256);
            if std::fs::metadata(site.path(&path)).is_ok_and(|file| file.len() == release.size) {
                site.keep(&path);
            } else {
                missing.push(release);
            }
        }
        self.copy_archives(&missing, |release, bytes| {
            site.write(&layout::archive_path(&release.sha256), bytes)
        })
    }
}
