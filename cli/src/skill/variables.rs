//! The environment variables that a skill's files use.

use std::collections::{BTreeMap, BTreeSet};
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
const AMBIENT: [&str; 22] = [
    "ARGUMENTS",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_SESSION_ID",
    "CLAUDE_SKILL_DIR",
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
    AMBIENT.contains(&name) || name.starts_with("BASH_")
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

/// The variables that a text gives a value of its own. `A=$A` only passes one on.
pub(super) fn set_in(text: &str) -> BTreeSet<&str> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut names = BTreeSet::new();
    for command in text.split(['\n', ';']).filter(|it| it.contains('=')) {
        let last_use: BTreeMap<String, usize> = mentions(command.as_bytes())
            .map(|mention| (mention.name, mention.offset))
            .collect();
        for (at, _) in command.match_indices('=') {
            let start = command[..at].trim_end_matches(is_in_word).len();
            let name = &command[start..at];
            if is_variable_name(name) && last_use.get(name).is_none_or(|used| *used < at) {
                names.insert(name);
            }
        }
    }
    names
}

/// What stands before each `=` of a text. It is spelled backwards, so that a name is also found at
/// the end of a longer one, as in `-DNAME=1`. That is too loose for a reviewer, who gets [`set_in`].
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_set_only_by_its_whole_name_and_a_value_of_its_own() {
        let script = "GH_TOKEN=$GH_TOKEN gh x\nMY_API_KEY=1\nCOUNT=0; echo $COUNT\nx_KEY=2";
        assert_eq!(Vec::from_iter(set_in(script)), ["COUNT", "MY_API_KEY"]);
    }

    #[test]
    fn an_agents_credentials_are_not_provided() {
        assert!(is_provided("CLAUDE_SKILL_DIR"));
        assert!(!is_provided("CLAUDE_CODE_OAUTH_TOKEN"));
    }
}
