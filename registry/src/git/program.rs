//! Running the `git` program.

use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use super::login::{Login, logins};
use super::output;
use super::user_config::user_config;
use crate::deadline::{Activity, StallDetector};
use crate::error::{GitError, LibraryError};
use crate::{Address, Client, Result, Wait, platform};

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

/// `git` in a repository of ours.
pub(super) fn in_repository(repository: &Path) -> Command {
    let mut git = command();
    git.arg("--git-dir").arg(repository).current_dir(repository);
    git.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    set(&mut git, "gc.auto", "0");
    set(&mut git, "maintenance.auto", "false");
    set(&mut git, "fetch.unpackLimit", "1");
    let no_hooks = repository.join("no-hooks");
    set(&mut git, "core.hooksPath", &no_hooks.to_string_lossy());
    git
}

fn set(git: &mut Command, key: &str, value: &str) {
    git.arg("-c").arg(format!("{key}={value}"));
}

/// For a value that may be a secret, and so must not be in an argument.
fn set_privately(git: &mut Command, key: &str, variable: &str, value: &str) {
    git.arg(format!("--config-env={key}={variable}"))
        .env(variable, value);
}

/// Exchanges between a repository of ours and a remote.
pub(super) struct Git<'a> {
    client: &'a Client,
    address: &'a Address,
    repository: &'a Path,
    /// For a push, how much will be sent, at most.
    upload_bytes: Option<u64>,
}

impl<'a> Git<'a> {
    pub(super) fn new(client: &'a Client, address: &'a Address, repository: &'a Path) -> Self {
        Self {
            client,
            address,
            repository,
            upload_bytes: None,
        }
    }

    /// Allows the time that it takes to send all of the repository's own objects slowly, and for
    /// the server to run its hooks.
    pub(super) fn for_upload(mut self) -> Self {
        self.upload_bytes = Some(bytes_in(&self.repository.join("objects")));
        self
    }

    /// Runs `git <options> -- <address> <refspecs>`, and gives what it printed on stdout.
    pub(super) fn run(&self, options: &[&str], refspecs: &[String]) -> Result<String> {
        let logins = logins(self.client, self.address);
        let (last, earlier) = logins.split_last().expect("there is always a login");
        let run_as = |login| {
            self.client
                .exchange(|| self.run_as(login, options, refspecs))
        };
        for login in earlier {
            match run_as(login) {
                Err(error) if login.may_be_cause_of(&error) => {}
                other => return other,
            }
        }
        run_as(last)
    }

    fn run_as(&self, login: &Login, options: &[&str], refspecs: &[String]) -> Result<String> {
        let address = self.address.to_string();
        self.client
            .progress
            .detail(&format!("running git {} {address}", options.join(" ")));
        let mut git = in_repository(self.repository);
        // The git that serves a folder would get neither the user's files nor their settings.
        if self.address.path().is_none() {
            user_config(self.client)?.apply_to(&mut git);
        }
        self.log_in(&mut git, login)?;
        git.args(options).arg("--").arg(&address).args(refspecs);
        git.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = git.spawn().map_err(|error| GitError::NotStarted {
            address: self.address.clone(),
            cause: LibraryError::new(&error),
        })?;
        let printed = self.wait(child)?;
        let stdout = String::from_utf8_lossy(&printed.stdout);
        if printed.status.success() {
            return Ok(stdout.into_owned());
        }
        let mut stderr = String::from_utf8_lossy(&printed.stderr).into_owned();
        // Git repeats the user's name in the address, and that may be a token.
        if let (Login::Helpers { user: Some(_), .. }, Some(url)) = (login, self.address.http_url())
        {
            stderr = output::without_user(&stderr, url.scheme());
        }
        let (url, typed) = (self.address.http_url(), self.address.login.as_ref());
        Err(GitError::Failed {
            address: self.address.clone(),
            credentials: url.map(|url| self.client.credentials_for(url, typed)),
            cause: output::diagnose(&stdout, &stderr),
            output: output::explanation(&stdout, &stderr),
        }
        .into())
    }

    fn log_in(&self, git: &mut Command, login: &Login) -> Result<()> {
        let settings = &self.client.settings;
        let is_silent = matches!(login, Login::Helpers { may_ask: false, .. });
        if is_silent {
            git.env("GIT_ASKPASS", "");
        }
        if is_silent || !settings.interactive {
            git.env("GIT_TERMINAL_PROMPT", "0")
                .env("GCM_INTERACTIVE", "never");
            if !settings.ssh_is_chosen && !user_config(self.client)?.sets_ssh_command {
                git.env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes");
            }
        }
        let Some(url) = self.address.http_url() else {
            return Ok(());
        };
        let section = format!("credential.{}", url.origin().ascii_serialization());
        match login {
            Login::Helpers { user: None, .. } => {}
            Login::Helpers {
                user: Some(user), ..
            } => set_privately(
                git,
                &format!("{section}.username"),
                "SKILLPKG_GIT_USER",
                user,
            ),
            Login::Secret { user, password } => {
                // The empty helper keeps the user's own from storing the secret.
                set(git, &format!("{section}.helper"), "");
                set(git, &format!("{section}.helper"), HELPER);
                git.env("SKILLPKG_GIT_USER", user)
                    .env("SKILLPKG_GIT_PASSWORD", password);
            }
        }
        Ok(())
    }

    /// Waits for git, unless it stalls. What it receives goes into the repository as it arrives.
    fn wait(&self, child: Child) -> Result<Output> {
        let client = self.client;
        let (silence, timeout) = match self.upload_bytes {
            Some(bytes) => {
                let hooks = client.time_for(Wait::Hooks);
                (hooks, hooks + Duration::from_millis(bytes))
            }
            None if self.address.path().is_none() => (
                client.time_left_for(Wait::Prompt),
                client.time_for(Wait::Preparation),
            ),
            None => (
                client.time_for(Wait::Prompt),
                client.time_for(Wait::Preparation),
            ),
        };
        let mut measured = Instant::now();
        let mut detector = StallDetector::new(silence, timeout, measured);
        let mut bytes = 0;
        client.watch(child, |reports| {
            let now = Instant::now();
            if now - measured > MEASURING_INTERVAL {
                bytes = bytes_in(&self.repository.join("objects"));
                measured = now;
            }
            let Err(stall) = detector.check(Activity { reports, bytes }, now) else {
                return Ok(());
            };
            let address = self.address.clone();
            Err(match self.upload_bytes {
                Some(_) => GitError::PushStalled { address, stall }.into(),
                None => GitError::Stalled { address, stall }.into(),
            })
        })
    }
}

/// The bytes in a folder's files. Git renames them meanwhile, so one that is gone counts as none.
fn bytes_in(folder: &Path) -> u64 {
    let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
    let size = |entry: fs_err::DirEntry| match platform::metadata_of(&entry) {
        Ok(found) if found.is_dir() => bytes_in(&entry.path()),
        Ok(found) => found.len(),
        Err(_) => 0,
    };
    entries.map(size).sum()
}
