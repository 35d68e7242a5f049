//! Where new copies are built and old ones die: outside every root, on the root's file system.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fs_err as fs;

use crate::project::roots::Root;
use crate::system::copy::discard;
use crate::system::paths::real;
use crate::system::platform;
use crate::{Code, Error, Note, Result, Workspace};

/// Ends the name of a folder that was moved out of a root and may not have been replaced yet.
pub(super) const ASIDE: &str = "aside";

/// The staging folders of one run. They are removed when dropped.
pub(super) struct Staging<'a> {
    workspace: &'a Workspace<'a>,
    /// A dry run stages in the cache, to try merges.
    scratch: Option<tempfile::TempDir>,
    /// For each root that has needed one, its staging folder.
    made: Mutex<Vec<(PathBuf, PathBuf)>>,
}

impl<'a> Staging<'a> {
    /// Clears away what a killed run left.
    pub(super) fn new(workspace: &'a Workspace, targets: &[Root], dry_run: bool) -> Result<Self> {
        let scratch = dry_run.then(|| workspace.client.cache().scratch()).transpose()?;
        let this = Self { workspace, scratch, made: Mutex::default() };
        if !dry_run {
            this.clear(&workspace.scope.private_path("staging")?)?;
            targets.iter().try_for_each(|root| this.clear(&this.beside(&root.path)))?;
        }
        Ok(this)
    }

    /// Where a root on another file system is staged. Each scope has its own, under its own lock.
    fn beside(&self, root: &Path) -> PathBuf {
        real(root).with_file_name(format!(".skillpkg-staging-{}", self.workspace.scope.id()))
    }

    fn clear(&self, folder: &Path) -> Result<()> {
        let Workspace { context, .. } = self.workspace;
        let real_folder = folder.symlink_metadata().is_ok_and(|found| found.is_dir());
        for left in
            std::fs::read_dir(folder).into_iter().flatten().flatten().filter(|_| real_folder)
        {
            if left.path().extension().is_some_and(|end| end == ASIDE) {
                let saved = folder.with_file_name(format!(
                    "recovered-{}",
                    jiff::Timestamp::now().as_nanosecond()
                ));
                fs::rename(left.path(), &saved)?;
                let text = format!(
                    "an interrupted run left a folder, now in {}",
                    context.machine.show(&saved)
                );
                context.client.note(Note::plain(text));
            }
        }
        Ok(discard(folder)?)
    }

    /// A free path on the file system of `folder`'s root, outside that root.
    pub(super) fn slot(&self, folder: &Path, index: usize) -> Result<PathBuf> {
        let root = folder.parent().unwrap_or(folder);
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            made.iter().find(|(known, _)| known == root).map(|(_, staging)| staging.as_path());
        if let Some(staging) = known.or(self.scratch.as_ref().map(|scratch| scratch.path())) {
            return Ok(staging.join(index.to_string()));
        }
        let target = real(root);
        let existing = target.ancestors().find(|path| path.exists()).unwrap_or(&target);
        let private = &self.workspace.scope.private;
        let staging = if platform::same_file_system(private, existing)? {
            private.join("staging")
        } else if existing != target || platform::same_file_system(&target, &target.join(".."))? {
            self.beside(root)
        } else {
            let message = format!(
                "{} is a mount point, so nothing can be moved into it whole",
                root.display()
            );
            return Err(Error::new(Code::Io, message).hint("mount the folder above it instead"));
        };
        fs::create_dir_all(&staging)?;
        made.push((root.to_owned(), staging.clone()));
        Ok(staging.join(index.to_string()))
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        let made = std::mem::take(self.made.get_mut().unwrap_or_else(PoisonError::into_inner));
        for (_, staging) in made {
            // What cannot be cleared now is cleared by the next run.
            self.clear(&staging).ok();
        }
    }
}
