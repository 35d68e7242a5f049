//! A source that is one file: a zip, a tarball or a lone `SKILL.md`, told apart by content.

use std::sync::Arc;

use skillpkg_index_format::archive::{Problem, entry_file};
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::limits;
use skillpkg_registry::Client;
use url::Url;

use super::errors::{ArchiveFault, SourceError};
use super::files::Files;
use super::spec::web_url;
use super::tar::{self, Tar};
use super::tree::{Listing, Node, SourceTree};
use super::zip::Zip;

const SUFFIXES: [&str; 5] = [".zip", ".skill", ".tar.gz", ".tgz", ".tar"];
const MAX_PATH_BYTES: usize = 4096;
/// One short entry can name thousands of folders, each of which is searched.
const MAX_FOLDER_BYTES: usize = 16 << 20;

pub(super) fn has_suffix(name: &str) -> bool {
    without_suffix(name).len() < name.len()
}

pub(super) fn without_suffix(name: &str) -> &str {
    let lower = name.to_ascii_lowercase();
    let suffix = SUFFIXES.iter().find(|suffix| lower.ends_with(*suffix));
    &name[..name.len() - suffix.map_or(0, |suffix| suffix.len())]
}

/// `location` is the path or address that `bytes` came from.
pub(super) fn open(
    client: &Client,
    bytes: Vec<u8>,
    location: &str,
) -> Result<Arc<dyn SourceTree>, SourceError> {
    let url = web_url(location);
    let path = url.as_ref().map_or(location, Url::path);
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().unwrap_or_default();
    let name = without_suffix(file);
    let refuse = |kind, fault| SourceError::BadArchive {
        location: location.to_owned(),
        kind,
        fault,
    };
    if bytes.len() as u64 > limits::ZIPPED_BYTES {
        return Err(refuse("zip", ArchiveFault::Rule(Problem::TooLargeZipped)));
    }
    if tar::is_tarball(&bytes) {
        let tar = Tar::open(&bytes, name, client.cache().scratch()?);
        return Ok(Arc::new(tar.map_err(|fault| refuse("tarball", fault))?));
    }
    if bytes.starts_with(b"PK") || file.to_ascii_lowercase().ends_with(".zip") {
        let zip = Zip::open(bytes, name);
        return Ok(Arc::new(zip.map_err(|fault| refuse("zip", fault))?));
    }
    if entry_file([file]).is_some_and(|entry| entry != "skill.py") {
        let folder = parts.next().unwrap_or_default();
        return Ok(Arc::new(Files::of_markdown(folder, bytes)));
    }
    if Frontmatter::parse(&bytes).is_ok_and(|head| head.name.is_some()) {
        let name = file.trim_end_matches(".md");
        return Ok(Arc::new(Files::of_markdown(name, bytes)));
    }
    let location = location.to_owned();
    Err(SourceError::UnknownFile { location })
}

/// Adds an entry of an archive to `listing`, and gives its path there.
pub(super) fn add_entry(
    listing: &mut Listing,
    path: &str,
    node: Node,
) -> Result<String, ArchiveFault> {
    let path = path.trim_start_matches("./").to_owned();
    if path.len() > MAX_PATH_BYTES {
        let limit = MAX_PATH_BYTES;
        return Err(ArchiveFault::LongPath { path, limit });
    }
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    if has_drive || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return Err(ArchiveFault::LeadsOut(path));
    }
    if !listing.add(&path, node) {
        return Err(ArchiveFault::UsedTwice(path));
    }
    if listing.folder_bytes > MAX_FOLDER_BYTES {
        let limit = MAX_FOLDER_BYTES;
        return Err(ArchiveFault::TooManyFolders { limit });
    }
    Ok(path)
}
