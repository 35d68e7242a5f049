//! Finding the projects under a folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use fs_err::DirEntry;

use crate::installed::receipt::Receipt;
use crate::project::Scope;
use crate::system::copy::is_occupied;
use crate::system::paths::real;

/// What is in these was not written by the project around them.
const SKIPPED: [&str; 4] = [".git", ".skillpkg", ".venv", "node_modules"];

/// All paths are real ones, so a project that two paths lead to is here once.
#[derive(Default)]
pub(super) struct Found {
    pub projects: BTreeSet<PathBuf>,
    /// A project may be in any of these.
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

impl Found {
    /// `path` is a folder, or a project's manifest or lockfile. Ignore files do not count, and a
    /// link is followed only if it leads straight to a project.
    pub(super) fn under(path: &Path) -> Self {
        let mut found = Self::default();
        if path.try_exists().is_ok_and(|exists| !exists) {
            return found;
        }
        if let Some(folder) = path.parent()
            && own_files(folder).contains(&path.to_owned())
        {
            found.projects.insert(real(folder).into_path());
            return found;
        }
        let mut searched = BTreeSet::new();
        let mut pending = vec![real(path).into_path()];
        while let Some(folder) = pending.pop() {
            if searched.insert(folder.clone())
                && let Err(error) = found.visit(&folder, &mut pending)
            {
                found.unreadable.push((folder, error));
            }
        }
        found
    }

    fn visit(&mut self, folder: &Path, pending: &mut Vec<PathBuf>) -> io::Result<()> {
        let own_files = own_files(folder);
        let entries = fs_err::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        let own_files: Vec<_> = entries
            .iter()
            .filter(|it| own_files.contains(&it.path()))
            .collect();
        if !own_files.is_empty() {
            let came_with_a_skill = |file: &&DirEntry| is_of_installed_skill(folder, file);
            if own_files.iter().all(came_with_a_skill) && self.is_in_project(folder) {
                return Ok(());
            }
            self.projects.insert(folder.to_owned());
        }
        for entry in entries {
            let (kind, path) = (entry.file_type()?, entry.path());
            if SKIPPED.iter().any(|name| entry.file_name() == *name) {
                continue;
            }
            if kind.is_dir() {
                pending.push(path);
            } else if kind.is_symlink() && is_project(&path) {
                pending.push(real(&path).into_path());
            }
        }
        Ok(())
    }

    fn is_in_project(&self, folder: &Path) -> bool {
        folder
            .ancestors()
            .any(|above| self.projects.contains(above))
    }
}

fn own_files(folder: &Path) -> [PathBuf; 2] {
    let scope = Scope::project_at(folder);
    [scope.manifest_path(), scope.lockfile_path()]
}

/// A skill may have its author's own manifest in it.
fn is_of_installed_skill(folder: &Path, file: &DirEntry) -> bool {
    let Ok(Some(receipt)) = Receipt::read(folder) else {
        return false;
    };
    receipt
        .files
        .iter()
        .any(|(path, _)| file.file_name() == path.as_str())
}

fn is_project(folder: &Path) -> bool {
    own_files(folder).iter().any(|file| is_occupied(file))
}
