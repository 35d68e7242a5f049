//! Where a published skill came from. No path on this machine and no credential is recorded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillpkg_index_format::Origin;
use skillpkg_registry::checkout::{self, Committed};
use skillpkg_registry::{Address, Client};

use crate::ops::errors::PublishWarning;
use crate::project::manifest::Source;
use crate::sources::Package;
use crate::system::{Diagnostics, Result};

/// Remembers what git said of each folder that was typed, so that it is asked once.
#[derive(Default)]
pub(super) struct Origins {
    committed: BTreeMap<PathBuf, Option<Committed>>,
    lacks: BTreeMap<(PathBuf, String), bool>,
}

impl Origins {
    pub(super) fn of(
        &mut self,
        client: &Client,
        package: &Package,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Origin>> {
        let mut origin = Origin::default();
        match package.source() {
            Source::Git { url, .. } => {
                if Address::parse(&url, Path::new("")).is_ok_and(|it| it.path().is_none()) {
                    origin.url = Some(url);
                }
                origin.commit = package.commit().cloned();
            }
            Source::Zip { location: url, .. } | Source::Site { url } => {
                // A query may be a credential.
                let url = url.split('?').next().unwrap_or_default();
                if !url.contains("://") {
                    return Ok(None);
                }
                origin.url = Some(url.to_owned());
            }
            Source::Dir { .. } => {
                let Some(committed) = self.committed(client, package, diagnostics)? else {
                    return Ok(None);
                };
                origin = committed.origin.clone();
                if !package.is_as(committed)? {
                    origin.commit = None;
                }
            }
        }
        let mut parts = Vec::from_iter(origin.path.take());
        parts.push(package.folder.clone());
        parts.retain(|part| !part.is_empty());
        if !parts.is_empty() {
            origin.path = Some(parts.join("/"));
        }
        Ok(Some(origin))
    }

    /// Whether the skill is in a checkout whose history does not have `commit`.
    pub(super) fn lacks(
        &mut self,
        client: &Client,
        package: &Package,
        commit: &str,
    ) -> Result<bool> {
        let Some(folder) = package.source_on_disk() else {
            return Ok(false);
        };
        if !matches!(self.committed.get(&folder), Some(Some(_))) {
            return Ok(false);
        }
        let key = (folder, commit.to_owned());
        if !self.lacks.contains_key(&key) {
            let lacks = checkout::lacks_commit(client, &key.0, commit)?;
            self.lacks.insert(key.clone(), lacks);
        }
        Ok(self.lacks[&key])
    }

    fn committed(
        &mut self,
        client: &Client,
        package: &Package,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<&Committed>> {
        let Some(folder) = package.source_on_disk() else {
            return Ok(None);
        };
        if !self.committed.contains_key(&folder) {
            let committed = match Committed::of(client, &folder) {
                Err(error) if error.is_timeout() => return Err(error.into()),
                Err(error) => {
                    client.checkpoint()?;
                    diagnostics.warn(PublishWarning::NoOrigin(error.into()));
                    None
                }
                Ok(committed) => committed,
            };
            self.committed.insert(folder.clone(), committed);
        }
        Ok(self.committed[&folder].as_ref())
    }
}
