//! The flags and variables that all commands share, and the settings that are made from them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use skillpkg::ops::run::ShimCall;
use skillpkg::{Machine, Manifest, Result, TypedFlags};
use skillpkg_registry::platform::{Profile, RealPath};
use skillpkg_registry::{Aws, Interrupt, Settings};

use crate::errors::{ProgramError, StartError};
use crate::terminal::Output;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// Use your own skills, not the project's
    #[arg(short, long, global = true)]
    pub global: bool,
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Use only this folder of skills (repeatable; the first wins)
    #[arg(long = "root", value_name = "DIR", global = true)]
    pub roots: Vec<String>,
    /// Obey the [policy] in this file too (repeatable)
    #[arg(long = "policy", value_name = "FILE", global = true)]
    pub policies: Vec<String>,
    /// Use only what is cached
    #[arg(long, global = true)]
    offline: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Print only data and errors
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Show requests, the programs that are run, and long lists in full
    #[arg(short, long, global = true)]
    verbose: bool,
    /// Answer yes to every question, and take all that is offered
    #[arg(short, long, global = true)]
    pub yes: bool,
}

impl Global {
    pub(crate) fn output(&self) -> Output {
        Output {
            json: self.json,
            quiet: self.quiet,
            verbose: self.verbose,
        }
    }
}

#[expect(
    clippy::disallowed_methods,
    reason = "this is where the environment is read"
)]
pub(crate) fn machine(global: &Global) -> Result<Machine, StartError> {
    let cwd = match &global.directory {
        None => RealPath::of(&std::env::current_dir().map_err(StartError::UnusableCurrentFolder)?),
        Some(folder) => match RealPath::of_existing(folder) {
            Ok(found) if found.is_dir() => found,
            _ => return Err(StartError::NoSuchFolder(folder.clone())),
        },
    };
    let as_text = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    let profile = Profile::new(std::env::vars_os().filter_map(as_text));
    let machine = Machine::new(cwd, profile.ok_or(StartError::NoHome)?)
        .with_search_path(std::env::var_os("PATH"));
    Ok(machine.with_flags(TypedFlags {
        directory: global.directory.clone(),
        global: global.global,
        roots: global.roots.clone(),
        policies: global.policies.clone(),
    }))
}

/// `None` unless the program was started as `python`.
#[expect(
    clippy::disallowed_methods,
    reason = "a shim has to work where there is no home folder, and so no `Machine`"
)]
pub(crate) fn shim_call() -> Option<ShimCall> {
    ShimCall::of(std::env::args_os(), |name| std::env::var_os(name))
}

/// `user` is the user's manifest, for a command that may ask a server.
pub(crate) fn settings(
    global: &Global,
    machine: &Machine,
    user: Option<&Manifest>,
    interactive: bool,
) -> Result<Settings> {
    let any = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| machine.var(name))
            .map(str::to_owned)
    };
    let is_on = |name| {
        let value = machine.var(name).map(str::to_ascii_lowercase);
        value.is_some_and(|value| !["0", "false", "no", "off"].contains(&value.as_str()))
    };
    let token =
        |(host, variable): (&String, &String)| Some((host.to_lowercase(), any(&[variable])?));
    let credentials = user.iter().flat_map(|user| &user.credentials);
    Ok(Settings {
        data_dir: machine.data_dir.clone(),
        cache_dir: machine.cache_dir.clone(),
        working_dir: machine.cwd.to_path_buf(),
        offline: global.offline || is_on("SKILLPKG_OFFLINE"),
        interactive,
        always_git: user.is_some_and(|user| user.always_use_git)
            || is_on("SKILLPKG_ALWAYS_USE_GIT"),
        ssh_is_chosen: any(&["GIT_SSH_COMMAND", "GIT_SSH"]).is_some(),
        certificates_are_chosen: any(&["SSL_CERT_FILE", "SSL_CERT_DIR"]).is_some(),
        timeout: timeout(machine)?,
        tokens: credentials.filter_map(token).collect(),
        aws: Aws {
            key: any(&["AWS_ACCESS_KEY_ID"]),
            secret: any(&["AWS_SECRET_ACCESS_KEY"]),
            session_token: any(&["AWS_SESSION_TOKEN"]),
            region: any(&["AWS_REGION", "AWS_DEFAULT_REGION"]),
            endpoint: any(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]),
        },
        interrupt: Interrupt::default(),
    })
}

fn timeout(machine: &Machine) -> Result<Duration> {
    let Some(text) = machine.var("SKILLPKG_TIMEOUT") else {
        return Ok(DEFAULT_TIMEOUT);
    };
    match text.parse::<u16>() {
        Ok(seconds) if seconds > 0 => Ok(Duration::from_secs(seconds.into())),
        _ => Err(ProgramError::BadTimeout(text.to_owned()).into()),
    }
}
