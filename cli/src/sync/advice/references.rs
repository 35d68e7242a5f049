//! What a skill's instructions refer to outside its folder. In its repository that was there, and
//! once it is installed it is not.

use std::collections::BTreeMap;

use skillpkg_index_format::Name;

use super::messages::BrokenReference;
use crate::installed::scan::Installed;
use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::skill::references::references;
use crate::sources::Sources;
use crate::sync::Prepared;
use crate::system::Diagnostics;

pub(super) fn warn(
    prepared: &Prepared,
    copy: &Installed,
    pin: &Pin,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) {
    let is_pinned = |name: &str| {
        name.parse()
            .is_ok_and(|it: Name| prepared.pins().contains_key(&it))
    };
    let mut others = BTreeMap::new();
    let mut paths = Vec::new();
    let is_lone_file = matches!(pin.source(), Some(Source::Zip { .. } | Source::Site { .. }))
        && copy
            .receipt
            .as_ref()
            .is_some_and(|it| it.files.iter().count() == 1);
    let references = references(copy.folder(), is_lone_file);
    for path in references.outside {
        let sibling = path.split('/').nth(1).unwrap_or_default();
        // The folders of a versioned root get a note of their own.
        if is_pinned(sibling) || copy.path.join(&path).exists() {
            continue;
        }
        let holder = match pin.source() {
            Some(_) => sources
                .skill_at(pin, &path)
                .map(|(name, source)| (name, Some(source))),
            None if is_published(prepared, sibling) => Some((sibling.to_owned(), None)),
            None => None,
        };
        match holder {
            Some((name, source)) if !is_pinned(&name) => {
                others.insert(name, source);
            }
            _ => paths.push(path),
        }
    }
    let name = &pin.name;
    if !references.inside.is_empty() {
        let (name, paths) = (name.clone(), Vec::from_iter(references.inside));
        diagnostics.warn(BrokenReference::OwnFiles { name, paths });
    }
    if !others.is_empty() {
        let name = name.clone();
        diagnostics.warn(BrokenReference::Skills { name, others });
    }
    if !paths.is_empty() {
        let name = name.clone();
        diagnostics.warn(BrokenReference::Files { name, paths });
    }
}

/// A registry that cannot say only has nothing to suggest.
fn is_published(prepared: &Prepared, name: &str) -> bool {
    let registries = prepared.request.registries;
    name.parse()
        .is_ok_and(|name| matches!(registries.first_with(&name), Ok(Some(_))))
}
