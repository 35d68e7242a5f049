//! Bringing one skill's environment up to date, for all of its copies.

use std::path::Path;

use fs_err as fs;
use skillpkg_registry::disk::{self, Lock};

use super::indexes::Indexes;
use super::tool::Job;
use super::{Home, Readiness, lemonclaw, node, python};
use crate::installed::scan::Installed;
use crate::project::manifest::Mirrors;
use crate::skill::packages::Declared;
use crate::system::paths::real;
use crate::{Code, Error, Result, Workspace};

/// What the user has allowed a skill beyond ready-made packages from the user's own indexes.
#[derive(Clone, Copy, Default)]
pub struct Permissions {
    pub scripts: bool,
    pub indexes: bool,
}

pub(crate) struct Setup<'a> {
    pub workspace: &'a Workspace<'a>,
    pub allow: Permissions,
    pub mirrors: Mirrors,
    /// Whether to build again what is ready.
    pub force: bool,
}

impl Setup<'_> {
    /// Whether there is anything to build. This starts no process.
    pub(crate) fn is_needed(&self, copies: &[Installed]) -> bool {
        copies.iter().any(|copy| {
            let state = super::state(self.workspace, copy);
            let reruns = || {
                Declared::in_folder(&copy.path, &copy.files)
                    .node
                    .iter()
                    .any(|need| self.reruns(&copy.path, need))
            };
            state.is_some_and(|state| {
                self.force
                    || state.readiness != Readiness::Ready
                    || (self.allow.scripts && reruns())
            })
        })
    }

    fn reruns(&self, skill: &Path, need: &crate::skill::packages::NodeNeed) -> bool {
        self.allow.scripts
            && node::marker(skill, need).is_some_and(|marker| !marker.skipped_scripts.is_empty())
    }

    /// `copies` are the copies of one skill, and share their venvs.
    pub(crate) fn run(&self, copies: &[Installed]) -> Result<()> {
        let (workspace, Some(first)) = (self.workspace, copies.first()) else {
            return Ok(());
        };
        let folder = Home::of(workspace, first).folder;
        if workspace
            .project
            .is_some_and(|project| folder.starts_with(project.join(".skillpkg")))
            && real(&folder) != folder
        {
            let message = format!("{} goes through a link", folder.display());
            return Err(Error::new(Code::OutsideProject, message).hint("remove that link"));
        }
        let _lock = Lock::acquire(
            workspace.client,
            &folder.join("lock"),
            &format!("the environment of `{}`", first.name),
        )?;
        let mut home = Home::of(workspace, first);
        let (neutral, indexes) = (
            workspace.client.cache().scratch()?,
            Indexes::choose(workspace, &self.mirrors),
        );
        let job = Job {
            workspace,
            name: &first.name,
            allow: self.allow,
            indexes: &indexes,
            log: home.log(),
            neutral: neutral.path(),
        };
        disk::remove(&job.log)?;
        home.sweep()?;
        let declared: Vec<Declared> = copies
            .iter()
            .map(|copy| Declared::in_folder(&copy.path, &copy.files))
            .collect();
        let outcome = self.build(&job, &mut home, copies, &declared);
        match &outcome {
            Ok(()) => {
                home.record.failed = None;
                let used = |digest: &String| {
                    declared
                        .iter()
                        .flat_map(|d| &d.python)
                        .any(|need| need.digest == *digest)
                };
                home.record.venvs.retain(|digest, _| used(digest));
            }
            Err(error) if error.said().code == Code::Interrupted => {}
            Err(error) => {
                home.record.failed = Some(declared[0].digest());
                let mut log = fs::OpenOptions::new()
                    .create(true)
                    .append(true)
                    .open(&job.log)?;
                std::io::Write::write_all(&mut log, format!("error: {error}\n").as_bytes())?;
            }
        }
        home.save()?;
        home.sweep()?;
        let log = workspace.machine.show(&job.log);
        outcome.map_err(|error| {
            error
                .context(format!("`{}` could not be set up", first.name))
                .hint(format!("the whole log is {log}"))
        })
    }

    fn build(
        &self,
        job: &Job,
        home: &mut Home,
        copies: &[Installed],
        declared: &[Declared],
    ) -> Result<()> {
        let mut fresh = Vec::new();
        for need in declared.iter().flat_map(|declared| &declared.python) {
            if (self.force && !fresh.contains(&&need.digest)) || home.venv(&need.digest).is_err() {
                let number = home
                    .record
                    .venvs
                    .values()
                    .max()
                    .map_or(1, |last| last.wrapping_add(1));
                python::build(job, need, &home.folder.join(format!("venv-{number}")))?;
                if home.record.location != home.folder {
                    home.record.venvs.clear();
                }
                home.record.location.clone_from(&home.folder);
                home.record.venvs.insert(need.digest.clone(), number);
                home.save()?;
                fresh.push(&need.digest);
            }
        }
        let spare = home.folder.join("spare");
        let mut built = std::collections::BTreeMap::new();
        for (copy, declared) in copies.iter().zip(declared) {
            for need in &declared.node {
                if self.force
                    || node::state(&copy.path, need).is_err()
                    || self.reruns(&copy.path, need)
                {
                    self.may_write(&copy.path, &copy.path.join(need.folder))?;
                    let key = (need.folder, &need.digest);
                    if !built.contains_key(&key) {
                        let work = job.neutral.join(format!("node-{}", built.len()));
                        built.insert(key, node::build(job, &copy.path, need, &work)?);
                    }
                    node::place(job, &built[&key], &copy.path, need, &spare)?;
                }
            }
            if let Some(slot) = lemonclaw::venv_for(self.workspace, copy)
                .filter(|slot| !fresh.is_empty() || !slot.is_ready())
            {
                let venv = declared
                    .python_for(Path::new(""))
                    .and_then(|need| home.venv(&need.digest).ok());
                slot.fill(job, venv.as_deref(), &spare)?;
            }
        }
        Ok(())
    }

    /// `node_modules` goes only where the user's own choices lead, not where a project's links do.
    fn may_write(&self, skill: &Path, folder: &Path) -> Result<()> {
        let workspace = self.workspace;
        let root = skill.parent().unwrap_or(skill);
        let of_project = workspace
            .project
            .is_some_and(|project| skill.starts_with(project))
            || crate::project::roots::Roots::of(workspace)
                .manifest_roots()
                .any(|root| skill.starts_with(root));
        let typed = workspace.roots.iter().any(|typed| skill.starts_with(typed));
        let allowed = typed
            || !of_project
            || workspace.scope.may_write(folder)
            || (workspace.may_use(root) && !skill.is_symlink());
        if allowed && real(folder).starts_with(real(skill)) {
            return Ok(());
        }
        Err(Error::new(
            Code::OutsideProject,
            format!("{} is outside the project", real(folder).display()),
        )
        .hint("to set it up there, name its root with `--root`"))
    }
}

impl Home {
    fn save(&self) -> Result<()> {
        Ok(disk::replace(
            &self.folder.join("state.json"),
            &serde_json::to_vec_pretty(&self.record)?,
        )?)
    }

    /// Removes the venvs that the record does not name: old ones, and those never finished.
    fn sweep(&self) -> Result<()> {
        let kept: Vec<String> = self
            .record
            .venvs
            .values()
            .map(|number| format!("venv-{number}"))
            .collect();
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if !kept.contains(&name)
                && !["lock", "state.json", "setup.log"].contains(&name.as_str())
            {
                disk::remove(&self.folder.join(name))?;
            }
        }
        Ok(())
    }
}
