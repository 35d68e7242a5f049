//! Finding skills by name, tags and description.
//!
//! Parsing a large index takes a second, so each part of it (a shard, or a static site's
//! catalogue) has two files in the cache, named for the part's stamp: `.keys`, a line of
//! lower-case text a skill, which is scanned, and `.rows`, the same skills as JSON, which is read
//! only for the hits.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memchr::memmem;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Deprecation, Digest, IndexFile, Name, Version};
use url::Url;

use crate::address::Kind;
use crate::error::{IndexError, LibraryError};
use crate::http::Reply;
use crate::{ErrorKind, Registry, Result, disk};

/// The file of a static site that lists every skill, one [`Row`] a line.
pub(crate) const CATALOGUE_FILE: &str = "catalog.jsonl";
const CATALOGUE_BYTES: u64 = 256 << 20;
/// Is in each part's name, and changes with the fields of a [`Row`], since all versions of skillpkg
/// share the cache.
const EDITION: u8 = 2;
/// Ends a `.keys` file, so that one that was cut short is noticed.
const END_MARK: char = '.';

/// A skill, as its latest release describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub name: Name,
    pub version: Version,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Deprecation>,
}

impl Row {
    /// `None` if the skill has no active release.
    pub(crate) fn of(file: &IndexFile) -> Option<Self> {
        let latest = file.latest()?;
        Some(Self {
            name: latest.name.clone(),
            version: latest.version.clone(),
            description: latest.description.clone(),
            tags: latest.tags.clone(),
            deprecated: file.deprecation().cloned(),
        })
    }
}

/// Whether a word that is one typing mistake away counts as a match.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Matching {
    Exact,
    Near,
}

/// One line of a `.keys` file.
struct Keys<'a> {
    name: &'a str,
    tags: &'a str,
    description: &'a str,
}

impl<'a> Keys<'a> {
    fn parse(line: &'a str) -> Self {
        let mut fields = line.split('\t');
        Self {
            name: fields.next().unwrap_or_default(),
            tags: fields.next().unwrap_or_default(),
            description: fields.next().unwrap_or_default(),
        }
    }
}

/// One word of a query, and the pieces of which a near miss must hold one.
struct Term {
    text: String,
    pieces: Vec<String>,
    chinese: bool,
}

impl Term {
    fn new(text: &str) -> Self {
        let letters: Vec<char> = text.chars().collect();
        let chinese = letters.iter().any(|c| *c >= '\u{2e80}');
        let middle = letters.len() / 2;
        let pieces = match letters.len() {
            // Chinese has no spaces, so any two characters in a row may be a word.
            3.. if chinese => letters.windows(2).map(String::from_iter).collect(),
            // One typing mistake cannot reach both sides of the middle letter.
            3.. => [&letters[..middle], &letters[middle + 1..]]
                .map(String::from_iter)
                .into(),
            _ => vec![text.to_owned()],
        };
        Self {
            text: text.to_owned(),
            pieces,
            chinese,
        }
    }

    /// How well a skill matches, or 0.
    fn score(&self, keys: &Keys, matching: Matching) -> u32 {
        if keys.name == self.text {
            return 200 + self.exact_score(keys);
        }
        match self.exact_score(keys) {
            0 if matching == Matching::Near => self.near_score(keys),
            score => score,
        }
    }

    fn exact_score(&self, keys: &Keys) -> u32 {
        self.exact_match(keys.name) * 40
            + self.exact_match(keys.tags) * 20
            + self.exact_match(keys.description) * 6
    }

    /// 2 for a whole word of `field`, 1 for a part of one, and otherwise 0.
    fn exact_match(&self, field: &str) -> u32 {
        if !field.contains(&self.text) {
            0
        } else if words(field).any(|word| word == self.text) {
            2
        } else {
            1
        }
    }

    fn near_score(&self, keys: &Keys) -> u32 {
        self.near_match(keys.name) * 4
            + self.near_match(keys.tags) * 2
            + self.near_match(keys.description)
    }

    /// For Chinese, how many pieces are in `field`. Otherwise 1 if a word of it is close.
    fn near_match(&self, field: &str) -> u32 {
        if self.chinese {
            let found = self.pieces.iter().filter(|piece| field.contains(*piece));
            return found.count() as u32;
        }
        u32::from(
            words(field)
                .chain([field])
                .any(|word| self.is_close_to(word)),
        )
    }

