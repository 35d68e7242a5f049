//! Building each new folder outside its root: unpacked, checked, with the user's changes and a
//! receipt.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fs_err as fs;
use rayon::prelude::*;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::{FileList, Name, RECEIPT_FILE};
use skillpkg_registry::VerifiedArchive;

use super::confirm::as_installed;
use super::conflicts::{Changes, Conflict};
use super::errors::{ArchivePart, Modified, Obstacle, SyncError};
use super::fetch::{Archives, unpack_checked};
use super::links;
use super::plan::{Action, Edits, Plan, Predecessor};
use super::staging::{EVICTED, Staging, can_rename};
use super::warnings::Copied;
use super::{Options, Request};
use crate::installed::merge::Merge;
use crate::installed::receipt::Receipt;
use crate::installed::status::Status;
use crate::installed::survey::ManagedCopy;
use crate::project::Context;
use crate::project::lockfile::Pin;
use crate::skill::file_set::{self, FileSet};
use crate::skill::leave_out::holds_settings;
use crate::sources::Package;
use crate::system::copy::{CopyMode, copy, discard};
use crate::system::paths::file_name;
use crate::system::{Result, ScopeKind, Subject, platform};

/// What has been built, by the folder that it is meant for.
pub(super) type Staged = BTreeMap<PathBuf, StagedFolder>;

pub(super) struct StagedFolder {
    pub name: Name,
    /// Where it is. For a folder that is adopted, this is only the receipt.
    pub slot: PathBuf,
    pub outcome: Outcome,
    /// Whether the user's way of settling a conflict has gone into it.
    pub is_settled: bool,
}

pub(super) enum Outcome {
    AsPublished,
    /// The user's changes were merged in, and make it differ from the release.
    Modified(Box<Modified>),
    /// They conflict, and were left out because the old release is revoked.
    EditsDiscarded,
    Conflicts(Vec<Obstacle>),
    /// It stands in for a link.
    Copied(Copied),
}

/// One folder to build.
struct Job<'a> {
    action: &'a Action,
    pin: &'a Pin,
    folder: &'a Path,
    slot: PathBuf,
    scope: ScopeKind,
    archives: &'a Archives<'a>,
    options: &'a Options,
    is_settled: bool,
}

pub(super) fn stage(
    request: &Request,
    staging: &Staging,
    archives: &Archives,
    plan: &Plan,
) -> Result<Staged> {
    let context = request.project.context;
    let mut jobs = Vec::new();
    for action in &plan.actions {
        if let Some((pin, folder)) = action.destination() {
            let mut slot = staging.slot(folder)?;
            if let Action::Evict { .. } = action {
                slot.set_extension(EVICTED);
            }
            jobs.push(Job {
                action,
                pin,
                folder,
                slot,
                scope: context.scope.kind,
                archives,
                options: &request.options,
                is_settled: false,
            });
        }
    }
    let mut staged = stage_switches(context, staging, plan)?;
    if jobs.is_empty() {
        return Ok(staged);
    }
    let task = context
        .client
        .progress
        .start("Unpacking", jobs.len() as u64);
    let run = |mut job: Job| {
        context.client.checkpoint()?;
        let outcome = job.run()?;
        task.advance(1);
        let staged = StagedFolder {
            name: job.pin.name.clone(),
            slot: job.slot,
            outcome,
            is_settled: job.is_settled,
        };
        Ok((job.folder.to_owned(), staged))
    };
    // If a large one came last, all other threads would wait for it.
    jobs.sort_by_key(|job| Reverse(job.pin.size()));
    let built: Result<Staged> = jobs.into_iter().par_bridge().map(run).collect();
    staged.extend(built?);
    Ok(staged)
}

/// Makes the links, and a copy of each folder that has to move to another file system.
fn stage_switches(context: Context, staging: &Staging, plan: &Plan) -> Result<Staged> {
    let mut staged = Staged::new();
    for action in &plan.actions {
        let folder = match action {
            Action::Link(link) => &link.folder,
            Action::Move { copy, folder, .. } if !can_rename(&copy.path, folder)? => folder,
            _ => continue,
        };
        let slot = staging.slot(folder)?;
        let mut outcome = Outcome::AsPublished;
        if let Action::Move { copy: old, .. } = action {
            copy(&old.path, &slot, CopyMode::Synced)?;
        } else if let Action::Link(link) = action
            && let Some(copied) = links::stage(link, &slot, context.scope.kind)?
        {
            outcome = Outcome::Copied(copied);
        }
        let made = StagedFolder {
            name: action.name().clone(),
            slot,
            outcome,
            is_settled: false,
        };
        staged.insert(folder.clone(), made);
    }
    Ok(staged)
}

