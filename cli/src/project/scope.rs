//! Which manifest a command is about, and where that scope keeps its things.

use std::path::{Path, PathBuf};

use skillpkg_index_format::Digest;

use super::ProjectError;
use crate::system::copy::is_occupied;
use crate::system::paths::{RealPath, is_real, real, relative};
use crate::system::platform::spelled_as_on_disk;
use crate::system::{Machine, Result, ScopeKind};

const MANIFEST_FILE: &str = "skillpkg.toml";

#[derive(Clone)]
pub struct Scope {
    pub kind: ScopeKind,
    /// The manifest's folder, from which its relative paths start.
    pub folder: PathBuf,
    /// Holds the scope's own root, state, staging and environments.
    pub(crate) private: PathBuf,
}

impl Scope {
    pub fn user(machine: &Machine) -> Self {
        Self {
            kind: ScopeKind::User,
            folder: machine.config_dir.clone(),
            private: machine.data_dir.clone(),
        }
    }

    /// The project around the current folder. In the home folder there is none.
    ///
    /// Without a manifest, it is the current folder for a command that `creates` one, and for any
    /// other the top of the git checkout.
    pub fn project(machine: &Machine, creates: bool) -> Option<Self> {
        let users_own = [real(&machine.home), real(&machine.config_dir)];
        if users_own.contains(&machine.cwd) {
            return None;
        }
        for folder in machine.cwd.ancestors() {
            if users_own.iter().any(|own| **own == *folder) {
                break;
            }
            if is_occupied(&folder.join(MANIFEST_FILE)) {
                return Some(Self::project_at(folder));
            }
            if folder.join(".git").exists() {
                return Some(Self::project_at(if creates {
                    &machine.cwd
                } else {
                    folder
                }));
            }
        }
        Some(Self::project_at(&machine.cwd))
    }

    /// The project whose manifest is nearest above `path`.
    pub(crate) fn project_around(path: &Path) -> Option<Self> {
        let path = real(path);
        let mut above = path.ancestors().skip(1);
        let folder = above.find(|folder| is_occupied(&folder.join(MANIFEST_FILE)))?;
        Some(Self::project_at(folder))
    }

    pub(crate) fn project_at(folder: &Path) -> Self {
        Self {
            kind: ScopeKind::Project,
            folder: folder.to_owned(),
            private: folder.join(".skillpkg"),
        }
    }

    pub fn manifest_path(&self) -> PathBuf {
        self.folder.join(MANIFEST_FILE)
    }

    pub(crate) fn lockfile_path(&self) -> PathBuf {
        self.folder.join("skillpkg.lock")
    }

    pub(crate) fn own_root(&self) -> PathBuf {
        self.private.join("skills")
    }

    /// The way to `path` as the scope's shared files spell it, which is the same on every system.
    pub(crate) fn path_to(&self, path: PathBuf) -> String {
        relative(&spelled_as_on_disk(path, &self.folder), &self.folder)
    }

    /// How the scope's private files name a root. One inside its folder goes by its relative path,
    /// so that a project can move.
    pub(crate) fn key_of(&self, root: &Path) -> String {
        if root.starts_with(&self.folder) {
            relative(root, &self.folder)
        } else {
            root.display().to_string()
        }
    }

    /// A short name for the scope that no other on this machine has.
    pub(crate) fn id(&self) -> String {
        Digest::of(self.folder.as_os_str().as_encoded_bytes()).short()
    }

    /// Whether the scope's own files may have skillpkg write at `path`. A project may come from a
    /// stranger, so its writes stay inside it, and out of `.git`.
    pub(crate) fn may_write(&self, path: &Path) -> bool {
        if self.kind == ScopeKind::User {
            return true;
        }
        let Some(target) = RealPath::try_of(path) else {
            return false;
        };
        let Ok(inside) = target.strip_prefix(&self.folder) else {
            return false;
        };
        !inside.iter().any(|part| part.eq_ignore_ascii_case(".git"))
    }

    /// Whether another project may write to the real path `root` too, because it is outside this
    /// one or inside a project within it.
    pub(crate) fn shares(&self, root: &Path) -> bool {
        let mut between = root.ancestors().take_while(|folder| *folder != self.folder);
        self.kind == ScopeKind::Project
            && (!self.may_write(root) || between.any(|folder| folder.join(MANIFEST_FILE).exists()))
    }

    /// Fails unless [`Scope::may_write`].
    pub(crate) fn confine(&self, path: &Path) -> Result<(), ProjectError> {
        if self.may_write(path) {
            return Ok(());
        }
        Err(ProjectError::LeavesProject {
            path: path.to_owned(),
        })
    }

    /// A path in the private folder. None of it may be a link, since skillpkg deletes there freely.
    pub(crate) fn private_path(&self, inside: impl AsRef<Path>) -> Result<PathBuf, ProjectError> {
        let path = self.private.join(inside);
        if self.kind == ScopeKind::Project && !is_real(&path) {
            return Err(ProjectError::PrivateLink { path });
        }
        Ok(path)
    }
}
