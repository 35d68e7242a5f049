//! Filling the venv that an agent keeps for itself, so that it takes a skill as set up.

use std::path::Path;

use fs_err as fs;
use skillpkg_index_format::Name;
use skillpkg_registry::disk;

use super::needs::Needs;
use super::tool::Job;
use crate::agents::{AgentEnvironments, AgentVenv, Locations};
use crate::installed::scan::{Installed, scan};
use crate::installed::seal::{is_built_here, seal};
use crate::project::Context;
use crate::system::copy::{CopyMode, copy, is_occupied};
use crate::system::text::read_text;
use crate::system::{Machine, Result, ScopeKind, platform};

/// The agent's marker covers only the skill's own files, so a team's changes get one of ours.
const CHANGES_MARKER: &str = ".skillpkg-packages";
const MARKER_BYTES: u64 = 100;

/// An agent's venv, as it should be.
pub(super) struct Wanted {
    venv: AgentVenv,
    /// The digest of the packages, if a manifest or a package lock has changed them.
    changes: Option<String>,
}

impl Wanted {
    pub(super) fn is_ready(&self, machine: &Machine) -> bool {
        let marker = read_text(&self.venv.path.join(CHANGES_MARKER), MARKER_BYTES);
        self.venv.is_ready()
            && marker.ok() == self.changes
            && is_built_here(machine, &self.venv.path)
    }
}

fn venv_of(locations: Locations, copy: &Installed) -> Option<AgentVenv> {
    AgentEnvironments::in_project(locations.project?).venv_for(copy.folder())
}

/// `None` unless the copy is in the agent's root, and has packages for it.
pub(super) fn of(locations: Locations, copy: &Installed, needs: &Needs) -> Option<Wanted> {
    let venv = venv_of(locations, copy)?;
    let mut changes = None;
    if needs.is_changed {
        changes = needs.wanted.shared_python().map(|it| it.digest.clone());
    }
    if !venv.is_required && changes.is_none() {
        return None;
    }
    Some(Wanted { venv, changes })
}

/// Whether the agent hides a copy for lack of its venv.
pub(super) fn is_required_and_missing(locations: Locations, copy: &Installed) -> bool {
    venv_of(locations, copy).is_some_and(|venv| venv.is_required && !venv.is_ready())
}

/// Clones `ours` at `spare`, and swaps it in. A skill with no Python gets only the agent's marker.
pub(super) fn fill(job: &Job, wanted: &Wanted, ours: Option<&Path>, spare: &Path) -> Result<()> {
    let Wanted { venv, changes } = wanted;
    let all = venv.path.with_file_name("");
    job.context.scope.confine(&all)?;
    fs::create_dir_all(&all)?;
    match ours {
        None => fs::create_dir(spare)?,
        Some(ours) => {
            copy(ours, spare, CopyMode::Linked)?;
            add_pip(job, spare)?;
            repoint_scripts(spare, ours, &venv.path)?;
        }
    }
    venv.mark_ready(spare)?;
    if let Some(digest) = changes {
        fs::write(spare.join(CHANGES_MARKER), digest)?;
    }
    seal(job.context.machine, spare)?;
    if !is_occupied(&venv.path) || !platform::exchange(spare, &venv.path)? {
        disk::remove(&venv.path)?;
        platform::rename(spare, &venv.path)?;
    }
    Ok(disk::remove(spare)?)
}

/// Some systems' Python has no `ensurepip`, and uv can stand in for it.
fn add_pip(job: &Job, venv: &Path) -> Result<()> {
    let python = venv.join(platform::VENV_PYTHON);
    let mut ensurepip = job.command(&python);
    ensurepip.args(["-m", "ensurepip", "--default-pip"]);
    match (job.run(ensurepip), job.context.machine.program("uv")) {
        (Err(_), Some(uv)) => {
            let mut install = job.uv(&uv);
            install
                .args(["pip", "install", "pip", "--python"])
                .arg(&python);
            job.run(install)
        }
        (result, _) => result,
    }
}

/// A venv's scripts spell out its path. Those in `clone` have its own, or the `original`'s.
fn repoint_scripts(clone: &Path, original: &Path, new: &Path) -> Result<()> {
    for script in fs::read_dir(clone.join(platform::VENV_PROGRAMS))? {
        let script = script?;
        if !script.file_type()?.is_file() {
            continue;
        }
        let path = script.path();
        let Some(bytes) = repointed(fs::read(&path)?, clone, original, new) else {
            continue;
        };
        // The file is a hard link to the original's, so it is replaced and not written to.
        let permissions = script.metadata()?.permissions();
        fs::remove_file(&path)?;
        fs::write(&path, bytes)?;
        fs::set_permissions(&path, permissions)?;
    }
    Ok(())
}

/// On Windows a script is a program. Those that pip has just made have a `#!` line inside, of any
/// length. Those of uv cannot be changed, and go on using the `original`.
fn repointed(script: Vec<u8>, clone: &Path, original: &Path, new: &Path) -> Option<Vec<u8>> {
    let [clone, original, new] = [clone, original, new].map(Path::to_string_lossy);
    let program = match String::from_utf8(script) {
        Ok(text) => return Some(text.replace(&*original, &new).replace(&*clone, &new).into()),
        Err(error) => error.into_bytes(),
    };
    let start = memchr::memmem::rfind(&program, clone.as_bytes())?;
    let (before, after) = (&program[..start], &program[start + clone.len()..]);
    if !before.ends_with(b"#!") && !before.ends_with(b"#!\"") {
        return None;
    }
    Some([before, new.as_bytes(), after].concat())
}

/// Removes the agent's venv of a skill that is gone, and the marker of one that has changed.
pub(super) fn after_sync(context: Context, name: &Name) -> Result<()> {
    let (ScopeKind::Project, Some(project)) = (context.scope.kind, context.project) else {
        return Ok(());
    };
    let agent = AgentEnvironments::in_project(project);
    let path = agent.venv_path(name);
    if !path.exists() || !context.scope.may_write(&path) {
        return Ok(());
    }
    let skills = scan(&agent.root()).skills;
    let copies = skills.iter().filter(|copy| copy.is_named(name.as_str()));
    let Some(copy) = copies.max_by_key(|copy| copy.receipt.is_some()) else {
        return Ok(disk::remove(&path)?);
    };
    let venv = agent.venv_for(copy.folder());
    if !venv.is_some_and(|venv| venv.is_ready()) {
        agent.mark_stale(name)?;
    }
    Ok(())
}
