//! Parsing would be most of the cost of `list`, so what is found is kept by the scripts' content.
//!
//! Even reading them would show. So a folder's entry also has a fingerprint of the scripts' sizes,
//! inodes and change times, and they are opened only if that differs. A cache that cannot be read
//! or written costs only time.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Digest;
use skillpkg_registry::disk;

use super::{Ecosystem, Facts, Unparsed, read_script};
use crate::skill::packages::script_block;
use crate::system::platform::{change_mark, has_settled};
use crate::system::text::decode;

pub(crate) const CACHE_PART: &str = "imports";

/// Raise this when the same script would now give another [`Reading`].
const VERSION: u32 = 2;

pub(super) struct Source {
    /// Its path in the skill.
    pub path: String,
    pub ecosystem: Ecosystem,
}

/// What is known of one script.
#[derive(Serialize, Deserialize)]
pub(super) struct Reading {
    pub facts: Result<Facts, Unparsed>,
    pub may_have_block: bool,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    fingerprint: Option<Digest>,
    content: Digest,
    readings: Vec<Reading>,
}

type Bytes = Result<Vec<u8>, Unparsed>;

/// One reading for each of `sources`.
pub(super) fn read_all(skill: &Path, sources: &[Source], cache: Option<&Path>) -> Vec<Reading> {
    if sources.is_empty() {
        return Vec::new();
    }
    let Some(cache) = cache else {
        return parse(sources, &contents(skill, sources));
    };
    let key = Digest::of(format!("{VERSION} {} {skill:?}", env!("CARGO_PKG_VERSION")));
    let file = cache.join(CACHE_PART).join(key.to_string());
    let json = std::fs::read(&file).unwrap_or_default();
    let known = serde_json::from_slice::<Entry>(&json).ok();
    let known = known.filter(|entry| entry.readings.len() == sources.len());
    let mut fingerprint = fingerprint(skill, sources);
    let known = match known {
        Some(entry) if fingerprint.is_some() && entry.fingerprint == fingerprint => {
            return entry.readings;
        }
        other => other,
    };

    let contents = contents(skill, sources);
    let content = digest(sources, &contents);
    let readings = match known {
        Some(entry) if entry.content == content => entry.readings,
        _ => parse(sources, &contents),
    };
    // What could not be read may be readable the next time, with no change to it.
    if contents.iter().any(Result::is_err) {
        fingerprint = None;
    }
    let entry = Entry {
        fingerprint,
        content,
        readings,
    };
    if let Ok(new) = serde_json::to_vec(&entry)
        && new != json
    {
        disk::replace(&file, &new).ok();
    }
    entry.readings
}

/// `None` if a script cannot be looked at, or has changed too lately to tell.
fn fingerprint(skill: &Path, sources: &[Source]) -> Option<Digest> {
    let now = SystemTime::now();
    let mut text = String::new();
    for Source { path, .. } in sources {
        let metadata = skill.join(path).metadata().ok()?;
        let (changed, inode) = change_mark(&metadata);
        if !has_settled(changed, now) {
            return None;
        }
        text += &format!("{path} {} {changed:?} {inode}\n", metadata.len());
    }
    Some(Digest::of(text))
}

fn contents(skill: &Path, sources: &[Source]) -> Vec<Bytes> {
    let read = |source: &Source| read_script(&skill.join(&source.path));
    sources.iter().map(read).collect()
}

fn digest(sources: &[Source], contents: &[Bytes]) -> Digest {
    let mut text = String::new();
    for (Source { path, .. }, bytes) in sources.iter().zip(contents) {
        match bytes {
            Ok(bytes) => text += &format!("{path} {}\n", Digest::of(bytes)),
            Err(reason) => text += &format!("{path} {reason}\n"),
        }
    }
    Digest::of(text)
}

fn parse(sources: &[Source], contents: &[Bytes]) -> Vec<Reading> {
    let parse_one = |(source, bytes): (&Source, &Bytes)| match bytes.as_deref().map(decode) {
        Ok(code) => Reading {
            facts: source.ecosystem.parse(&code),
            may_have_block: script_block(&code).is_some(),
        },
        Err(reason) => Reading {
            facts: Err(reason.clone()),
            may_have_block: true,
        },
    };
    sources.iter().zip(contents).map(parse_one).collect()
}
