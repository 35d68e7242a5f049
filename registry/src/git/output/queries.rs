//! What git prints when it is asked about a checkout.

use std::collections::BTreeMap;

use gix::ObjectId;

/// The answer of `git rev-parse HEAD --show-prefix`.
pub(crate) struct Position {
    pub commit: String,
    /// The folder's path in the checkout, or `None` at its top.
    pub path: Option<String>,
}

/// Who git would name as a commit's author.
pub(crate) struct Identity {
    pub name: String,
    pub email: String,
}

/// `<commit>\n[<path>/]\n`, from `git rev-parse HEAD --show-prefix`.
pub(crate) fn position(stdout: &str) -> Position {
    let (commit, prefix) = stdout.split_once('\n').unwrap_or((stdout, ""));
    let path = match value(prefix).trim_end_matches('/') {
        "" => None,
        path => Some(path.to_owned()),
    };
    Position {
        commit: commit.to_owned(),
        path,
    }
}

/// `<value>\n`, from `git config <key>`.
pub(crate) fn value(stdout: &str) -> &str {
    stdout.trim_end_matches('\n')
}

pub(crate) struct CommittedFile {
    pub id: ObjectId,
    pub executable: bool,
}

/// `<mode> <kind> <id><tab><path>\0` for each file, from `git ls-tree -r -z`.
pub(crate) fn files(stdout: &str) -> BTreeMap<String, CommittedFile> {
    let file = |entry: &str| {
        let (fields, path) = entry.split_once('\t')?;
        let id = fields.rsplit(' ').next()?.parse().ok()?;
        let executable = fields.starts_with("100755 ");
        Some((path.to_owned(), CommittedFile { id, executable }))
    };
    stdout.split_terminator('\0').filter_map(file).collect()
}

/// Whether git refused a checkout because another user owns it (setup.c).
pub(crate) fn refuses_owner(stderr: &str) -> bool {
    stderr.lines().any(|line| {
        line.starts_with("fatal: detected dubious ownership in repository at '")
            || line.starts_with("fatal: unsafe repository ('")
    })
}

/// `<name> <<email>> <time> <zone>`, from `git var GIT_AUTHOR_IDENT`.
pub(crate) fn identity(stdout: &str) -> Option<Identity> {
    let (name, rest) = stdout.split_once(" <")?;
    let (email, _time) = rest.split_once('>')?;
    Some(Identity {
        name: name.to_owned(),
        email: email.to_owned(),
    })
}
