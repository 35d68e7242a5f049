//! A web site with well-known discovery (versions 0.2.0 and 0.1.0), as a tree with a folder for
//! each skill.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use serde::Deserialize;
use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::{Digest, Name, limits};
use skillpkg_registry::{Client, ErrorKind};
use url::Url;

use super::errors::{ArchiveFault, SiteFault, Skipped, SourceError};
use super::files::Files;
use super::spec::{web_url, without_credentials};
use super::tree::{Needed, Node, SourceTree};
use super::{archive, tar};
use crate::system::Diagnostics;
use crate::system::text::decode;
use crate::system::words::fold;

pub(super) const INDEX: &str = ".well-known/agent-skills/index.json";
const OLDER_INDEX: &str = ".well-known/skills/index.json";
const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const INDEX_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Head {
    #[serde(rename = "$schema")]
    schema: Option<String>,
}

#[derive(Deserialize)]
struct Index {
    /// Each is read by itself, so that one of a later kind does not spoil the rest.
    skills: Vec<serde_json::Value>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Entry {
    name: String,
    #[serde(flatten)]
    content: Content,
    /// It is downloaded once in a run.
    #[serde(skip)]
    downloaded: OnceLock<Arc<dyn SourceTree>>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Content {
    File {
        #[serde(rename = "type")]
        kind: String,
        url: String,
        digest: String,
    },
    /// Version 0.1.0, in which they are in a folder beside the index, and have no digests.
    Files { files: Vec<String> },
}

pub(super) struct Site {
    /// Where it was found, which is what its addresses are relative to.
    index: Url,
    unknown_schema: Option<String>,
    /// The entries that can be read, by the folded form of their names.
    entries: BTreeMap<String, Vec<Entry>>,
    /// The names of the others.
    unreadable: Vec<String>,
    downloads: BTreeMap<String, Arc<dyn SourceTree>>,
}

/// A site's address, ending in `/`, from that or from the address of its index.
pub(super) fn base_url(text: &str) -> Result<Url, SourceError> {
    let base = text.trim_end_matches(INDEX).trim_end_matches(OLDER_INDEX);
    web_url(&format!("{}/", base.trim_end_matches('/'))).ok_or(SourceError::NoSiteIndex)
}

impl Site {
    /// Reads the site's list of skills.
    pub(super) fn open(client: &Client, address: &str) -> Result<Self, SourceError> {
        let base = base_url(address)?;
        let download = |path| match base.join(path) {
            Ok(url) => client.download(&url, INDEX_BYTES),
            Err(_) => Ok(None),
        };
        let found = match download(INDEX) {
            Ok(None) => download(OLDER_INDEX)?,
            // Some hosts answer 403, or with a page, for what they do not have.
            Err(error) if error.kind() == ErrorKind::Credentials => match download(OLDER_INDEX) {
                Ok(Some(older)) => Some(older),
                _ => return Err(error.into()),
            },
            other => other?,
        };
        let found = found.ok_or(SourceError::NoSiteIndex)?;
        Self::parse(found.url, &found.bytes)
    }

    /// `bytes` are what was found at `index`.
    pub(super) fn parse(index: Url, bytes: &[u8]) -> Result<Self, SourceError> {
        let text = decode(bytes);
        let malformed = |cause| SourceError::MalformedSite {
            url: without_credentials(index.clone()),
            cause,
        };
        let Head { schema } = serde_json::from_str(&text).map_err(malformed)?;
        let unknown_schema = schema.filter(|schema| schema != SCHEMA);
        let skills = match serde_json::from_str(&text) {
            Ok(Index { skills }) => skills,
            Err(_) if unknown_schema.is_some() => Vec::new(),
            Err(cause) => return Err(malformed(cause)),
        };
        let mut site = Self {
            index,
            unknown_schema,
            entries: BTreeMap::new(),
            unreadable: Vec::new(),
            downloads: BTreeMap::new(),
        };
        for value in skills {
            let written = value["name"].as_str().unwrap_or_default();
            match (written.parse::<Name>(), Entry::deserialize(&value)) {
                (Ok(name), Ok(entry)) => site.entries.entry(name.folded()).or_default().push(entry),
                _ => site.unreadable.push(written.to_owned()),
            }
        }
        Ok(site)
    }

    /// The entries that are needed. If a name is not an entry's, it may be what some skill calls
    /// itself, so all are.
    pub(super) fn entries_for(&self, needed: Needed, diagnostics: &mut Diagnostics) -> Vec<&Entry> {
        let named = needed.names().iter().map(|it| self.entries.get(&fold(it)));
        let mut entries: Vec<&Entry> = match named.collect::<Option<Vec<_>>>() {
            Some(named) if !named.is_empty() => named.into_iter().flatten().collect(),
            _ => {
                for name in &self.unreadable {
                    diagnostics.warn(Skipped::SiteEntry(name.clone()));
                }
                self.entries.values().flatten().collect()
            }
        };
        entries.retain(|entry| match (&entry.content, needed) {
            (Content::File { kind, .. }, Needed::Named(_))
                if !["archive", "skill-md"].contains(&kind.as_str()) =>
            {
                let (name, kind) = (entry.name.clone(), kind.clone());
                diagnostics.warn(Skipped::UnknownType { name, kind });
                false
            }
            _ => true,
        });
        entries
    }

    fn tree_of(&self, client: &Client, entry: &Entry) -> Result<Arc<dyn SourceTree>, SourceError> {
        if let Some(tree) = entry.downloaded.get() {
            return Ok(tree.clone());
        }
        let tree = self.fetch_entry(client, entry)?;
        Ok(entry.downloaded.get_or_init(|| tree).clone())
    }

    fn fetch_entry(
        &self,
        client: &Client,
        entry: &Entry,
    ) -> Result<Arc<dyn SourceTree>, SourceError> {
        let name = &entry.name;
        let (kind, url, digest) = match &entry.content {
            Content::File { kind, url, digest } => (kind, url, digest),
            Content::Files { files } => {
                return Ok(Arc::new(self.fetch_files(client, name, files)?));
            }
        };
        let url = self.index.join(url).ok();
        let Some(url) = url.and_then(|url| web_url(url.as_str())) else {
            return Err(fault(name, &self.index, SiteFault::NoAddress));
        };
        let Some(found) = client.download(&url, limits::ZIPPED_BYTES)? else {
            return Err(fault(name, &url, SiteFault::NoFile));
        };
        if !digest.eq_ignore_ascii_case(&format!("sha256:{}", Digest::of(&found.bytes))) {
            if url.path().ends_with("gz") && tar::is_plain(&found.bytes) {
                return Err(fault(name, &url, SiteFault::Inflated));
            }
            return Err(fault(name, &url, SiteFault::WrongDigest));
        }
        if kind == "skill-md" {
            return Ok(Arc::new(Files::of_markdown(name, found.bytes)));
        }
        archive::open(client, found.bytes, name)
    }

    /// They are held in memory, so together they may be as large as one archive.
    fn fetch_files(
        &self,
        client: &Client,
        name: &str,
        paths: &[String],
    ) -> Result<Files, SourceError> {
        let refuse = |fault| SourceError::BadArchive {
            location: name.to_owned(),
            kind: "skill",
            fault,
        };
        if paths.len() > limits::FILES {
            return Err(refuse(ArchiveFault::Rule(Problem::TooManyFiles)));
        }
        let mut files = Files::default();
        let mut total = 0;
        for path in paths {
            let path = files.reserve(path).map_err(refuse)?;
            let mut url = self.index.clone();
            url.set_query(None);
            url.path_segments_mut()
                .map_err(|()| fault(name, &self.index, SiteFault::NoAddress))?
                .pop()
                .push(name)
                .extend(path.split('/'));
            let Some(found) = client.download_any(&url, limits::ZIPPED_BYTES)? else {
                return Err(fault(name, &url, SiteFault::NoFile));
            };
            total += found.bytes.len() as u64;
            if total > limits::ZIPPED_BYTES {
                return Err(fault(name, &self.index, SiteFault::TooLarge));
            }
            files.fill(path, found.bytes);
        }
        Ok(files)
    }

    /// The download that holds `path`, and the path inside it.
    fn split<'a>(&self, path: &'a str) -> io::Result<(&dyn SourceTree, &'a str)> {
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        let download = self.downloads.get(name).ok_or(io::ErrorKind::NotFound)?;
        Ok((&**download, rest))
    }
}

/// `url` is the file at fault. Its query may be a signature, so that is not shown.
fn fault(name: &str, url: &Url, fault: SiteFault) -> SourceError {
    let mut url = url.clone();
    url.set_query(None);
    SourceError::SiteEntry {
        name: name.to_owned(),
        url: without_credentials(url),
        fault,
    }
}

impl SourceTree for Site {
    fn name(&self) -> String {
        String::new()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        if folder.is_empty() {
            let names = self.downloads.keys();
            return Ok(names.map(|name| (name.clone(), Node::Folder)).collect());
        }
        let (download, rest) = self.split(folder)?;
        download.list(rest)
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        let (download, rest) = self.split(file)?;
        download.size(rest)
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        let (download, rest) = self.split(file)?;
        download.read(rest)
    }

