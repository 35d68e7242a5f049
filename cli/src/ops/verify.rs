//! `verify`: hash every installed file, and compare with the lockfile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_index_format::{Digest, Name, SkillPath, Version};
use skillpkg_registry::ErrorKind;

use super::errors::{FolderFault, VerifyError};
use crate::installed::pruning::{Leftover, may_prune};
use crate::installed::status::Status;
use crate::installed::survey::{Found, ManagedCopy, Survey};
use crate::installed::unlocked::Provenance;
use crate::project::lockfile::Pins;
use crate::project::placement::{Caveat, Placement, Placer};
use crate::project::roots::Roots;
use crate::project::{Context, DryRun, Project, ScopeLock};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::sync::confirm_pins;
use crate::sync::resolve::check_lockfile;
use crate::system::paths::relative;
use crate::system::{Diagnostics, Result};
use crate::trust::{Refreshed, Refusal, Trust, Verdict, facts_of};

#[derive(Serialize)]
pub struct Verified {
    pub skills: Vec<CheckedFolder>,
}

#[derive(Serialize)]
pub struct CheckedFolder {
    pub name: Name,
    pub version: Version,
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    pub state: FolderState,
    pub edited: Vec<SkillPath>,
    pub missing: Vec<SkillPath>,
    #[serde(serialize_with = "crate::system::json::paths")]
    pub added: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FolderState {
    Ok,
    Modified,
    Missing,
    OtherRelease,
    Unmanaged,
    Revoked,
}

pub fn verify(context: Context, diagnostics: &mut Diagnostics) -> Result<Verified> {
    let _lock = lock_if_possible(context)?;
    let project = Project::load(context, diagnostics)?;
    let registries = Registries::of_scope(&project)?;
    let pins = &project.lockfile.pins;
    let mut sources = Sources::new(context);
    match check_lockfile(&project, &mut sources) {
        Ok(()) => confirm_pins(&project, &registries, &mut sources, diagnostics),
        Err(error) => diagnostics.problem(error),
    }
    let facts = facts_of(&project, pins.values(), &mut sources);
    let trust = Trust::new(&project, &registries).with_facts(&facts);
    let refreshed = refresh(context, &registries, pins, diagnostics);
    let revoked = judge_pins(&trust, pins, &refreshed, diagnostics);

    let targets = Roots::of(&project).targets(diagnostics)?;
    let placer = Placer::of(&project, &targets)?;
    let survey = Survey::take(&project, &placer, None)?;
    let checker = Checker {
        top: &context.scope.folder,
        trust,
        revoked,
    };
    let mut skills = Vec::new();
    for placement in placer.copies() {
        let found = survey.at(&placement);
        if !found.leads_to_other_copy {
            skills.push(checker.check(&placement, &found, diagnostics));
        }
    }
    let links = placer.links();
    let mut expected: BTreeSet<&PathBuf> = skills.iter().map(|folder| &folder.path).collect();
    expected.extend(links.iter().map(|link| &link.folder));
    report_leftovers(&survey, pins, &expected, diagnostics);
    for link in &links {
        let (name, folder) = (link.name.clone(), link.working_folder.to_path_buf());
        diagnostics.problem(Caveat::Linked { name, folder });
    }
    let off = Vec::from_iter(placer.off().into_keys().cloned());
    if !off.is_empty() {
        diagnostics.note(VerifyError::NotChecked(off));
    }
    for refusal in checker.revoked.into_values() {
        diagnostics.problem(refusal);
    }
    Ok(Verified { skills })
}

/// A read-only checkout can be verified too.
fn lock_if_possible(context: Context) -> Result<Option<ScopeLock>> {
    match context.lock_if_needed(DryRun::No) {
        Err(error) if error.is_read_only() => Ok(None),
        other => other,
    }
}

/// Refreshes the registries that serve pins.
fn refresh(
    context: Context,
    registries: &Registries,
    pins: &Pins,
    diagnostics: &mut Diagnostics,
) -> Refreshed {
    let mut refreshed = Refreshed::default();
    for registry in registries.iter() {
        let names = registry.names_of(pins.values());
        if let Err(error) = refreshed.refresh(context.client, registry, &names)
            && error.kind() != ErrorKind::Offline
        {
            diagnostics.problem(VerifyError::RefreshFailed(registry.error(error)));
        }
    }
    refreshed
}

/// Returns the pins that are revoked, and reports each other one that may not be used.
fn judge_pins(
    trust: &Trust,
    pins: &Pins,
    refreshed: &Refreshed,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<Name, Refusal> {
    let mut revoked = BTreeMap::new();
    for pin in pins.values() {
        match trust.pin(pin, refreshed.freshness_of(pin)) {
            Verdict::Refused(refusal) if refusal.is_revocation() => {
                revoked.insert(pin.name.clone(), refusal);
            }
            other => {
                if let Err(error) = other.require(diagnostics) {
                    diagnostics.problem(error);
                }
            }
        }
    }
    revoked
}

struct Checker<'a> {
    /// The scope's folder.
    top: &'a Path,
    trust: Trust<'a>,
    revoked: BTreeMap<Name, Refusal>,
}

impl Checker<'_> {
    fn check(
        &self,
        placement: &Placement,
        found: &Found,
        diagnostics: &mut Diagnostics,
    ) -> CheckedFolder {
        let pin = placement.pin;
        let path = found.copy.map_or(&placement.folder, |copy| &copy.path);
        let error = |fault| VerifyError::Folder {
            name: pin.name.clone(),
            path: path.clone(),
            fault,
        };
        let mut state = if self.is_revoked(placement, found, diagnostics) {
            FolderState::Revoked
        } else if let Some((state, fault)) = self.fault(placement, found) {
            diagnostics.problem(error(fault));
            state
        } else {
            FolderState::Ok
        };
        let code_from = |least| found.copy?.unlocked_code(least);
        if let Some(code) = code_from(Provenance::Clone) {
            diagnostics.problem(code);
            if state == FolderState::Ok {
                state = FolderState::Modified;
            }
        } else if let Some(code) = code_from(Provenance::Unknown) {
            diagnostics.warn(code);
        }
        let status = found
            .copy
            .map_or_else(Status::default, |copy| copy.status.clone());
        if !status.modes.is_empty() {
            diagnostics.warn(error(FolderFault::ExecutableBit(status.modes)));
        }
        CheckedFolder {
            name: pin.name.clone(),
            version: pin.version.clone(),
            path: path.clone(),
            state,
            edited: status.edited,
            missing: status.missing,
            added: status.added,
        }
    }

