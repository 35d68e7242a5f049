//! Fetching. Wherever `git fetch` works, this must: gix takes the plain case because it is
//! faster, and the `git` program takes the rest and whatever else gix fails at than a stall.

use std::path::Path;
use std::time::Duration;

use super::gix_fetch::GixFetch;
use super::user_config::user_config;
use super::{Git, GitCause, Repo, branch_ref};
use crate::{Address, Client, ErrorKind, Result};

/// Keeps a command line within what every system allows.
const REFSPECS_PER_RUN: usize = if cfg!(windows) { 300 } else { 10_000 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Tip,
    Everything,
}

/// Fetches one branch, under its own name.
pub(crate) fn fetch_branch(
    client: &Client,
    address: &Address,
    into: &Path,
    branch: &str,
    depth: Depth,
) -> Result<()> {
    let name = branch_ref(branch);
    fetch(client, address, into, &[format!("+{name}:{name}")], depth)
}

/// Like [`fetch_branch`], but gives `false` if the server has no such branch.
pub(crate) fn fetch_branch_if_present(
    client: &Client,
    address: &Address,
    into: &Path,
    branch: &str,
    depth: Depth,
) -> Result<bool> {
    match fetch_branch(client, address, into, branch, depth) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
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
    if gix_can_fetch(client, address) {
        let _task = client.progress.start(&format!("Fetching {address}"), 0);
        client.progress.detail(&format!("fetching {address}"));
        let fetch = GixFetch {
            address: address.clone(),
            into: into.to_owned(),
            refspecs: refspecs.to_vec(),
            depth,
        };
        match fetch.run(client) {
            // Git would wait just as long.
            Err(error) if error.is_timeout() => return Err(error),
            Ok(found) if found >= refspecs.len() => return Ok(()),
            Ok(_) => client
                .progress
                .detail("trying git, because a ref is missing"),
            Err(error) => client
                .progress
                .detail(&format!("trying git, because: {error}")),
        }
        client.checkpoint()?;
    }
    // No bar is drawn here, where it would paint over a prompt of git's or ssh's.
    for refspecs in refspecs.chunks(REFSPECS_PER_RUN) {
        with_git(client, address, into, refspecs, depth)?;
    }
    Ok(())
}

/// Whether this is the plain case: HTTP, with no credentials and no settings of the user's.
fn gix_can_fetch(client: &Client, address: &Address) -> bool {
    let Some(url) = address.http_url() else {
        return false;
    };
    let anonymous = !address.has_login() && client.token_for(url).is_none();
    anonymous && !client.settings.always_git && !user_config().has_transport_settings
}

fn with_git(
    client: &Client,
    address: &Address,
    into: &Path,
    refspecs: &[String],
    mut depth: Depth,
) -> Result<()> {
    let mut retries = 0;
    loop {
        let mut options = vec![
            "fetch",
            "--progress",
            "--no-tags",
            "--no-recurse-submodules",
        ];
        if depth == Depth::Tip {
            options.push("--depth=1");
        }
        let Err(error) = Git::new(client, address, into).run(&options, refspecs) else {
            return Ok(());
        };
        match error.git_cause() {
            Some(GitCause::NoShallowFetch) if depth == Depth::Tip => depth = Depth::Everything,
            Some(GitCause::Temporary) if retries < client.retries() => {
                std::thread::sleep(Duration::from_millis(200 << retries));
                retries += 1;
            }
            _ => return Err(error),
        }
    }
}
