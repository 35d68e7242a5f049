//! Which files a checkout tracks. They are read from its index, so the answer does not depend on
//! `git` being installed, or on who owns the checkout, and none of its configuration is obeyed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use gix::bstr::ByteSlice;
use gix::hash::Kind;
use gix::index::File;

use crate::Result;
use crate::error::{GitError, LibraryError};

/// The top of the checkout that `path` is in.
pub fn top(path: &Path) -> Option<&Path> {
    path.ancestors().find(|top| top.join(".git").exists())
}

/// The files and links at or under `path` that git tracks. Links in `path` are not followed.
pub fn tracked(path: &Path) -> Result<Vec<PathBuf>> {
    let Some(top) = top(path) else {
        return Ok(Vec::new());
    };
    let Some(index) = cached_index(top)? else {
        return Ok(Vec::new());
    };
    let inside = path.strip_prefix(top).unwrap_or(path);
    let prefix = inside.as_os_str().as_encoded_bytes();
    let prefix = prefix.replace(std::path::MAIN_SEPARATOR_STR, "/");
    // Elsewhere, a name in other letter case is usually the same file.
    let candidates = if cfg!(target_os = "linux") {
        index.prefixed_entries(prefix.as_bstr()).unwrap_or_default()
    } else {
        index.entries()
    };
    let mut found = Vec::new();
    for entry in candidates {
        let Some((start, rest)) = entry.path(&index).split_at_checked(prefix.len()) else {
            continue;
        };
        if !start.eq_ignore_ascii_case(&prefix) {
            continue;
        }
        match rest {
            [] => found.push(path.to_owned()),
            [b'/', rest @ ..] => found.push(path.join(rest.to_path_lossy())),
            _ if prefix.is_empty() => found.push(path.join(rest.to_path_lossy())),
            _ => {}
        }
    }
    Ok(found)
}

/// `None` if nothing has been added to the checkout yet.
type Index = Option<Arc<File>>;

/// An index is read once in a run, since a large one takes many milliseconds.
fn cached_index(top: &Path) -> Result<Index> {
    static INDEXES: Mutex<BTreeMap<PathBuf, Result<Index>>> = Mutex::new(BTreeMap::new());
    let mut indexes = INDEXES.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = indexes.entry(top.to_owned());
    entry.or_insert_with(|| read_index(top)).clone()
}

fn read_index(top: &Path) -> Result<Index> {
    let unreadable = |error: gix::Error| GitError::UnreadableCheckout {
        top: top.to_owned(),
        cause: LibraryError::new(&error),
    };
    let mut folder = top.join(".git");
    if folder.is_file() {
        folder = gix::discover::path::from_gitdir_file(&folder).map_err(unreadable)?;
    }
    let path = folder.join("index");
    if !path.try_exists()? || !path.is_file() {
        return Ok(None);
    }
    let read = |hash| File::at(&path, hash, true, Default::default());
    let index = read(Kind::Sha1).or_else(|_| read(Kind::Sha256));
    Ok(Some(Arc::new(index.map_err(unreadable)?)))
}
