//! The pages for people.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use askama::Template;
use skillpkg_index_format::archive::{Archive, entry_file};
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::{IndexFile, Name, Release, Status, layout};

use super::markdown;
use crate::error::ExportError;
use crate::{Error, Result, cache};

/// How many skills the front page shows before its script has the whole list.
const FIRST_CARDS: usize = 60;
const RELATED: usize = 6;
const PAGE_SOURCES: [&str; 2] = [
    include_str!("../../templates/base.html"),
    include_str!("../../templates/skill.html"),
];

pub(super) fn page_path(name: &Name) -> String {
    format!("browse/{}.html", name.folded())
}

fn size(bytes: &u64) -> String {
    match *bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} KB", *bytes as f64 / 1e3),
        _ => format!("{:.1} MB", *bytes as f64 / 1e6),
    }
}

pub(super) struct Catalogue<'a> {
    title: &'a str,
    latest: &'a [&'a Release],
    names: BTreeSet<&'a Name>,
    /// The skills of each tag and of each origin, in the order of their names.
    tags: BTreeMap<&'a str, Vec<&'a Release>>,
    origins: BTreeMap<&'a str, Vec<&'a Release>>,
}

#[derive(Template)]
#[template(path = "index.html")]
struct Front<'a> {
    title: &'a str,
    top: &'a str,
    count: usize,
    tags: Vec<(&'a str, usize)>,
    cards: &'a [&'a Release],
}

#[derive(Template)]
#[template(path = "skill.html")]
pub(super) struct Page<'a> {
    title: &'a str,
    top: &'a str,
    release: &'a Release,
    versions: Vec<&'a Release>,
    dependencies: Vec<Dependency<'a>>,
    cards: Vec<&'a Release>,
    instructions: String,
    files: Vec<(String, u64)>,
}

#[derive(Debug)]
struct Dependency<'a> {
    name: &'a Name,
    range: String,
    has_page: bool,
}

struct Related<'a> {
    release: &'a Release,
    /// How many tags and origins it shares with the page's skill.
    shared: usize,
}

fn origin_of(release: &Release) -> Option<&str> {
    release.origin.as_ref()?.url.as_deref()
}

impl<'a> Catalogue<'a> {
    pub(super) fn new(
        title: &'a str,
        latest: &'a [&'a Release],
        names: BTreeSet<&'a Name>,
    ) -> Self {
        let mut this = Self {
            title,
            latest,
            names,
            tags: BTreeMap::new(),
            origins: BTreeMap::new(),
        };
        for release in latest {
            for tag in &release.tags {
                this.tags.entry(tag).or_default().push(release);
            }
            if let Some(origin) = origin_of(release) {
                this.origins.entry(origin).or_default().push(release);
            }
        }
        this
    }

    pub(super) fn shared_files(&self) -> Result<Vec<(&'static str, String)>> {
        let mut tags: Vec<_> = self
            .tags
            .iter()
            .map(|(tag, skills)| (*tag, skills.len()))
            .collect();
        tags.sort_by_key(|(_, count)| Reverse(*count));
        tags.truncate(16);
        let cards = &self.latest[..self.latest.len().min(FIRST_CARDS)];
        let front = Front {
            title: self.title,
            top: "",
            count: self.latest.len(),
            tags,
            cards,
        };
        Ok(vec![
            (
                "catalogue.css",
                include_str!("../../templates/catalogue.css").to_owned(),
            ),
            (
                "catalogue.js",
                include_str!("../../templates/catalogue.js").to_owned(),
            ),
            ("index.html", front.render()?),
        ])
    }

    /// A skill's page, still without what only its archive can tell.
    pub(super) fn page(&self, file: &'a IndexFile) -> Option<Page<'a>> {
        let release = file.latest().or(file.releases.last())?;
        let dependencies = release.dependencies.iter().map(|(name, range)| Dependency {
            name,
            range: range.to_string(),
            has_page: self.names.contains(name),
        });
        Some(Page {
            title: self.title,
            top: "../",
            release,
            versions: file.releases.iter().rev().collect(),
            dependencies: dependencies.collect(),
            cards: self.related_to(release),
            instructions: String::new(),
            files: Vec::new(),
        })
    }

    /// The skills that share the most with `release`, of its tags and its origin.
    fn related_to(&self, release: &Release) -> Vec<&'a Release> {
        let tags = release
            .tags
            .iter()
            .filter_map(|tag| self.tags.get(tag.as_str()));
        let origin = origin_of(release).and_then(|origin| self.origins.get(origin));
        let mut related: BTreeMap<&Name, Related> = BTreeMap::new();
        for group in tags.chain(origin) {
            // Only neighbours by name count, so that a new skill changes few pages.
            let at = group.partition_point(|other| other.name < release.name);
            let first = at.saturating_sub(RELATED / 2);
            for &other in group.iter().skip(first).take(RELATED + 1) {
                if other.name != release.name {
                    let new = Related {
                        release: other,
                        shared: 0,
                    };
                    related.entry(&other.name).or_insert(new).shared += 1;
                }
            }
        }
        let mut related = Vec::from_iter(related.into_values());
        related.sort_by_key(|other| Reverse(other.shared));
        related.truncate(RELATED);
        related.iter().map(|other| other.release).collect()
    }
}

impl Page<'_> {
    /// All that the page is made from, beside the skill's own index file.
    pub(super) fn stamp(&self) -> String {
        let cards: Vec<_> = self
            .cards
            .iter()
            .map(|card| (&card.name, &card.version, &card.description, &card.tags))
            .collect();
        format!(
            "{}{PAGE_SOURCES:?}{}{:?}{cards:?}",
            env!("CARGO_PKG_VERSION"),
            self.title,
            self.dependencies
        )
    }

    /// Renders it, with the archive that the site at `folder` has for it.
    pub(super) fn render_with(mut self, folder: &Path) -> Result<String> {
        if self.release.status != Status::Revoked {
            let path = folder.join(layout::archive_path(&self.release.sha256));
            let bytes = fs_err::read(&path)?;
            cache::verify(&self.release.sha256, &bytes).map_err(|cause| {
                ExportError::DamagedArchive {
                    name: self.release.name.clone(),
                    path,
                    cause,
                }
            })?;
            let mut archive = Archive::open(&bytes)
                .map_err(|error| Error::from(error).in_release(self.release))?;
            self.files = archive
                .paths()
                .map(|(path, size)| (path.to_string(), size))
                .collect();
            if entry_file(self.files.iter().map(|(path, _)| path.as_str())) != Some("skill.py") {
                let text = archive.head()?;
                let start = Frontmatter::parse(&text).map_or(0, |head| head.body_offset);
                self.instructions = markdown::to_html(&String::from_utf8_lossy(&text[start..]));
            }
        }
        Ok(self.render()?)
    }

    fn requirements(&self) -> Vec<(&'static str, String)> {
        let requires = &self.release.requires;
        let lists = [
            ("Variables", &requires.env),
            ("Programs", &requires.bins),
            ("One of", &requires.any_bins),
            ("Systems", &requires.os),
        ];
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(label, list)| (label, list.join(", ")))
            .collect()
    }
}

/// A title as a registry's name.
fn handle(title: &str) -> String {
    title
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "-")
        .replace("builtin", "bundled")
}