    fn is_close_to(&self, word: &str) -> bool {
        self.text.len() > 2
            && word.len().abs_diff(self.text.len()) < 2
            && strsim::osa_distance(word, &self.text) < 2
    }

    /// A line that matches has one of these in it.
    fn needles(&self, matching: Matching) -> &[String] {
        match matching {
            Matching::Exact => std::slice::from_ref(&self.text),
            Matching::Near => &self.pieces,
        }
    }
}

fn words(field: &str) -> impl Iterator<Item = &str> {
    field.split(|c: char| !c.is_alphanumeric())
}

/// A skill that matches. Hits sort best first, and then by name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Hit {
    score: Reverse<u32>,
    name: String,
    part: usize,
    line: usize,
}

/// The hits in `text`, which is the `.keys` file of the part with the number `part`.
fn scan(text: &str, part: usize, terms: &[Term], matching: Matching) -> Vec<Hit> {
    let mut hits = Vec::new();
    let mut line = 0;
    let mut counted = 0;
    for start in candidate_lines(text.as_bytes(), terms, matching) {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
        counted = start;
        let keys = Keys::parse(text[start..].lines().next().unwrap_or_default());
        if let Some(score) = total_score(&keys, terms, matching) {
            hits.push(Hit {
                score: Reverse(score),
                name: keys.name.to_owned(),
                part,
                line,
            });
        }
    }
    hits
}

/// Where the lines start that may match the longest term. With no term, that is every line.
fn candidate_lines(text: &[u8], terms: &[Term], matching: Matching) -> BTreeSet<usize> {
    let line_start = |at| memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
    let Some(longest) = terms.iter().max_by_key(|term| term.text.len()) else {
        return memchr::memchr_iter(b'\n', text).map(line_start).collect();
    };
    longest
        .needles(matching)
        .iter()
        .flat_map(|needle| memmem::find_iter(text, needle))
        .map(line_start)
        .collect()
}

/// The sum of the terms' scores, or `None` unless every term matches.
fn total_score(keys: &Keys, terms: &[Term], matching: Matching) -> Option<u32> {
    let mut total = 0;
    for term in terms {
        match term.score(keys, matching) {
            0 => return None,
            score => total += score,
        }
    }
    Some(total)
}

/// The contents of a part's two files.
#[derive(Default)]
struct PartFiles {
    keys: String,
    rows: String,
}

impl PartFiles {
    fn add(&mut self, row: &Row) -> Result<()> {
        let tags = searchable(&row.tags.join(" "));
        let description = searchable(&row.description);
        self.keys += &format!("{}\t{tags}\t{description}\n", row.name.folded());
        self.rows += &(serde_json::to_string(row)? + "\n");
        Ok(())
    }

    fn write(mut self, part: &Path) -> Result<()> {
        self.keys.push(END_MARK);
        disk::replace(&part.with_extension("rows"), self.rows.as_bytes())?;
        disk::replace(&part.with_extension("keys"), self.keys.as_bytes())?;
        Ok(())
    }
}

fn searchable(text: &str) -> String {
    text.to_lowercase()
        .replace(['\t', '\n', '\r'], " ")
        .replace('_', "-")
}

