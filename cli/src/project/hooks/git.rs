//! Git's hooks. A script is ours if it starts with our header, and runs all of the repository's
//! projects in one line, so that they share one wait for the network.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skillpkg_registry::{checkout, disk};

use super::{HookError, Position, is_only_a_program, own_program};
use crate::project::Context;
use crate::system::copy::is_occupied;
use crate::system::paths::is_real;
use crate::system::platform::{self, sh_word};
use crate::system::text::{MAX_BYTES, decode, read_bytes};
use crate::system::{Result, ScopeKind};

/// A new worktree runs the first. `pull --rebase` ends with the last.
const EVENTS: [&str; 3] = ["post-checkout", "post-merge", "post-rewrite"];

const HEADER: &str = "#!/bin/sh\n# Made by `skillpkg hook install --git`.\n";

const COMMAND: &str = " hook run --git";
/// Git exits with the status of `post-checkout`.
const ENDING: &str = " || true";

pub(crate) struct GitHooks {
    top: PathBuf,
    folder: PathBuf,
    program: String,
    /// The ` --project` argument for this project.
    argument: String,
}

/// A script of ours, taken apart.
struct SplitScript {
    without_our_line: Vec<u8>,
    /// The arguments in that line that name other projects.
    other_projects: String,
}

impl GitHooks {
    pub(crate) fn of(context: Context) -> Result<Self> {
        let project = &context.scope.folder;
        if context.scope.kind == ScopeKind::User {
            return Err(HookError::GitNeedsProject.into());
        }
        let top = checkout::top(project).ok_or(HookError::NoRepository)?;
        let repository = checkout::repository(top).ok_or(HookError::NoRepository)?;
        let inside = Position::of(project).inside;
        if inside.contains(['\n', '\r']) {
            return Err(HookError::LineBreakInPath.into());
        }
        Ok(Self {
            top: top.to_owned(),
            folder: repository.join("hooks"),
            program: sh_word(&own_program(context.machine)?),
            argument: format!(" --project {}", sh_word(&inside)),
        })
    }

    fn line(&self, arguments: &str) -> String {
        format!("{}{COMMAND}{arguments}{ENDING}", self.program)
    }

    /// Whether some line of `script` that is no comment restores this project.
    fn is_run_by(&self, script: &[u8]) -> bool {
        decode(script).lines().any(|line| {
            let has_project = format!("{line} ").contains(&format!("{} ", self.argument));
            has_project && line.contains(COMMAND) && !line.trim_start().starts_with('#')
        })
    }

    fn split(&self, script: &[u8]) -> SplitScript {
        let (mut rest, mut others) = (Vec::new(), String::new());
        for line in script.split_inclusive(|byte| *byte == b'\n') {
            if let Some((start, end)) = decode(line).trim_end().split_once(COMMAND)
                && let Some(arguments) = end.strip_suffix(ENDING)
                && is_only_a_program(start)
            {
                let own = format!("{} ", self.argument);
                others += format!("{arguments} ").replace(&own, " ").trim_end();
            } else {
                rest.extend(line);
            }
        }
        SplitScript {
            without_our_line: rest,
            other_projects: others,
        }
    }

    fn with_line(&self, mut script: Vec<u8>, arguments: &str) -> Vec<u8> {
        if !arguments.is_empty() {
            // Right after the header, no `exit` of the user's comes before it.
            let line = self.line(arguments) + "\n";
            script.splice(HEADER.len()..HEADER.len(), line.bytes());
        }
        script
    }

    pub(crate) fn scripts(&self) -> impl Iterator<Item = PathBuf> {
        EVENTS.iter().map(|event| self.folder.join(event))
    }

    /// Fails if the folder of hooks is shared with other repositories or people.
    pub(crate) fn require_own_folder(&self, context: Context) -> Result<()> {
        if checkout::has_hooks_path(context.client, &self.top)? || !is_real(&self.folder) {
            let line = self.line(&self.argument);
            return Err(HookError::HooksElsewhere { line }.into());
        }
        Ok(())
    }

    /// Gives `false` if the script had the line already.
    pub(crate) fn install(&self, script: &Path) -> Result<bool> {
        let old = read(script)?.unwrap_or_else(|| HEADER.into());
        if !is_ours(script, &old) {
            if self.is_run_by(&old) {
                return Ok(false);
            }
            let (path, line) = (script.to_owned(), self.line(&self.argument));
            return Err(HookError::Taken { path, line }.into());
        }
        let SplitScript {
            without_our_line,
            other_projects,
        } = self.split(&old);
        let is_runnable = script
            .metadata()
            .is_ok_and(|it| platform::is_executable(&it) != Some(false));
        let has_program = decode(&old).contains(&format!("\n{}{COMMAND}", self.program));
        let user_runs_it = self.is_run_by(&without_our_line);
        let our_line_is_current = self.is_run_by(&old) && has_program && is_runnable;
        if user_runs_it || our_line_is_current {
            return Ok(false);
        }
        write(
            script,
            &self.with_line(without_our_line, &(other_projects + &self.argument)),
        )?;
        Ok(true)
    }

    /// Gives `false` if the script is not ours, or did not run this project.
    pub(crate) fn remove(&self, script: &Path) -> Result<bool> {
        let Some(old) = read(script)?.filter(|old| is_ours(script, old) && self.is_run_by(old))
        else {
            return Ok(false);
        };
        let SplitScript {
            without_our_line,
            other_projects,
        } = self.split(&old);
        if self.is_run_by(&without_our_line) {
            let path = script.to_owned();
            return Err(HookError::Edited { path }.into());
        }
        let new = self.with_line(without_our_line, &other_projects);
        if new == HEADER.as_bytes() {
            disk::remove(script)?;
        } else {
            write(script, &new)?;
        }
        Ok(true)
    }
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
