//! Pinning what a patch or an alias makes of each release, after the resolver has chosen those.
//!
//! For a skill with a patch, the first row that applies:
//!
//! | since the lockfile was written | the patch is |
//! |---|---|
//! | neither has changed, and the archive is not cached | left alone, so that nothing is downloaded |
//! | the release has not changed, or the skill is new | applied |
//! | both have changed, and the patch applies | applied, since a teammate has carried it forward |
//! | the release has changed | merged three ways into the new release, and written again |
//!
//! The lockfile's own `installed-tree` may be wrong. If one person patches a skill and another
//! updates it, git merges their lockfiles without a conflict.

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::Name;

use super::confirm::check_bundle;
use super::conflicts::{Changes, Conflict};
use super::errors::{Obstacle, SyncError};
use super::fetch::{is_cached, published_files};
use super::{OnBlocked, Replaced, Request};
use crate::project::lockfile::{Pin, Pins};
use crate::project::patches::PatchFile;
use crate::skill::alias;
use crate::skill::compare::merge::MergedFiles;
use crate::skill::file_set::{self, FileSet};
use crate::skill::patch::Patch;
use crate::sources::Sources;
use crate::system::{Batch, Error, Result};
use crate::trust::{Freshness, Verdict};

#[derive(Default)]
pub(super) struct Patches {
    /// The patch of each pin that has one, or why it cannot be used.
    pub pinned: BTreeMap<Name, Result<Patch>>,
    /// The files that are to hold their skills' patches, and do not yet.
    pub to_write: BTreeMap<Name, (PatchFile, Patch)>,
    /// The files of which nothing is left in the new release.
    pub emptied: BTreeMap<Name, PatchFile>,
    /// The skills whose patches the user has changed by settling a conflict.
    pub settled: BTreeSet<Name>,
    /// The pins that were taken at the lockfile's word, for lack of their archives.
    pub unconfirmed: Vec<Pin>,
    /// The skills whose patches cannot be carried into their new releases.
    pub blocked: Vec<(Name, Obstacle)>,
}

enum Failure {
    Conflicts(Vec<Obstacle>),
    Other(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

impl Request<'_> {
    /// Gives `pins` the digests of their patches, and of what belongs on disk.
    pub(super) fn pin_patches(
        &self,
        pins: &mut Pins,
        replaced: &BTreeMap<Name, Replaced>,
        sources: &mut Sources,
    ) -> Result<Patches> {
        let mut patcher = Patcher {
            request: self,
            sources,
            patches: Patches::default(),
        };
        for pin in pins.values_mut() {
            let name = pin.name.clone();
            if replaced.contains_key(&name) && self.settings.patches.contains_key(&name) {
                return Err(SyncError::PatchOfOtherSkill { name }.into());
            }
            let old = self.project.lockfile.pins.get(&name);
            match patcher.pin(pin, old) {
                Ok(()) => {}
                Err(Failure::Other(error)) => patcher.fail(pin, old, error)?,
                Err(Failure::Conflicts(obstacles)) => {
                    let named = obstacles.into_iter().map(|it| (name.clone(), it));
                    patcher.patches.blocked.extend(named);
                }
            }
        }
        let patches = patcher.patches;
        // These commands pin a blocked skill all the same, and these would lose their patches.
        if self.options.on_blocked.pins_blocked_skills() && !patches.blocked.is_empty() {
            let mut errors = Vec::new();
            for (_, mut obstacle) in patches.blocked {
                if let Obstacle::Conflict(conflict) = &mut obstacle {
                    conflict.needs_update = true;
                }
                errors.push(obstacle.into());
            }
            return Err(Batch::of("changed", errors));
        }
        Ok(patches)
    }
}

struct Patcher<'a, 'c> {
    request: &'a Request<'a>,
    sources: &'a mut Sources<'c>,
    patches: Patches,
}

impl Patcher<'_, '_> {
    /// `old` is the skill's pin in the lockfile.
    fn pin(&mut self, pin: &mut Pin, old: Option<&Pin>) -> Result<(), Failure> {
        if pin.is_bundle && old.is_none_or(|old| !old.is_bundle || old.tree != pin.tree) {
            check_bundle(pin, &self.published(pin)?)?;
        }
        let patch = self.read(&pin.name)?;
        pin.patch = patch.as_ref().map(|(_, patch)| patch.digest);
        pin.installed_tree = None;
        if pin.patch.is_none() && pin.alias_of.is_none() {
            return Ok(());
        }
        if let Some(old) = old
            && (old.tree, old.patch, &old.alias_of) == (pin.tree, pin.patch, &pin.alias_of)
            && !is_cached(self.request.project.context, pin)
        {
            pin.installed_tree = old.installed_tree;
            self.patches.unconfirmed.push(pin.clone());
            if let Some((file, patch)) = patch {
                self.keep(pin, file, Some(patch));
            }
            return Ok(());
        }
        let mut files = self.published(pin)?;
        if let Some((file, patch)) = patch {
            let (patched, carried) = self.apply(&file, &patch, pin, old, files)?;
            files = patched;
            self.keep(pin, file, carried);
        }
        if pin.alias_of.is_some() {
            alias::rename(&mut files, &pin.name)?;
        }
        if pin.patch.is_some() || pin.alias_of.is_some() {
            pin.installed_tree = Some(file_set::list(&files).tree());
        }
        Ok(())
    }

