//! LemonClaw's own record of a set-up skill: `.lemonclaw/venvs/<name>/`, a venv with pip, in
//! which `.installed` holds the SHA-256 of `requirements.txt` followed by `package.json`.

use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::{Digest, Name};
use skillpkg_registry::disk;

use super::tool::Job;
use crate::installed::scan::Installed;
use crate::project::lockfile::Pin;
use crate::system::copy::{CopyMode, copy};
use crate::system::platform;
use crate::system::text::read_start;
use crate::{Result, Workspace};

pub(super) const FILES: [&str; 2] = ["requirements.txt", "package.json"];
const INSTALLED: &str = ".installed";

/// The place of one skill that LemonClaw will not load until it is set up.
pub(super) struct Slot {
    venv: PathBuf,
    digest: String,
}

impl Slot {
    pub(super) fn of(workspace: &Workspace, skill: &Path) -> Option<Self> {
        let top = workspace.project?.join(".lemonclaw");
        (skill.parent()? == top.join("skills")).then_some(())?;
        let files = FILES.map(|name| read_start(&skill.join(name), 16 << 20).ok());
        files.iter().any(Option::is_some).then_some(())?;
        let found = Installed::read(skill).ok()??;
        let name = found.skill.head.name.and_then(|name| name.parse::<Name>().ok());
        let name = name.or_else(|| found.name.parse().ok())?;
        let digest =
            Digest::of(files.into_iter().flatten().flatten().collect::<Vec<u8>>()).to_string();
        Some(Self { venv: top.join("venvs").join(name.as_str()), digest })
    }

    pub(super) fn is_current(&self) -> bool {
        let marked = read_start(&self.venv.join(INSTALLED), 100)
            .is_ok_and(|text| text.trim_ascii() == self.digest.as_bytes());
        let broken = self.venv.join("pyvenv.cfg").exists()
            && !self.venv.join(platform::VENV_PYTHON).exists();
        marked && !broken && !self.venv.join(".install_failed").exists()
    }

    /// Gives LemonClaw a venv of its own, cloned from `ours` at `spare` and then swapped in.
    pub(super) fn fill(&self, job: &Job, ours: Option<&Path>, spare: &Path) -> Result<()> {
        let venvs = job.workspace.scope.confine(self.venv.with_file_name(""))?;
        fs::create_dir_all(&venvs)?;
        match ours {
            None => fs::create_dir(spare)?,
            Some(ours) => {
                copy(ours, spare, CopyMode::Linked)?;
                let python = spare.join(platform::VENV_PYTHON);
                job.run(job.command(&python).args(["-m", "ensurepip", "--default-pip"])).or_else(
                    |error| {
                        let uv = job.workspace.machine.program("uv").ok_or(error)?;
                        job.run(
                            job.command(&uv)
                                .args(["pip", "install", "pip", "--python"])
                                .arg(&python),
                        )
                    },
                )?;
                self.repoint_scripts(spare, [ours, spare])?;
            }
        }
        fs::write(spare.join(INSTALLED), &self.digest)?;
        if self.venv.symlink_metadata().is_err() || !platform::exchange(spare, &self.venv)? {
            disk::remove(&self.venv)?;
            fs::rename(spare, &self.venv)?;
        }
        Ok(disk::remove(spare)?)
    }

    /// A venv's scripts spell out its path.
    fn repoint_scripts(&self, venv: &Path, old: [&Path; 2]) -> Result<()> {
        for script in fs::read_dir(venv.join(platform::VENV_PROGRAMS))? {
            let script = script?;
            let Some(Ok(text)) =
                script.file_type()?.is_file().then(|| fs::read_to_string(script.path()))
            else {
                continue;
            };
            let new = old.iter().fold(text, |text, old| {
                text.replace(&*old.to_string_lossy(), &self.venv.to_string_lossy())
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
pub(super) fn after_install(workspace: &Workspace, name: &Name, pin: Option<&Pin>) -> Result<()> {
    let Some(top) = workspace.project.map(|project| project.join(".lemonclaw")) else {
        return Ok(());
    };
    let venv = top.join("venvs").join(name.as_str());
    if workspace.scope.kind == crate::ScopeKind::User
        || !venv.exists()
        || !workspace.scope.may_write(&venv)
    {
        return Ok(());
    }
    let installed = pin
        .map(|pin| top.join(format!("skills/{name}-{}", pin.version)))
        .filter(|path| path.exists());
    let others = || {
        crate::installed::scan::scan(&top.join("skills"))
            .skills
            .into_iter()
            .find(|s| s.is_named(name.as_str()))
    };
    match installed.or_else(|| others().map(|other| other.path)) {
        None => Ok(disk::remove(&venv)?),
        Some(skill) if Slot::of(workspace, &skill).is_some_and(|slot| slot.is_current()) => Ok(()),
        Some(_) => Ok(disk::remove(&venv.join(INSTALLED))?),
    }
}
