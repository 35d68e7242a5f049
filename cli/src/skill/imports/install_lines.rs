//! Reading `pip install …` and its like, in a skill's text and in the strings of its scripts.

use std::sync::LazyLock;

use regex::Regex;

use super::Ecosystem;

/// An install command and its arguments, up to whatever ends a command or a piece of code.
static INSTALL: LazyLock<Regex> = LazyLock::new(|| {
    let python = r"pip3? install|uv add|poetry add";
    let node = r"npm (?:install|i|add)|(?:pnpm|yarn|bun) add";
    let pattern = format!(r"(?-u:\b)(?:({python})|({node})|(uv run|uvx)) +([^`#|&;()\\]*)");
    Regex::new(&pattern).expect("the pattern is a constant")
});

/// After one of these, a package's name does not mean the package of the user's own index.
const OTHER_SOURCES: &str =
    "-i --index --index-url --extra-index-url --default-index -f --find-links --registry";

/// Options that take no value. The word after any other is not a package.
const FLAGS: &str = "-D -E -S -U -g -q -qq -v -y --break-system-packages --dev --force \
    --force-reinstall --global --no-cache-dir --no-deps --no-save --pre --quiet --save --save-dev \
    --save-exact --silent --system --upgrade --user";

/// Where one of these stands, the command has ended and the sentence goes on.
const PROSE: &str = "a and are as before command did does error errors failed failing fails \
    failure first for from if in into is it on or succeeded that the then timed to via was when \
    will with";

/// A command that follows one of these is one not to run.
const WARNINGS: [&str; 9] = [
    "avoid",
    "do not run",
    "do not use",
    "don't run",
    "don't use",
    "instead of",
    "never",
    "not `",
    "wrong",
];

/// What may stand before `pip install` where a command starts.
const LAUNCHERS: [&str; 9] = ["$", "!", "%", "-m", "py", "python", "python3", "sudo", "uv"];

/// What may be a requirement.
pub(super) struct Candidate {
    pub ecosystem: Ecosystem,
    pub requirement: String,
    pub line: usize,
    /// Whether it is surely meant as one, and is not just a word of a sentence.
    pub is_certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TextKind {
    Markdown,
    Script,
}

/// The option that starts a line or a word, if it names another index.
pub(super) fn names_other_source(text: &str) -> bool {
    is_among(
        text.split([' ', '=']).next().unwrap_or_default(),
        OTHER_SOURCES,
    )
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(super) fn candidates(text: &str, kind: TextKind) -> Vec<Candidate> {
    let mut found = Vec::new();
    let mut is_fenced = false;
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        is_fenced ^= line.trim_start().starts_with("```");
        // This is far quicker than the pattern, which few lines match.
        if !["pip", "uv", "npm", " add"]
            .iter()
            .any(|word| line.contains(word))
        {
            continue;
        }
        let mut line = line.to_owned();
        while line.ends_with(" \\")
            && let Some((next, _)) = lines.next()
        {
            line.pop();
            line += next;
        }
        let mut end_of_last = 0;
        for command in INSTALL.captures_iter(&line) {
            let whole = command.get_match();
            let before = &line[end_of_last..whole.start()];
            end_of_last = whole.end();
            let words: Vec<&str> = command[4].split_whitespace().collect();
            if rules_out(before) || words.iter().any(|word| names_other_source(word)) {
                continue;
            }
            let (ecosystem, packages) = if command.get(1).is_some() {
                (Ecosystem::Python, installed_by(&words))
            } else if command.get(2).is_some() {
                (Ecosystem::Node, installed_by(&words))
            } else {
                (Ecosystem::Python, run_with(&words))
            };
            let is_code = kind == TextKind::Script || is_fenced || before.contains('`');
            let is_certain = is_code && starts_command(before);
            found.extend(packages.into_iter().map(|package| Candidate {
                ecosystem,
                requirement: package.to_owned(),
                line: number,
                is_certain,
            }));
        }
    }
    found
}

/// Whether the text before a command warns against it, or gives it another index.
fn rules_out(before: &str) -> bool {
    let before = before.to_lowercase().replace('*', "");
    let sets_index = |word: &str| {
        let (variable, _) = word.split_once('=').unwrap_or_default();
        ["index", "registry", "find_links"]
            .iter()
            .any(|it| variable.contains(it))
    };
    // "Whenever" has "never" in it.
    let starts_a_word = |warning: &&str| {
        let mut found = before.match_indices(*warning);
        found.any(|(at, _)| !before[..at].ends_with(|c: char| c.is_ascii_alphabetic()))
    };
    before.split_whitespace().any(sets_index) || WARNINGS.iter().any(starts_a_word)
}

/// Whether what follows `before` is a command, and not the middle of a sentence.
fn starts_command(before: &str) -> bool {
    let since_mark = before.rsplit(['`', '"', '\'', ':', '&', ';']).next();
    let mut words = since_mark.unwrap_or_default().split_whitespace();
    words.all(|word| LAUNCHERS.contains(&word))
}

/// The packages among the arguments of an install command, which may stand in a sentence or in a
/// string of a script.
fn installed_by<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut packages = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word.starts_with('-') {
            if !is_among(word, FLAGS) && !word.contains('=') {
                words.next();
            }
            continue;
        }
        let is_quoted = word.starts_with(['"', '\'']);
        let package = word.trim_start_matches(['"', '\'']);
        let package = package.split(['"', '\'']).next().unwrap_or_default();
        let package = package.trim_end_matches(['.', ',', ':']);
        if is_among(package, PROSE) {
            break;
        }
        packages.push(package);
        if !is_quoted && package != *word {
            break;
        }
    }
    packages
}

/// The packages that the arguments of `uv run` add with `--with`.
fn run_with<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut packages = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let value = match *word {
            "--with" => words.get(index + 1).copied(),
            _ => word.strip_prefix("--with="),
        };
        let value = value.unwrap_or_default().trim_matches(['"', '\'']);
        if value.contains(['[', '<', '>', '=']) {
            packages.push(value);
        } else {
            packages.extend(value.split(','));
        }
    }
    packages
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_warning_counts_only_at_the_start_of_a_word() {
        assert!(super::rules_out("**Never** run `"));
        assert!(!super::rules_out("Whenever it is missing, run `"));
    }
}
