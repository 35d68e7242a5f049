//! Which manifest a command is about, and where that scope keeps its things.

use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_registry::disk::{self, Lock};

use crate::system::paths::real;
use crate::{Client, Code, Error, Machine, Result, ScopeKind};

const MANIFEST_FILE: &str = "skillpkg.toml";

#[derive(Clone)]
pub struct Scope {
    pub kind: ScopeKind,
    /// The manifest's folder, from which its relative paths start.
    pub folder: PathBuf,
    /// Holds the scope's own root, staging and environments.
    pub(crate) private: PathBuf,
}

impl Scope {
    pub fn user(machine: &Machine) -> Self {
        let (folder, private) = (machine.config_dir.clone(), machine.data_dir.clone());
        Self { kind: ScopeKind::User, folder, private }
    }

    /// The project around the current folder. In the home folder there is none. Without a manifest it is the
    /// current folder for a command that `creates` one, and else the top of the checkout.
    pub fn project(machine: &Machine, creates: bool) -> Option<Self> {
        let (home, config) = (real(&machine.home), real(&machine.config_dir));
        if machine.cwd == home || machine.cwd == config {
            return None;
        }
        let mut folder = &*machine.cwd;
        for above in machine.cwd.ancestors().take_while(|up| *up != home && *up != config) {
            if above.join(MANIFEST_FILE).symlink_metadata().is_ok() {
                folder = above;
                break;
            } else if above.join(".git").exists() {
                folder = if creates { folder } else { above };
                break;
            }
        }
        let private = folder.join(".skillpkg");
        Some(Self { kind: ScopeKind::Project, folder: folder.to_owned(), private })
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

    /// A short name for the scope that no other on this machine has.
    pub(crate) fn id(&self) -> String {
        skillpkg_index_format::Digest::of(self.folder.as_os_str().as_encoded_bytes()).short()
    }

    /// ` -g` for the user's scope, to complete a command in a hint.
    pub(crate) fn flag(&self) -> &'static str {
        if self.kind == ScopeKind::User { " -g" } else { "" }
    }

    /// Whether the scope's own files may have skillpkg write at `path`. A project may come from a
    /// stranger, so its writes stay inside it, and out of `.git`.
    pub(crate) fn may_write(&self, path: &Path) -> bool {
        let inside = |rest: &Path| !rest.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        self.kind == ScopeKind::User || real(path).strip_prefix(&self.folder).is_ok_and(inside)
    }

    pub(crate) fn confine(&self, path: PathBuf) -> Result<PathBuf> {
        if self.may_write(&path) {
            return Ok(path);
        }
        Err(Error::new(
            Code::OutsideProject,
            format!("{} leads out of the project", path.display()),
        )
        .hint("remove that link; skillpkg writes nothing outside a project on its behalf"))
    }

    /// A path in the private folder. None of it may be a link, since skillpkg deletes there freely.
    pub(crate) fn private_path(&self, inside: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.private.join(inside);
        if self.kind == ScopeKind::User || real(&path) == path {
            return Ok(path);
        }
        Err(Error::new(Code::OutsideProject, format!("{} goes through a link", path.display()))
            .hint("remove that link; `.skillpkg` must be a real folder"))
    }

    /// Waits until no other process is changing this scope.
    pub(crate) fn lock(&self, client: &Client) -> Result<Lock> {
        let what = self.manifest_path().display().to_string();
        let lock = Lock::acquire(client, &self.private_path("lock")?, &what)?;
        self.confine(self.manifest_path())?;
        self.confine(self.lockfile_path())?;
        let ignore = self.private.join(".gitignore");
        if self.kind == ScopeKind::Project && ignore.symlink_metadata().is_err() {
            disk::replace(&ignore, b"*\n")?;
        }
        // What a killed run was about to put in place.
        for folder in [&self.folder, &self.private] {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(".skillpkg-tmp-") {
                    fs::remove_file(entry.path()).ok();
                }
            }
        }
        Ok(lock)
    }
}
