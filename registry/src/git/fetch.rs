//! Fetching. Wherever `git fetch` works, this must. Gix takes the plain case, because it is faster.
//! The `git` program takes the rest, and takes over if gix fails for any reason but a time-out.

use std::path::Path;
use std::time::Duration;

use gix::ObjectId;

use super::connection::{RemoteRef, Wanted};
use super::gix_fetch::{GixFetch, supervise};
use super::output::queries;
use super::user_config::user_config;
use super::{Git, GitCause, Repo, branch_ref};
use crate::platform::REFSPECS_PER_RUN;
use crate::{Address, Client, ErrorKind, Result};

/// A larger object is fetched over a new connection. On a kept one, gix would hold on to the buffer
/// of its compressed bytes while it indexes the pack.
const KEPT_CONNECTION_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Tip,
    Everything,
}

/// When a commit's files are fetched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Files {
    Now,
    /// By their ids, if the server can leave them out.
    Later,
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

/// Fetches objects by their ids, into a new repository at `into`.
pub(crate) fn fetch_objects(
    client: &Client,
    address: &Address,
    into: &Path,
    ids: &[ObjectId],
    largest_size: u64,
) -> Result<()> {
    if let Some(first) = ids.first() {
        Repo::create_with(into, first.kind())?;
    }
    // The index has usually just been fetched. Its connection saves four round trips.
    if largest_size <= KEPT_CONNECTION_BYTES
        && let Some(mut connection) = client.idle_connections.take(address)
    {
        client.require_network(address)?;
        let wanted = Wanted {
            ids: ids.to_vec(),
            depth: Depth::Everything,
            files: Files::Now,
            into: into.to_owned(),
        };
        match supervise(client, address, move |meter, stop| {
            connection.fetch(&wanted, meter, stop)?;
            Ok(connection)
        }) {
            Ok(connection) => {
                client.idle_connections.keep(address, connection);
                return Ok(());
            }
            Err(error) if error.is_timeout() => return Err(error),
            Err(error) => {
                client.checkpoint()?;
                let why = format!("connecting again, because: {error}");
                client.progress.detail(&why);
            }
        }
    }
    let ids: Vec<String> = ids.iter().map(ToString::to_string).collect();
    fetch(client, address, into, &ids, Depth::Everything)
}

/// Fetches `refspecs` from `address` into the bare repository at `into`, making it if need be.
fn fetch(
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
    if gix_can_fetch(client, address)? {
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
    git_fetch(client, address, into, refspecs, depth, Files::Now)
}

/// Whether this is the plain case: HTTP, with no credentials and no settings of the user's.
pub(super) fn gix_can_fetch(client: &Client, address: &Address) -> Result<bool> {
    let Some(url) = address.http_url() else {
        return Ok(false);
    };
    let anonymous = !address.has_login() && client.token_for(url).is_none();
    Ok(anonymous && !client.settings.always_git && !user_config(client)?.has_transport_settings)
}

/// No bar is drawn here, where it would paint over a prompt of git's or ssh's.
///
/// | git fails | it runs again |
/// |---|---|
/// | because the server has the other hash, and our repository is still empty | with that hash |
/// | with a filter, for a reason that the filter may have | without the filter |
/// | because the server cannot leave out history | with all of it |
pub(super) fn git_fetch(
    client: &Client,
    address: &Address,
    into: &Path,
    refspecs: &[String],
    mut depth: Depth,
    mut files: Files,
) -> Result<()> {
    // Git cannot take a path for the remote that has the files.
    if address.path().is_some() {
        files = Files::Now;
    }
    let git = Git::new(client, address, into);
    for refspecs in refspecs.chunks(REFSPECS_PER_RUN) {
        while let Err(error) = with_retries(client, || git.run(&options(depth, files), refspecs)) {
            match error.git_cause() {
                Some(GitCause::OtherHash) => {
                    if !Repo::switch_to_sha256(into)? {
                        return Err(error);
                    }
                }
                // Not every server that refuses a filter says so. With one that only serves
                // files, git would ask for each missing object without end.
                Some(
                    GitCause::NoFilter
                    | GitCause::NoShallowFetch
                    | GitCause::Temporary
                    | GitCause::Unknown,
                ) if files == Files::Later => {
                    files = Files::Now;
                    // Git has recorded the filter, and would use it again.
                    Repo::forget_refs(into)?;
                }
                Some(GitCause::NoShallowFetch) if depth == Depth::Tip => depth = Depth::Everything,
                _ => return Err(error),
            }
        }
    }
    Ok(())
}

fn options(depth: Depth, files: Files) -> Vec<&'static str> {
    let mut options = vec![
        "fetch",
        "--progress",
        "--no-tags",
        "--no-recurse-submodules",
    ];
    if depth == Depth::Tip {
        options.push("--depth=1");
    }
    if files == Files::Later {
        options.push("--filter=blob:none");
    }
    options
}

fn with_retries(client: &Client, run: impl Fn() -> Result<String>) -> Result<String> {
    for retry in 0..client.retries() {
        match run() {
            Err(error) if error.git_cause() == Some(GitCause::Temporary) => {
                std::thread::sleep(Duration::from_millis(200 << retry));
            }
            other => return other,
        }
    }
    run()
}

/// The server's refs whose names end in `revision`, as git lists them.
pub(super) fn list_refs(
    client: &Client,
    address: &Address,
    revision: &str,
) -> Result<Vec<RemoteRef>> {
    // Unless it is told the kind, git has the server list every pull request too.
    let mut options = vec!["ls-remote"];
    if revision != "HEAD" && !revision.starts_with("refs/") {
        options.extend(["--heads", "--tags"]);
    }
    let patterns = [revision.to_owned(), format!("{revision}^{{}}")];
    let listed = ls_remote(client, address, &options, &patterns)?;
    let remote_ref = |(name, commit): (&str, _)| RemoteRef {
        name: name.to_owned(),
        id: commit,
        commit,
    };
    Ok(queries::refs(&listed).into_iter().map(remote_ref).collect())
}

pub(crate) fn has_branches(client: &Client, address: &Address) -> Result<bool> {
    let listed = ls_remote(client, address, &["ls-remote", "--heads"], &[])?;
    Ok(!queries::refs(&listed).is_empty())
}

fn ls_remote(
    client: &Client,
    address: &Address,
    options: &[&str],
    patterns: &[String],
) -> Result<String> {
    let scratch = client.cache().scratch()?;
    Repo::create_if_missing(scratch.path())?;
    let git = Git::new(client, address, scratch.path());
    with_retries(client, || git.run(options, patterns))
}
