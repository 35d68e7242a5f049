//! Each skill's own Python and Node packages, and the variables and programs that it needs.
//!
//! Venvs live in `envs/<skill>/` of the scope's private folder, outside every root. Each is built
//! in a folder of its own, and only then named in that folder's `state.json`, so a setup that
//! fails or is killed never counts, and never harms the venv that worked.

pub(crate) mod indexes;
mod lemonclaw;
mod node;
mod python;
pub(crate) mod setup;
mod tool;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, Name};
use skillpkg_registry::disk;

pub(crate) use self::variables::Variables;

use crate::installed::scan::Installed;
use crate::project::lockfile::Pins;
use crate::skill::packages::Declared;
use crate::system::paths::real;
use crate::system::platform;
use crate::{Result, Scope, ScopeKind, Workspace};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Readiness {
    Ready,
    Absent,
    Stale,
    Failed,
}

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How a skill's environment stands.
#[derive(Clone, Serialize)]
pub struct State {
    #[serde(rename = "state")]
    pub readiness: Readiness,
    /// Why it is stale.
    pub reason: Option<&'static str>,
    /// The log of the setup that failed.
    pub log: Option<PathBuf>,
    /// `Python`, `Node`, or both.
    #[serde(skip)]
    pub kinds: &'static str,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.log, self.reason) {
            (Some(log), _) => write!(f, "{} (see {})", self.readiness, log.display()),
            (None, Some(reason)) => write!(f, "{} ({reason})", self.readiness),
            (None, None) => self.readiness.fmt(f),
        }
    }
}

/// `state.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// Where the folder was when its venvs were built. A venv breaks when it is moved.
    location: PathBuf,
    /// For each digest of requirements, the number of its venv.
    venvs: BTreeMap<String, u32>,
    /// The digest of all that was declared, if the last setup of it failed.
    failed: Option<String>,
}

/// One skill's folder under `envs/`.
pub(crate) struct Home {
    pub folder: PathBuf,
    record: Record,
}

impl Home {
    pub(crate) fn of(workspace: &Workspace, copy: &Installed) -> Self {
        let in_project = workspace
            .project
            .is_some_and(|project| real(&copy.path).starts_with(project));
        let (kind, key) = match &copy.receipt {
            Some(receipt) => (receipt.scope, receipt.name.folded()),
            // Two hand-made skills may share a name. No skill's name has a `.`.
            None => {
                let path = real(&copy.path);
                let path = workspace
                    .project
                    .and_then(|project| path.strip_prefix(project).ok())
                    .unwrap_or(&path);
                let name = copy.skill.name.as_ref().map_or("skill", Name::as_str);
                let kind = if in_project {
                    ScopeKind::Project
                } else {
                    ScopeKind::User
                };
                (
                    kind,
                    format!(
                        "{name}.{}",
                        Digest::of(path.as_os_str().as_encoded_bytes()).short()
                    ),
                )
            }
        };
        let private = match workspace.project.filter(|_| kind == ScopeKind::Project) {
            Some(project) => project.join(".skillpkg"),
            None => Scope::user(workspace.machine).private,
        };
        let folder = private.join("envs").join(key);
        let bytes = crate::system::text::read_start(&folder.join("state.json"), 1 << 20)
            .unwrap_or_default();
        Self {
            folder,
            record: serde_json::from_slice(&bytes).unwrap_or_default(),
        }
    }

    fn log(&self) -> PathBuf {
        self.folder.join("setup.log")
    }

    /// The venv that has these requirements, or why there is none.
    pub(crate) fn venv(&self, digest: &str) -> Result<PathBuf, (Readiness, Option<&'static str>)> {
        let stale = |reason| Err((Readiness::Stale, Some(reason)));
        match self
            .record
            .venvs
            .get(digest)
            .map(|number| self.folder.join(format!("venv-{number}")))
        {
            None if self.record.venvs.is_empty() => Err((Readiness::Absent, None)),
            None => stale("the requirements changed"),
            Some(_) if self.record.location != self.folder => stale("the project moved"),
            Some(venv) if !venv.join(platform::VENV_PYTHON).exists() => {
                stale("its interpreter is gone")
            }
            Some(venv) => Ok(venv),
        }
    }

    /// The state of `declared`, which is all or part of what has the digest `whole`.
    pub(crate) fn state_of(
        &self,
        folder: &Path,
        declared: &Declared,
        whole: &str,
        marked: Option<bool>,
    ) -> Option<State> {
        let venvs = declared
            .python
            .iter()
            .map(|need| self.venv(&need.digest).map(drop));
        let modules = declared.node.iter().map(|need| node::state(folder, need));
        let marker = marked.map(|marked| marked.then_some(()).ok_or((Readiness::Absent, None)));
        let parts: Vec<_> = venvs.chain(modules).chain(marker).collect();
        let worst = parts
            .iter()
            .map(|part| part.err().unwrap_or((Readiness::Ready, None)))
            .max()?;
        let failed = worst.0 != Readiness::Ready && self.record.failed.as_deref() == Some(whole);
        let (readiness, reason) = if failed {
            (Readiness::Failed, None)
        } else {
            worst
        };
        Some(State {
            readiness,
            reason,
            log: failed.then(|| self.log()),
            kinds: declared.kinds(),
        })
    }
}

/// The state of a copy's environment, or `None` if it needs none.
pub(crate) fn state(workspace: &Workspace, copy: &Installed) -> Option<State> {
    let declared = Declared::in_folder(&copy.path, &copy.files);
    let marked = lemonclaw::venv_for(workspace, copy).map(|slot| slot.is_ready());
    if declared.is_empty() && marked.is_none() {
        return None;
    }
    Home::of(workspace, copy).state_of(&copy.path, &declared, &declared.digest(), marked)
}

/// Deletes the environments of those of `names` that are gone, and the markers that now lie.
pub(crate) fn after_install(
    workspace: &Workspace,
    names: &BTreeSet<Name>,
    pins: &Pins,
) -> Result<()> {
    let envs = workspace.scope.private_path("envs")?;
    for entry in std::fs::read_dir(&envs).into_iter().flatten().flatten() {
        let name = entry
            .file_name()
            .to_str()
            .and_then(|name| name.parse::<Name>().ok());
        if name.is_some_and(|name| !pins.contains_key(&name))
            && (workspace.roots.is_empty() || !names.is_empty())
        {
            disk::remove(&entry.path())?;
        }
    }
    names
        .iter()
        .try_for_each(|name| lemonclaw::after_install(workspace, name))
}

/// Why LemonClaw would not show a skill of its root, if it would not.
pub(crate) fn hidden_from_lemonclaw(
    workspace: &Workspace,
    variables: &Variables,
    copy: &Installed,
) -> Option<String> {
    let unset = variables.unset_for_lemonclaw(workspace.machine, copy);
    if !unset.is_empty() {
        return Some(format!(
            "lemonclaw hides it until .lemonclaw/.env sets {}",
            crate::some_of(unset)
        ));
    }
    let slot = lemonclaw::venv_for(workspace, copy).filter(|slot| !slot.is_ready());
    slot.map(|_| {
        format!(
            "lemonclaw hides it until you run `skillpkg setup {}`",
            copy.name
        )
    })
}
