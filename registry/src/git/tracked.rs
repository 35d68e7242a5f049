//! Which files a checkout tracks. They are read from its index, so the answer does not depend on
//! `git` being installed, or on who owns the checkout, and none of its configuration is obeyed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use gix::bstr::ByteSlice;
use gix::hash::Kind;
use gix::index::entry::Mode;
use gix::index::{Entry, File};

use super::EntryKind;
use crate::error::{GitError, LibraryError};
use crate::platform::{IGNORES_CASE, RealPath};
use crate::{Error, Result};

/// The top of the checkout that `path` is in.
pub fn top(path: &Path) -> Option<&Path> {
    path.ancestors().find(|top| top.join(".git").exists())
}

/// The files and links at or under `path` that git tracks. Links in `path` are not followed.
pub fn tracked(path: &Path) -> Result<Vec<PathBuf>> {
    let Some((index, prefix)) = locate(path)? else {
        return Ok(Vec::new());
    };
    let candidates = if IGNORES_CASE {
        index.entries()
    } else {
        index.prefixed_entries(prefix.as_bstr()).unwrap_or_default()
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

/// What git has the file at `path` as, if it tracks it. Windows has no executable bit, and git
/// there usually writes a link as a plain file that holds its target.
pub fn kind_of(path: &Path) -> Result<Option<EntryKind>> {
    Ok(entry_of(path)?.map(|entry| match entry.mode {
        Mode::FILE_EXECUTABLE => EntryKind::Executable,
        Mode::SYMLINK => EntryKind::Link,
        _ => EntryKind::File,
    }))
}

pub(super) fn entry_of(path: &Path) -> Result<Option<Entry>> {
    let Some((index, inside)) = locate(path)? else {
        return Ok(None);
    };
    let mut entry = index.entry_by_path(inside.as_bstr());
    if IGNORES_CASE && entry.is_none() {
        let is_it = |entry: &&Entry| entry.path(&index).eq_ignore_ascii_case(&inside);
        entry = index.entries().iter().find(is_it);
    }
    Ok(entry.cloned())
}

/// The index of the checkout around `path`, and how that spells the path.
fn locate(path: &Path) -> Result<Option<(Arc<File>, Vec<u8>)>> {
    let Some(top) = top(path) else {
        return Ok(None);
    };
    let inside = path.strip_prefix(top).unwrap_or(path);
    let inside = inside.as_os_str().as_encoded_bytes();
    let inside = inside.replace(std::path::MAIN_SEPARATOR_STR, "/");
    Ok(cached_index(top)?.map(|index| (index, inside)))
}

pub(super) fn unreadable(top: &Path) -> impl Fn(gix::Error) -> Error {
    |error| {
        let (top, cause) = (top.to_owned(), LibraryError::new(&error));
        GitError::UnreadableCheckout { top, cause }.into()
    }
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

/// The folder in which git keeps what is particular to the checkout at `top`.
fn git_folder(top: &Path) -> Result<PathBuf> {
    let folder = top.join(".git");
    if folder.is_file() {
        return gix::discover::path::from_gitdir_file(&folder).map_err(unreadable(top));
    }
    Ok(folder)
}

/// The folder that the checkout at `top` shares with the other worktrees of its repository.
pub fn common_folder(top: &Path) -> Result<PathBuf> {
    let own = git_folder(top)?;
    match gix::discover::path::from_plain_file(&own.join("commondir")) {
        Some(common) => Ok(own.join(common?)),
        None => Ok(own),
    }
}

/// The same, if the checkout really belongs to that repository. One that came as an archive can
/// bring a `.git` that leads anywhere.
///
/// | its `.git` | belongs if |
/// |---|---|
/// | leads to a worktree's folder in a repository | that folder leads back |
/// | is a folder | it is no link |
/// | leads to a whole repository, as a submodule's does | that is not another checkout's `.git` |
pub fn repository(top: &Path) -> Option<RealPath> {
    let entry = RealPath::of(top).join(".git");
    let own = RealPath::of(&git_folder(top).ok()?);
    let common = RealPath::of(&common_folder(top).ok()?);
    let belongs = if own != common {
        let back = gix::discover::path::from_plain_file(&own.join("gitdir"))?.ok()?;
        own.parent() == Some(&common.join("worktrees")) && *RealPath::of(&own.join(back)) == entry
    } else {
        *own == entry || !own.ends_with(".git")
    };
    (belongs && common.join("HEAD").is_file()).then_some(common)
}

/// The top of the main checkout of the repository around `path`. That is [`top`], unless `path` is
/// in a linked worktree.
pub fn main_top(path: &Path) -> Option<PathBuf> {
    let top = top(path)?;
    match repository(top) {
        Some(folder) if folder.ends_with(".git") => folder.parent().map(Path::to_owned),
        _ => Some(top.to_owned()),
    }
}

fn read_index(top: &Path) -> Result<Index> {
    let path = git_folder(top)?.join("index");
    if !path.try_exists()? || !path.is_file() {
        return Ok(None);
    }
    let read = |hash| File::at(&path, hash, true, Default::default());
    let index = read(Kind::Sha1).or_else(|_| read(Kind::Sha256));
    Ok(Some(Arc::new(index.map_err(unreadable(top))?)))
}
