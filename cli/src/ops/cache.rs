//! `cache`: show and prune what can be fetched again.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use skillpkg_registry::disk;

use crate::project::lockfile::Locked;
use crate::{Context, Result};

const PARTS: [&str; 7] = [
    "archives", "trees", "mirrors", "search", "status", "builtin", "tmp",
];

#[derive(Serialize)]
pub struct CacheReport {
    pub path: PathBuf,
    pub parts: Vec<Part>,
    pub freed_bytes: u64,
}

#[derive(Serialize)]
pub struct Part {
    pub name: &'static str,
    pub entries: usize,
    pub bytes: u64,
}

/// The size of a file or folder, and when anything in it was last used.
fn measure(path: &Path) -> (u64, SystemTime) {
    let files = ignore::WalkBuilder::new(path)
        .standard_filters(false)
        .build()
        .flatten();
    let files = files
        .filter_map(|entry| entry.metadata().ok())
        .filter(|found| !found.is_dir());
    files.fold((0, SystemTime::UNIX_EPOCH), |(bytes, used), file| {
        (
            bytes + file.len(),
            [file.accessed(), file.modified()]
                .into_iter()
                .flatten()
                .fold(used, Ord::max),
        )
    })
}

/// Removes what has gone unused for `unused`, and then shows what is left. Unless that is zero,
/// the archives that this scope locks stay.
pub fn cache(context: Context, unused: Option<Duration>, dry_run: bool) -> Result<CacheReport> {
    let mut kept = Vec::new();
    if unused.is_some_and(|unused| !unused.is_zero()) {
        for pin in context.read()?.lockfile.pins.into_values() {
            let packed = || {
                std::fs::read_to_string(
                    context
                        .machine
                        .cache_dir
                        .join("trees")
                        .join(pin.tree.to_string()),
                )
            };
            kept.extend(match pin.from {
                Locked::Release { sha256, .. } => vec![format!("{sha256}.zip")],
                Locked::Source { .. } => {
                    vec![
                        pin.tree.to_string(),
                        format!("{}.zip", packed().unwrap_or_default()),
                    ]
                }
            });
        }
    }
    let mut report = CacheReport {
        path: context.machine.cache_dir.clone(),
        parts: Vec::new(),
        freed_bytes: 0,
    };
    for name in PARTS {
        let mut part = Part {
            name,
            entries: 0,
            bytes: 0,
        };
        for entry in std::fs::read_dir(report.path.join(name))
            .into_iter()
            .flatten()
            .flatten()
        {
            let (bytes, used) = measure(&entry.path());
            let old = unused.is_some_and(|unused| used.elapsed().unwrap_or_default() >= unused);
            if old && !kept.iter().any(|kept| entry.file_name() == kept.as_str()) {
                (!dry_run)
                    .then(|| disk::remove(&entry.path()))
                    .transpose()?;
                report.freed_bytes += bytes;
            } else {
                (part.entries, part.bytes) = (part.entries + 1, part.bytes + bytes);
            }
        }
        report.parts.push(part);
    }
    Ok(report)
}
