//! The pages of an exported site, on which people find a skill and decide whether to trust it.
//!
//! A skill's text reaches a page only through a template's escaping or [`html::Html`], and no file
//! of a skill is served as it is. The templates and the script are in `cli/templates/catalogue/`.

mod addresses;
mod availability;
mod changes;
mod facts;
mod files;
mod front;
#[cfg(any(test, fuzzing))]
#[allow(clippy::unwrap_used, reason = "a panic is how a target fails")]
pub(crate) mod fuzz;
mod html;
mod markdown;
mod needs;
mod overview;
mod relations;

use askama::Template;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, IndexFile, Release, Status};
use skillpkg_registry::search::Row;
use skillpkg_registry::{Client, Export};
use tempfile::TempDir;

use self::availability::{Availability, Offers};
use self::front::Card;
use self::needs::NeedKind;
use self::overview::{ReleaseView, SkillLists};
use self::relations::Relations;
use crate::ops::errors::RegistryError;
use crate::skill::file_set::{self, FileSet};
use crate::skill::inventory::Inventory;
use crate::system::{Diagnostics, Machine, Result};

/// Raise this when the same release would now give other pages from the same templates.
const EDITION: u32 = 2;

const TEMPLATES: [&str; 6] = [
    include_str!("../../../../templates/catalogue/base.html"),
    include_str!("../../../../templates/catalogue/changes.html"),
    include_str!("../../../../templates/catalogue/facts.html"),
    include_str!("../../../../templates/catalogue/file.html"),
    include_str!("../../../../templates/catalogue/parts.html"),
    include_str!("../../../../templates/catalogue/skill.html"),
];

struct Catalogue<'a> {
    machine: &'a Machine,
    export: &'a Export<'a>,
    title: &'a str,
    /// Stands for what every page is made from.
    design: Digest,
    offers: Offers<'a>,
    relations: Relations<'a>,
    scratch: TempDir,
}

/// What is in a release's archive.
enum Contents {
    Files(FileSet, Box<Inventory>),
    /// The site has no archive of a revoked release.
    Revoked,
    Unreadable(String),
}

/// What is remembered of a release, so that the next export need not unpack it.
#[derive(Default, Serialize, Deserialize)]
struct Summary {
    needs: Vec<NeedKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unreadable: Option<String>,
}

/// What writing one release's pages gives.
struct WrittenRelease {
    summary: Summary,
    /// `None` if the pages were up to date, so that the archive was not read.
    contents: Option<Contents>,
}

/// What writing one skill's pages gives.
#[derive(Default)]
struct Written {
    card: Option<Card>,
    diagnostics: Diagnostics,
}

pub(super) fn write(
    machine: &Machine,
    client: &Client,
    export: &Export,
    title: &str,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let index = &export.index;
    let program = env!("CARGO_PKG_VERSION");
    let catalogue = Catalogue {
        machine,
        export,
        title,
        design: Digest::of(format!("{program} {EDITION} {TEMPLATES:?} {title}")),
        offers: Offers::of(index),
        relations: Relations::of(index),
        scratch: client.cache().scratch()?,
    };
    let task = client.progress.start("Writing pages", index.len() as u64);
    let write_skill = |(_, file)| {
        client.checkpoint()?;
        let written = catalogue.write_skill(file);
        task.advance(1);
        written
    };
    let mut cards = Vec::new();
    for written in index
        .par_iter()
        .map(write_skill)
        .collect::<Result<Vec<_>>>()?
    {
        cards.extend(written.card);
        diagnostics.append(written.diagnostics);
    }
    front::write(&catalogue, cards)
}

impl Catalogue<'_> {
    /// Writes a skill's own page, and the pages of each of its releases.
    fn write_skill(&self, file: &IndexFile) -> Result<Written> {
        let mut written = Written::default();
        let Some(row) = Row::of(file) else {
            return Ok(written);
        };
        let mut versions = ReleaseView::all_of(self, file);
        let mut shown = None;
        for (position, version) in versions.iter_mut().enumerate() {
            let release = version.release;
            let pages = self.write_release(version)?;
            if let Some(cause) = &pages.summary.unreadable {
                // Of a release whose pages were kept, only the summary says so.
                version.availability = Availability::Unreadable(cause.clone());
                written.diagnostics.warn(RegistryError::NotShown {
                    name: release.name.clone(),
                    version: release.version.clone(),
                    cause: cause.clone(),
                });
            }
            if release.version == row.version {
                shown = Some((position, pages));
            }
        }
        if let Some((position, pages)) = shown {
            let version = &versions[position];
            let lists = SkillLists::new(self, file, &versions, version.release);
            self.write_skill_page(version, &lists, pages.contents)?;
            written.card = Some(Card::new(row, version, pages.summary.needs));
        }
        Ok(written)
    }

    fn write_release(&self, version: &mut ReleaseView) -> Result<WrittenRelease> {
        let (site, release) = (&self.export.site, version.release);
        let folder = addresses::release_folder(release);
        let inputs = format!("{} {version:?}", self.design);
        let mut read = None;
        let summary = site.write_group(&folder, &inputs, || -> Result<Summary> {
            let contents = read.insert(self.read(release)?);
            let mut summary = Summary::default();
            match contents {
                Contents::Files(files, inventory) => {
                    files::write(self, release, files, inventory)?;
                    changes::write(self, version, files, inventory)?;
                    summary.needs = NeedKind::of(release, inventory);
                }
                // Its pages must go even if the record of the last export is lost.
                Contents::Revoked => site.remove_from(&folder, addresses::has_files_text)?,
                Contents::Unreadable(cause) => {
                    version.availability = Availability::Unreadable(cause.clone());
                    summary.unreadable = Some(cause.clone());
                }
            }
            overview::write(self, version, contents, None)?;
            Ok(summary)
        })?;
        Ok(WrittenRelease {
            summary,
            contents: read,
        })
    }

    fn write_skill_page(
        &self,
        version: &ReleaseView,
        lists: &SkillLists,
        contents: Option<Contents>,
    ) -> Result<()> {
        let path = addresses::skill_page(&version.release.name);
        let inputs = format!("{} {lists:?}", self.design);
        self.export.site.write_group(&path, &inputs, || {
            let contents = match contents {
                Some(contents) => contents,
                None => self.read(version.release)?,
            };
            overview::write(self, version, &contents, Some(lists))
        })
    }

    fn read(&self, release: &Release) -> Result<Contents> {
        if release.status == Status::Revoked {
            return Ok(Contents::Revoked);
        }
        Ok(match self.unpack(release)? {
            Ok(files) => {
                let inventory = Inventory::of(release.name.as_str(), &files, self.scratch.path())?;
                Contents::Files(files, Box::new(inventory))
            }
            Err(cause) => Contents::Unreadable(cause),
        })
    }

    /// The inner error is a fault of the release, which does not stop the export. Its words are
    /// kept in the [`Summary`], so a change to them takes a new [`EDITION`].
    fn unpack(&self, release: &Release) -> Result<Result<FileSet, String>> {
        Ok(match file_set::unpack(&self.export.archive(release)?) {
            Ok(files) if file_set::list(&files).tree() == release.tree => Ok(files),
            Ok(_) => Err("its contents are not those recorded in the index".to_owned()),
            Err(error) => Err(error.describe(self.machine).text),
        })
    }

    fn write_page(&self, path: &str, page: &impl Template) -> Result<()> {
        Ok(self.export.site.write(path, page.render()?.as_bytes())?)
    }
}
