//! The patch files that a manifest names.

use std::io;
use std::path::PathBuf;

use skillpkg_index_format::{Name, Version};

use super::errors::{PatchError, PatchProblem};
use super::manifest::PatchPath;
use super::{Project, Scope};
use crate::skill::patch::{PATCH_BYTES, Patch, PatchFault};
use crate::system::text::read_start;
use crate::system::{ChangedMeanwhile, Error, Result};

/// The patch that the project's manifest names for a skill, if it names one.
pub(crate) fn patch_in_manifest(project: &Project, name: &Name) -> Result<Option<Patch>> {
    let Some(path) = project.manifest.settings.patches.get(name) else {
        return Ok(None);
    };
    let file = PatchFile::read(project.context.scope, name, path)?;
    file.patch().map(Some)
}

/// One skill's patch file, as it was read.
#[derive(Clone)]
pub(crate) struct PatchFile {
    name: Name,
    pub path: PathBuf,
    /// `None` if there is no such file.
    bytes: Option<Vec<u8>>,
}

impl PatchFile {
    pub(crate) fn read(scope: &Scope, name: &Name, path: &PatchPath) -> Result<Self> {
        let mut file = Self {
            name: name.clone(),
            path: scope
                .folder
                .join(PathBuf::from_iter(path.as_str().split('/'))),
            bytes: None,
        };
        scope.confine(&file.path)?;
        // It could lead to any file of the project, which would then be rewritten.
        if file.path.is_symlink() {
            return Err(file.error(PatchProblem::Link));
        }
        file.bytes = file.read_bytes()?;
        Ok(file)
    }

    fn read_bytes(&self) -> io::Result<Option<Vec<u8>>> {
        match read_start(&self.path, PATCH_BYTES + 1) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    pub(crate) fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    pub(crate) fn patch(&self) -> Result<Patch> {
        let patch = match &self.bytes {
            None => return Err(self.error(PatchProblem::Missing)),
            Some(bytes) if bytes.len() as u64 > PATCH_BYTES => Err(PatchFault::TooLarge),
            Some(bytes) => Patch::read(bytes),
        };
        patch.map_err(|fault| self.error(PatchProblem::Damaged(fault)))
    }

    pub(crate) fn holds(&self, patch: &Patch) -> bool {
        self.bytes.as_deref() == Some(patch.text().as_bytes())
            || self.patch().is_ok_and(|saved| saved == *patch)
    }

    /// Fails if someone has changed, made or deleted the file since it was read.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        if self.read_bytes()? != self.bytes {
            return Err(ChangedMeanwhile(self.path.clone()).into());
        }
        Ok(())
    }

    /// The error for a patch that cannot be used on this version of its skill.
    pub(crate) fn unusable(&self, version: &Version, fault: PatchFault) -> Error {
        self.error(PatchProblem::Unusable(version.clone(), fault))
    }

    fn error(&self, problem: PatchProblem) -> Error {
        PatchError {
            name: self.name.clone(),
            path: self.path.clone(),
            problem,
        }
        .into()
    }
}
