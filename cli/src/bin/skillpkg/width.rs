//! Fitting text into columns, by the width that it has on a terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The width of the widest of `texts`.
pub(crate) fn widest<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> usize {
    texts
        .into_iter()
        .map(|text| text.as_ref().width())
        .max()
        .unwrap_or(0)
}

/// `text`, followed by spaces up to `width`.
pub(crate) fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Text on one line. If it is wider than `width`, it is cut there and ends in `…`.
pub(crate) fn brief(text: &str, width: usize) -> String {
    let mut line = String::new();
    let mut used = 0;
    for c in text
        .split_whitespace()
        .flat_map(|word| word.chars().chain([' ']))
    {
        used += c.width().unwrap_or(0);
        if used > width && c != ' ' {
            return format!("{}…", line.trim_end());
        }
        line.push(c);
    }
    line.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_take_two_columns_and_accents_none() {
        assert_eq!(widest(["周报", "e\u{301}te\u{301}"]), 4);
        assert_eq!(pad("周报", 6), "周报  ");
        assert_eq!(brief("한국어 문서\n도구", 7), "한국어…");
        assert_eq!(brief("ﬁve  e\u{301}", 5), "ﬁve e\u{301}");
    }
}
