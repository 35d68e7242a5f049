//! The user's request to stop, and the commits that must be completed first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::Result;
use crate::error::SystemError;

#[derive(Clone, Default)]
pub struct Interrupt {
    /// A signal handler sets it.
    pub flag: Arc<AtomicBool>,
    /// Each commit holds it for reading, and whoever ends the process for writing.
    commits: Arc<RwLock<()>>,
}

impl Interrupt {
    pub fn is_requested(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_requested() {
            return Err(SystemError::Interrupted.into());
        }
        Ok(())
    }

    /// Keeps the process alive until the guard is dropped.
    pub fn begin_commit(&self) -> RwLockReadGuard<'_, ()> {
        self.commits.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets no commit begin until the guard is dropped. It is `None` while one is under way.
    pub fn stop_commits(&self) -> Option<RwLockWriteGuard<'_, ()>> {
        self.commits.try_write().ok()
    }
}