    /// The pin has been judged. The copy may be another release, or revoked by another registry.
    fn is_revoked(
        &self,
        placement: &Placement,
        found: &Found,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        if self.revoked.contains_key(&placement.pin.name) {
            return true;
        }
        let Some(copy) = found.copy else { return false };
        let verdict = self.trust.copy(&copy.receipt);
        let is_revoked = verdict.is_revoked();
        if let Err(error) = verdict.require(diagnostics) {
            diagnostics.problem(error);
        }
        is_revoked
    }

    fn fault(&self, placement: &Placement, found: &Found) -> Option<(FolderState, FolderFault)> {
        let pin = placement.pin;
        let Some(copy) = found.copy else {
            return Some(match found.foreign {
                Some(_) => (FolderState::Unmanaged, FolderFault::Unmanaged),
                None => (FolderState::Missing, FolderFault::Missing),
            });
        };
        if copy.receipt.version == pin.version && !copy.receipt.is_of(pin) {
            return Some((
                FolderState::OtherRelease,
                FolderFault::OtherContent(Box::new(pin.clone())),
            ));
        }
        if !copy.receipt.is_of(pin) || copy.path != placement.folder {
            return Some((
                FolderState::OtherRelease,
                FolderFault::OtherRelease(Box::new(pin.clone())),
            ));
        }
        if !copy.status.is_modified() {
            return None;
        }
        if differs_only_in_line_endings(copy) {
            let root = relative(&placement.root.path, self.top)
                .trim_start_matches("./")
                .to_owned();
            let files = copy.status.edited.clone();
            return Some((
                FolderState::Modified,
                FolderFault::LineEndings { files, root },
            ));
        }
        Some((
            FolderState::Modified,
            FolderFault::Modified(Box::new(copy.status.clone())),
        ))
    }
}

/// As git leaves a committed copy with `core.autocrlf`.
fn differs_only_in_line_endings(copy: &ManagedCopy) -> bool {
    let is_converted = |file: &SkillPath| {
        let Ok(bytes) = std::fs::read(copy.path.join(file.as_str())) else {
            return false;
        };
        let lines = bytes.split(|byte| *byte == b'\n');
        let lines: Vec<&[u8]> = lines
            .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
            .collect();
        let expected = copy.receipt.files[file].sha256;
        Digest::of(lines.join(&b"\n"[..])) == expected
            || Digest::of(lines.join(&b"\r\n"[..])) == expected
    };
    let status = &copy.status;
    status.missing.is_empty() && status.added.is_empty() && status.edited.iter().all(is_converted)
}

/// Reports the targets' folders that cannot be read, and those that `install` would prune.
fn report_leftovers(
    survey: &Survey,
    pins: &Pins,
    expected: &BTreeSet<&PathBuf>,
    diagnostics: &mut Diagnostics,
) {
    for target in survey.targets().filter(|it| !it.is_inactive) {
        for (_, error) in &target.unreadable {
            diagnostics.problem(error.clone());
        }
        for copy in target
            .copies()
            .filter(|copy| !expected.contains(&copy.path))
        {
            let name = copy.receipt.name.clone();
            let leftover = Leftover {
                was_written: target.written.contains(&name),
                ..Leftover::default()
            };
            if may_prune(target.role, leftover) {
                let path = copy.path.clone();
                let fault = if pins.contains_key(&name) && !target.on.contains(&name) {
                    FolderFault::NotWanted
                } else {
                    FolderFault::NotPinned
                };
                diagnostics.problem(VerifyError::Folder { name, path, fault });
            }
        }
        for (path, link) in target
            .links
            .iter()
            .filter(|(path, _)| !expected.contains(path))
        {
            diagnostics.problem(VerifyError::Folder {
                name: link.name().clone(),
                path: path.clone(),
                fault: FolderFault::NotPinned,
            });
        }
    }
}
