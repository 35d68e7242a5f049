//! What the git checkout around a folder says about it. Without git or a checkout, nothing.

use std::path::Path;

use skillpkg_index_format::Origin;

use super::output::queries::{self, Identity};
use super::program;
use crate::Address;

fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = program::command();
    // A checkout's configuration could name a monitor to run.
    git.args(["-c", "core.fsmonitor=false", "-C"])
        .arg(folder)
        .args(arguments);
    let output = git.output().ok()?;
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The checkout's remote and commit, and the path of `folder` in it. A remote that is a path on
/// this machine is left out, because it means nothing to anyone else.
pub fn origin(folder: &Path) -> Option<Origin> {
    let position = queries::position(&ask(folder, &["rev-parse", "HEAD", "--show-prefix"])?);
    let mut origin = Origin::default();
    origin.url = remote_url(folder);
    origin.commit = Some(position.commit);
    origin.path = position.path;
    Some(origin)
}

fn remote_url(folder: &Path) -> Option<String> {
    let answer = ask(folder, &["config", "remote.origin.url"])?;
    let address = Address::parse(queries::value(&answer), folder).ok()?;
    if address.path().is_some() {
        return None;
    }
    Some(address.to_string())
}

/// The files under `folder` that git tracks, relative to it.
pub fn tracked(folder: &Path) -> Vec<String> {
    match ask(folder, &["ls-files", "-z"]) {
        Some(listing) => queries::paths(&listing),
        None => Vec::new(),
    }
}

/// The user's name and address as git knows them, for the commits of a publish.
pub(crate) fn identity() -> Option<Identity> {
    queries::identity(&ask(Path::new("."), &["var", "GIT_AUTHOR_IDENT"])?)
}
