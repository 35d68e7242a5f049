//! `publish --diff`: what each new release changes.

use skillpkg_index_format::Status;
use skillpkg_index_format::archive::Archive;
use skillpkg_registry::publish::Upload;

use crate::skill::compare::{Difference, Highlight, Side, compare};
use crate::skill::file_set;
use crate::sources::origin::OriginChange;
use crate::sources::registries::ConfiguredRegistry;
use crate::system::Result;

/// Each is compared with the highest release below it that is not revoked.
pub(super) fn differences(
    target: &ConfiguredRegistry,
    uploads: &[Upload],
) -> Result<Vec<Difference>> {
    let mut new = Vec::new();
    for upload @ Upload { release, .. } in uploads {
        let index = target.registry.index(&release.name)?;
        if index.status(&release.version).is_none() {
            let mut releases = index.releases.into_iter();
            let before = releases
                .rfind(|old| old.version < release.version && old.status != Status::Revoked);
            new.push((upload, before));
        }
    }
    target
        .registry
        .download(&Vec::from_iter(new.iter().flat_map(|(_, before)| before)))?;

    let mut differences = Vec::new();
    for (Upload { release, archive }, before) in new {
        let mut old = Side::nothing();
        if let Some(before) = &before {
            let files = file_set::unpack(&target.registry.archive(before)?)?;
            old = Side::new(before.version.to_string(), files);
        }
        let files = file_set::read(Archive::open(archive)?)?;
        let mut difference = compare(
            &release.name,
            &old,
            &Side::new(release.version.to_string(), files),
        );
        if let Some(before) = &before
            && let Some(change) = OriginChange::of(before.origin.as_ref(), release.origin.as_ref())
        {
            let origin = Highlight::NewOrigin(change.to_string());
            difference.highlights.insert(0, origin);
        }
        differences.push(difference);
    }
    Ok(differences)
}
