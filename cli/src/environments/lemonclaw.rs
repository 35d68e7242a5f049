//! LemonClaw's own record of a set-up skill: `.lemonclaw/venvs/<name>/`, a venv with pip, in
//! which `.installed` holds the SHA-256 of `requirements.txt` followed by `package.json`.

use std::path::Path;

use fs_err as fs;
use skillpkg_index_format::Name;
use skillpkg_registry::disk;

use super::tool::Job;
use crate::agents::{AgentEnvironments, AgentVenv};
use crate::installed::scan::Installed;
use crate::system::copy::{CopyMode, copy};
use crate::system::platform;
use crate::{Result, Workspace};

pub(super) fn venv_for(workspace: &Workspace, copy: &Installed) -> Option<AgentVenv> {
    AgentEnvironments::in_project(workspace.project?).venv_for(copy.folder())
}

impl AgentVenv {
    /// Gives LemonClaw a venv of its own, cloned from `ours` at `spare` and then swapped in.
    pub(super) fn fill(&self, job: &Job, ours: Option<&Path>, spare: &Path) -> Result<()> {
        let venvs = self.path.with_file_name("");
        job.workspace.scope.confine(&venvs)?;
        fs::create_dir_all(&venvs)?;
        match ours {
            None => fs::create_dir(spare)?,
            Some(ours) => {
                copy(ours, spare, CopyMode::Linked)?;
                let python = spare.join(platform::VENV_PYTHON);
                job.run(
                    job.command(&python)
                        .args(["-m", "ensurepip", "--default-pip"]),
                )
                .or_else(|error| {
                    let uv = job.workspace.machine.program("uv").ok_or(error)?;
                    job.run(
                        job.command(&uv)
                            .args(["pip", "install", "pip", "--python"])
                            .arg(&python),
                    )
                })?;
                self.repoint_scripts(spare, [ours, spare])?;
            }
        }
        self.mark_ready(spare)?;
        if self.path.symlink_metadata().is_err() || !platform::exchange(spare, &self.path)? {
            disk::remove(&self.path)?;
            fs::rename(spare, &self.path)?;
        }
        Ok(disk::remove(spare)?)
    }

    /// A venv's scripts spell out its path.
    fn repoint_scripts(&self, venv: &Path, old: [&Path; 2]) -> Result<()> {
        for script in fs::read_dir(venv.join(platform::VENV_PROGRAMS))? {
            let script = script?;
            let Some(Ok(text)) = script
                .file_type()?
                .is_file()
                .then(|| fs::read_to_string(script.path()))
            else {
                continue;
            };
            let new = old.iter().fold(text, |text, old| {
                text.replace(&*old.to_string_lossy(), &self.path.to_string_lossy())
            });
            // The file is a link to the original venv's, so it is replaced and not written to.
            let permissions = script.metadata()?.permissions();
            fs::remove_file(script.path())?;
            fs::write(script.path(), new)?;
            fs::set_permissions(script.path(), permissions)?;
        }
        Ok(())
    }
}

/// LemonClaw never compares its marker, so one that no longer holds is taken away.
pub(super) fn after_install(workspace: &Workspace, name: &Name) -> Result<()> {
    let Some(agent) = workspace.project.map(AgentEnvironments::in_project) else {
        return Ok(());
    };
    let venv = agent.venv_path(name);
    if workspace.scope.kind == crate::ScopeKind::User
        || !venv.exists()
        || !workspace.scope.may_write(&venv)
    {
        return Ok(());
    }
    let skills = crate::installed::scan::scan(&agent.root()).skills;
    let copies = skills.iter().filter(|copy| copy.is_named(name.as_str()));
    match copies.max_by_key(|copy| copy.receipt.is_some()) {
        None => Ok(disk::remove(&venv)?),
        Some(copy)
            if agent
                .venv_for(copy.folder())
                .is_some_and(|venv| venv.is_ready()) =>
        {
            Ok(())
        }
        Some(_) => Ok(agent.mark_stale(name)?),
    }
}