impl Registry<'_> {
    /// The best `limit` skills with their scores. Near misses count only if nothing matches.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<(u32, Row)>> {
        let terms: Vec<Term> = searchable(query)
            .split_whitespace()
            .map(Term::new)
            .collect();
        let folder = self
            .client
            .settings
            .cache_dir
            .join("search")
            .join(self.address.slug());
        match self.search_in(&folder, &terms, limit) {
            // The cache may be damaged, so it is built again.
            Err(error) if error.kind() == ErrorKind::Io => {
                disk::remove(&folder)?;
                self.search_in(&folder, &terms, limit)
            }
            result => result,
        }
    }

    fn search_in(&self, folder: &Path, terms: &[Term], limit: usize) -> Result<Vec<(u32, Row)>> {
        let parts = self.update_parts(folder)?;
        let mut hits = find(&parts, terms, Matching::Exact, limit)?;
        if hits.is_empty() {
            hits = find(&parts, terms, Matching::Near, limit)?;
        }
        rows(&parts, &hits)
    }

    /// Brings the cache in step with the index, and gives the paths of its parts.
    fn update_parts(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let present: BTreeSet<PathBuf> = match std::fs::read_dir(folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(_) => BTreeSet::new(),
        };
        let is_cached = |part: &Path| present.contains(&part.with_extension("keys"));
        let mut parts = Vec::new();
        if let Kind::Sparse(base) = &self.address.kind {
            let part = folder.join(format!("catalogue-{EDITION}"));
            self.update_catalogue(base, &part, is_cached(&part))?;
            parts.push(part);
        } else {
            self.refresh(&[])?;
            let mut missing = Vec::new();
            for (shard, tree) in self.accepted.state()?.shards {
                let part = folder.join(format!("{shard}-{}-{EDITION}", Digest::of(tree).short()));
                if !is_cached(&part) {
                    missing.push((shard, part.clone()));
                }
                parts.push(part);
            }
            missing
                .par_iter()
                .try_for_each(|(shard, part)| self.write_shard(shard, part))?;
        }
        remove_old_parts(&present, &parts);
        Ok(parts)
    }

    /// Downloads a static site's catalogue, if it has changed. The file `part` holds its stamp.
    fn update_catalogue(&self, base: &Url, part: &Path, is_cached: bool) -> Result<()> {
        let stamp = match std::fs::read_to_string(part) {
            Ok(_) if is_cached && self.client.settings.offline => return Ok(()),
            Ok(stamp) if is_cached => stamp,
            _ => String::new(),
        };
        match self.ask(base, CATALOGUE_FILE, &stamp, CATALOGUE_BYTES)? {
            Reply::Unchanged => Ok(()),
            Reply::Found { bytes, stamp, .. } => {
                self.parse_catalogue(&bytes)?.write(part)?;
                Ok(disk::replace(part, stamp.as_bytes())?)
            }
            Reply::Missing => {
                let address = self.address.clone();
                Err(IndexError::NoCatalogue { address }.into())
            }
        }
    }

    fn parse_catalogue(&self, bytes: &[u8]) -> Result<PartFiles> {
        let mut files = PartFiles::default();
        for row in serde_json::Deserializer::from_slice(bytes).into_iter() {
            let row = row.map_err(|error| IndexError::MalformedCatalogue {
                address: self.address.clone(),
                cause: LibraryError::new(&error),
            })?;
            files.add(&row)?;
        }
        Ok(files)
    }

    fn write_shard(&self, shard: &str, part: &Path) -> Result<()> {
        let mut files = PartFiles::default();
        for (name, record) in self.accepted.shard(shard)? {
            if let Some(row) = Row::of(&IndexFile::parse(&name, &record.bytes)) {
                files.add(&row)?;
            }
        }
        files.write(part)
    }
}

fn remove_old_parts(files: &BTreeSet<PathBuf>, parts: &[PathBuf]) {
    let current: BTreeSet<&PathBuf> = parts.iter().collect();
    for file in files {
        if file.extension().is_some() && !current.contains(&file.with_extension("")) {
            // One that stays is never read, and only takes up space.
            disk::remove(file).ok();
        }
    }
}

fn find(parts: &[PathBuf], terms: &[Term], matching: Matching, limit: usize) -> Result<Vec<Hit>> {
    let search = |(number, part): (usize, &PathBuf)| {
        let text = fs_err::read_to_string(part.with_extension("keys"))?;
        let text = text
            .strip_suffix(END_MARK)
            .ok_or(IndexError::DamagedSearchCache)?;
        Ok(best(scan(text, number, terms, matching), limit))
    };
    let hits: Result<Vec<_>> = parts.par_iter().enumerate().map(search).collect();
    Ok(best(hits?.concat(), limit))
}

fn best(mut hits: Vec<Hit>, limit: usize) -> Vec<Hit> {
    hits.sort_unstable();
    hits.truncate(limit);
    hits
}

/// The score and row of each hit, in the same order. Each part's file is read once.
fn rows(parts: &[PathBuf], hits: &[Hit]) -> Result<Vec<(u32, Row)>> {
    let mut found = vec![None; hits.len()];
    let parts_with_hits: BTreeSet<usize> = hits.iter().map(|hit| hit.part).collect();
    for part in parts_with_hits {
        let text = fs_err::read_to_string(parts[part].with_extension("rows"))?;
        let lines: Vec<&str> = text.lines().collect();
        for (slot, hit) in found.iter_mut().zip(hits) {
            if hit.part == part {
                let line = lines.get(hit.line).ok_or(IndexError::DamagedSearchCache)?;
                *slot = Some((hit.score.0, serde_json::from_str(line)?));
            }
        }
    }
    Ok(found.into_iter().flatten().collect())
}
