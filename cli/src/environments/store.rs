//! Where one skill's venvs are kept: `envs/<skill>/` in the scope's private folder.
//!
//! Each venv is built in a folder of its own, and only then named in `state.json`. So a setup that
//! fails or is killed never counts, and never harms the venv that worked.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use fs_err as fs;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, Name};
use skillpkg_registry::disk::{self, Lock};

use super::Environments;
use super::errors::SetupError;
use super::needs::Needs;
use super::output::Conflict;
use super::state::{Staleness, Unready};
use crate::agents::Locations;
use crate::installed::scan::Installed;
use crate::installed::seal::{is_built_here, seal};
use crate::installed::{STORE_LOG, STORE_RECORD, STORES};
use crate::project::{Context, Scope};
use crate::skill::packages::{Declared, PythonNeed};
use crate::system::paths::{is_real, real};
use crate::system::text::{MAX_BYTES, read_bytes};
use crate::system::{Machine, Result, ScopeKind, platform};

const LOCK: &str = "lock";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// Where the folder was when its venvs were built. A venv breaks when it is moved.
    location: String,
    /// For each digest of requirements, the number of its venv.
    venvs: BTreeMap<String, u32>,
    /// The digest of all that was declared, if the last setup of it failed.
    failed: Option<String>,
    /// What the installer said then, if it found that the requirements cannot be met.
    #[serde(skip_serializing_if = "Option::is_none")]
    conflict: Option<Conflict>,
}

pub(super) struct Store<'a> {
    pub machine: &'a Machine,
    pub folder: PathBuf,
    scope: ScopeKind,
    record: Record,
}

impl<'a> Store<'a> {
    pub(super) fn of(environments: &Environments<'a>, copy: &Installed) -> Self {
        let locations = environments.locations;
        let (kind, key) = match (&copy.receipt, environments.scope_of(copy)) {
            // Some project's copy must not take the place of the user's skill of its name.
            (Some(receipt), Some(kind))
                if kind == ScopeKind::User || locations.project.is_some() =>
            {
                (kind, receipt.name.folded())
            }
            _ => key_of_hand_made(locations, copy),
        };
        let scope = match (kind, locations.project) {
            (ScopeKind::Project, Some(project)) => Scope::project_at(project),
            _ => Scope::user(locations.machine),
        };
        let mut store = Self {
            machine: locations.machine,
            folder: scope.private.join(STORES).join(key),
            scope: scope.kind,
            record: Record::default(),
        };
        store.read_record();
        store
    }

    /// A record that is missing or damaged names no venv, so they are built again.
    fn read_record(&mut self) {
        let bytes = read_bytes(&self.folder.join(STORE_RECORD), MAX_BYTES).unwrap_or_default();
        self.record = serde_json::from_slice(&bytes).unwrap_or_default();
    }

    /// Waits until no other process is building here, and reads what that one left.
    pub(super) fn lock(&mut self, context: Context, skill: &str) -> Result<Lock> {
        if self.scope == ScopeKind::Project && !is_real(&self.folder) {
            return Err(SetupError::ThroughLink(self.folder.clone()).into());
        }
        let what = format!("the environment of `{skill}`");
        let lock = Lock::acquire(context.client, &self.folder.join(LOCK), &what)?;
        // A clone may have brought a link, which tools would write through.
        if self.log().is_symlink() {
            disk::remove(&self.log())?;
        }
        self.read_record();
        Ok(lock)
    }

    pub(super) fn log(&self) -> PathBuf {
        self.folder.join(STORE_LOG)
    }

    /// A free path, at which something can be made before it is moved into place.
    pub(super) fn temp_path(&self) -> PathBuf {
        self.folder.join("spare")
    }

    pub(super) fn has_failed(&self, declared: &Declared) -> bool {
        self.record.failed == Some(declared.digest())
    }

    pub(super) fn conflict(&self) -> Option<Conflict> {
        self.record.conflict.clone()
    }

