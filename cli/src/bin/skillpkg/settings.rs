//! The flags and variables that all commands share, and the context that is made from them.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use skillpkg::{Client, Code, Context, Error, Machine, Manifest, Note, Result, Scope, ScopeKind};
use skillpkg_registry::{Aws, Settings};

use crate::commands::Command;
use crate::progress::Bars;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// Use your own skills, not the project's
    #[arg(short, long, global = true)]
    global: bool,
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Use this root in place of all others (repeatable, highest first)
    #[arg(long = "root", value_name = "DIR", global = true)]
    roots: Vec<String>,
    /// Use only what is cached
    #[arg(long, global = true)]
    offline: bool,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Print only data and errors
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Show requests, and the programs that are run
    #[arg(short, long, global = true)]
    verbose: bool,
    /// Ask nothing, and take all that is offered
    #[arg(short, long, global = true)]
    yes: bool,
}

/// What a command runs in.
pub(crate) struct Session<'a> {
    pub context: Context<'a>,
    /// Whether questions may be asked.
    pub interactive: bool,
    pub yes: bool,
}

impl Session<'_> {
    /// A path that the user typed.
    pub(crate) fn path(&self, typed: &str) -> PathBuf {
        self.context.machine.expand(typed, &self.context.machine.cwd)
    }
}

/// Runs `work`. A command that writes is let finish its step, and clean up, on Ctrl-C.
pub(crate) fn with_context<T>(
    global: &Global,
    command: Command,
    work: impl FnOnce(Command, Session) -> Result<T>,
) -> Result<T, (Vec<Note>, Error)> {
    let early = |error| (Vec::new(), error);
    let machine = machine(global).map_err(early)?;
    let interactive =
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !global.json;
    let settings = settings(global, &machine, interactive).map_err(early)?;
    for signal in [SIGINT, SIGTERM].into_iter().filter(|_| command.writes()) {
        // The first signal asks the run to stop, and a second ends it at once.
        signal_hook::flag::register_conditional_shutdown(signal, 130, settings.interrupted.clone())
            .and_then(|_| signal_hook::flag::register(signal, settings.interrupted.clone()))
            .map_err(|error| early(error.into()))?;
    }
    let client = Client::new(settings, Box::new(Bars::new(global.quiet, global.verbose)));
    let project = Scope::project(&machine, command.creates_manifest());
    if project.is_none() && !global.global {
        client.note(Note::plain(
            "there is no project in the home folder, so this is your user scope",
        ));
    }
    let scope = project.clone().filter(|_| !global.global).unwrap_or_else(|| Scope::user(&machine));
    let roots: Vec<PathBuf> =
        global.roots.iter().map(|root| machine.expand(root, &machine.cwd)).collect();
    let project = project.as_ref().map(|project| project.folder.as_path());
    let context =
        Context { machine: &machine, client: &client, scope: &scope, project, roots: &roots };
    work(command, Session { context, interactive: interactive && !global.yes, yes: global.yes })
        .map_err(|error| (client.take_notes(), error))
}

#[expect(clippy::disallowed_methods, reason = "this is where the environment is read")]
fn machine(global: &Global) -> Result<Machine> {
    let cwd = match &global.directory {
        None => std::env::current_dir()
            .map_err(|error| Error::from(error).context("the current folder"))?,
        Some(folder) => {
            fs_err::canonicalize(folder).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
                Error::new(Code::NotFound, format!("there is no folder {}", folder.display()))
                    .hint("check the path after `-C`")
            })?
        }
    };
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    Machine::new(cwd, std::env::vars_os().filter_map(text).collect())
}

fn settings(global: &Global, machine: &Machine, interactive: bool) -> Result<Settings> {
    let user = Manifest::load(&Scope::user(machine).manifest_path(), ScopeKind::User)?;
    let any = |names: &[&str]| names.iter().find_map(|name| machine.var(name)).map(str::to_owned);
    let is_on = |name| machine.var(name).is_some_and(|value| !["0", "false"].contains(&value));
    let seconds = machine
        .var("SKILLPKG_TIMEOUT")
        .unwrap_or("30")
        .parse::<u16>()
        .ok()
        .filter(|seconds| *seconds > 0);
    let seconds = seconds.ok_or_else(|| {
        Error::new(Code::Usage, "SKILLPKG_TIMEOUT is not a number of seconds")
            .hint("set it like 60")
    })?;
    let token =
        |(host, variable): (&String, &String)| Some((host.to_lowercase(), any(&[variable])?));
    Ok(Settings {
        data_dir: machine.data_dir.clone(),
        cache_dir: machine.cache_dir.clone(),
        offline: global.offline || is_on("SKILLPKG_OFFLINE"),
        interactive,
        always_git: user.always_use_git || is_on("SKILLPKG_ALWAYS_USE_GIT"),
        ssh_is_chosen: any(&["GIT_SSH_COMMAND", "GIT_SSH"]).is_some(),
        timeout: Duration::from_secs(seconds.into()),
        tokens: user.credentials.iter().filter_map(token).collect(),
        aws: Aws {
            key: any(&["AWS_ACCESS_KEY_ID"]),
            secret: any(&["AWS_SECRET_ACCESS_KEY"]),
            session_token: any(&["AWS_SESSION_TOKEN"]),
            region: any(&["AWS_REGION", "AWS_DEFAULT_REGION"]),
            endpoint: any(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]),
        },
        interrupted: Arc::new(AtomicBool::new(false)),
    })
}
