//! Fitting text into columns, by the width that it has on a terminal.

use dialoguer::console::measure_text_width;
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

/// Breaks each line of `text`, which may have colours, at spaces so that it fits into `width`. What
/// is moved down gets `indent` more spaces than its line starts with.
pub(crate) fn wrap(text: &str, width: usize, indent: usize) -> String {
    let lines = text.split('\n').map(|line| wrap_line(line, width, indent));
    Vec::from_iter(lines).join("\n")
}

fn wrap_line(line: &str, width: usize, indent: usize) -> String {
    let plain = anstream::adapter::strip_str(line).to_string();
    let indent = indent + plain.len() - plain.trim_start_matches(' ').len();
    let mut wrapped = String::new();
    let mut used = 0;
    for word in words(line) {
        let length = measure_text_width(word.trim_end_matches(' '));
        if used > indent && length > 0 && used + length > width {
            wrapped.truncate(wrapped.trim_end_matches(' ').len());
            wrapped += &format!("\n{:indent$}", "");
            used = indent;
        }
        wrapped += word;
        used += measure_text_width(word);
    }
    wrapped
}

/// Each has the space that follows it. A command in backticks is one word, so that it can be copied.
fn words(line: &str) -> Vec<&str> {
    let last_backtick = line.rfind('`');
    let mut words = Vec::new();
    let (mut start, mut is_quoted) = (0, false);
    for (at, c) in line.char_indices() {
        if c == '`' {
            is_quoted = !is_quoted && Some(at) != last_backtick;
        } else if c == ' ' && !is_quoted {
            words.push(&line[start..=at]);
            start = at + 1;
        }
    }
    words.push(&line[start..]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_broken_at_spaces_outside_backticks() {
        for (text, wrapped) in [
            ("fits in ten", "fits in ten"),
            ("one two three four", "one two\n  three\n  four"),
            ("run `skillpkg setup` now", "run\n  `skillpkg setup`\n  now"),
            ("a lone ` does not join", "a lone `\n  does not\n  join"),
            ("a\n  bbbb cccc dd", "a\n  bbbb cccc\n    dd"),
            ("周报周报 周报", "周报周报\n  周报"),
            ("\x1b[1mbold\x1b[0m  plain", "\x1b[1mbold\x1b[0m  plain"),
        ] {
            assert_eq!(wrap(text, 11, 2), wrapped);
        }
    }

    #[test]
    fn wide_characters_take_two_columns_and_accents_none() {
        assert_eq!(widest(["周报", "e\u{301}te\u{301}"]), 4);
        assert_eq!(pad("周报", 6), "周报  ");
        assert_eq!(brief("한국어 문서\n도구", 7), "한국어…");
        assert_eq!(brief("ﬁve  e\u{301}", 5), "ﬁve e\u{301}");
    }
}
