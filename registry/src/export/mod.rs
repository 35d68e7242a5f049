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
use crate::{Error, Registry, Result, VerifiedArchive};

/// It is written only if the site has none.
const NOT_FOUND_FILE: &str = "404.html";

#[derive(Default, Serialize)]
pub struct Exported {
    pub skills: usize,
    pub written: usize,
    pub removed: usize,
}

/// One skill's file in the index.
struct Skill {
    bytes: Vec<u8>,
    /// The lines that can be read.
    file: IndexFile,
    /// Why no client will use the file.
    fault: Option<Error>,
}

/// An export whose registry is written, and whose catalogue is not yet.
pub struct Export<'a> {
    pub site: Site<'a>,
    /// The skills whose files are valid.
    pub index: Index,
    faults: Vec<Error>,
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

    /// Deletes what the last export wrote and this one did not. It also gives what is wrong with
    /// each skill that the site cannot offer.
    pub fn finish(self) -> Result<(Exported, Vec<Error>)> {
        let exported = Exported {
            skills: self.index.len(),
            ..self.site.finish()?
        };
        Ok((exported, self.faults))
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
}

/// The paths of the revoked releases' archives.
fn revoked_archives(skills: &BTreeMap<Name, Skill>) -> Vec<String> {
    let releases = skills.values().flat_map(|skill| &skill.file.releases);
    releases
        .filter(|release| release.status == Status::Revoked)
        .map(|release| layout::archive_path(&release.sha256))
        .collect()
}

impl Registry<'_> {
    /// Writes what has changed since the last export to `folder`. Archives go before the lines
    /// that name them, so a site that is being served stays valid. Other installers check no
    /// signature, so they are offered only what `is_trusted` accepts.
    ///
    /// An invalid index file is copied too. Clients refuse it, and it holds up no other skill's
    /// revocation. Nor does an archive that cannot be copied, though the export then fails.
    pub fn export<'a>(
        &self,
        folder: &'a Path,
        is_trusted: &mut dyn FnMut(&Release) -> bool,
    ) -> Result<Export<'a>> {
        let site = Site::open(folder)?;
        self.require_git()?;
        self.refresh(&[])?;
        let skills = self.all_skills()?;
        let copied = self.export_archives(&site, &skills);
        skills.par_iter().try_for_each(|(name, skill)| {
            self.client.checkpoint()?;
            if copied.is_err() && !has_archives(&site, skill) {
                return Ok(());
            }
            site.write(&layout::index_path(name), &skill.bytes)
        })?;
        copied?;
        let revoked = revoked_archives(&skills);
        let mut export = Export {
            site,
            index: Index::new(),
            faults: Vec::new(),
        };
        for (name, skill) in skills {
            if let Some(fault) = skill.fault {
                export.faults.push(fault);
            } else {
                export.index.insert(name, skill.file);
            }
        }
        export.write_shared(is_trusted)?;
        // They go even if no record lists them.
        for path in revoked {
            export.site.remove_unless_written(&path)?;
        }
        Ok(export)
    }

    fn all_skills(&self) -> Result<BTreeMap<Name, Skill>> {
        let mut skills = BTreeMap::new();
        self.each_record(|name, record| {
            let (file, fault) = match self.parse_record(&name, &record) {
                Ok(file) => (file, None),
                Err(fault) => (IndexFile::parse(&name, &record.bytes), Some(fault)),
            };
            let bytes = record.bytes;
            skills.insert(name, Skill { bytes, file, fault });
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
            if has_archive(site, release) {
                site.keep(&layout::archive_path(&release.sha256));
            } else {
                missing.push(release);
            }
        }
        self.copy_archives(&missing, |release, bytes| {
            site.write(&layout::archive_path(&release.sha256), bytes)
        })
    }
}

fn has_archives(site: &Site, skill: &Skill) -> bool {
    let mut releases = skill.file.releases.iter();
    releases.all(|it| it.status == Status::Revoked || has_archive(site, it))
}

fn has_archive(site: &Site, release: &Release) -> bool {
    let path = site.path(&layout::archive_path(&release.sha256));
    std::fs::metadata(path).is_ok_and(|file| file.len() == release.size)
}
