//! What the git checkout around a folder says about it. Without git or a checkout, nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;

use gix::ObjectId;
use gix::hash::Kind;
use skillpkg_index_format::Origin;

pub use super::line_endings::with_committed_line_endings;
use super::output::queries::{self, CommittedFile, Identity};
use super::program;
pub use super::tracked::{common_folder, kind_of, main_top, repository, top, tracked};
use crate::error::GitError;
use crate::{Address, Client, Result, Wait};

/// What git prints, or `None` if it is not installed or has no answer.
fn ask(client: &Client, folder: &Path, arguments: &[&str]) -> Result<Option<String>> {
    let mut git = program::command();
    // A checkout's configuration could name a monitor to run, or a server to get objects from.
    git.args(["-c", "core.fsmonitor=false", "-C"])
        .arg(folder)
        .args(arguments)
        .env("GIT_ALLOW_PROTOCOL", "");
    let Ok(child) = git.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() else {
        return Ok(None);
    };
    let output = client.wait_for("git", child, Wait::Answer)?;
    if output.status.success() {
        return Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()));
    }
    if queries::refuses_owner(&String::from_utf8_lossy(&output.stderr)) {
        let top = top(folder).unwrap_or(folder).to_owned();
        return Err(GitError::OtherOwner { top }.into());
    }
    Ok(None)
}

/// Fails if git will not use the checkout around `folder`, because another user owns it.
pub fn require_safe(client: &Client, folder: &Path) -> Result<()> {
    ask(client, folder, &["rev-parse", "--git-dir"]).map(drop)
}

/// Whether git looks for the hooks of the checkout around `folder` in a place of the user's choice.
pub fn has_hooks_path(client: &Client, folder: &Path) -> Result<bool> {
    Ok(ask(client, folder, &["config", "core.hooksPath"])?.is_some())
}

/// Whether git tracks the file `path` of the checkout at `top`, or would offer to.
pub fn would_commit(client: &Client, top: &Path, path: &str) -> Result<bool> {
    let list = [
        "ls-files",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
        path,
    ];
    Ok(ask(client, top, &list)?.is_some_and(|files| !files.is_empty()))
}

/// Whether `commit` is known not to be in the history of the checkout around `folder`. That of a
/// shallow clone is not known.
pub fn lacks_commit(client: &Client, folder: &Path, commit: &str) -> Result<bool> {
    if commit.parse::<ObjectId>().is_err() {
        return Ok(false);
    }
    let is_ancestor = ["merge-base", "--is-ancestor", commit, "HEAD"];
    if ask(client, folder, &is_ancestor)?.is_some() {
        return Ok(false);
    }
    let is_shallow = ask(client, folder, &["rev-parse", "--is-shallow-repository"])?;
    Ok(is_shallow.is_some_and(|answer| queries::value(&answer) == "false"))
}

/// What a revision of a checkout has at one path.
pub enum FileAt {
    NoSuchRevision,
    NoSuchFile,
    Text(String),
}

/// Reads the file `name` of `folder` as it was at `revision`, such as a branch or `HEAD~1`.
pub fn file_at(client: &Client, folder: &Path, revision: &str, name: &str) -> Result<FileAt> {
    if revision.starts_with('-') {
        return Ok(FileAt::NoSuchRevision);
    }
    let commit = format!("{revision}^{{commit}}");
    let Some(answer) = ask(client, folder, &["rev-parse", "--verify", &commit])? else {
        return Ok(FileAt::NoSuchRevision);
    };
    let commit = queries::value(&answer);
    let listed = ask(client, folder, &["ls-tree", commit, "--", name])?;
    if listed.is_some_and(|listing| listing.is_empty()) {
        return Ok(FileAt::NoSuchFile);
    }
    let object = format!("{commit}:./{name}");
    match ask(client, folder, &["cat-file", "blob", &object])? {
        Some(text) => Ok(FileAt::Text(text)),
        None => {
            let (name, revision) = (name.to_owned(), revision.to_owned());
            Err(GitError::NotInClone { name, revision }.into())
        }
    }
}

/// The id that git gives a file with these bytes, in a repository that uses SHA-1.
pub fn blob_id(bytes: &[u8]) -> String {
    // It fails only for bytes that were made to collide, whose id git would not compute either.
    let id = gix::objs::compute_hash(Kind::Sha1, gix::objs::Kind::Blob, bytes);
    id.unwrap_or(Kind::Sha1.null()).to_string()
}

/// A folder as the checkout's last commit has it.
pub struct Committed {
    /// The remote, the commit, and the folder's path. A remote that is a path on this machine is
    /// left out, because it means nothing to anyone else.
    pub origin: Origin,
    files: BTreeMap<String, CommittedFile>,
}

impl Committed {
    pub fn of(client: &Client, folder: &Path) -> Result<Option<Self>> {
        if top(folder).is_none() {
            return Ok(None);
        }
        let Some(answer) = ask(client, folder, &["rev-parse", "HEAD", "--show-prefix"])? else {
            return Ok(None);
        };
        let position = queries::position(&answer);
        let listing = ask(client, folder, &["ls-tree", "-r", "-z", &position.commit])?;
        let mut origin = Origin::default();
        origin.url = remote_url(client, folder)?;
        origin.commit = Some(position.commit);
        origin.path = position.path;
        let files = queries::files(&listing.unwrap_or_default());
        Ok(Some(Self { origin, files }))
    }

    /// Whether it has such a file at `path`.
    pub fn has(&self, path: &str, bytes: &[u8], executable: bool) -> bool {
        self.files.get(path).is_some_and(|file| {
            let id = gix::objs::compute_hash(file.id.kind(), gix::objs::Kind::Blob, bytes);
            id.is_ok_and(|id| id == file.id) && file.executable == executable
        })
    }

    /// The paths of its files that start with `prefix`.
    pub fn paths(&self, prefix: String) -> impl Iterator<Item = &String> {
        let onward = self.files.range(prefix.clone()..).map(|(path, _)| path);
        onward.take_while(move |path| path.starts_with(&prefix))
    }
}

fn remote_url(client: &Client, folder: &Path) -> Result<Option<String>> {
    let answer = ask(client, folder, &["config", "remote.origin.url"])?;
    match answer.map(|answer| Address::parse(queries::value(&answer), folder)) {
        Some(Ok(address)) if address.path().is_none() => Ok(Some(address.to_string())),
        _ => Ok(None),
    }
}

/// The user's name and address as git knows them, for the commits of a publish.
pub(crate) fn identity(client: &Client) -> Result<Option<Identity>> {
    let folder = &client.settings.working_dir;
    let answer = ask(client, folder, &["var", "GIT_AUTHOR_IDENT"])?;
    Ok(answer.as_deref().and_then(queries::identity))
}