    fn target(&self, link: &str) -> io::Result<String> {
        let (download, rest) = self.split(link)?;
        download.target(rest)
    }

    /// An entry that cannot be downloaded is a problem, or the error if it is the only one.
    fn download(
        &self,
        client: &Client,
        needed: Needed,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Arc<dyn SourceTree>>, SourceError> {
        // What is locked is checked against its pin, so it is safe to try whatever the index says.
        if let (Some(schema), Needed::Named(_)) = (&self.unknown_schema, needed) {
            return Err(SourceError::UnknownSchema {
                url: without_credentials(self.index.clone()),
                schema: schema.clone(),
            });
        }
        let entries = self.entries_for(needed, diagnostics);
        let results: Vec<_> = entries
            .par_iter()
            .map(|entry| self.tree_of(client, entry))
            .collect();
        client.checkpoint()?;
        let mut downloads = BTreeMap::new();
        for (entry, result) in entries.iter().zip(results) {
            match result {
                Ok(tree) => {
                    downloads.insert(entry.name.clone(), tree);
                }
                Err(error) if entries.len() == 1 => return Err(error),
                Err(error) => diagnostics.problem(error),
            }
        }
        Ok(Some(Arc::new(Self {
            index: self.index.clone(),
            unknown_schema: None,
            entries: BTreeMap::new(),
            unreadable: Vec::new(),
            downloads,
        })))
    }
}