impl Job<'_> {
    fn run(&mut self) -> Result<Outcome> {
        let archive = self.archives.open(self.pin)?;
        if let Action::Adopt { .. } = self.action {
            let files = file_set::list(&self.files_to_install(&archive)?);
            fs::write(&self.slot, self.receipt(files)?.to_bytes()?)?;
            return Ok(Outcome::AsPublished);
        }
        let old = self.action.predecessor();
        let Some(old) = old.filter(|old| old.edits != Edits::Abandon) else {
            let receipt = self.unpack(&archive)?;
            if let Action::Evict {
                is_same_skill: true,
                ..
            } = self.action
            {
                self.copy_settings()?;
            }
            self.write_receipt(&receipt)?;
            return Ok(Outcome::AsPublished);
        };
        match self.build_over(&archive, &old)? {
            Outcome::Conflicts(_) if old.edits == Edits::MergeOrDiscard => {
                discard(&self.slot)?;
                self.build_over(
                    &archive,
                    &Predecessor {
                        edits: Edits::Discard,
                        ..old
                    },
                )?;
                Ok(Outcome::EditsDiscarded)
            }
            outcome => Ok(outcome),
        }
    }

    /// Builds the folder with what it takes over from `old`.
    fn build_over(&mut self, archive: &VerifiedArchive, old: &Predecessor) -> Result<Outcome> {
        let receipt = self.unpack(archive)?;
        let keeps_edits = old.edits.are_merged();
        let mut merge = Merge::new(&old.copy, &self.slot, &receipt.files);
        if keeps_edits {
            merge.carry_edits(|| self.archives.original(&old.copy.receipt))?;
        }
        // Several new copies may come from one that moves, and must not share their files.
        let is_move = matches!(self.action, Action::Create { .. });
        let mode = if is_move {
            CopyMode::Plain
        } else {
            CopyMode::Linked
        };
        merge.carry_extras(mode, old.edits.dropped_code())?;
        if keeps_edits {
            let unsettled = self.settle(&merge, &old.copy)?;
            if !unsettled.is_empty() {
                return Ok(Outcome::Conflicts(unsettled));
            }
            self.is_settled = !merge.conflicts.is_empty();
        }
        self.write_receipt(&receipt)?;
        if keeps_edits && old.copy.status.is_modified() {
            let status = Status::of(&self.slot, &receipt, None)?;
            if status.is_modified() {
                let name = self.pin.name.clone();
                let modified = Modified {
                    name,
                    folder: self.folder.to_owned(),
                    status,
                };
                return Ok(Outcome::Modified(Box::new(modified)));
            }
        }
        Ok(Outcome::AsPublished)
    }

    /// Takes the user's decision on each conflict that has one, and returns the others.
    fn settle(&self, merge: &Merge, edited: &ManagedCopy) -> Result<Vec<Obstacle>> {
        let mut unsettled = Vec::new();
        for conflict in &merge.conflicts {
            if let Some(settlement) = self.options.settlement(&self.pin.name, conflict)? {
                merge.settle(&conflict.file, &settlement)?;
            } else {
                let changes = Changes::Edits {
                    folder: edited.path.clone(),
                    is_same_release: edited.receipt.has_release_of(self.pin),
                };
                unsettled.push(Conflict::obstacle(self.pin, changes, conflict.clone()));
            }
        }
        Ok(unsettled)
    }

    /// Copies the `.env` files from a folder that has no receipt.
    fn copy_settings(&self) -> Result<()> {
        for path in Package::at(self.folder)?.contents()?.left_out {
            let to = self.slot.join(&path);
            if holds_settings(&file_name(&to)) {
                fs::create_dir_all(to.parent().unwrap_or(&self.slot))?;
                copy(&self.folder.join(&path), &to, CopyMode::Plain)?;
            }
        }
        Ok(())
    }

    /// Unpacks the archive into the slot, and checks that it is what the pin says.
    fn unpack(&self, archive: &VerifiedArchive) -> Result<Receipt> {
        let pin = self.pin;
        let extracted = match pin.installed_tree {
            None => extract(archive, &self.slot),
            Some(_) => self.extract_changed(archive),
        };
        let (files, head) = extracted.map_err(|error| {
            error.about(Subject::Release(pin.name.clone(), pin.version.clone()))
        })?;
        let wrong = |part| SyncError::WrongArchive {
            pin: pin.clone(),
            part,
        };
        let receipt = self.receipt(files)?;
        if receipt.tree != pin.tree {
            return Err(wrong(ArchivePart::Contents).into());
        }
        if !receipt.is_of(pin) {
            return Err(SyncError::WrongInstalledTree { pin: pin.clone() }.into());
        }
        let declared = Frontmatter::parse(&head).and_then(|head| head.dependencies);
        if !declared.is_ok_and(|declared| declared == pin.dependencies) {
            return Err(wrong(ArchivePart::Dependencies).into());
        }
        Ok(receipt)
    }

    /// Like [`extract`], for a skill with a patch or an alias.
    fn extract_changed(&self, archive: &VerifiedArchive) -> Result<(FileList, Vec<u8>)> {
        let files = self.files_to_install(archive)?;
        file_set::write(&files, &self.slot)?;
        Ok((file_set::list(&files), archive.open()?.head()?))
    }

    fn files_to_install(&self, archive: &VerifiedArchive) -> Result<FileSet> {
        let published = unpack_checked(archive, self.pin)?;
        as_installed(self.pin, self.archives.patch(self.pin)?, published)
    }

    fn receipt(&self, files: FileList) -> Result<Receipt> {
        let patch = self.archives.patch(self.pin)?;
        Ok(Receipt::of(self.scope, self.pin, patch, files))
    }

    fn write_receipt(&self, receipt: &Receipt) -> Result<()> {
        Ok(fs::write(
            self.slot.join(RECEIPT_FILE),
            receipt.to_bytes()?,
        )?)
    }
}

/// Writes an archive's files into a new folder. It returns them, and the entry file's start.
fn extract(archive: &VerifiedArchive, into: &Path) -> Result<(FileList, Vec<u8>)> {
    let mut archive = archive.open()?;
    let mut made = BTreeSet::new();
    fs::create_dir(into)?;
    let files = archive.unpack(|path, executable| {
        if let Some((folder, _)) = path.as_str().rsplit_once('/')
            && made.insert(folder.to_owned())
        {
            fs::create_dir_all(into.join(folder))?;
        }
        platform::create(&into.join(path.as_str()), executable)
    })?;
    Ok((files, archive.head()?))
}
