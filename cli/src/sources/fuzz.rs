//! This folder's private parsers, for the fuzz targets.

use std::sync::Arc;

use skillpkg_index_format::archive::Packed;

use super::Package;
use super::marketplace::Marketplace;
use super::open::{Opened, Purpose};
use super::search::search;
use super::site::Site;
use super::spec::file_source;
use super::tar::{Tar, is_tarball};
use super::tree::{Needed, SourceTree};
use super::zip::Zip;
use crate::system::Diagnostics;

/// The archive of each skill in a zip or a tarball that can be packed.
pub(crate) fn pack_archive(bytes: &[u8]) -> Vec<Packed> {
    let tree = if is_tarball(bytes) {
        let tar = Tar::open(bytes, "a-1.2.0", tempfile::tempdir().unwrap());
        tar.map(|tar| Arc::new(tar) as Arc<dyn SourceTree>)
    } else {
        Zip::open(bytes.to_vec(), "a-1.2.0").map(|zip| Arc::new(zip) as Arc<dyn SourceTree>)
    };
    let Ok(tree) = tree else {
        return Vec::new();
    };
    let opened = Opened::new(tree, file_source("a-1.2.0.zip"), Purpose::Release);
    let packages = search(&opened, "", &[], &[], &mut Diagnostics::default());
    packages.iter().flatten().flat_map(Package::pack).collect()
}

/// Whether `bytes` are a site's index or a marketplace. Nothing is downloaded.
pub(crate) fn site_or_marketplace(bytes: &[u8]) -> bool {
    let is_marketplace = Marketplace::parse(&String::from_utf8_lossy(bytes)).is_ok();
    let index = "https://site.example/index.json".parse().unwrap();
    let Ok(site) = Site::parse(index, bytes) else {
        return is_marketplace;
    };
    site.entries_for(Needed::Named(&[]), &mut Diagnostics::default());
    true
}
