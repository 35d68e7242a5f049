//! Fetching. Wherever `git fetch` works, this must: gix takes the plain case because it is
//! faster, and the `git` program takes the rest and whatever gix fails at.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::OnceLock;

use gix::remote::fetch::{Shallow, Tags};
use gix::remote::{Direction, ref_map};

use super::{Git, Repo};
use crate::{Address, Client, Code, Error, Result};

/// Keeps a command line within what every system allows.
const REFSPECS_PER_RUN: usize = if cfg!(windows) { 300 } else { 10_000 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Tip,
    Everything,
}

pub(super) struct UserConfig {
    /// Whether it has transport settings, some of which gix would silently ignore.
    shapes_transport: bool,
    pub sets_ssh_command: bool,
}

pub(super) fn user_config() -> &'static UserConfig {
    static CONFIG: OnceLock<UserConfig> = OnceLock::new();
    CONFIG.get_or_init(|| {
        use gix::config::File;
        let (Ok(globals), Ok(variables)) =
            (File::from_globals(), File::from_environment_overrides())
        else {
            return UserConfig {
                shapes_transport: true,
                sets_ssh_command: true,
            };
        };
        let files = [globals, variables];
        let has = |section| {
            files
                .iter()
                .any(|file| file.sections_by_name(section).is_some())
        };
        UserConfig {
            shapes_transport: has("http") || has("url") || has("includeIf"),
            sets_ssh_command: files
                .iter()
                .any(|file| file.string("core.sshCommand").is_some()),
        }
    })
}

/// Fetches `refspecs` from `address` into the bare repository at `into`, making it if need be.
pub(crate) fn fetch(
    client: &Client,
    address: &Address,
    into: &Path,
    refspecs: &[String],
    depth: Depth,
) -> Result<()> {
    if address.path().is_none() {
        client.require_network(address)?;
    }
    Repo::create_if_missing(into)?;
    let anonymous = address
        .http_url()
        .is_some_and(|url| client.token_for(url).is_none());
    let plain = anonymous && !address.has_login() && !client.settings.always_git;
    if plain && !user_config().shapes_transport {
        let _task = client.progress.start(&format!("Fetching {address}"), 0);
        client.progress.detail(&format!("fetching {address}"));
        match with_gix(client, address, into, refspecs, depth) {
            Ok(()) => return Ok(()),
            Err(error) => client
                .progress
                .detail(&format!("trying git, because: {error}")),
        }
        client.checkpoint()?;
    }
    // No bar is drawn here, where it would paint over a prompt of git's or ssh's.
    for refspecs in refspecs.chunks(REFSPECS_PER_RUN) {
        let run = |depth| {
            let mut options = vec![
                "fetch",
                "--progress",
                "--no-tags",
                "--no-recurse-submodules",
            ];
            options.extend((depth == Depth::Tip).then_some("--depth=1"));
            Git::new(client, address, into).run(&options, refspecs)
        };
        let mut output = run(depth)?;
        if output.mentions(&["does not support shallow"]) {
            output = run(Depth::Everything)?;
        }
        for attempt in 0..3 {
            let passing = [
                "error: 429",
                "error: 408",
                "error: 50",
                "early eof",
                "rpc failed",
            ];
            if !output.success && output.mentions(&passing) {
                std::thread::sleep(std::time::Duration::from_millis(200 << attempt));
                output = run(depth)?;
            }
        }
        if !output.success {
            return Err(output.error(address));
        }
    }
    Ok(())
}

fn with_gix(
    client: &Client,
    address: &Address,
    into: &Path,
    refspecs: &[String],
    depth: Depth,
) -> Result<()> {
    crate::http::choose_cryptography();
    let repo = Repo::open(into)?;
    let remote = repo
        .gix
        .remote_at(address.to_string().as_str())?
        .with_refspecs(refspecs.iter().map(String::as_str), Direction::Fetch)?
        .with_fetch_tags(Tags::None);
    let timeout = client.settings.timeout;
    let outcome = remote
        .connect(Direction::Fetch)?
        .with_credentials(|_| Ok(None))
        .with_transport_options(transport_options(timeout))
        .prepare_fetch(gix::progress::Discard, ref_map::Options::default())?
        .with_shallow(match depth {
            Depth::Tip => Shallow::DepthAtRemote(NonZeroU32::MIN),
            Depth::Everything => Shallow::NoChange,
        })
        .receive(gix::progress::Discard, &client.settings.interrupted)?;
    match outcome.ref_map.mappings.len() < refspecs.len() {
        true => Err(Error::new(Code::NotFound, "a ref is missing")),
        false => Ok(()),
    }
}

fn transport_options(timeout: std::time::Duration) -> Box<dyn std::any::Any> {
    use gix::protocol::transport::client::blocking_io::http;
    let backend = http::reqwest::Options {
        configure_client: Some(Box::new(move |builder| Ok(builder.timeout(timeout)))),
        ..Default::default()
    };
    let backend = std::sync::Arc::new(std::sync::Mutex::new(backend));
    Box::new(http::Options {
        backend: Some(backend),
        ..Default::default()
    })
}
