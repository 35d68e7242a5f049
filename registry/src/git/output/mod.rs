//! The one place that reads what git printed. This file reads a failed `git fetch` or `git push`.
//!
//! That text also holds branch names, URLs and whatever the server chose to say, so no pattern
//! searches it for a word. Each matches from the start of a line, and names the file of git's
//! source that prints it. Git always runs with `LC_ALL=C`, so the wording is English.

pub(crate) mod queries;

/// Why git failed. Where its output shows several causes, the one listed first counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GitCause {
    /// The server's certificate or host key is not trusted.
    UntrustedServer,
    /// A branch has the name of a folder of branches that the push would make.
    BranchInTheWay,
    /// A hook, a rule or the server's disk refused the push. Trying again will not help.
    PushRefused,
    /// The server, or a proxy before it, takes no request of that size.
    TooLarge,
    /// Someone else pushed first.
    LostRace,
    /// Credentials were missing or not accepted.
    Credentials,
    /// The server does not have the branch, tag or object, or will not send it.
    MissingRef,
    /// The server cannot leave out history.
    NoShallowFetch,
    /// The server offers to leave out files, and then refuses to.
    NoFilter,
    /// The repository names its objects by another hash than ours does.
    OtherHash,
    /// The server cannot move several branches as one.
    NoAtomicPush,
    /// The server was busy, or the transfer broke off. Trying again may help.
    Temporary,
    /// A web server answered, but with a page or a file.
    NotGit,
    /// No repository answered at the address.
    Unreachable,
    /// None of the patterns matched.
    Unknown,
}

/// The cause of a failure. `stdout` matters only for `git push --porcelain`.
pub(crate) fn diagnose(stdout: &str, stderr: &str) -> GitCause {
    let rejections = stdout.lines().filter_map(push_rejection);
    let messages = lines(stderr).filter_map(cause_in);
    rejections
        .chain(messages)
        .min()
        .unwrap_or(GitCause::Unknown)
}

/// The lines that explain a failure to the user, without progress reports and git's own hints.
pub(crate) fn explanation(stdout: &str, stderr: &str) -> Vec<String> {
    let messages = lines(stderr).filter(|line| !is_noise(line));
    let rejections = stdout.lines().filter(|line| line.starts_with('!'));
    messages
        .chain(rejections)
        .map(|line| line.trim().to_owned())
        .collect()
}

/// `stderr` without the user's name in each address that git has quoted (prompt.c, credential.c).
pub(crate) fn without_user(stderr: &str, scheme: &str) -> String {
    let start = format!("'{scheme}://");
    let mut parts = stderr.split(&start);
    let mut cleaned = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let address = part.split('\'').next().unwrap_or_default();
        cleaned += &start;
        cleaned += &part[address.rfind('@').map_or(0, |at| at + 1)..];
    }
    cleaned
}

