//! A web site with well-known discovery (version 0.2.0), as a tree with a folder for each skill.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use skillpkg_index_format::{Digest, Name, limits};
use skillpkg_registry::Client;
use url::Url;

use super::errors::{SiteFault, Skipped, SourceError};
use super::spec::{web_url, without_credentials};
use super::tree::{Node, SourceTree};
use super::zip::Zip;
use crate::system::Diagnostics;
use crate::system::words::fold;

pub(super) const INDEX: &str = ".well-known/agent-skills/index.json";
const INDEX_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Index {
    skills: Vec<Entry>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Entry {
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
    /// The entries that have a valid name, by its folded form.
    entries: BTreeMap<String, Vec<Entry>>,
    invalid_names: Vec<String>,
    downloads: BTreeMap<String, Download>,
}

/// A site's address, ending in `/`, from that or from the address of its index.
pub(super) fn base_url(text: &str) -> Result<Url, SourceError> {
    let base = text.trim_end_matches(INDEX).trim_end_matches('/');
    web_url(&format!("{base}/")).ok_or(SourceError::NoSiteIndex)
}

impl Site {
    /// Reads the site's list of skills.
    pub(super) fn open(client: &Client, address: &str) -> Result<Self, SourceError> {
        let Ok(index) = base_url(address)?.join(INDEX) else {
            return Err(SourceError::NoSiteIndex);
        };
        let Some(bytes) = client.download(&index, INDEX_BYTES)? else {
            return Err(SourceError::NoSiteIndex);
        };
        Self::parse(index, &bytes)
    }

    /// `bytes` are what was found at `index`.
    pub(super) fn parse(index: Url, bytes: &[u8]) -> Result<Self, SourceError> {
        let Index { skills } = match serde_json::from_slice(bytes) {
            Ok(parsed) => parsed,
            Err(cause) => {
                let url = without_credentials(index);
                return Err(SourceError::MalformedSite { url, cause });
            }
        };
        let mut site = Self {
            index,
            entries: BTreeMap::new(),
            invalid_names: Vec::new(),
            downloads: BTreeMap::new(),
        };
        for entry in skills {
            match entry.name.parse::<Name>() {
                Ok(name) => site.entries.entry(name.folded()).or_default().push(entry),
                Err(_) => site.invalid_names.push(entry.name),
            }
        }
        Ok(site)
    }

    /// Where an entry's file is, if that is on the web.
    pub(super) fn address_of(&self, entry: &Entry) -> Option<Url> {
        web_url(self.index.join(&entry.url).ok()?.as_str())
    }

    fn fetch(&self, client: &Client, entry: &Entry) -> Result<Download, SourceError> {
        let failed = |fault| SourceError::SiteEntry {
            name: entry.name.clone(),
            fault,
        };
        let Some(url) = self.address_of(entry) else {
            return Err(failed(SiteFault::NoAddress));
        };
        let Some(bytes) = client.download(&url, limits::ZIPPED_BYTES)? else {
            return Err(failed(SiteFault::NoFile));
        };
        let digest = format!("sha256:{}", Digest::of(&bytes));
        if !entry.digest.eq_ignore_ascii_case(&digest) {
            return Err(failed(SiteFault::WrongDigest));
        }
        if entry.kind == "skill-md" {
            return Ok(Download::Markdown(bytes));
        }
        Ok(Download::Archive(Zip::open(bytes, &entry.name)?))
    }

    /// The entries of `names`. If one of them is not an entry's name, it may be what some skill
    /// calls itself, so all are needed.
    pub(super) fn entries_for(
        &self,
        names: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Vec<&Entry> {
        for name in &self.invalid_names {
            diagnostics.note(Skipped::InvalidSiteName(name.clone()));
        }
        let named = names.iter().map(|name| self.entries.get(&fold(name)));
        match named.collect::<Option<Vec<_>>>() {
            Some(named) if !named.is_empty() => named.into_iter().flatten().collect(),
            _ => self.entries.values().flatten().collect(),
        }
    }

    /// The download that holds `path`, and the path inside it.
    fn split<'a>(&self, path: &'a str) -> io::Result<(&Download, &'a str)> {
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        let download = self.downloads.get(name).ok_or(io::ErrorKind::NotFound)?;
        Ok((download, rest))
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

    fn download(
        &self,
        client: &Client,
        names: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Arc<dyn SourceTree>>, SourceError> {
        let downloads = self
            .entries_for(names, diagnostics)
            .par_iter()
            .map(|entry| Ok((entry.name.clone(), self.fetch(client, entry)?)))
            .collect::<Result<_, SourceError>>()?;
        Ok(Some(Arc::new(Self {
            index: self.index.clone(),
            entries: BTreeMap::new(),
            invalid_names: Vec::new(),
            downloads,
        })))
    }
}
