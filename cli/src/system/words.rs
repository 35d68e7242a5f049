//! Pieces of sentences, and comparing names.

use std::fmt::Display;

use skillpkg_index_format::Version;
pub(crate) use skillpkg_registry::platform::shell_word;
pub use skillpkg_registry::plural;

const MAX_LISTED: usize = 8;
const MAX_SUGGESTED: usize = 3;

/// The first few of `items`, and how many more there are.
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() <= MAX_LISTED {
        return items.join(", ");
    }
    let (first, rest) = items.split_at(MAX_LISTED);
    format!("{} and {} more", first.join(", "), rest.len())
}

/// Like [`some_of`], with each name in backticks.
pub(crate) fn some_names<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    some_of(names.into_iter().map(|name| format!("`{name}`")))
}

/// A copy's version, for a sentence.
pub fn version_label(version: Option<&Version>) -> String {
    version.map_or("no version".to_owned(), Version::to_string)
}

/// A name as it is compared, since `_` and `-` are the same in one. It need not be a valid name.
pub(crate) fn fold(name: &str) -> String {
    name.replace('_', "-")
}

/// Those of `known` that the user may have meant by `typed`, the closest first.
pub(crate) fn similar<S: AsRef<str>>(
    typed: &str,
    known: impl IntoIterator<Item = S>,
) -> Vec<String> {
    let typed = typed.to_lowercase();
    let max_distance = (typed.len() / 4).clamp(1, 3);
    let mut close = Vec::new();
    for name in known {
        let name = name.as_ref();
        let distance = strsim::osa_distance(&typed, name);
        if distance <= max_distance {
            close.push((distance, name.to_owned()));
        } else if typed.len() > 2 && name.contains(&typed) {
            close.push((max_distance + 1, name.to_owned()));
        }
    }
    close.sort();
    close.dedup();
    close
        .into_iter()
        .take(MAX_SUGGESTED)
        .map(|(_, name)| name)
        .collect()
}

/// Whether all of `text` matches `pattern`, in which `*` stands for any characters and `?` for one.
/// A settings file may have thousands of patterns, and compiling each would take too long.
pub(crate) fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Whether the pattern so far matches each start of the text, by that start's length.
    let mut matched = vec![false; text.len() + 1];
    matched[0] = true;
    for wanted in pattern.chars() {
        if wanted == '*' {
            let shortest = matched.iter().position(|it| *it).unwrap_or(matched.len());
            matched[shortest..].fill(true);
            continue;
        }
        for (at, found) in text.iter().enumerate().rev() {
            matched[at + 1] = matched[at] && (wanted == '?' || wanted == *found);
        }
        matched[0] = false;
        if !matched.contains(&true) {
            return false;
        }
    }
    matched[text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_whole_names() {
        for pattern in ["*", "pdf-é", "p*", "*-?", "p*f*é", "**pdf-é*"] {
            assert!(matches_wildcards(pattern, "pdf-é"), "{pattern}");
        }
        for pattern in ["", "pdf", "?", "df*", "*x*", "pdf-é?", "p.f-é"] {
            assert!(!matches_wildcards(pattern, "pdf-é"), "{pattern}");
        }
    }
}
