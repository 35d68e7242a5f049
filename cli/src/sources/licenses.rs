//! Finding the licence files of a skill, and of the repository around it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};

use skillpkg_index_format::RECEIPT_FILE;
use skillpkg_registry::checkout;

use super::folder::{Folder, LineEndings};
use super::tree::{Node, SourceTree, ancestors, follow, join, parent, read_all};
use super::{Package, symlinks};
use crate::skill::license::{self, LicenseFiles, is_license_file};
use crate::system::Result;
use crate::system::paths::real;
use crate::system::text::MAX_BYTES;

/// The terms of the nearest folder above a skill that has any.
#[derive(Default)]
pub(crate) struct OuterTerms {
    pub licenses: LicenseFiles,
    /// `NOTICE`, which the Apache licence wants passed on with it.
    pub notices: LicenseFiles,
    /// What `licenses` are, as an SPDX expression.
    expression: Option<String>,
}

/// The terms of each folder of a source that was asked about. It may hold thousands of skills.
#[derive(Default)]
pub(super) struct KnownTerms(Mutex<BTreeMap<Option<String>, Arc<OuterTerms>>>);

impl Package {
    /// Its licence as an SPDX expression, if that is known.
    pub(crate) fn license(&self) -> Result<Option<String>> {
        let stated = license::stated(&self.skill.head);
        let mut files = LicenseFiles::new();
        if stated.and_then(license::parse).is_none() {
            for (path, file) in self.file_names()? {
                if is_license_file(path.as_str()) {
                    files.insert(path.to_string(), self.fetch_and_read(&file)?);
                }
            }
        }
        if files.is_empty() && stated.is_none() {
            return Ok(self.outer_terms()?.expression.clone());
        }
        Ok(license::identify(stated, &files))
    }

    pub(crate) fn outer_terms(&self) -> Result<Arc<OuterTerms>> {
        // An installed copy is not the work of the project that it is in.
        if self
            .on_disk()
            .is_some_and(|it| it.join(RECEIPT_FILE).exists())
        {
            return Ok(Arc::default());
        }
        let known = self.opened().terms.0.lock();
        let mut known = known.unwrap_or_else(PoisonError::into_inner);
        let terms = match known.entry(parent(&self.folder).map(str::to_owned)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Arc::new(self.find_outer_terms()?)),
        };
        Ok(terms.clone())
    }

    fn find_outer_terms(&self) -> Result<OuterTerms> {
        for folder in ancestors(&self.folder) {
            if let Some(terms) = terms_in(&*self.opened().tree, folder)? {
                return Ok(terms);
            }
        }
        if let Some(source) = self.source_on_disk().map(|it| real(&it))
            && let Some(top) = checkout::top(&source)
        {
            let above = source.ancestors().skip(1);
            for folder in above.take_while(|folder| folder.starts_with(top)) {
                let tree = Folder::open(folder, LineEndings::AsCommitted)?;
                if let Some(terms) = terms_in(&tree, "")? {
                    return Ok(terms);
                }
            }
        }
        Ok(OuterTerms::default())
    }
}

fn terms_in(tree: &dyn SourceTree, folder: &str) -> Result<Option<OuterTerms>> {
    let licenses = read_files(tree, folder, is_license_file)?;
    if licenses.is_empty() {
        return Ok(None);
    }
    let is_notice = |name: &str| ["NOTICE", "NOTICE.md", "NOTICE.txt"].contains(&name);
    let notices = read_files(tree, folder, is_notice)?;
    Ok(Some(OuterTerms {
        expression: license::identify(None, &licenses),
        licenses,
        notices,
    }))
}

fn read_files(
    tree: &dyn SourceTree,
    folder: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<LicenseFiles> {
    let mut files = LicenseFiles::new();
    for (name, node) in tree.list(folder)? {
        if is_wanted(&name)
            && let Ok((file, Node::File { .. })) = follow(tree, &join(folder, &name))
            && (node != Node::Link || symlinks::may_be_shared(tree, folder, &file)?)
        {
            tree.fetch(std::slice::from_ref(&file))?;
            files.insert(name, read_all(tree, &file, MAX_BYTES)?);
        }
    }
    Ok(files)
}
