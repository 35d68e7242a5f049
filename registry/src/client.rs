//! What one run knows about reaching registries.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use url::{Host, Url};

use crate::error::SystemError;
use crate::{Aws, Cache, Progress, Result};

/// The user's choices. Nothing here comes from a project's files.
pub struct Settings {
    /// Holds what has been accepted from each registry.
    pub data_dir: PathBuf,
    /// Holds what can be fetched again.
    pub cache_dir: PathBuf,
    pub offline: bool,
    /// Whether git and ssh may prompt.
    pub interactive: bool,
    /// Whether every fetch goes through the `git` program.
    pub always_git: bool,
    /// Whether the user has chosen git's ssh command by a variable.
    pub ssh_is_chosen: bool,
    /// How long a server may be silent.
    pub timeout: Duration,
    /// Tokens by `host` or `host:port`.
    pub tokens: BTreeMap<String, String>,
    pub aws: Aws,
    /// Set when the user asks the run to stop.
    pub interrupted: Arc<AtomicBool>,
}

pub struct Client {
    pub settings: Settings,
    pub progress: Box<dyn Progress>,
    pub(crate) http: OnceLock<Result<reqwest::blocking::Client>>,
}

impl Client {
    pub fn new(settings: Settings, progress: Box<dyn Progress>) -> Self {
        Self {
            settings,
            progress,
            http: OnceLock::new(),
        }
    }

    pub fn cache(&self) -> Cache<'_> {
        Cache::new(&self.settings.cache_dir)
    }

    /// Fails if the user has asked the run to stop.
    pub fn checkpoint(&self) -> Result<()> {
        if self.settings.interrupted.load(Ordering::Relaxed) {
            return Err(SystemError::Interrupted.into());
        }
        Ok(())
    }

    pub(crate) fn require_network(&self, place: impl std::fmt::Display) -> Result<()> {
        self.checkpoint()?;
        if self.settings.offline {
            let place = place.to_string();
            return Err(SystemError::Offline { place }.into());
        }
        Ok(())
    }

    /// The token bound to the host of `url`. It never travels in the clear beyond this machine.
    pub(crate) fn token_for(&self, url: &Url) -> Option<&str> {
        let host = url.host_str()?;
        let key = url
            .port()
            .map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"));
        let tokens = &self.settings.tokens;
        let token = tokens.get(&key).or_else(|| tokens.get(host))?;
        let loopback = match url.host()? {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(ip) => ip.is_loopback(),
            Host::Ipv6(ip) => ip.is_loopback(),
        };
        if url.scheme() == "https" || loopback {
            Some(token)
        } else {
            None
        }
    }
}

#[cfg(test)]
impl Client {
    /// A client that keeps all its files in `folder`.
    pub(crate) fn for_tests(folder: &std::path::Path) -> Self {
        let settings = Settings {
            data_dir: folder.join("data"),
            cache_dir: folder.join("cache"),
            offline: false,
            interactive: false,
            always_git: false,
            ssh_is_chosen: false,
            timeout: Duration::from_secs(60),
            tokens: BTreeMap::new(),
            aws: Aws::default(),
            interrupted: Arc::default(),
        };
        Self::new(settings, Box::new(()))
    }
}
