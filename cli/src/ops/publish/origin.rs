//! Where a published skill came from. No path on this machine and no credential is recorded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillpkg_index_format::Origin;
use skillpkg_registry::checkout;

use crate::project::manifest::Source;
use crate::sources::Package;

/// Remembers what git said of each folder that was typed, so that it is asked once.
#[derive(Default)]
pub(super) struct Origins(BTreeMap<PathBuf, Option<Origin>>);

impl Origins {
    pub(super) fn of(&mut self, package: &Package) -> Option<Origin> {
        let mut origin = Origin::default();
        match package.source() {
            Source::Git { url, .. } => {
                if url.contains(':') && !url.starts_with("file:") {
                    origin.url = Some(url);
                }
                origin.commit = package.commit().cloned();
            }
            Source::Zip { location: url, .. } | Source::Site { url } => {
                // A query may be a credential.
                let url = url.split('?').next()?;
                if !url.contains("://") {
                    return None;
                }
                origin.url = Some(url.to_owned());
            }
            Source::Dir { .. } => {
                let folder = package.on_disk()?;
                let depth = package.folder.split_terminator('/').count();
                origin = self.of_folder(folder.ancestors().nth(depth)?)?;
            }
        }
        let mut parts = Vec::from_iter(origin.path.take());
        parts.push(package.folder.clone());
        parts.retain(|part| !part.is_empty());
        if !parts.is_empty() {
            origin.path = Some(parts.join("/"));
        }
        Some(origin)
    }

    fn of_folder(&mut self, folder: &Path) -> Option<Origin> {
        let ask_git = || {
            folder.ancestors().find(|top| top.join(".git").exists())?;
            checkout::origin(folder)
        };
        self.0
            .entry(folder.to_owned())
            .or_insert_with(ask_git)
            .clone()
    }
}
