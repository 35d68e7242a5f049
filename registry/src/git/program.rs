//! Running the `git` program, and reading its complaints.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::{Address, Client, Code, Error, Result};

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

/// `git`, cut loose from whatever repository started this process.
pub(super) fn command() -> Command {
    let mut command = Command::new("git");
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    command.env("LC_ALL", "C").stdin(Stdio::null());
    command
}

/// One exchange between a repository of ours and a remote.
pub(crate) struct Git<'a> {
    client: &'a Client,
    address: &'a Address,
    command: Command,
}

pub(crate) struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Git<'a> {
    pub(crate) fn new(client: &'a Client, address: &'a Address, repository: &Path) -> Self {
        let mut command = command();
        command
            .arg("--git-dir")
            .arg(repository)
            .current_dir(repository);
        command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        let mut config = ["gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1"]
            .map(String::from)
            .to_vec();
        config.push(format!(
            "core.hooksPath={}",
            repository.join("no-hooks").display()
        ));
        if !client.settings.interactive {
            command
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GCM_INTERACTIVE", "never");
            if !client.settings.ssh_is_chosen && !super::fetch::user_config().sets_ssh_command {
                command.env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes");
            }
        }
        if let Some(url) = address.http_url() {
            let token = client
                .token_for(url)
                .map(|t| t.split_once(':').unwrap_or(("oauth2", t)));
            let typed = address
                .login
                .as_ref()
                .map(|(user, secret)| (&**user, &**secret));
            if let Some((user, password)) = typed.or(token) {
                // The empty helper keeps the user's own from storing the secret.
                let key = format!("credential.{}.helper", url.origin().ascii_serialization());
                config.extend([format!("{key}="), format!("{key}={HELPER}")]);
                command
                    .env("SKILLPKG_GIT_USER", user)
                    .env("SKILLPKG_GIT_PASSWORD", password);
            }
        }
        for setting in config {
            command.arg("-c").arg(setting);
        }
        Self {
            client,
            address,
            command,
        }
    }

    /// Runs `git <options> -- <address> <refspecs>`, and ends it if it falls silent.
    pub(crate) fn run(mut self, options: &[&str], refspecs: &[String]) -> Result<Output> {
        let Self {
            client, address, ..
        } = self;
        client
            .progress
            .detail(&format!("running git {} {address}", options.join(" ")));
        self.command
            .args(options)
            .arg("--")
            .arg(address.to_string())
            .args(refspecs);
        let spawned = self
            .command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = spawned.map_err(|error| {
            Error::new(
                Code::Io,
                format!("{address} needs `git`, which did not start: {error}"),
            )
            .hint("install git, and put it on the PATH")
        })?;
        let (sender, chunks) = mpsc::channel();
        let pipes: [Option<Box<dyn Read + Send>>; 2] = [
            child.stdout.take().map(|pipe| Box::new(pipe) as _),
            child.stderr.take().map(|pipe| Box::new(pipe) as _),
        ];
        for (index, mut pipe) in pipes.into_iter().flatten().enumerate() {
            let sender = sender.clone();
            std::thread::spawn(move || -> io::Result<()> {
                let mut buffer = [0; 8192];
                loop {
                    let count = pipe.read(&mut buffer)?;
                    if count == 0 || sender.send((index, buffer[..count].to_vec())).is_err() {
                        return Ok(());
                    }
                }
            });
        }
        drop(sender);
        let (mut streams, mut heard, mut ended) = ([Vec::new(), Vec::new()], Instant::now(), None);
        // At a terminal, silence may be a prompt that the user has yet to answer.
        let patience = client.settings.timeout * if client.settings.interactive { 10 } else { 1 };
        loop {
            match chunks.recv_timeout(Duration::from_millis(100)) {
                Ok((index, chunk)) => {
                    streams[index].extend(chunk);
                    heard = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => break,
                // A helper that git started may outlive it, and hold the pipes open.
                Err(RecvTimeoutError::Timeout) if child.try_wait()?.is_some() => {
                    if ended.get_or_insert_with(Instant::now).elapsed() > Duration::from_secs(3) {
                        break;
                    }
                }
                Err(_) if heard.elapsed() < patience && client.checkpoint().is_ok() => {}
                Err(_) => {
                    child.kill()?;
                    child.wait()?;
                    client.checkpoint()?;
                    return Err(stalled(address, patience));
                }
            }
        }
        let success = child.wait()?.success();
        client.checkpoint()?;
        let [stdout, stderr] = streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Output {
            success,
            stdout,
            stderr,
        })
    }
}

pub(super) fn stalled(address: &Address, patience: Duration) -> Error {
    Error::new(
        Code::Network,
        format!("{address} was silent for {} s", patience.as_secs()),
    )
    .hint("try again later, or raise SKILLPKG_TIMEOUT")
}

impl Output {
    pub(crate) fn mentions(&self, phrases: &[&str]) -> bool {
        let text = format!("{}{}", self.stdout, self.stderr).to_lowercase();
        phrases.iter().any(|phrase| text.contains(phrase))
    }

    /// Git's reason for failing, with the cure where it is a known one.
    pub(crate) fn error(&self, address: &Address) -> Error {
        const PROGRESS: [&str; 6] = [
            "objects:",
            "deltas:",
            "Total ",
            "Delta compression",
            "hint:",
            "Done",
        ];
        let rejections = self.stdout.lines().filter(|line| line.starts_with('!'));
        let lines = self
            .stderr
            .split(['\n', '\r'])
            .chain(rejections)
            .map(str::trim);
        let lines = lines.filter(|line| !matches!(*line, "" | "remote:"));
        let lines = lines.filter(|line| !PROGRESS.iter().any(|word| line.contains(word)));
        let reason: String = lines.take(12).map(|line| format!("\n  {line}")).collect();
        let (code, what, hint) = if self.mentions(&["certificate", "host key verification"]) {
            (
                Code::Certificate,
                "has a certificate or host key that is not trusted",
                "name your company's CA with `git config --global http.sslCAInfo FILE`; \
                 for ssh, add the host to known_hosts",
            )
        } else if self.mentions(&["protected branch", "hook declined", "remote rejected"]) {
            (
                Code::PushRejected,
                "refused the push",
                "if `skillpkg/*` is protected, publish from an account that may push to it",
            )
        } else if self.mentions(&[
            "authentication failed",
            "could not read username",
            "could not read password",
            "permission denied",
            "error: 401",
            "error: 403",
        ]) {
            (
                Code::Credentials,
                "did not accept your credentials",
                "set up a git credential helper or an ssh key, or bind a token to the host under \
                 [credentials] in your user manifest",
            )
        } else if self.mentions(&["couldn't find remote ref", "not our ref", "unadvertised"]) {
            (
                Code::NotFound,
                "does not have what was asked for",
                "check the branch, tag or commit",
            )
        } else {
            (
                Code::Network,
                "cannot be reached",
                "check the address and the network",
            )
        };
        Error::new(code, format!("{address} {what}{reason}")).hint(hint)
    }
}
