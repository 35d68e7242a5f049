//! What git prints when it is asked about a checkout.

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

/// `<path>\0` for each file, from `git ls-files -z`.
pub(crate) fn paths(stdout: &str) -> Vec<String> {
    stdout.split_terminator('\0').map(str::to_owned).collect()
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
