//! Splitting text into words, and telling which are forms of one word.

use unicode_normalization::UnicodeNormalization;

/// English words that say nothing of what a sentence is about. They are sorted.
#[rustfmt::skip]
const FILLERS: [&str; 57] = [
    "a", "about", "an", "and", "any", "are", "as", "at", "be", "by", "can", "could", "do", "does",
    "for", "from", "get", "have", "help", "how", "i", "if", "in", "into", "is", "it", "its", "make",
    "me", "my", "need", "not", "of", "on", "or", "our", "please", "s", "should", "some",
    "something", "t", "that", "the", "there", "this", "to", "use", "using", "want", "we", "what",
    "when", "which", "with", "you", "your",
];

/// People ask with these, and the right skill may well use another.
const VERBS: [&str; 9] = [
    "add", "build", "create", "edit", "find", "fix", "generate", "work", "write",
];

/// Each ending, and how many letters must be left without it.
const ENDINGS: [(&str, usize); 14] = [
    ("ment", 4),
    ("ing", 3),
    ("ion", 4),
    ("at", 5),
    ("ed", 3),
    ("er", 4),
    ("ly", 4),
    ("or", 4),
    ("it", 5),
    ("e", 3),
    ("i", 3),
    ("s", 3),
    ("y", 3),
    ("z", 4),
];

pub(super) fn is_filler(word: &str) -> bool {
    FILLERS.binary_search(&word).is_ok()
}

/// Whether a query that has it is a sentence, and not only keywords.
pub(super) fn makes_a_sentence(word: &str) -> bool {
    is_filler(word) || VERBS.contains(&word)
}

/// Whether it is of a script that is written without spaces: Thai, Japanese or Chinese. Korean is
/// among them because it joins particles to its words.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{e00}'..='\u{e7f}'
            | '\u{2e80}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{20000}'..='\u{3ffff}'
    )
}

/// In lower case, without accents, and with full-width letters and ligatures as plain ones.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let plain: String = text.nfkd().filter(|c| !is_accent(c)).nfc().collect();
    plain.to_lowercase()
}

/// The words of a text, in their order.
pub(super) struct Words {
    /// In a script without spaces, any two characters in a row may be a word.
    pub single: Vec<String>,
    /// Words that are joined by `-`, `_` or `.`, written as one: `nodejs` for "Node.js".
    pub joined: Vec<String>,
}

pub(super) fn split(text: &str) -> Words {
    let text = fold(text);
    let mut words = Words {
        single: Vec::new(),
        joined: Vec::new(),
    };
    let mut rest = text.as_str();
    // Where the words start that are joined to the next one.
    let mut first_joined = 0;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        if rest.starts_with(is_unspaced) {
            let run = take(&mut rest, |c| c.is_alphanumeric() && is_unspaced(c));
            words.single.extend(pairs(run));
            first_joined = words.single.len();
            continue;
        }
        let word = match take(&mut rest, is_spaced_letter) {
            "c" if rest.starts_with("++") => "cpp",
            "c" if rest.starts_with('#') => "csharp",
            word => word,
        };
        words.single.push(word.to_owned());
        let after_mark = rest.strip_prefix(['-', '_', '.']);
        if !after_mark.is_some_and(|next| next.starts_with(is_spaced_letter)) {
            if words.single.len() - first_joined > 1 {
                words.joined.push(words.single[first_joined..].concat());
            }
            first_joined = words.single.len();
        }
    }
    words
}

fn is_spaced_letter(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c)
}

/// Takes the characters from the start of `text` that `is_wanted` accepts.
fn take<'a>(text: &mut &'a str, is_wanted: impl Fn(char) -> bool) -> &'a str {
    let end = text.find(|c| !is_wanted(c)).unwrap_or(text.len());
    let (taken, rest) = text.split_at(end);
    *text = rest;
    taken
}

fn pairs(run: &str) -> Vec<String> {
    let characters: Vec<char> = run.chars().collect();
    if characters.len() == 1 {
        return vec![run.to_owned()];
    }
    characters.windows(2).map(String::from_iter).collect()
}

/// The start that the forms of an English word share, which need not be a word: `migrat` for
/// "migrate", "migrating" and "migrations".
pub(super) fn stem(word: &str) -> &str {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word;
    }
    let mut stem = word;
    while let Some(shorter) = without_ending(stem) {
        stem = shorter;
    }
    stem
}

fn without_ending(word: &str) -> Option<&str> {
    for (ending, shortest) in ENDINGS {
        if word.len() >= shortest + ending.len() && word.ends_with(ending) {
            return Some(&word[..word.len() - ending.len()]);
        }
    }
    // "Planning" doubles the last letter of "plan".
    match word.as_bytes() {
        [_, _, .., a, b] if a == b => Some(&word[..word.len() - 1]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fillers_are_sorted() {
        assert!(FILLERS.is_sorted());
    }

    #[test]
    fn text_is_split_the_same_however_it_is_typed() {
        for (text, single, joined) in [
            ("“PDF”, (pdf)!", "pdf pdf", ""),
            ("ＰＤＦ Résumé", "pdf resume", ""),
            ("Node.js. E-mail_to", "node js e mail to", "nodejs emailto"),
            ("C++ and C#, abc#", "cpp and csharp abc", ""),
            ("把PDF转为图片。表", "把 pdf 转为 为图 图片 表", ""),
            ("a-表-b", "a 表 b", ""),
        ] {
            let words = split(text);
            assert_eq!(words.single.join(" "), single);
            assert_eq!(words.joined.join(" "), joined);
        }
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        let groups = [
            "merge merges merged merging",
            "migrate migration migrations migrating",
            "query queries querying",
            "plan plans planning planned planner",
            "analyze analyse analysis analyzer",
            "document documents documentation documenting",
            "secure security securely",
            "process processes processing",
            "form forms",
            "format formats formatting",
        ];
        let mut stems = Vec::new();
        for group in groups {
            let mut of_group: Vec<&str> = group.split(' ').map(stem).collect();
            of_group.dedup();
            assert_eq!(of_group.len(), 1, "{of_group:?}");
            assert!(!stems.contains(&of_group[0]), "{group}");
            stems.extend(of_group);
        }
    }
}
