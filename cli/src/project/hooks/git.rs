//! Git's hooks. A script is ours if it starts with our header, and has a line for each project.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skillpkg_registry::{checkout, disk};

use super::{HookError, Position, Program};
use crate::project::Context;
use crate::system::copy::is_occupied;
use crate::system::paths::{is_real, real};
use crate::system::platform::{self, sh_word};
use crate::system::text::{MAX_BYTES, decode, read_bytes};
use crate::system::{Result, ScopeKind};

/// A new worktree runs the first. `pull --rebase` ends with the last.
const EVENTS: [&str; 3] = ["post-checkout", "post-merge", "post-rewrite"];

const HEADER: &str = "#!/bin/sh\n# Made by `skillpkg hook install --git`.\n";

pub(crate) struct GitHooks {
    top: PathBuf,
    folder: PathBuf,
    /// How this project's line ends. Git exits with the status of `post-checkout`.
    ending: String,
    line: String,
}

impl GitHooks {
    pub(crate) fn of(context: Context) -> Result<Self> {
        let project = &context.scope.folder;
        if context.scope.kind == ScopeKind::User {
            return Err(HookError::GitNeedsProject.into());
        }
        let top = checkout::top(project).ok_or(HookError::NoRepository)?;
        let repository = real(&checkout::common_folder(top)?);
        let folder = repository.join("hooks");
        // A project that came as an archive can bring a `.git` that leads anywhere.
        if !repository.join("HEAD").is_file() {
            return Err(HookError::NoRepository.into());
        }
        let inside = sh_word(&Position::of(project).inside);
        let ending = format!(" hook run --git --project {inside} || true");
        Ok(Self {
            top: top.to_owned(),
            folder,
            line: sh_word(&Program::find(context.machine)?.path) + &ending,
            ending,
        })
    }

    pub(crate) fn scripts(&self) -> impl Iterator<Item = PathBuf> {
        EVENTS.iter().map(|event| self.folder.join(event))
    }

    /// Fails if the folder of hooks is shared with other repositories or people.
    pub(crate) fn require_own_folder(&self, context: Context) -> Result<()> {
        if checkout::has_hooks_path(context.client, &self.top)? || !is_real(&self.folder) {
            let line = self.line.clone();
            return Err(HookError::HooksElsewhere { line }.into());
        }
        Ok(())
    }

    /// Gives `false` if the script had the line already.
    pub(crate) fn install(&self, script: &Path) -> Result<bool> {
        let old = read(script)?.unwrap_or_else(|| HEADER.into());
        let has = |line: &str| lines(&old).any(|it| decode(it).trim_end().ends_with(line));
        if !is_ours(script, &old) {
            if has(&self.ending) {
                return Ok(false);
            }
            let (path, line) = (script.to_owned(), self.line.clone());
            return Err(HookError::Taken { path, line }.into());
        }
        if has(&self.line) {
            return Ok(false);
        }
        let mut new = self.without_own_line(&old);
        if !new.ends_with(b"\n") {
            new.push(b'\n');
        }
        writeln!(new, "{}", self.line)?;
        write(script, &new)?;
        Ok(true)
    }

    /// Gives `false` if the script is not ours, or did not have the line.
    pub(crate) fn remove(&self, script: &Path) -> Result<bool> {
        let Some(old) = read(script)?.filter(|old| is_ours(script, old)) else {
            return Ok(false);
        };
        let new = self.without_own_line(&old);
        if new == old {
            return Ok(false);
        }
        if new == HEADER.as_bytes() {
            disk::remove(script)?;
        } else {
            write(script, &new)?;
        }
        Ok(true)
    }

    fn without_own_line(&self, script: &[u8]) -> Vec<u8> {
        let others = lines(script).filter(|it| !decode(it).trim_end().ends_with(&self.ending));
        others.flatten().copied().collect()
    }
}

fn lines(script: &[u8]) -> impl Iterator<Item = &[u8]> {
    script.split_inclusive(|byte| *byte == b'\n')
}

fn is_ours(path: &Path, script: &[u8]) -> bool {
    script.starts_with(HEADER.as_bytes()) && !path.is_symlink()
}

/// `None` if nothing is there. What cannot be read as a script is still somebody's.
fn read(script: &Path) -> Result<Option<Vec<u8>>> {
    if !is_occupied(script) {
        return Ok(None);
    }
    match read_bytes(script, MAX_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error.into()),
        result => Ok(Some(result.unwrap_or_default())),
    }
}

/// Git never sees half a script.
fn write(script: &Path, bytes: &[u8]) -> io::Result<()> {
    let new = script.with_extension("skillpkg-new");
    fs_err::create_dir_all(script.parent().unwrap_or(script))?;
    disk::remove(&new)?;
    platform::create(&new, true)?.write_all(bytes)?;
    platform::rename(&new, script)
}
