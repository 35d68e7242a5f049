//! Running the `git` program.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use super::output;
use super::user_config::user_config;
use crate::deadline::{Activity, StallDetector};
use crate::error::{GitError, LibraryError};
use crate::{Address, Client, Result, Wait};

/// What a git hook inherits, and would point git at the wrong repository.
const REPOSITORY_VARIABLES: [&str; 13] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_REPLACE_REF_BASE",
    "GIT_IMPLICIT_WORK_TREE",
];

/// Answers git's question for credentials from two variables, so no secret is in an argument.
const HELPER: &str = r#"!f() { cat >/dev/null; test "$1" = get && printf 'username=%s\npassword=%s\n' "$SKILLPKG_GIT_USER" "$SKILLPKG_GIT_PASSWORD"; }; f"#;

/// How often the repository is measured, to see whether data is arriving.
const MEASURING_INTERVAL: Duration = Duration::from_millis(200);

/// `git`, without the variables of whatever repository started this process.
pub(super) fn command() -> Command {
    let mut command = Command::new("git");
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    command.env("LC_ALL", "C").stdin(Stdio::null());
    command
}

/// One exchange between a repository of ours and a remote.
pub(super) struct Git<'a> {
    client: &'a Client,
    address: &'a Address,
    objects: PathBuf,
    /// How much will be sent, at most.
    upload_bytes: u64,
    command: Command,
}

impl<'a> Git<'a> {
    pub(super) fn new(client: &'a Client, address: &'a Address, repository: &Path) -> Self {
        let mut git = Self {
            client,
            address,
            objects: repository.join("objects"),
            upload_bytes: 0,
            command: command(),
        };
        git.command
            .arg("--git-dir")
            .arg(repository)
            .current_dir(repository);
        git.command
            .env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        git.set("gc.auto", "0");
        git.set("maintenance.auto", "false");
        git.set("fetch.unpackLimit", "1");
        git.set(
            "core.hooksPath",
            &repository.join("no-hooks").to_string_lossy(),
        );
        if !client.settings.interactive {
            git.forbid_prompts();
        }
        git.offer_credentials();
        git
    }

    /// Allows the time that it takes to send all of the repository's own objects slowly.
    pub(super) fn for_upload(mut self) -> Self {
        self.upload_bytes = bytes_in(&self.objects);
        self
    }

    fn set(&mut self, key: &str, value: &str) {
        self.command.arg("-c").arg(format!("{key}={value}"));
    }

    fn forbid_prompts(&mut self) {
        self.command
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GCM_INTERACTIVE", "never");
        if !self.client.settings.ssh_is_chosen && !user_config().sets_ssh_command {
            self.command.env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes");
        }
    }

    /// Offers the login that was typed into the address, or else the token for its host.
    fn offer_credentials(&mut self) {
        let Some(url) = self.address.http_url() else {
            return;
        };
        let (user, password) = match (&self.address.login, self.client.token_for(url)) {
            (Some(login), _) => (login.user.as_str(), login.password.as_str()),
            (None, Some(token)) => token.split_once(':').unwrap_or(("oauth2", token)),
            (None, None) => return,
        };
        let key = format!("credential.{}.helper", url.origin().ascii_serialization());
        // The empty helper keeps the user's own from storing the secret.
        self.set(&key, "");
        self.set(&key, HELPER);
        self.command
            .env("SKILLPKG_GIT_USER", user)
            .env("SKILLPKG_GIT_PASSWORD", password);
    }

    /// Runs `git <options> -- <address> <refspecs>`.
    pub(super) fn run(mut self, options: &[&str], refspecs: &[String]) -> Result<()> {
        let address = self.address.to_string();
        self.client
            .progress
            .detail(&format!("running git {} {address}", options.join(" ")));
        self.command
            .args(options)
            .arg("--")
            .arg(&address)
            .args(refspecs);
        self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = self.command.spawn().map_err(|error| GitError::NotStarted {
            address: self.address.clone(),
            cause: LibraryError::new(&error),
        })?;
        let printed = self.wait(child)?;
        if printed.status.success() {
            return Ok(());
        }
        let stdout = String::from_utf8_lossy(&printed.stdout);
        let stderr = String::from_utf8_lossy(&printed.stderr);
        Err(GitError::Failed {
            address: self.address.clone(),
            cause: output::diagnose(&stdout, &stderr),
            output: output::explanation(&stdout, &stderr),
        }
        .into())
    }

    /// Waits for git, unless it stalls. What it receives goes into the repository as it arrives.
    fn wait(&self, child: Child) -> Result<Output> {
        let client = self.client;
        let patience =
            client.time_for(Wait::Preparation) + Duration::from_millis(self.upload_bytes);
        let mut measured = Instant::now();
        let mut detector = StallDetector::new(client.time_for(Wait::Prompt), patience, measured);
        let mut bytes = 0;
        client.watch(child, |reports| {
            let now = Instant::now();
            if now - measured > MEASURING_INTERVAL {
                bytes = bytes_in(&self.objects);
                measured = now;
            }
            detector
                .check(Activity { reports, bytes }, now)
                .map_err(|stall| {
                    let address = self.address.clone();
                    GitError::Stalled { address, stall }.into()
                })
        })
    }
}

/// The bytes in a folder's files. Git renames them meanwhile, so one that is gone counts as none.
fn bytes_in(folder: &Path) -> u64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let size = |entry: std::fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => bytes_in(&entry.path()),
        Ok(found) => found.len(),
        Err(_) => 0,
    };
    entries.map(size).sum()
}
