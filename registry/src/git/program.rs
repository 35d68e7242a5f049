//! Running the `git` program.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::output;
use super::user_config::user_config;
use crate::error::{GitError, LibraryError};
use crate::{Address, Client, Result};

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

/// How long to keep reading after git has exited. A helper that it started may hold its pipes open.
const PIPE_GRACE: Duration = Duration::from_secs(3);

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
    command: Command,
}

#[derive(Default)]
struct Output {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

impl<'a> Git<'a> {
    pub(super) fn new(client: &'a Client, address: &'a Address, repository: &Path) -> Self {
        let mut git = Self {
            client,
            address,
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
        let mut child = self.command.spawn().map_err(|error| GitError::NotStarted {
            address: self.address.clone(),
            cause: LibraryError::new(&error),
        })?;
        let printed = self.read_output(&mut child)?;
        let status = child.wait()?;
        self.client.checkpoint()?;
        if status.success() {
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

    /// Reads all that git prints. Git is killed if it stalls, or if the user interrupts.
    fn read_output(&self, child: &mut Child) -> Result<Output> {
        let settings = &self.client.settings;
        // At a terminal, silence may be a prompt that the user has yet to answer.
        let timeout = if settings.interactive {
            settings.timeout * 10
        } else {
            settings.timeout
        };
        let chunks = read_in_background(child);
        let mut output = Output::default();
        let mut last_output = Instant::now();
        let mut exited = None;
        loop {
            match chunks.recv_timeout(Duration::from_millis(100)) {
                Ok(chunk) => {
                    match chunk {
                        Chunk::Stdout(bytes) => output.stdout.extend(bytes),
                        Chunk::Stderr(bytes) => output.stderr.extend(bytes),
                    }
                    last_output = Instant::now();
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(output),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if child.try_wait()?.is_some() {
                if exited.get_or_insert_with(Instant::now).elapsed() > PIPE_GRACE {
                    return Ok(output);
                }
            } else if last_output.elapsed() >= timeout || self.client.checkpoint().is_err() {
                child.kill()?;
                child.wait()?;
                self.client.checkpoint()?;
                let address = self.address.clone();
                return Err(GitError::TimedOut { address, timeout }.into());
            }
        }
    }
}

/// Reads both of the child's pipes on threads. The channel closes when both have ended.
fn read_in_background(child: &mut Child) -> Receiver<Chunk> {
    let (sender, receiver) = mpsc::channel();
    if let Some(pipe) = child.stdout.take() {
        forward(pipe, Chunk::Stdout, sender.clone());
    }
    if let Some(pipe) = child.stderr.take() {
        forward(pipe, Chunk::Stderr, sender);
    }
    receiver
}

fn forward(mut pipe: impl Read + Send + 'static, wrap: fn(Vec<u8>) -> Chunk, to: Sender<Chunk>) {
    std::thread::spawn(move || -> io::Result<()> {
        let mut buffer = [0; 8192];
        loop {
            let count = pipe.read(&mut buffer)?;
            if count == 0 || to.send(wrap(buffer[..count].to_vec())).is_err() {
                return Ok(());
            }
        }
    });
}
