//! Declaring packages in a hand-made skill's own `requirements.txt` and `package.json`.

use std::path::Path;

use serde_json::{Map, Value};
use skillpkg_registry::disk;

use super::targets::Target;
use crate::environments::setup::Setup;
use crate::installed::scan::Installed;
use crate::ops::errors::{ByHand, SetupError, SetupNote};
use crate::skill::imports::offers::{Offer, OfferKind};
use crate::skill::packages::{
    Added, Declared, NodePackage, PythonPackage, Requirement, add_dependency,
};
use crate::system::paths::real;
use crate::system::text::TextFile;
use crate::system::{Code, Diagnostics, Result};

const REQUIREMENTS: &str = "requirements.txt";
const PACKAGE: &str = "package.json";

/// Drops the offers that belong in a file that skillpkg does not write, and says where they go.
pub(super) fn keep_writable(
    copy: &Installed,
    declared: &Declared,
    offers: &mut Vec<Offer>,
    diagnostics: &mut Diagnostics,
) {
    let has_npm_lock = declared
        .node
        .iter()
        .any(|it| it.folder.is_empty() && it.lock.is_some());
    let mut lines = declared
        .shared_python()
        .into_iter()
        .flat_map(|it| &it.requirements.lines);
    let has_hashes = lines.any(Requirement::is_hashed);
    offers.retain(|offer| {
        let place = match offer.kind {
            OfferKind::Program => ByHand::Frontmatter,
            OfferKind::Node if has_npm_lock => ByHand::Npm,
            OfferKind::Python
                if declared
                    .python_of_script(Path::new(&offer.place().file))
                    .is_some() =>
            {
                ByHand::ScriptBlock
            }
            OfferKind::Python if has_hashes => ByHand::PythonLock,
            OfferKind::Node | OfferKind::Python => return true,
        };
        diagnostics.warn(SetupNote::AddByHand {
            skill: copy.name.clone(),
            offer: offer.clone(),
            place,
        });
        false
    });
}

/// Fails if writing what was accepted would follow a link out of the skill, or out of the project.
pub(super) fn check_files(setup: &Setup, target: &Target) -> Result<()> {
    let folder = &target.copy().path;
    let Added { python, node, .. } = &target.accepted;
    for (name, count) in [(REQUIREMENTS, python.len()), (PACKAGE, node.len())] {
        let file = real(&folder.join(name));
        if count > 0 && !(setup.may_write_in(folder) && file.starts_with(real(folder))) {
            return Err(SetupError::LeadsOutside(folder.join(name)).into());
        }
    }
    Ok(())
}

/// Runs `build` with what was accepted written into the skill, and takes that back if it fails.
pub(super) fn with_new_files(
    target: &mut Target,
    diagnostics: &mut Diagnostics,
    build: impl FnOnce(&mut Target, &mut Diagnostics) -> Result<()>,
) -> Result<()> {
    if target.pinned.is_some() || target.accepted.is_empty() {
        return build(target, diagnostics);
    }
    let mut written = Vec::new();
    let mut result = write(&edits_for(target)?, &mut written);
    if result.is_ok() {
        read_again(target);
        result = build(target, diagnostics);
    }
    if result.is_err() {
        for file in written {
            if let Err(error) = file.undo() {
                diagnostics.warn(error);
            }
        }
        read_again(target);
    }
    result
}

struct Edit {
    file: TextFile,
    new_text: String,
}

struct Written {
    /// As it was just after the edit.
    file: TextFile,
    /// `None` if there was no such file.
    old_bytes: Option<Vec<u8>>,
}

fn edits_for(target: &Target) -> Result<Vec<Edit>> {
    let folder = &target.copy().path;
    let Added { python, node, .. } = &target.accepted;
    let mut edits = Vec::new();
    if !python.is_empty() {
        let file = TextFile::read(&folder.join(REQUIREMENTS), Code::SetupFailed)?;
        let new_text = with_requirements(&file, python);
        edits.push(Edit { file, new_text });
    }
    if !node.is_empty() {
        let file = TextFile::read(&folder.join(PACKAGE), Code::SetupFailed)?;
        let new_text = with_dependencies(&file, node)?;
        edits.push(Edit { file, new_text });
    }
    Ok(edits)
}

/// Each file is added to `written` at once, so that it can be undone if a later one fails.
fn write(edits: &[Edit], written: &mut Vec<Written>) -> Result<()> {
    for Edit { file, new_text } in edits {
        let old_bytes = disk::read_if_present(&file.path)?;
        if let Some(replacement) = file.prepare(new_text)? {
            replacement.commit()?;
            let file = TextFile::read(&file.path, Code::SetupFailed)?;
            written.push(Written { file, old_bytes });
        }
    }
    Ok(())
}

impl Written {
    fn undo(self) -> Result<()> {
        // A file that the author has edited since is theirs.
        if self.file.check_unchanged().is_err() {
            return Ok(());
        }
        let path = real(&self.file.path);
        match self.old_bytes {
            Some(bytes) => disk::replace(&path, &bytes)?,
            None => disk::remove(&path)?,
        }
        Ok(())
    }
}

pub(super) fn note_new_files(target: &Target, diagnostics: &mut Diagnostics) {
    if target.pinned.is_none() && !target.accepted.is_empty() {
        diagnostics.note(SetupNote::Declared(target.copy().path.clone()));
    }
}

/// Only the first copy is changed, so the others are no longer the same skill.
fn read_again(target: &mut Target) {
    if let Some(copy) = Installed::at(&target.copy().path) {
        target.copies = vec![copy];
    }
}

fn with_requirements(file: &TextFile, packages: &[PythonPackage]) -> String {
    let mut text = file.text.clone().unwrap_or_default();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    for package in packages {
        text += &format!("{package}\n");
    }
    text
}

fn with_dependencies(file: &TextFile, packages: &[NodePackage]) -> Result<String, SetupError> {
    let text = file.text.as_deref().unwrap_or(r#"{ "private": true }"#);
    let mut package: Map<String, Value> =
        serde_json::from_str(text).map_err(|cause| SetupError::BadPackageJson {
            path: file.path.clone(),
            cause,
        })?;
    for added in packages {
        add_dependency(&mut package, added);
    }
    Ok(format!("{:#}\n", Value::Object(package)))
}
