//! `node_modules`, which Node looks for beside a skill's `package.json`.
//!
//! It is built outside the root and moved in whole, with a marker inside that says what it was
//! built from, so its state travels with it through an update.

mod lock;
mod npm;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillpkg_registry::disk;

pub(super) use lock::lock;
pub(super) use npm::build;

use super::errors::SetupWarning;
use super::state::{Staleness, Unready};
use super::tool::Job;
use crate::installed::backup::{Backup, Extent};
use crate::installed::seal::{is_built_here, seal};
use crate::installed::{MODULES_MARKER, is_our_node_modules};
use crate::skill::packages::NodeNeed;
use crate::system::copy::{CopyMode, copy, is_occupied};
use crate::system::text::{MAX_BYTES, read_text};
use crate::system::{Machine, Result, platform};

#[derive(Serialize, Deserialize)]
struct Marker {
    digest: String,
    /// The packages whose install scripts were not run, with `.` for the skill itself.
    skipped_scripts: Vec<String>,
}

pub(super) fn modules(skill: &Path, need: &NodeNeed) -> PathBuf {
    skill.join(&need.folder).join("node_modules")
}

/// The folder in which the packages have their programs.
pub(super) fn programs(skill: &Path, need: &NodeNeed) -> PathBuf {
    modules(skill, need).join(".bin")
}

fn marker(skill: &Path, need: &NodeNeed) -> Option<Marker> {
    let text = read_text(&modules(skill, need).join(MODULES_MARKER), MAX_BYTES).ok()?;
    serde_json::from_str(&text).ok()
}

pub(super) fn check(machine: &Machine, skill: &Path, need: &NodeNeed) -> Result<(), Unready> {
    if marker(skill, need).ok_or(Unready::Absent)?.digest != need.digest {
        return Err(Unready::Stale(Staleness::RequirementsChanged));
    }
    if !is_built_here(machine, &modules(skill, need)) {
        return Err(Unready::Stale(Staleness::BuiltElsewhere));
    }
    Ok(())
}

pub(super) fn has_skipped_scripts(skill: &Path, need: &NodeNeed) -> bool {
    marker(skill, need).is_some_and(|marker| !marker.skipped_scripts.is_empty())
}

/// Puts a copy of `built` in `skill` by one rename from `spare`, a free path outside the root.
pub(super) fn place(
    job: &mut Job,
    built: &Path,
    skill: &Path,
    need: &NodeNeed,
    spare: &Path,
) -> Result<()> {
    let live = modules(skill, need);
    let mut spare = spare.to_owned();
    // Only a root on another file system has to hold the copy while it is being made.
    if !platform::same_file_system(&spare.with_file_name(""), skill)? {
        spare = live.with_file_name(".skillpkg");
    }
    disk::remove(&spare)?;
    copy(built, &spare, CopyMode::Plain)?;
    // A team may commit its roots, and this is of no use on another machine.
    disk::replace(&spare.join(".gitignore"), b"*\n")?;
    seal(job.context.machine, &spare)?;
    if is_occupied(&live) && !is_our_node_modules(&live) {
        let backup = Backup::save(job.context.machine, &live, &live, Extent::Whole)?;
        job.diagnostics.note(SetupWarning::Saved {
            folder: live.clone(),
            backup: backup.path,
        });
    }
    if !is_occupied(&live) || !platform::exchange(&spare, &live)? {
        // The marker goes first, so that a folder that is half removed is not taken as ready.
        if is_our_node_modules(&live) && !live.is_symlink() {
            disk::remove(&live.join(MODULES_MARKER))?;
        }
        disk::remove(&live)?;
        platform::rename(&spare, &live)?;
    }
    Ok(disk::remove(&spare)?)
}
