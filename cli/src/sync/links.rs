//! Making a link to a working folder, or a copy of it where a link cannot be used.
//!
//! The working folder is only ever read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fs_err as fs;
use skillpkg_index_format::RECEIPT_FILE;

use super::plan::NewLink;
use super::warnings::{Copied, NoLink};
use crate::installed::receipt::Receipt;
use crate::installed::survey::{OurLink, Survey};
use crate::project::placement::LinkPlacement;
use crate::skill::file_set::{self, File, FileSet};
use crate::sources::Package;
use crate::system::copy::discard;
use crate::system::{Result, ScopeKind, platform};

/// The places of those `links` that need no change.
pub(super) fn current(links: &[LinkPlacement], survey: &Survey) -> BTreeSet<PathBuf> {
    let is_current =
        |link: &&LinkPlacement| match survey.target(link.target.root).links.get(&link.folder) {
            Some(OurLink::To(_, end)) => {
                end == link.working_folder && link.target.refuses_links.is_none()
            }
            Some(OurLink::Copy(copy)) => {
                let tree = Package::at(link.working_folder).and_then(|it| it.tree());
                !copy.status.is_modified() && tree.is_ok_and(|tree| tree == copy.receipt.tree)
            }
            None => false,
        };
    links
        .iter()
        .filter(is_current)
        .map(|link| link.folder.clone())
        .collect()
}

/// Puts the link at `slot`, or else a copy.
pub(super) fn stage(link: &NewLink, slot: &Path, scope: ScopeKind) -> Result<Option<Copied>> {
    let reason = match &link.refused_by {
        Some(agent) => NoLink::RefusedBy(agent.clone()),
        None => match platform::link_folder(&link.working_folder, slot) {
            Ok(()) => return Ok(None),
            Err(error) => NoLink::Failed(Arc::new(error)),
        },
    };
    // Windows makes a folder first, and then turns it into a link.
    discard(slot)?;
    let package = Package::at(&link.working_folder)?;
    let mut files = FileSet::new();
    for (path, file) in package.packable_contents()?.files {
        files.insert(path, File::new(package.read(&file)?, file.executable));
    }
    file_set::write(&files, slot)?;
    let receipt = Receipt::of_link(scope, link.name.clone(), file_set::list(&files));
    fs::write(slot.join(RECEIPT_FILE), receipt.to_bytes()?)?;
    Ok(Some(Copied {
        name: link.name.clone(),
        working_folder: link.working_folder.to_path_buf(),
        folder: link.folder.clone(),
        reason,
    }))
}
