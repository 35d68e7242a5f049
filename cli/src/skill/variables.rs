//! The environment variables that a skill's files use.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// A variable as a shell, PowerShell, Python, Node, Ruby or Go reads it.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let starts = [
        r"\$\{?",
        r"\$env:",
        r"process\.env\.",
        r#"(?:environ|\.env|\bENV)(?:\.get\(|\[)["']"#,
        r#"[gG]etenv\(["']"#,
    ];
    let pattern = format!("(?:{})([A-Z][A-Z0-9_]{{2,}})(:[-=?])?", starts.join("|"));
    Regex::new(&pattern).expect("the pattern is a constant")
});

/// Variables that every shell or agent provides.
const AMBIENT: [&str; 16] = [
    "ARGUMENTS",
    "EUID",
    "HOME",
    "IFS",
    "LANG",
    "LINENO",
    "OSTYPE",
    "PATH",
    "PIPESTATUS",
    "PWD",
    "RANDOM",
    "SHELL",
    "SKILL_DIR",
    "TMPDIR",
    "UID",
    "USER",
];

pub(super) fn is_provided(name: &str) -> bool {
    AMBIENT.contains(&name) || name.starts_with("CLAUDE_") || name.starts_with("BASH_")
}

pub(super) struct Mention {
    pub name: String,
    pub offset: usize,
    /// Whether it is written as a shell reads it, which may also be a variable of the file's own.
    pub has_dollar: bool,
    /// As in `${NAME:-x}`, which expects it from outside.
    pub has_default: bool,
}

pub(super) fn mentions(file: &[u8]) -> impl Iterator<Item = Mention> {
    VARIABLE.captures_iter(file).map(|found| Mention {
        name: String::from_utf8_lossy(&found[1]).into(),
        offset: found.get_match().start(),
        has_dollar: found[0].starts_with(b"$") && !found[0].starts_with(b"$env:"),
        has_default: found.get(2).is_some(),
    })
}

/// What stands before each `=` of a text. It is spelled backwards, so that a name is also found at
/// the end of a longer one, as in `-DNAME=1`.
pub(super) struct Assignments(BTreeSet<String>);

impl Assignments {
    pub(super) fn in_text(text: &str) -> Self {
        let name_before = |(at, _): (usize, &str)| {
            let backwards = text[..at].chars().rev();
            backwards.take_while(|c| is_in_variable(*c)).collect()
        };
        Self(text.match_indices('=').map(name_before).collect())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        let backwards: String = name.chars().rev().collect();
        let next = self.0.range(backwards.clone()..).next();
        next.is_some_and(|next| next.starts_with(&backwards))
    }
}

fn is_in_variable(c: char) -> bool {
    matches!(c, 'A'..='Z' | '0'..='9' | '_')
}

pub(super) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(is_in_variable)
}
