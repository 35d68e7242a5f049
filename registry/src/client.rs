//! What one run knows about reaching registries.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use url::{Host, Position, Url};

use crate::address::UrlCredentials;
use crate::deadline::LostTime;
use crate::error::{SentCredentials, SystemError};
use crate::git::IdleConnections;
use crate::{Aws, Cache, Interrupt, Progress, Result};

/// How often a request that failed for a passing reason is made again.
const RETRIES: u32 = 3;

/// How long a hook waits for a silent server, or for another skillpkg.
const HOOK_TIMEOUT: Duration = Duration::from_secs(2);
/// Once a hook has lost this long to servers that failed, it tries no other.
const HOOK_MAX_LOST_TIME: Duration = Duration::from_millis(500);

/// The user's choices. Nothing here comes from a project's files.
#[derive(Clone)]
pub struct Settings {
    /// Holds what has been accepted from each registry.
    pub data_dir: PathBuf,
    /// Holds what can be fetched again.
    pub cache_dir: PathBuf,
    /// Where the command was started, which decides what `includeIf` adds to git's configuration.
    pub working_dir: PathBuf,
    pub offline: bool,
    /// Whether git and ssh may prompt.
    pub interactive: bool,
    /// Whether every fetch goes through the `git` program.
    pub always_git: bool,
    /// Whether the user has chosen git's ssh command by a variable.
    pub ssh_is_chosen: bool,
    /// Whether `SSL_CERT_FILE` or `SSL_CERT_DIR` takes the place of the system's certificates.
    pub certificates_are_chosen: bool,
    /// How long a server may be silent. Every other wait is a multiple of it.
    pub timeout: Duration,
    /// Tokens by `host` or `host:port`.
    pub tokens: BTreeMap<String, String>,
    pub aws: Aws,
    pub interrupt: Interrupt,
}

#[derive(Clone)]
pub struct Client {
    pub settings: Settings,
    pub progress: Arc<dyn Progress>,
    /// It is never dropped, since that would wait for a name server that has not answered.
    pub(crate) http: OnceLock<Result<&'static reqwest::blocking::Client>>,
    pub(crate) idle_connections: Arc<IdleConnections>,
    pub(crate) has_short_timeout: bool,
    /// It is counted only for a hook.
    lost: Option<Arc<Mutex<LostTime>>>,
}

impl Client {
    pub fn new(settings: Settings, progress: Arc<dyn Progress>) -> Self {
        Self {
            settings,
            progress,
            http: OnceLock::new(),
            idle_connections: Arc::default(),
            has_short_timeout: false,
            lost: None,
        }
    }

    /// A client that waits for nothing longer than `timeout`, tries nothing twice and never prompts.
    pub(crate) fn with_short_timeout(&self, timeout: Duration) -> Self {
        let settings = Settings {
            timeout: timeout.min(self.settings.timeout),
            interactive: false,
            ..self.settings.clone()
        };
        Self {
            has_short_timeout: true,
            lost: self.lost.clone(),
            ..Self::new(settings, self.progress.clone())
        }
    }

    /// A client with a short time-out, for which a network that is down costs one wait
    /// in all, however many servers there are. It shows no progress.
    #[must_use]
    pub fn for_hook(&self) -> Self {
        Self {
            lost: Some(Arc::default()),
            progress: Arc::new(()),
            ..self.with_short_timeout(HOOK_TIMEOUT)
        }
    }

    /// Runs one exchange with a server, and notes the time that it took if it failed.
    pub(crate) fn exchange<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let result = run();
        self.change_lost_time(|lost| match result {
            Ok(_) => *lost = LostTime::default(),
            Err(_) => lost.to_servers += start.elapsed(),
        });
        result
    }

    pub(crate) fn change_lost_time(&self, change: impl FnOnce(&mut LostTime)) {
        if let Some(lost) = &self.lost {
            change(&mut lost.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    pub(crate) fn lost_time(&self) -> LostTime {
        match &self.lost {
            Some(lost) => *lost.lock().unwrap_or_else(PoisonError::into_inner),
            None => LostTime::default(),
        }
    }

    /// A client for which git and ssh fail where they would ask the user.
    #[must_use]
    pub fn without_prompts(&self) -> Self {
        let mut client = self.clone();
        client.settings.interactive = false;
        client
    }

    pub(crate) fn retries(&self) -> u32 {
        if self.has_short_timeout { 0 } else { RETRIES }
    }

    pub fn cache(&self) -> Cache<'_> {
        Cache::new(&self.settings.cache_dir)
    }

    /// Fails if the user has asked the run to stop.
    pub fn checkpoint(&self) -> Result<()> {
        self.settings.interrupt.check()
    }

    pub(crate) fn require_network(&self, place: impl std::fmt::Display) -> Result<()> {
        self.checkpoint()?;
        if self.settings.offline {
            let place = place.to_string();
            return Err(SystemError::Offline { place }.into());
        }
        if self.lost_time().to_servers > HOOK_MAX_LOST_TIME {
            let place = place.to_string();
            return Err(SystemError::NotTried { place }.into());
        }
        Ok(())
    }

    /// The token bound to the host of `url`. It never travels in the clear beyond this machine.
    pub(crate) fn token_for(&self, url: &Url) -> Option<&str> {
        if !is_safe_for_tokens(url) {
            return None;
        }
        let tokens = &self.settings.tokens;
        let token = tokens.get(host_and_port(url));
        Some(token.or(tokens.get(url.host_str()?))?)
    }

    /// Which credentials a request to `url` gets, if `typed` are those in its address.
    pub(crate) fn credentials_for(
        &self,
        url: &Url,
        typed: Option<&UrlCredentials>,
    ) -> SentCredentials {
        let host = host_and_port(url).to_owned();
        if typed.is_some_and(|typed| !typed.password.is_empty()) {
            SentCredentials::FromAddress
        } else if self.token_for(url).is_some() {
            SentCredentials::Token { host }
        } else if is_safe_for_tokens(url) {
            SentCredentials::NoToken { host }
        } else {
            SentCredentials::NoTokenOverHttp
        }
    }
}

fn host_and_port(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn is_safe_for_tokens(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || is_loopback
}

#[cfg(test)]
impl Client {
    /// A client that keeps all its files in `folder`.
    pub(crate) fn for_tests(folder: &std::path::Path) -> Self {
        let settings = Settings {
            data_dir: folder.join("data"),
            cache_dir: folder.join("cache"),
            working_dir: folder.to_owned(),
            offline: false,
            interactive: false,
            always_git: false,
            ssh_is_chosen: false,
            certificates_are_chosen: false,
            timeout: Duration::from_secs(60),
            tokens: BTreeMap::new(),
            aws: Aws::default(),
            interrupt: Interrupt::default(),
        };
        Self::new(settings, Arc::new(()))
    }
}