    /// The venv that has these requirements, or why there is none.
    pub(super) fn venv(&self, need: &PythonNeed) -> Result<PathBuf, Unready> {
        if self.record.venvs.is_empty() {
            return Err(Unready::Absent);
        }
        let Some(number) = self.record.venvs.get(&need.digest) else {
            return Err(Unready::Stale(Staleness::RequirementsChanged));
        };
        if self.record.location != self.folder.to_string_lossy() {
            return Err(Unready::Stale(Staleness::ProjectMoved));
        }
        let venv = self.folder.join(venv_name(*number));
        if !venv.join(platform::VENV_PYTHON).exists() {
            return Err(Unready::Stale(Staleness::InterpreterGone));
        }
        if self.scope == ScopeKind::Project && !is_built_here(self.machine, &venv) {
            return Err(Unready::Stale(Staleness::BuiltElsewhere));
        }
        Ok(venv)
    }

    /// Has `build` make a venv at a new path, and then records it as the one for `need`.
    pub(super) fn add_venv(
        &mut self,
        need: &PythonNeed,
        build: impl FnOnce(PathBuf) -> Result<()>,
    ) -> Result<()> {
        let last = self.record.venvs.values().max();
        let number = last.map_or(1, |last| last.wrapping_add(1));
        let venv = self.folder.join(venv_name(number));
        disk::remove(&venv)?;
        build(venv.clone())?;
        seal(self.machine, &venv)?;
        if self.record.location != self.folder.to_string_lossy() {
            self.record.venvs.clear();
            self.record.location = self.folder.to_string_lossy().into_owned();
        }
        self.record.venvs.insert(need.digest.clone(), number);
        self.save()
    }

    /// Records that all is built, and forgets the venvs that nothing in `needs` uses.
    pub(super) fn record_success(&mut self, needs: &[Needs]) -> Result<()> {
        let needs = needs.iter().flat_map(|needs| &needs.wanted.python);
        let used: BTreeSet<&String> = needs.map(|need| &need.digest).collect();
        self.record.venvs.retain(|digest, _| used.contains(digest));
        self.record.failed = None;
        self.record.conflict = None;
        self.save()
    }

    pub(super) fn record_failure(
        &mut self,
        declared: &Declared,
        conflict: Option<Conflict>,
    ) -> Result<()> {
        self.record.failed = Some(declared.digest());
        self.record.conflict = conflict;
        self.save()
    }

    fn save(&self) -> Result<()> {
        let json = serde_json::to_vec_pretty(&self.record)?;
        Ok(disk::replace(&self.folder.join(STORE_RECORD), &json)?)
    }

    /// Removes the venvs that the record does not name: old ones, and those never finished.
    pub(super) fn remove_unrecorded(&self) -> Result<()> {
        let mut kept = [LOCK, STORE_RECORD, STORE_LOG].map(str::to_owned).to_vec();
        kept.extend(self.record.venvs.values().copied().map(venv_name));
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if kept.iter().any(|name| entry.file_name() == name.as_str()) {
                continue;
            }
            match disk::remove(&entry.path()) {
                // On Windows a script that still runs holds its venv. A later setup removes that.
                Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {}
                result => result?,
            }
        }
        Ok(())
    }
}

fn venv_name(number: u32) -> String {
    format!("venv-{number}")
}

/// Two hand-made skills may share a name, so the key has a digest of the path too. No skill's name
/// has a `.`.
fn key_of_hand_made(locations: Locations, copy: &Installed) -> (ScopeKind, String) {
    let folder = real(&copy.path);
    let (kind, path) = match locations.project.map(|top| folder.strip_prefix(top)) {
        Some(Ok(inside)) => (ScopeKind::Project, inside),
        _ => (ScopeKind::User, &*folder),
    };
    let name = copy.skill.name.as_ref().map_or("skill", Name::as_str);
    let digest = Digest::of(path.as_os_str().as_encoded_bytes());
    (kind, format!("{name}.{}", digest.short()))
}