    /// The file that the manifest names, with what it holds or the command wants it to hold.
    fn read(&self, name: &Name) -> Result<Option<(PatchFile, Patch)>> {
        let Request {
            project,
            settings,
            options,
            ..
        } = self.request;
        let Some(path) = settings.patches.get(name) else {
            return Ok(None);
        };
        if let Some(new) = options.new_patches.get(name) {
            return Ok(Some(new.clone()));
        }
        let file = PatchFile::read(project.context.scope, name, path)?;
        let patch = file.patch()?;
        Ok(Some((file, patch)))
    }

    /// Pins the patch that `file` is to hold, if any is left of it.
    fn keep(&mut self, pin: &mut Pin, file: PatchFile, patch: Option<Patch>) {
        let name = pin.name.clone();
        pin.patch = patch.as_ref().map(|patch| patch.digest);
        let Some(patch) = patch else {
            self.patches.emptied.insert(name, file);
            return;
        };
        self.patches.pinned.insert(name.clone(), Ok(patch.clone()));
        if !file.holds(&patch) {
            self.patches.to_write.insert(name, (file, patch));
        }
    }

    /// A skill that is on its way to another release is blocked. For any other the command fails,
    /// unless it only warns, and then the skill keeps its pin.
    fn fail(&mut self, pin: &mut Pin, old: Option<&Pin>, error: Error) -> Result<()> {
        self.request.project.context.client.checkpoint()?;
        let name = pin.name.clone();
        match old {
            Some(old) if old.tree != pin.tree => {
                self.patches.blocked.push((name, Obstacle::Failed(error)));
            }
            Some(old) if self.request.options.on_blocked == OnBlocked::Warn => {
                *pin = old.clone();
                self.patches.pinned.insert(name, Err(error));
            }
            _ => return Err(error),
        }
        Ok(())
    }

    /// A new release is not opened unless it may be used. A revoked one is dealt with later.
    fn published(&mut self, pin: &Pin) -> Result<FileSet> {
        let Request {
            project,
            registries,
            ..
        } = self.request;
        let locked = project.lockfile.pins.get(&pin.name);
        if locked.is_none_or(|locked| !locked.has_release_of(pin)) {
            match self.request.trust().pin(pin, Freshness::LastAccepted) {
                Verdict::Allowed | Verdict::Warning(_) => {}
                Verdict::Refused(refusal) if refusal.is_revocation() => {}
                Verdict::Refused(refusal) => return Err(refusal.into()),
                // A policy asks about a source's files, so they must be read before it can be judged.
                Verdict::Unknown(_) if pin.source().is_some() => {}
                Verdict::Unknown(doubt) => return Err(doubt.into()),
            }
        }
        published_files(project.context, registries, self.sources, pin)
    }

    /// The `published` files of `pin` with the changes of `patch`, and the patch that says so. There
    /// is none if they are the published files.
    fn apply(
        &mut self,
        file: &PatchFile,
        patch: &Patch,
        pin: &Pin,
        old: Option<&Pin>,
        published: FileSet,
    ) -> Result<(FileSet, Option<Patch>), Failure> {
        let applied = match patch.apply(&published) {
            Ok(files) => Ok((files, Some(patch.clone()))),
            Err(fault) => Err(file.unusable(&pin.version, fault)),
        };
        let Some(old) = old.filter(|old| old.tree != pin.tree) else {
            return Ok(applied?);
        };
        if applied.is_ok() && old.patch != Some(patch.digest) {
            return Ok(applied?);
        }
        let base = match self.published(old) {
            Ok(base) => base,
            // No merge is needed.
            Err(_) if applied.is_ok() => return Ok(applied?),
            // A source may no longer have the old release, so it is the patch that has to be fixed.
            Err(_) if old.source().is_some() => return Ok(applied?),
            Err(error) => return Err(error.into()),
        };
        let ours = patch
            .apply(&base)
            .map_err(|it| file.unusable(&old.version, it))?;
        let merged = self.settle(MergedFiles::of(&base, &ours, &published), file, pin)?;
        let carried = Patch::between(&published, &merged, Some(patch));
        Ok((
            merged,
            carried.map_err(|it| file.unusable(&pin.version, it))?,
        ))
    }

    fn settle(
        &mut self,
        mut merged: MergedFiles,
        file: &PatchFile,
        pin: &Pin,
    ) -> Result<FileSet, Failure> {
        let mut unsettled = Vec::new();
        for (path, conflict) in std::mem::take(&mut merged.conflicts) {
            match self.request.options.settlement(&pin.name, &conflict)? {
                Some(settlement) => {
                    merged.settle(&path, settlement);
                    self.patches.settled.insert(pin.name.clone());
                }
                None => {
                    let changes = Changes::Patch(file.path.clone());
                    unsettled.push(Conflict::obstacle(pin, changes, conflict));
                }
            }
        }
        if !unsettled.is_empty() {
            return Err(Failure::Conflicts(unsettled));
        }
        Ok(merged.files)
    }
}
