//! How close a word of a skill is to a word of the query.

use super::words::{is_filler, is_unspaced, stem};

/// Each has what a match of its kind is worth. A whole word in a description is worth more than a
/// part of one in a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    /// "word" in "password".
    Inside = 1,
    /// "word" in "wordpress".
    Start = 2,
    /// A mistake that could as well be another word: "wird" for "word".
    UnlikelyTypo = 5,
    /// "pfd" for "pdf", or "spreadsheat" for "spreadsheet".
    Typo = 14,
    /// "merge" for "merging".
    Form = 18,
    Same = 20,
}

impl Closeness {
    pub(super) fn is_typo(self) -> bool {
        matches!(self, Self::Typo | Self::UnlikelyTypo)
    }

    pub(super) fn is_whole_word(self) -> bool {
        self >= Self::Typo
    }

    /// Whether it shows that the term is spelled as it was meant.
    pub(super) fn rules_out_typos(self) -> bool {
        matches!(self, Self::Start | Self::Form | Self::Same)
    }
}

/// One word of a query.
pub(super) struct Term {
    text: String,
    stem: String,
    /// Shorter terms are inside too many words.
    may_be_inside: bool,
    /// A shorter stem is one mistake away from too many others.
    has_long_stem: bool,
}

impl Term {
    pub(super) fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            stem: stem(text).to_owned(),
            may_be_inside: text.chars().count() >= 3 || text.starts_with(is_unspaced),
            has_long_stem: stem(text).chars().count() >= 5,
        }
    }

    /// Every word that has a [`Term::closeness`] has this in it.
    pub(super) fn stem(&self) -> &str {
        &self.stem
    }

    pub(super) fn closeness(&self, word: &str) -> Option<Closeness> {
        if word == self.text {
            Some(Closeness::Same)
        } else if word.starts_with(&self.stem) && stem(word) == self.stem && !is_filler(word) {
            Some(Closeness::Form)
        } else if word.starts_with(&self.text) {
            Some(Closeness::Start)
        } else if self.may_be_inside && word.contains(&self.text) {
            Some(Closeness::Inside)
        } else {
            None
        }
    }

    /// A word of one or two letters, or one with a digit, is taken as it is typed.
    pub(super) fn may_be_typo(&self) -> bool {
        self.text.chars().count() >= 3 && !self.text.contains(char::is_numeric)
    }

    /// How likely the term is to be a mistake for `word`, or for a form of it.
    pub(super) fn as_typo_of(&self, word: &str) -> Option<Closeness> {
        let has_same_start = self.text.chars().next() == word.chars().next();
        let has_same_end = self.text.chars().next_back() == word.chars().next_back();
        if !has_same_start && !has_same_end || is_filler(word) {
            return None;
        }
        let of_word = typo(&self.text, word);
        if has_same_start && self.has_long_stem {
            return of_word.max(typo(&self.stem, stem(word)));
        }
        of_word
    }
}

/// A mistake is a letter that is wrong, missing, extra, or swapped with the next.
///
/// | `typed` has | one mistake | two |
/// |---|---|---|
/// | up to 4 letters | likely if it is a swap | |
/// | 5 to 8 | likely | |
/// | more | likely | unlikely |
fn typo(typed: &str, word: &str) -> Option<Closeness> {
    let length = typed.chars().count();
    let allowed = if length > 8 { 2 } else { 1 };
    // These are far quicker to rule out. A mistake takes away one letter and adds one at most.
    if length.abs_diff(word.chars().count()) > allowed
        || (letter_bits(typed) ^ letter_bits(word)).count_ones() as usize > 2 * allowed
    {
        return None;
    }
    let mistakes = strsim::osa_distance(typed, word);
    if mistakes > allowed {
        None
    } else if mistakes < 2 && (length > 4 || sorted(typed) == sorted(word)) {
        Some(Closeness::Typo)
    } else {
        Some(Closeness::UnlikelyTypo)
    }
}

/// A bit for each letter that it has. Outside English, some letters share a bit.
fn letter_bits(word: &str) -> u32 {
    word.chars()
        .fold(0, |bits, c| bits | 1 << (u32::from(c) % 32))
}

fn sorted(word: &str) -> Vec<char> {
    let mut letters: Vec<char> = word.chars().collect();
    letters.sort_unstable();
    letters
}
