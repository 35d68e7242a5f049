//! `cache`: show and prune what can be fetched again.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use skillpkg_registry::disk;

use crate::project::lockfile::{Locked, Pins};
use crate::project::{Context, DryRun, Project};
use crate::skill::imports;
use crate::system::{Diagnostics, Result};

const PARTS: [&str; 8] = [
    "archives",
    "trees",
    "mirrors",
    "search",
    "status",
    "builtin",
    "tmp",
    imports::CACHE_PART,
];

/// What to remove.
#[derive(Clone, Copy)]
pub enum Prune {
    Nothing,
    /// What has gone unused for so long, but not the archives that this scope locks.
    Unused(Duration),
    Everything,
}

#[derive(Serialize)]
pub struct CacheReport {
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    pub parts: Vec<Part>,
    pub freed_bytes: u64,
    #[serde(skip)]
    pub is_dry_run: bool,
}

#[derive(Serialize)]
pub struct Part {
    pub name: &'static str,
    pub entries: usize,
    pub bytes: u64,
}

/// Prunes the cache, and reports what is left.
pub fn cache(
    context: Context,
    prune: Prune,
    dry_run: DryRun,
    diagnostics: &mut Diagnostics,
) -> Result<CacheReport> {
    let folder = &context.machine.cache_dir;
    let _lock = match prune {
        Prune::Unused(_) | Prune::Everything if dry_run == DryRun::No && folder.exists() => {
            Some(context.client.lock_cache()?)
        }
        _ => None,
    };
    let mut locked = BTreeSet::new();
    if let Prune::Unused(_) = prune {
        locked = files_of(&Project::load(context, diagnostics)?.lockfile.pins, folder);
    }
    let mut report = CacheReport {
        path: folder.clone(),
        parts: Vec::new(),
        freed_bytes: 0,
        is_dry_run: dry_run == DryRun::Yes,
    };
    for name in PARTS {
        let mut part = Part {
            name,
            entries: 0,
            bytes: 0,
        };
        for entry in std::fs::read_dir(folder.join(name))
            .into_iter()
            .flatten()
            .flatten()
        {
            let usage = Usage::of(&entry.path());
            let goes = match prune {
                Prune::Nothing => false,
                Prune::Unused(time) => usage.idle() >= time && !locked.contains(&entry.file_name()),
                Prune::Everything => true,
            };
            if !goes {
                part.entries += 1;
                part.bytes += usage.bytes;
                continue;
            }
            if dry_run == DryRun::No {
                disk::remove(&entry.path())?;
            }
            report.freed_bytes += usage.bytes;
        }
        report.parts.push(part);
    }
    Ok(report)
}

/// The names of the cache's files that `pins` need.
fn files_of(pins: &Pins, cache: &Path) -> BTreeSet<OsString> {
    let mut names = Vec::new();
    for pin in pins.values() {
        if let Locked::Release { sha256, .. } = &pin.from {
            names.push(format!("{sha256}.zip"));
            continue;
        }
        // A file under `trees` holds the digest of the archive that was packed from a source.
        let tree = pin.tree.to_string();
        if let Ok(sha256) = std::fs::read_to_string(cache.join("trees").join(&tree)) {
            names.push(format!("{sha256}.zip"));
        }
        names.push(tree);
    }
    names.into_iter().map(OsString::from).collect()
}

/// The size of a file or folder, and when anything in it was last used.
struct Usage {
    bytes: u64,
    last: SystemTime,
}

impl Usage {
    fn of(path: &Path) -> Self {
        let mut usage = Self {
            bytes: 0,
            last: SystemTime::UNIX_EPOCH,
        };
        let walk = ignore::WalkBuilder::new(path)
            .standard_filters(false)
            .build();
        for entry in walk.flatten() {
            if let Ok(file) = entry.metadata()
                && !file.is_dir()
            {
                usage.bytes += file.len();
                for time in [file.accessed(), file.modified()].into_iter().flatten() {
                    usage.last = usage.last.max(time);
                }
            }
        }
        usage
    }

    fn idle(&self) -> Duration {
        self.last.elapsed().unwrap_or_default()
    }
}
