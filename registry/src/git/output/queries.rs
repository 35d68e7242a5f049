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

/// One line of git's configuration. Its key is in lower case, but for a subsection.
#[derive(PartialEq, Eq)]
pub(crate) struct Setting {
    pub scope: String,
    pub key: String,
    pub value: String,
}

impl Setting {
    pub(crate) fn is_in(&self, section: &str) -> bool {
        self.key.split('.').next() == Some(section)
    }
}

/// `<scope>\0<key>[\n<value>]\0` for each, from `git config --list --show-scope -z`. A key without
/// a value is true.
pub(crate) fn settings(stdout: &str) -> Vec<Setting> {
    let fields: Vec<&str> = stdout.split_terminator('\0').collect();
    let setting = |[scope, entry]: &[&str; 2]| {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        Setting {
            scope: (*scope).to_owned(),
            key: key.to_owned(),
            value: value.to_owned(),
        }
    };
    fields.as_chunks().0.iter().map(setting).collect()
}

/// `<id><tab><name>` for each ref, from `git ls-remote`. A line whose name ends in `^{}` has the
/// commit of the tag before it.
pub(crate) fn refs(stdout: &str) -> BTreeMap<&str, ObjectId> {
    let mut commits = BTreeMap::new();
    for (id, name) in stdout.lines().filter_map(|line| line.split_once('\t')) {
        if let Ok(id) = id.parse() {
            commits.insert(name.trim_end_matches("^{}"), id);
        }
    }
    commits
}
