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
use skillpkg_index_format::{Digest, IndexFile, Name, Release, Version};

use crate::address::Kind;
use crate::error::{IndexError, LibraryError};
use crate::http::Reply;
use crate::{Error, ErrorKind, Registry, Result, disk};

/// The file of a static site that lists every skill, one [`Row`] a line.
pub(crate) const CATALOGUE_FILE: &str = "catalog.jsonl";
const CATALOGUE_BYTES: u64 = 256 << 20;

/// A skill, as its latest release describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub name: Name,
    pub version: Version,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub tags: Vec<String>,
}

impl From<&Release> for Row {
    fn from(release: &Release) -> Self {
        let Release {
            name,
            version,
            description,
            tags,
            ..
        } = release.clone();
        Self {
            name,
            version,
            description,
            tags,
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
            // One slip cannot reach both sides of the middle letter.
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

    /// How well a line's three fields match, or 0.
    fn score(&self, [name, tags, description]: [&str; 3], near: bool) -> u32 {
        let text = self.text.as_str();
        let exact = [(name, 40), (tags, 20), (description, 6)].map(|(field, weight)| {
            match field.contains(text) {
                true if words(field).any(|word| word == text) => weight * 2,
                true => weight,
                false => 0,
            }
        });
        match exact.iter().sum() {
            0 if near => {}
            sum => return sum + if name == text { 200 } else { 0 },
        }
        let close = |field: &str| match self.chinese {
            true => self
                .pieces
                .iter()
                .filter(|piece| field.contains(*piece))
                .count() as u32,
            false => u32::from(words(field).chain([field]).any(|word| {
                text.len() > 2
                    && word.len().abs_diff(text.len()) < 2
                    && strsim::osa_distance(word, text) < 2
            })),
        };
        close(name) * 4 + close(tags) * 2 + close(description)
    }
}

fn words(field: &str) -> impl Iterator<Item = &str> {
    field.split(|c: char| !c.is_alphanumeric())
}

/// A hit: its score, name, part and line.
type Hit = (Reverse<u32>, String, usize, usize);

fn scan(keys: &str, terms: &[Term], near: bool, mut hit: impl FnMut(u32, &str, usize)) {
    let bytes = keys.as_bytes();
    let start_of = |at| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
    let starts: BTreeSet<usize> = match terms.iter().max_by_key(|term| term.text.len()) {
        None => memchr::memchr_iter(b'\n', bytes).map(start_of).collect(),
        Some(term) => {
            let needles = if near {
                &term.pieces
            } else {
                std::slice::from_ref(&term.text)
            };
            needles
                .iter()
                .flat_map(|needle| memmem::find_iter(bytes, needle))
                .map(start_of)
                .collect()
        }
    };
    let (mut line, mut counted) = (0, 0);
    for start in starts {
        line += memchr::memchr_iter(b'\n', &bytes[counted..start]).count();
        counted = start;
        let mut fields = keys[start..].lines().next().unwrap_or_default().split('\t');
        let fields = [(); 3].map(|()| fields.next().unwrap_or_default());
        let scores = terms
            .iter()
            .map(|term| Some(term.score(fields, near)).filter(|s| *s > 0));
        if let Some(score) = scores.sum() {
            hit(score, fields[0], line);
        }
    }
}

fn part_texts(rows: impl Iterator<Item = Row>) -> Result<(String, String)> {
    let (mut keys, mut lines) = (String::new(), String::new());
    for row in rows {
        let flat = |text: &str| {
            text.to_lowercase()
                .replace(['\t', '\n', '\r'], " ")
                .replace('_', "-")
        };
        let (tags, description) = (flat(&row.tags.join(" ")), flat(&row.description));
        keys += &format!("{}\t{tags}\t{description}\n", row.name.folded());
        lines += &(serde_json::to_string(&row)? + "\n");
    }
    Ok((keys, lines))
}

fn write_part(part: &Path, (keys, lines): (String, String)) -> Result<()> {
    disk::replace(&part.with_extension("rows"), lines.as_bytes())?;
    Ok(disk::replace(
        &part.with_extension("keys"),
        format!("{keys}.").as_bytes(),
    )?)
}

impl Registry<'_> {
    /// The best `limit` skills with their scores. Near misses count only if nothing matches.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<(u32, Row)>> {
        let query = query.to_lowercase().replace('_', "-");
        let terms: Vec<Term> = query.split_whitespace().map(Term::new).collect();
        let folder = self
            .client
            .settings
            .cache_dir
            .join("search")
            .join(self.address.slug());
        let search = || {
            let parts = self.parts(&folder)?;
            let hits = find(&parts, &terms, false, limit)?;
            let hits = if hits.is_empty() {
                find(&parts, &terms, true, limit)?
            } else {
                hits
            };
            rows(&parts, hits)
        };
        search().or_else(|error| match error.kind() {
            ErrorKind::Io => disk::remove(&folder)
                .map_err(Error::from)
                .and_then(|()| search()),
            _ => Err(error),
        })
    }

