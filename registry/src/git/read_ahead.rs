//! Reading many small files of a repository at once.
//!
//! A pack stores most files as changes to another, up to 50 deep. In the pack's own order that
//! other has been read already, which makes this ten times faster than asking for each by its path.

use std::collections::{HashMap, HashSet};

use gix::ObjectId;
use gix::odb::pack::index;

use super::Repo;
use crate::Result;

/// For fewer files, it is not worth going through the packs' indexes.
const FEWEST_FILES: usize = 1000;
/// The most that the files may hold together. Each gets an equal share.
const TOTAL_BYTES: usize = 256 << 20;

/// The bytes of those blobs among `ids` that are small and in a pack. Whoever needs one of the
/// others reads it as usual, and learns then what is wrong with it, if anything is.
pub(crate) fn read_ahead(
    repo: &Repo,
    ids: HashSet<ObjectId>,
) -> Result<HashMap<ObjectId, Vec<u8>>> {
    if ids.len() < FEWEST_FILES {
        return Ok(HashMap::new());
    }
    let share = TOTAL_BYTES / ids.len();
    let settings = [
        // With this, no file's size has to be asked for first.
        "gitoxide.objects.allocLimit=16m",
        // Each thread would have its own, and would miss what another has read. So there is one.
        "core.deltaBaseCacheLimit=32m",
    ];
    let reader = Repo::open_with(repo.gix.git_dir(), &settings)?;
    let mut files = HashMap::with_capacity(ids.len());
    for id in in_pack_order(repo, ids) {
        if let Ok(blob) = reader.gix.find_blob(id)
            && blob.data.len() <= share
        {
            // Gix's buffer is several times as large, and is used again.
            files.insert(id, blob.data.clone());
        }
    }
    Ok(files)
}

/// Those of `ids` that are found in a pack. Gix's own iterator leaves the first pack unsorted.
fn in_pack_order(repo: &Repo, mut ids: HashSet<ObjectId>) -> Vec<ObjectId> {
    let mut in_order = Vec::new();
    let files = std::fs::read_dir(repo.objects_folder().join("pack"));
    for path in files.into_iter().flatten().flatten().map(|it| it.path()) {
        if path.extension().is_some_and(|it| it == "idx")
            && let Ok(index) = index::File::at(path, repo.hash())
        {
            let mut entries = Vec::from_iter(index.iter().filter(|it| ids.remove(&it.oid)));
            entries.sort_by_key(|entry| entry.pack_offset);
            in_order.extend(entries.iter().map(|entry| entry.oid));
        }
    }
    in_order
}