/// Progress reports and ssh's lines end with a carriage return, and the server's with padding.
fn lines(stderr: &str) -> impl Iterator<Item = &str> {
    stderr.split(['\n', '\r']).map(str::trim_end)
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

fn is_noise(line: &str) -> bool {
    const STARTS: &[&str] = &[
        "hint:",
        "Enumerating objects: ",
        "Counting objects: ",
        "Compressing objects: ",
        "Receiving objects: ",
        "Unpacking objects: ",
        "Writing objects: ",
        "Resolving deltas: ",
        "Delta compression using ",
        "Total ",
    ];
    let line = line.strip_prefix("remote:").unwrap_or(line).trim_start();
    line.is_empty() || starts_with_any(line, STARTS)
}

/// Messages that their first words identify.
const LINE_STARTS: &[(&str, GitCause)] = &[
    // remote-curl.c
    ("fatal: Authentication failed for '", GitCause::Credentials),
    ("fatal: rate limited by '", GitCause::Temporary),
    ("fatal: repository '", GitCause::Unreachable),
    (
        "fatal: dumb http transport does not support shallow ",
        GitCause::NoShallowFetch,
    ),
    (
        "fatal: unable to update url base from redirection:",
        GitCause::NotGit,
    ),
    // prompt.c
    (
        "fatal: could not read Username for '",
        GitCause::Credentials,
    ),
    (
        "fatal: could not read Password for '",
        GitCause::Credentials,
    ),
    // remote.c; older versions of git have the capital letter
    ("fatal: couldn't find remote ref ", GitCause::MissingRef),
    ("fatal: Couldn't find remote ref ", GitCause::MissingRef),
    // upload-pack.c, as the client relays it and as the server prints it
    (
        "fatal: remote error: upload-pack: not our ref ",
        GitCause::MissingRef,
    ),
    ("fatal: git upload-pack: not our ref ", GitCause::MissingRef),
    ("fatal: remote error: filter '", GitCause::NoFilter),
    ("fatal: filter '", GitCause::NoFilter),
    // fetch-pack.c
    ("fatal: mismatched algorithms: ", GitCause::OtherHash),
    (
        "fatal: Server does not support this repository's object format",
        GitCause::OtherHash,
    ),
    (
        "error: Server does not allow request for unadvertised object ",
        GitCause::MissingRef,
    ),
    (
        "fatal: Server does not support shallow ",
        GitCause::NoShallowFetch,
    ),
    // send-pack.c and transport-helper.c
    (
        "fatal: the receiving end does not support this repository's hash algorithm",
        GitCause::OtherHash,
    ),
    (
        "fatal: the receiving end does not support --atomic push",
        GitCause::NoAtomicPush,
    ),
    (
        "fatal: helper http does not support --atomic",
        GitCause::NoAtomicPush,
    ),
    (
        "fatal: helper https does not support --atomic",
        GitCause::NoAtomicPush,
    ),
    // builtin/index-pack.c
    ("fatal: early EOF", GitCause::Temporary),
    // connect.c
    ("fatal: unable to look up ", GitCause::Unreachable),
    ("fatal: unable to connect to ", GitCause::Unreachable),
    (
        "fatal: Could not read from remote repository.",
        GitCause::Unreachable,
    ),
    // OpenSSH, whose stderr is git's
    ("Host key verification failed.", GitCause::UntrustedServer),
    ("Authentication failed.", GitCause::Credentials),
];

fn cause_in(line: &str) -> Option<GitCause> {
    let known = LINE_STARTS
        .iter()
        .find(|(start, _)| line.starts_with(start));
    known
        .map(|(_, cause)| *cause)
        .or_else(|| unable_to_access(line))
        .or_else(|| not_git(line))
        .or_else(|| rpc_failed(line))
        .or_else(|| ssh_denied(line))
        .or_else(|| unwritable_ref(line))
}

/// `fatal: unable to access '<url>': <curl's message>` (remote-curl.c). A URL has no space.
fn unable_to_access(line: &str) -> Option<GitCause> {
    let (_url, message) = line
        .strip_prefix("fatal: unable to access '")?
        .split_once("': ")?;
    Some(curl_message(message).unwrap_or(GitCause::Unreachable))
}

/// `fatal: <url>/info/refs not valid: [<reason>; ]is this a git repository?` (remote-curl.c).
fn not_git(line: &str) -> Option<GitCause> {
    let (url, message) = line.strip_prefix("fatal: ")?.split_once(' ')?;
    if url.ends_with("info/refs") && message.starts_with("not valid: ") {
        return Some(GitCause::NotGit);
    }
    None
}

/// `error: RPC failed; [HTTP <status> ][curl <code> <curl's message>]` (remote-curl.c).
fn rpc_failed(line: &str) -> Option<GitCause> {
    let rest = line.strip_prefix("error: RPC failed; ")?;
    let cause = match rest.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["HTTP", status, ..] => http_status(status),
        ["curl", _code, message] => curl_message(message),
        _ => None,
    };
    Some(cause.unwrap_or(GitCause::Temporary))
}

/// One of curl's messages. Each TLS library has its own words for a bad certificate.
fn curl_message(message: &str) -> Option<GitCause> {
    const BAD_CERTIFICATE: &[&str] = &[
        // Any library
        "SSL peer certificate or SSH remote key was not OK",
        "SSL: certificate subject name ",
        "SSL: no alternative certificate subject name ",
        "Problem with the SSL CA cert",
        // OpenSSL
        "SSL certificate ",
        "error setting certificate ",
        // GnuTLS
        "server certificate ",
        "server verification failed: ",
    ];
    if let Some(status) = message.strip_prefix("The requested URL returned error: ") {
        return http_status(status.split(' ').next()?);
    }
    let untrusted = starts_with_any(message, BAD_CERTIFICATE) || schannel_distrusts(message);
    untrusted.then_some(GitCause::UntrustedServer)
}