    /// Brings the cache in step with the index, and gives the paths of its parts.
    fn parts(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let present = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let present: BTreeSet<PathBuf> = present.map(|entry| entry.path()).collect();
        let cached = |part: &PathBuf| present.contains(&part.with_extension("keys"));
        let parts = if let Kind::Sparse(base) = &self.address.kind {
            let part = folder.join("catalogue");
            let stamp = std::fs::read_to_string(&part)
                .ok()
                .filter(|_| cached(&part));
            let ask = |stamp: &str| self.ask(base, CATALOGUE_FILE, stamp, CATALOGUE_BYTES);
            match stamp {
                Some(_) if self.client.settings.offline => {}
                stamp => match ask(&stamp.unwrap_or_default())? {
                    Reply::Unchanged => {}
                    Reply::Found(bytes, stamp) => {
                        let mut fault = None;
                        let rows = serde_json::Deserializer::from_slice(&bytes).into_iter::<Row>();
                        let texts = part_texts(
                            rows.map_while(|row| row.map_err(|error| fault = Some(error)).ok()),
                        )?;
                        if let Some(error) = fault {
                            return Err(IndexError::MalformedCatalogue {
                                address: self.address.clone(),
                                cause: LibraryError::new(&error),
                            }
                            .into());
                        }
                        write_part(&part, texts)?;
                        disk::replace(&part, stamp.as_bytes())?;
                    }
                    Reply::Missing => {
                        return Err(IndexError::NoCatalogue {
                            address: self.address.clone(),
                        }
                        .into());
                    }
                },
            }
            vec![part]
        } else {
            self.refresh(&[])?;
            let build = |(shard, tree): (String, String)| {
                let part = folder.join(format!("{shard}-{}", Digest::of(tree).short()));
                if !cached(&part) {
                    let records = self.accepted.shard(&shard)?;
                    let files = records
                        .iter()
                        .map(|(name, r)| IndexFile::parse(name, &r.bytes));
                    write_part(
                        &part,
                        part_texts(files.filter_map(|file| file.latest().map(Row::from)))?,
                    )?;
                }
                Ok(part)
            };
            self.accepted
                .state()?
                .shards
                .into_par_iter()
                .map(build)
                .collect::<Result<_>>()?
        };
        let current: BTreeSet<&PathBuf> = parts.iter().collect();
        let is_part = |path: &&PathBuf| path.extension().is_some();
        for old in present.iter().filter(is_part) {
            if !current.contains(&old.with_extension("")) {
                disk::remove(old).ok();
            }
        }
        Ok(parts)
    }
}

fn find(parts: &[PathBuf], terms: &[Term], near: bool, limit: usize) -> Result<Vec<Hit>> {
    let best = |mut hits: Vec<Hit>| {
        hits.sort_unstable();
        hits.truncate(limit);
        hits
    };
    let search = |(index, part): (usize, &PathBuf)| {
        let keys = fs_err::read_to_string(part.with_extension("keys"))?;
        let mut hits = Vec::new();
        scan(
            keys.strip_suffix('.')
                .ok_or(IndexError::DamagedSearchCache)?,
            terms,
            near,
            |score, name, line| {
                hits.push((Reverse(score), name.to_owned(), index, line));
            },
        );
        Ok(best(hits))
    };
    Ok(best(
        parts
            .par_iter()
            .enumerate()
            .map(search)
            .collect::<Result<Vec<_>>>()?
            .concat(),
    ))
}

fn rows(parts: &[PathBuf], hits: Vec<Hit>) -> Result<Vec<(u32, Row)>> {
    let mut found = vec![None; hits.len()];
    for part in hits.iter().map(|hit| hit.2).collect::<BTreeSet<_>>() {
        let text = fs_err::read_to_string(parts[part].with_extension("rows"))?;
        let lines: Vec<&str> = text.lines().collect();
        for (slot, (score, _, _, line)) in found.iter_mut().zip(&hits).filter(|(_, h)| h.2 == part)
        {
            *slot = Some((
                score.0,
                serde_json::from_str(lines.get(*line).ok_or(IndexError::DamagedSearchCache)?)?,
            ));
        }
    }
    Ok(found.into_iter().flatten().collect())
}
