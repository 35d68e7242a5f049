//! The submodules of a source. Their files are in other repositories, so they are named, not searched.

use skillpkg_registry::submodule_addresses;
use url::Url;

use super::errors::SourceError;
use super::open::Opened;
use super::spec::{web_url, without_credentials};
use super::tree::{is_within, read_text_if_present};
use crate::project::manifest::Source;

const FILE: &str = ".gitmodules";

#[derive(Debug)]
pub(crate) struct Submodule {
    pub folder: String,
    /// Its address, with the commit that is recorded if that is known.
    pub source: Source,
}

/// Those in or above the folder `start` that have no files here.
pub(super) fn around(opened: &Opened, start: &str) -> Result<Vec<Submodule>, SourceError> {
    let tree = &*opened.tree;
    let text = read_text_if_present(tree, FILE)?.unwrap_or_default();
    let mut found = Vec::new();
    for (folder, address) in submodule_addresses(&text) {
        let is_around = is_within(&folder, start) || is_within(start, &folder);
        // The file may be a stranger's, and name any folder on this machine.
        let is_in_tree = !folder.split('/').any(|part| ["", ".."].contains(&part));
        // Git too ignores an address that would be read as a flag.
        let is_valid = is_in_tree && !address.starts_with('-');
        if is_around && is_valid && tree.list(&folder).is_ok_and(|it| it.is_empty()) {
            let source = Source::Git {
                url: whole_address(&opened.source, &address),
                revision: tree.object_id(&folder),
                path: None,
            };
            found.push(Submodule { folder, source });
        }
    }
    Ok(found)
}

/// An address that starts with `../` is relative to the repository's own.
fn whole_address(outer: &Source, address: &str) -> String {
    if let Source::Git { url, .. } = outer
        && address.starts_with(['.'])
    {
        let joined = Url::parse(&format!("{url}/")).and_then(|base| base.join(address));
        return joined.map_or_else(|_| format!("{url}/{address}"), String::from);
    }
    web_url(address).map_or_else(|| address.to_owned(), without_credentials)
}
