//! Whether an environment is ready.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::needs::Needs;
use super::node;
use super::output::Conflict;
use super::store::Store;
use crate::skill::packages::{Declared, Languages};

#[derive(Debug, Clone, Serialize)]
pub struct State {
    #[serde(rename = "state")]
    pub readiness: Readiness,
    pub reason: Option<Staleness>,
    /// The log of the setup that failed.
    #[serde(serialize_with = "crate::system::json::optional_path")]
    pub log: Option<PathBuf>,
    #[serde(skip)]
    pub languages: Languages,
    /// Why the setup failed, if trying again cannot help.
    #[serde(skip)]
    pub(super) conflict: Option<Conflict>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Readiness {
    Ready,
    Absent,
    Stale,
    Failed,
}

/// Why what was built can no longer be used. Its JSON is its sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Staleness {
    InterpreterGone,
    ProjectMoved,
    RequirementsChanged,
    BuiltElsewhere,
    LockOutOfDate,
}

/// Why one venv or `node_modules` cannot be used, the worst last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unready {
    Absent,
    Stale(Staleness),
}

/// The worst state among the venvs and `node_modules` of `needed`, unless all are ready.
pub(super) fn worst(store: &Store, skill: &Path, needed: &Declared) -> Option<Unready> {
    let venvs = needed.python.iter().map(|need| store.venv(need).err());
    let modules = needed
        .node
        .iter()
        .map(|need| node::check(store.machine, skill, need).err());
    venvs.chain(modules).flatten().max()
}

impl State {
    pub(super) fn new(store: &Store, needs: &Needs, mut unready: Option<Unready>) -> Self {
        if needs.has_outdated_lock {
            unready = Some(Unready::Stale(Staleness::LockOutOfDate));
        }
        let mut state = Self {
            readiness: Readiness::Ready,
            reason: None,
            log: None,
            languages: needs.wanted.languages(),
            conflict: None,
        };
        match unready {
            None => {}
            Some(_) if !needs.has_outdated_lock && store.has_failed(&needs.wanted) => {
                state.conflict = store.conflict();
                state.readiness = Readiness::Failed;
                state.log = Some(store.log());
            }
            Some(Unready::Absent) => state.readiness = Readiness::Absent,
            Some(Unready::Stale(reason)) => {
                state.readiness = Readiness::Stale;
                state.reason = Some(reason);
            }
        }
        state
    }

    pub fn is_ready(&self) -> bool {
        self.readiness == Readiness::Ready
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.readiness {
            Readiness::Ready => "ready",
            Readiness::Absent => "absent",
            Readiness::Stale => "stale",
            Readiness::Failed => "failed",
        })?;
        if let Some(log) = &self.log {
            write!(f, " (see {})", log.display())?;
        }
        if let Some(reason) = self.reason {
            write!(f, " ({reason})")?;
        }
        Ok(())
    }
}

impl fmt::Display for Staleness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InterpreterGone => "its interpreter is gone",
            Self::ProjectMoved => "the project moved",
            Self::RequirementsChanged => "the requirements changed",
            Self::BuiltElsewhere => "it, or a part of it, was not built on this machine",
            Self::LockOutOfDate => "its package lock is out of date",
        })
    }
}

impl Serialize for Staleness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
