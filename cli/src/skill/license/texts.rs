//! Knowing a common licence by its text.
//!
//! A score of similarity will not do: the MIT licence with "not for commercial use" added is
//! 98% the same. So a file may leave out a little, such as an appendix, and may add nothing but a
//! title and copyright notices.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

/// How much of a licence a file must have. The Apache licence's appendix is a tenth of it.
const LEAST_PERCENT: usize = 85;

/// Each licence's id and text. They are picked while compiling, which leaves SPDX's 5 MB of other
/// texts out of the program.
const KNOWN: [(&str, &str); 14] = [
    with_text("0BSD"),
    with_text("AGPL-3.0-only"),
    with_text("Apache-2.0"),
    with_text("BSD-2-Clause"),
    with_text("BSD-3-Clause"),
    with_text("CC-BY-4.0"),
    with_text("CC-BY-SA-4.0"),
    with_text("CC0-1.0"),
    with_text("GPL-3.0-only"),
    with_text("ISC"),
    with_text("MIT"),
    with_text("MIT-0"),
    with_text("MPL-2.0"),
    with_text("Unlicense"),
];

const fn with_text(id: &str) -> (&'static str, &'static str) {
    let all = spdx::text::LICENSE_TEXTS;
    let mut index = 0;
    while !all[index].0.eq_ignore_ascii_case(id) {
        index += 1;
    }
    all[index]
}

/// Each word, and each two that follow one another.
type Pairs = HashSet<String>;

static REFERENCES: LazyLock<[(&str, Pairs); KNOWN.len()]> =
    LazyLock::new(|| KNOWN.map(|(id, text)| (id, pairs(&paragraphs(text).concat()))));

static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\W*(Copyright\s|(?i:copyright\s*(\(c\)|©|\d)|©|all rights reserved\W*$))")
        .expect("the pattern is a constant")
});

/// A notice with one of these words says more than who holds the copyright.
static TERMS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)\b(only|use|not?|non|\w*commercial|forbidden|prohibited|proprietary|confidential)\b",
    )
    .expect("the pattern is a constant")
});

/// The id of the licence that `text` is.
pub(super) fn identify(text: &str) -> Option<&'static str> {
    let found: Pairs = paragraphs(text).iter().flat_map(|it| pairs(it)).collect();
    let fitting = REFERENCES
        .iter()
        .filter(|(_, reference)| found.is_subset(reference));
    let (id, reference) = fitting.min_by_key(|(_, reference)| reference.len())?;
    if found.len() * 100 < reference.len() * LEAST_PERCENT {
        return None;
    }
    Some(id)
}

/// The words of each paragraph, without the title and the copyright notices.
fn paragraphs(text: &str) -> Vec<Vec<String>> {
    let mut paragraphs = Vec::new();
    let mut current = Vec::new();
    let mut has_started = false;
    for line in text.lines() {
        let words = words(line);
        let is_title = !has_started && words.iter().all(|word| is_title_word(word));
        let is_notice = NOTICE.is_match(line) && !TERMS.is_match(line);
        if is_title || is_notice || words.is_empty() {
            paragraphs.push(std::mem::take(&mut current));
        } else {
            has_started = true;
            current.extend(words);
        }
    }
    paragraphs.push(current);
    paragraphs
}

fn is_title_word(word: &str) -> bool {
    let words = [
        "the", "license", "licence", "version", "mit", "isc", "bsd", "clause", "apache",
    ];
    words.contains(&word)
}

/// Copies differ in how their clauses are numbered, in their links, and in one word for the holder.
fn words(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    for piece in line.split_whitespace().filter(|it| !it.contains("://")) {
        for word in piece.to_lowercase().split(|c: char| !c.is_alphabetic()) {
            match word {
                "" => {}
                "owner" => words.push("holder".to_owned()),
                _ => words.push(word.to_owned()),
            }
        }
    }
    words
}

fn pairs(words: &[String]) -> Pairs {
    let pairs = words.windows(2).map(|pair| pair.join(" "));
    pairs.chain(words.iter().cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_licence_is_known_however_it_is_wrapped_and_whoever_holds_it() {
        for (id, text) in KNOWN {
            assert_eq!(identify(text), Some(id));
            let saved = format!(
                "# License\n\n© Acme\n{}",
                text.replace(" the ", "\r\n  the ")
            );
            assert_eq!(identify(&saved), Some(id));
        }
    }

    #[test]
    fn a_copy_may_have_other_links_and_break_any_line() {
        let text = with_text("GPL-3.0-only")
            .1
            .replace("://www.gnu.org/", "://gnu.org/old/");
        let text = text.replace(" such as semiconductor", "\nsuch as semiconductor");
        assert_eq!(identify(&text), Some("GPL-3.0-only"));
        let text = with_text("BSD-2-Clause").1.replace("HOLDER OR", "OWNER OR");
        assert_eq!(identify(&text), Some("BSD-2-Clause"));
    }

    #[test]
    fn an_appendix_may_be_left_out() {
        let (terms, _) = with_text("Apache-2.0").1.split_once("APPENDIX").unwrap();
        assert_eq!(identify(terms), Some("Apache-2.0"));
    }

    #[test]
    fn a_licence_with_other_terms_is_not_that_licence() {
        for (_, text) in KNOWN {
            assert_eq!(identify(&format!("{text}\nNo selling.")), None);
            assert_eq!(identify(&format!("{text}\n\nUnsellable.")), None);
            assert_eq!(
                identify(&format!("Copyright Acme, staff only\n{text}")),
                None
            );
            assert_eq!(identify(&format!("Staff only\n{text}")), None);
            let half: String = text.chars().take(text.len() / 2).collect();
            assert_eq!(identify(&half), None);
        }
        assert_eq!(identify("MIT License"), None);
    }
}
