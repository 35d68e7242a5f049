//! Building each new folder outside its root: unpacked, checked, with the user's changes and a
//! receipt.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fs_err as fs;
use rayon::prelude::*;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::{FileList, RECEIPT_FILE};
use skillpkg_registry::VerifiedArchive;

use super::fetch::Fetcher;
use super::plan::{Action, Plan};
use super::staging::Staging;
use crate::installed::merge::Carry;
use crate::installed::receipt::Receipt;
use crate::project::lockfile::Pin;
use crate::system::copy::CopyMode;
use crate::system::platform;
use crate::{Code, Error, Result, Workspace, some_of};

/// Gives the staged folder of each action that is left in the plan. A skill whose edits conflict
/// becomes an obstacle, and all its actions go.
pub(super) fn stage(
    workspace: &Workspace,
    staging: &Staging,
    plan: &mut Plan,
    fetcher: &Fetcher,
) -> Result<Vec<PathBuf>> {
    let slots =
        plan.actions.iter().enumerate().map(|(index, action)| staging.slot(action.path(), index));
    let slots: Vec<PathBuf> = slots.collect::<Result<_>>()?;
    if slots.is_empty() {
        return Ok(slots);
    }
    let task = workspace.client.progress.start("Unpacking", slots.len() as u64);
    let build = |(action, slot): (&Action, &PathBuf)| {
        workspace.client.checkpoint()?;
        let Action::Write { pin, old, discard, donor, .. } = action else { return Ok(None) };
        let old = old.or(*donor);
        let files =
            unpack(pin, &fetcher.archive(pin)?, slot).map_err(|error| error.context(pin))?;
        let mut conflicts = Vec::new();
        if let Some(old) = old {
            let carry = Carry {
                from: &old.path,
                receipt: &old.receipt,
                status: &old.status,
                to: slot,
                files: &files,
            };
            conflicts = if *discard {
                Vec::new()
            } else {
                carry.edits(&|| fetcher.original(&old.receipt))?
            };
            conflicts.extend(
                carry
                    .extras(if donor.is_some() { CopyMode::Plain } else { CopyMode::Linked })?
                    .into_iter()
                    .filter(|_| !discard),
            );
            carry.privacy()?;
        }
        let receipt =
            Receipt::new(workspace.scope.kind, pin.name.clone(), pin.version.clone(), files);
        fs::write(slot.join(RECEIPT_FILE), receipt.to_bytes()?)?;
        task.advance(1);
        Ok(old.filter(|_| !conflicts.is_empty()).map(|old| {
            let folder = workspace.machine.show(&old.path);
            let message = format!(
                "your changes in {folder} cannot be merged with {pin}: {}",
                some_of(conflicts)
            );
            let hint = format!(
                "`skillpkg diff {}` shows them; `--force` takes the release, after a backup",
                pin.name
            );
            (pin.name.clone(), Error::new(Code::MergeConflict, message).hint(hint))
        }))
    };
    let conflicts: Vec<_> =
        plan.actions.par_iter().zip(&slots).with_max_len(1).map(build).collect::<Result<_>>()?;
    for (name, error) in conflicts.into_iter().flatten() {
        plan.obstacles.entry(name).or_insert(error);
    }
    let actions = std::mem::take(&mut plan.actions).into_iter().zip(slots);
    let (actions, slots) =
        actions.filter(|(action, _)| !plan.obstacles.contains_key(action.name())).unzip();
    plan.actions = actions;
    Ok(slots)
}

/// Unpacks an archive into a new folder, and checks that it is what `pin` says.
fn unpack(pin: &Pin, archive: &VerifiedArchive, into: &Path) -> Result<FileList> {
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
    let declared = Frontmatter::parse(&archive.head()?).and_then(|head| head.dependencies);
    let what = match declared {
        _ if files.tree() != pin.tree => "contents",
        Ok(declared) if declared == pin.dependencies => return Ok(files),
        _ => "dependencies",
    };
    Err(Error::new(
        Code::DigestMismatch,
        format!("the archive's {what} are not those recorded for it"),
    )
    .hint("tell whoever runs the registry; `skillpkg registry check` shows more"))
}
