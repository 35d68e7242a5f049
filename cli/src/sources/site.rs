//! A web site with well-known discovery (version 0.2.0), as a volume with a folder a skill.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use skillpkg_index_format::{Digest, Name, limits};
use url::Url;

use super::spec::{web_url, without_credentials};
use super::tree::{Node, SourceTree};
use super::zip::Zip;
use crate::{Client, Code, Error, Note, Result};

const INDEX: &str = ".well-known/agent-skills/index.json";

#[derive(Deserialize)]
struct Index {
    skills: Vec<Entry>,
}

#[derive(Clone, Deserialize)]
struct Entry {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    url: String,
    digest: String,
}

enum Download {
    Archive(Zip),
    Markdown(Vec<u8>),
}

pub(super) struct Site {
    index: Url,
    entries: Vec<Entry>,
    downloads: BTreeMap<String, Download>,
}

impl Site {
    /// Reads the site's list, and gives the address to record with it.
    pub(super) fn open(client: &Client, text: &str) -> Result<(Self, String)> {
        let none = || {
            Error::new(Code::NotFound, format!("the site has no /{INDEX}"))
                .hint("check the address")
        };
        let base = format!("{}/", text.trim_end_matches(INDEX).trim_end_matches('/'));
        let base = web_url(&base).ok_or_else(none)?;
        let index = base.join(INDEX).map_err(|_| none())?;
        let bytes = client.download(&index, 64 << 20)?.ok_or_else(none)?;
        let base = without_credentials(base);
        let Index { skills } = serde_json::from_slice(&bytes).map_err(|error| {
            Error::new(
                Code::BadRegistry,
                format!("{base}{INDEX} is malformed: {error}"),
            )
            .hint("skillpkg reads version 0.2.0 of well-known discovery")
        })?;
        Ok((
            Self {
                index,
                entries: skills,
                downloads: BTreeMap::new(),
            },
            base,
        ))
    }

    fn fetch(&self, client: &Client, entry: &Entry) -> Result<(String, Download)> {
        let bad = |code, why| Error::new(code, format!("`{}` {why}", entry.name));
        let url = self
            .index
            .join(&entry.url)
            .ok()
            .filter(|url| url.scheme().starts_with("http"));
        let url = url.ok_or_else(|| bad(Code::BadRegistry, "has no web address"))?;
        let bytes = client.download(&url, limits::ZIPPED_BYTES)?;
        let bytes =
            bytes.ok_or_else(|| bad(Code::NotFound, "is listed, but its file is missing"))?;
        if !entry
            .digest
            .eq_ignore_ascii_case(&format!("sha256:{}", Digest::of(&bytes)))
        {
            return Err(bad(
                Code::DigestMismatch,
                "does not have the digest that the site lists",
            ));
        }
        let download = match entry.kind.as_str() {
            "skill-md" => Download::Markdown(bytes),
            _ => Download::Archive(Zip::open(bytes, "").map_err(|e| e.context(&entry.name))?),
        };
        Ok((entry.name.clone(), download))
    }

    fn split<'a>(&self, path: &'a str) -> io::Result<(&Download, &'a str)> {
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        Ok((
            self.downloads.get(name).ok_or(io::ErrorKind::NotFound)?,
            rest,
        ))
    }
}

impl SourceTree for Site {
    fn name(&self) -> String {
        String::new()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        if folder.is_empty() {
            return Ok(self
                .downloads
                .keys()
                .map(|name| (name.clone(), Node::Folder))
                .collect());
        }
        match self.split(folder)? {
            (Download::Archive(zip), rest) => zip.list(rest),
            _ => Ok(vec![(
                "SKILL.md".to_owned(),
                Node::File { executable: false },
            )]),
        }
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        match self.split(file)? {
            (Download::Archive(zip), rest) => zip.size(rest),
            (Download::Markdown(bytes), _) => Ok(bytes.len() as u64),
        }
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        match self.split(file)? {
            (Download::Archive(zip), rest) => zip.read(rest),
            (Download::Markdown(bytes), _) => Ok(Box::new(Cursor::new(bytes))),
        }
    }

    fn heeds_gitignore(&self) -> bool {
        false
    }

    fn download(&self, client: &Client, names: &[String]) -> Result<Option<Arc<dyn SourceTree>>> {
        let (legal, illegal): (Vec<_>, Vec<_>) = self
            .entries
            .iter()
            .partition(|entry| entry.name.parse::<Name>().is_ok());
        for entry in illegal {
            client.note(Note::plain(format!(
                "the site lists `{}`, which is no legal name",
                entry.name
            )));
        }
        let named = |entry: &&Entry| {
            names
                .iter()
                .any(|n| n.replace('_', "-") == entry.name.replace('_', "-"))
        };
        let wanted: Vec<&Entry> = legal.iter().copied().filter(named).collect();
        let wanted = if wanted.len() < names.len().max(1) {
            legal
        } else {
            wanted
        };
        let downloads = wanted
            .par_iter()
            .map(|entry| self.fetch(client, entry))
            .collect::<Result<_>>()?;
        Ok(Some(Arc::new(Self {
            index: self.index.clone(),
            entries: Vec::new(),
            downloads,
        })))
    }
}
