//! `choices.toml`: the skills that one person has switched on or off, or linked, in one checkout.
//!
//! They are not in `state.json`, which is dropped if it is damaged, and which the first release
//! rewrites without the fields that it does not know.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Name;
use skillpkg_registry::checkout;

use super::{ProjectError, Scope};
use crate::system::paths::{RealPath, real};
use crate::system::text::{Replacement, TextFile};
use crate::system::{Code, Diagnostics, FormatOnly, NewerFormat, Result, ScopeKind};

const FILE: &str = "choices.toml";
const FORMAT: u64 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Choices {
    format: u64,
    /// Each overrules the manifest.
    pub enabled: BTreeMap<Name, bool>,
    /// The working folder of each linked skill.
    pub links: BTreeMap<Name, PathBuf>,
}

impl Choices {
    pub(crate) fn forget(&mut self, name: &Name) {
        self.enabled.remove(name);
        self.links.remove(name);
    }

    pub(crate) fn working_folders(&self) -> impl Iterator<Item = (&Name, RealPath)> {
        self.links.iter().map(|(name, folder)| (name, real(folder)))
    }
}

pub(crate) struct ChoicesFile {
    file: TextFile,
    /// What it holds.
    pub saved: Choices,
    /// What it is to hold once the command is done.
    pub wanted: Choices,
}

impl ChoicesFile {
    /// A file that git tracks is ignored. It may be a stranger's, and could put any folder in place
    /// of a locked skill.
    pub(crate) fn load(scope: &Scope, diagnostics: &mut Diagnostics) -> Result<Self> {
        let path = scope.private.join(FILE);
        let file = TextFile::read(&path, Code::BadManifest)?;
        let mut saved = Choices::default();
        if file.exists() && is_tracked(scope, &path)? {
            diagnostics.warn(ProjectError::TrackedChoices { path });
        } else if file.exists() {
            // A later format need not have this one's shape.
            if let Ok(FormatOnly { format }) = file.toml()
                && format > FORMAT
            {
                return Err(NewerFormat { path, format }.into());
            }
            saved = file.toml().map_err(ProjectError::DamagedChoices)?;
        }
        Ok(Self {
            file,
            wanted: saved.clone(),
            saved,
        })
    }

    /// Writes the wanted choices beside the file, if they are new.
    pub(crate) fn prepare(&self, scope: &Scope) -> Result<Option<Replacement>> {
        if self.wanted == self.saved {
            return Ok(None);
        }
        let path = scope.private_path(FILE)?;
        if is_tracked(scope, &path)? {
            return Err(ProjectError::TrackedChoices { path }.into());
        }
        let choices = Choices {
            format: FORMAT,
            ..self.wanted.clone()
        };
        let text = toml::to_string(&choices).map_err(std::io::Error::other)?;
        self.file.prepare(&text)
    }
}

/// The user may keep their own among their dotfiles.
fn is_tracked(scope: &Scope, path: &Path) -> Result<bool> {
    Ok(scope.kind == ScopeKind::Project && !checkout::tracked(&real(path))?.is_empty())
}
