//! Keeping git ignoring the folders that skillpkg manages, for `gitignore = true`.
//!
//! They are listed in the repository's `info/exclude`. A `.gitignore` would be shared, and which
//! folders there are depends on each person's agents and choices. Several projects and worktrees
//! may use one such file, so each has a block of its own.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use skillpkg_registry::checkout;
use skillpkg_registry::disk::{self, Lock};

use super::errors::IgnoreError;
use super::receipt::Receipt;
use crate::project::manifest::Manifest;
use crate::project::state::CheckoutState;
use crate::project::{Project, Scope};
use crate::skill::compare::lines::lines;
use crate::system::copy::is_folder;
use crate::system::paths::{RealPath, is_real, portable, real};
use crate::system::text::{MAX_BYTES, read_bytes};
use crate::system::{Diagnostics, Result};

/// The project's folder follows this.
const START: &str = "# Installed by skillpkg for ";
const END: &str = "# End of what skillpkg installed";

/// Brings the project's block in line with its roots as they are now, or removes it.
pub(crate) fn update(
    project: &Project,
    manifest: &Manifest,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let scope = project.context.scope;
    let Some(top) = checkout::top(&scope.folder) else {
        return Ok(());
    };
    if !manifest.gitignore {
        // A project that does not ask for this must not hear of a repository that cannot be read.
        let has_block = |file: &ExcludeFile| {
            file.read()
                .is_ok_and(|old| file.with_block(&old, scope, &[]) != old)
        };
        return match ExcludeFile::of(top).ok().filter(has_block) {
            Some(file) => file.write(project, &[]),
            None => Ok(()),
        };
    }
    let folders = managed_folders(project)?;
    let inside = folders.iter().filter_map(|it| it.strip_prefix(top).ok());
    ExcludeFile::of(top)?.write(project, &Vec::from_iter(inside.map(pattern)))?;
    let mut tracked = Vec::new();
    for folder in folders {
        if !checkout::tracked(&folder)?.is_empty() {
            tracked.push(folder);
        }
    }
    if !tracked.is_empty() {
        diagnostics.warn(IgnoreError::Tracked(tracked));
    }
    Ok(())
}

/// The copies and links in every root that this checkout has written to, as git sees their paths.
fn managed_folders(project: &Project) -> Result<BTreeSet<PathBuf>> {
    let scope = project.context.scope;
    let state = CheckoutState::load(scope)?;
    let is_ours = |path: &Path| {
        if is_folder(path) {
            return matches!(Receipt::read(path), Ok(Some(receipt)) if receipt.scope == scope.kind);
        }
        let mut links = project.choices.wanted.working_folders();
        links.any(|(name, folder)| path.ends_with(name.as_str()) && real(path) == folder)
    };
    let mut folders = BTreeSet::new();
    for (root, _) in state.roots.iter(scope).chain(state.given_roots.iter(scope)) {
        let root = real(&root);
        // That folder ignores itself.
        if !root.starts_with(&scope.private) {
            let children = std::fs::read_dir(&root).into_iter().flatten().flatten();
            folders.extend(children.map(|it| it.path()).filter(|it| is_ours(it)));
        }
    }
    Ok(folders)
}

/// A pattern for exactly one path from the checkout's top. No pattern can hold a line break, so
/// that is matched as any character.
fn pattern(path: &Path) -> String {
    let mut pattern = String::from("/");
    for character in portable(path).chars() {
        match character {
            '\\' | '*' | '?' | '[' => pattern.extend(['\\', character]),
            '\n' | '\r' => pattern.push('?'),
            _ => pattern.push(character),
        }
    }
    pattern
}

struct ExcludeFile {
    repository: RealPath,
    path: PathBuf,
}

impl ExcludeFile {
    fn of(top: &Path) -> Result<Self> {
        let repository = real(&checkout::common_folder(top)?);
        let path = repository.join("info").join("exclude");
        // A project that came as an archive can bring a `.git` that leads anywhere.
        if !repository.join("HEAD").is_file() || !is_real(&path) {
            return Err(IgnoreError::NotInRepository(path).into());
        }
        Ok(Self { repository, path })
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        match read_bytes(&self.path, MAX_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            other => other,
        }
    }

    fn write(&self, project: &Project, patterns: &[String]) -> Result<()> {
        let (scope, old) = (project.context.scope, self.read()?);
        if self.with_block(&old, scope, patterns) == old {
            return Ok(());
        }
        // The project's own lock does not keep the others in this repository out.
        let lock = self.path.with_file_name("skillpkg.lock");
        let lock = Lock::acquire(project.context.client, &lock, "git's list of ignored files")?;
        let new = self.with_block(&self.read()?, scope, patterns);
        disk::Pending::new(&self.path, &new, true)?.commit()?;
        lock.delete().ok();
        Ok(())
    }

    /// The text with these `patterns` as the scope's block, and without the blocks of projects that
    /// have left the repository. All else stays as it is.
    fn with_block(&self, old: &[u8], scope: &Scope, patterns: &[String]) -> Vec<u8> {
        let own = serde_json::Value::from(portable(&scope.folder));
        let mut block = String::new();
        if !patterns.is_empty() {
            block = format!("{START}{own}\n{}\n{END}\n", patterns.join("\n"));
        }
        let lines = lines(old);
        let mut new = Vec::new();
        let mut rest = &lines[..];
        while let Some((line, after)) = rest.split_first() {
            let Some(Block { project, length }) = block_at(rest) else {
                new.extend(*line);
                rest = after;
                continue;
            };
            if project == scope.folder {
                new.extend(std::mem::take(&mut block).bytes());
            } else if self.serves(&project) {
                new.extend(rest[..length].concat());
            }
            rest = &rest[length..];
        }
        if !block.is_empty() && !new.is_empty() && !new.ends_with(b"\n") {
            new.push(b'\n');
        }
        new.extend(block.bytes());
        new
    }

    /// Whether there is still a project at `folder`, in this repository.
    fn serves(&self, folder: &Path) -> bool {
        let common = checkout::top(folder).and_then(|top| checkout::common_folder(top).ok());
        Scope::project_at(folder).manifest_path().exists()
            && common.is_some_and(|it| real(&it) == self.repository)
    }
}

struct Block {
    project: PathBuf,
    /// In lines.
    length: usize,
}

/// The block that `lines` start with.
fn block_at(lines: &[&[u8]]) -> Option<Block> {
    let folder = lines.first()?.strip_prefix(START.as_bytes())?;
    let count = lines[1..]
        .iter()
        .take_while(|it| it.starts_with(b"/"))
        .count();
    let is_whole = lines.get(count + 1)?.trim_ascii_end() == END.as_bytes();
    is_whole.then_some(Block {
        project: serde_json::from_slice(folder).ok()?,
        length: count + 2,
    })
}