/// `schannel: [next InitializeSecurityContext failed: ]<name> (<code>) - <text>`, from curl on
/// Windows. The text is in the user's language, so only the code is read.
fn schannel_distrusts(message: &str) -> bool {
    // Wrong name, untrusted root, unknown certificate, expired, and two failed revocation checks.
    const CODES: &[&str] = &[
        "0x80090322",
        "0x80090325",
        "0x80090327",
        "0x80090328",
        "0x80092012",
        "0x80092013",
    ];
    let code = message
        .strip_prefix("schannel: ")
        .and_then(|rest| rest.split_once(" ("));
    code.is_some_and(|(_name, code)| starts_with_any(code, CODES))
}

fn http_status(status: &str) -> Option<GitCause> {
    match status.parse::<u16>().ok()? {
        401 | 403 => Some(GitCause::Credentials),
        413 => Some(GitCause::TooLarge),
        408 | 429 | 500..=599 => Some(GitCause::Temporary),
        _ => None,
    }
}

/// `[<user>@<host>: ]Permission denied (<methods>).` (OpenSSH).
fn ssh_denied(line: &str) -> Option<GitCause> {
    let message = match line.split_once(": ") {
        Some((login, message)) if login.contains('@') && !login.contains(' ') => message,
        _ => line,
    };
    message
        .starts_with("Permission denied (")
        .then_some(GitCause::Credentials)
}

/// `remote: error: cannot lock ref '<ref>': <reason>` (refs/files-backend.c). The rejection that
/// follows is the same as for a lost race, so only this line shows that the fault will last.
fn unwritable_ref(line: &str) -> Option<GitCause> {
    const STARTS: &[&str] = &[
        "cannot lock ref '",
        "cannot update ref '",
        "cannot update the ref '",
    ];
    let message = line.strip_prefix("remote: error: ")?;
    let (_ref, reason) = message.split_once("': ")?;
    if !starts_with_any(message, STARTS) {
        None
    } else if is_name_conflict(reason) {
        Some(GitCause::BranchInTheWay)
    } else if reason.ends_with(": Permission denied") {
        Some(GitCause::PushRefused)
    } else {
        None
    }
}

/// `'<other ref>' exists; cannot create '<ref>'` (refs.c). A ref's name has no space.
fn is_name_conflict(reason: &str) -> bool {
    reason
        .split_once(' ')
        .is_some_and(|(_other, rest)| rest.starts_with("exists; cannot create '"))
}

/// `!<tab><from>:<to><tab>[<summary>] (<reason>)`, from `git push --porcelain` (transport.c).
///
/// | summary | reason | cause |
/// |---|---|---|
/// | either | the branch has moved, or is locked | `LostRace` |
/// | either | another branch of an atomic push failed | none; that branch's line has it |
/// | `remote rejected` | any other, such as a hook's | `PushRefused` |
fn push_rejection(line: &str) -> Option<GitCause> {
    const BRANCH_MOVED: &[&str] = &[
        "fetch first",
        "non-fast-forward",
        // builtin/receive-pack.c and refs.c
        "failed to update ref",
        "failed to update refs",
        "atomic transaction failed",
        "incorrect old value provided",
        "reference already exists",
    ];
    let (_refs, status) = line.strip_prefix("!\t")?.split_once('\t')?;
    let (summary, reason) = status.split_once(" (").unwrap_or((status, ""));
    let reason = reason.strip_suffix(')').unwrap_or(reason);
    // GitHub gives git's whole message as the reason.
    if let Some(message) = reason.strip_prefix("cannot lock ref '") {
        let conflict = message
            .split_once("': ")
            .is_some_and(|(_ref, why)| is_name_conflict(why));
        return Some(if conflict {
            GitCause::BranchInTheWay
        } else {
            GitCause::LostRace
        });
    }
    if BRANCH_MOVED.contains(&reason) {
        Some(GitCause::LostRace)
    } else if summary == "[remote rejected]" && reason != "atomic push failure" {
        Some(GitCause::PushRefused)
    } else {
        None
    }
}

#[cfg(test)]
mod tests;
