//! What the git checkout around a folder says about it. Without git or a checkout, nothing.

use std::path::Path;

use skillpkg_index_format::Origin;

use super::program;
use crate::Address;

fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = program::command();
    // A checkout's configuration could name a monitor to run.
    git.args(["-c", "core.fsmonitor=false", "-C"])
        .arg(folder)
        .args(arguments);
    let output = git.output().ok().filter(|output| output.status.success())?;
    Some(
        String::from_utf8_lossy(&output.stdout)
            .trim_end_matches('\n')
            .to_owned(),
    )
}

/// The checkout's remote and commit, and the path of `folder` in it. A remote that is a path on
/// this machine is left out, because it means nothing to anyone else.
pub fn origin(folder: &Path) -> Option<Origin> {
    let answer = ask(folder, &["rev-parse", "HEAD", "--show-prefix"])?;
    let (commit, prefix) = answer.split_once('\n').unwrap_or((&answer, ""));
    let remote = ask(folder, &["config", "remote.origin.url"]);
    let remote = remote.and_then(|url| Address::parse(&url, folder).ok());
    let mut origin = Origin::default();
    origin.url = remote
        .filter(|url| url.path().is_none())
        .map(|url| url.to_string());
    origin.commit = Some(commit.to_owned());
    origin.path = Some(prefix.trim_end_matches('/').to_owned()).filter(|path| !path.is_empty());
    Some(origin)
}

/// The files under `folder` that git tracks, relative to it.
pub fn tracked(folder: &Path) -> Vec<String> {
    let listing = ask(folder, &["ls-files", "-z"]).unwrap_or_default();
    listing.split_terminator('\0').map(str::to_owned).collect()
}

/// The user's name and address as git knows them, for the commits of a publish.
pub(crate) fn identity() -> Option<(String, String)> {
    let line = ask(Path::new("."), &["var", "GIT_AUTHOR_IDENT"])?;
    let (name, rest) = line.split_once(" <")?;
    Some((name.to_owned(), rest.split_once('>')?.0.to_owned()))
}
