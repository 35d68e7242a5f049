//! This folder's private parsers, for the fuzz targets.

use std::sync::Arc;

use skillpkg_index_format::archive::Packed;

use super::open::Opened;
use super::site::Site;
use super::zip::Zip;
use super::{Package, discovery};
use crate::project::manifest::Source;
use crate::system::Diagnostics;

/// The archive of each skill in a zip that can be packed.
pub(crate) fn pack_zip(bytes: &[u8]) -> Vec<Packed> {
    let location = "a-1.2.0.zip".to_owned();
    let Ok(zip) = Zip::open(bytes.to_vec(), &location) else {
        return Vec::new();
    };
    let Ok(folders) = discovery::skill_folders(&zip, "", &mut Diagnostics::default()) else {
        return Vec::new();
    };
    let opened = Opened {
        has_one_skill: Arc::default(),
        tree: Arc::new(zip),
        source: Source::Zip {
            location,
            path: None,
        },
        commit: None,
    };
    let packages = Package::describe_all(&opened, &folders).unwrap();
    packages.iter().flat_map(Package::pack).collect()
}

/// Whether `bytes` are a site's index. Nothing is downloaded.
pub(crate) fn site_index(bytes: &[u8]) -> bool {
    let index = "https://site.example/index.json".parse().unwrap();
    let Ok(site) = Site::parse(index, bytes) else {
        return false;
    };
    for entry in site.entries_for(&["a".to_owned()], &mut Diagnostics::default()) {
        if let Some(url) = site.address_of(entry) {
            assert!(["http", "https"].contains(&url.scheme()));
        }
    }
    true
}
