//! Characters that an agent reads, and that a person cannot see.

use std::ops::Range;

/// Characters that a reader cannot see but a model can. Joiners, which emoji and many scripts
/// need, are not among them.
fn is_invisible(c: char) -> bool {
    let has_no_width = matches!(c, '\u{200b}' | '\u{2060}'..='\u{2065}' | '\u{feff}');
    let sets_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_tag_or_selector = matches!(c, '\u{e0000}'..='\u{e01ef}');
    has_no_width || sets_direction || is_tag_or_selector
}

/// Joiners, selectors, fillers and direction marks, which have no shape either.
fn is_formatting(c: char) -> bool {
    matches!(
        c,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'..='\u{1160}'
            | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200c}'..='\u{200f}'
            | '\u{206a}'..='\u{206f}'
            | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{ffa0}'
    )
}

/// Emoji use only the two selectors after these, and a row of the others can spell a message.
fn is_rare_selector(c: char) -> bool {
    ('\u{fe00}'..='\u{fe0d}').contains(&c)
}

fn has_no_shape(c: char) -> bool {
    let is_control = c.is_control() && c != '\n' && c != '\t';
    is_control || matches!(c, '\u{2028}' | '\u{2029}') || is_invisible(c) || is_formatting(c)
}

/// Where a text has characters that cannot be seen. One or two that only format an emoji or a
/// letter outside ASCII do not count.
pub(crate) fn invisible_runs(text: &str) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut end = 0;
    while let Some(at) = text[end..].find(has_no_shape) {
        let start = end + at;
        let length = text[start..].find(|c| !has_no_shape(c));
        end = length.map_or(text.len(), |length| start + length);
        let run = &text[start..end];
        let is_not_ascii = |c: char| !c.is_ascii();
        let formats_something = run.chars().count() <= 2
            && run
                .chars()
                .all(|c| is_formatting(c) && !is_rare_selector(c))
            && (text[..start].ends_with(is_not_ascii) || text[end..].starts_with(is_not_ascii));
        if !formats_something {
            runs.push(start..end);
        }
    }
    runs
}

/// The code points of invisible characters. Unicode's tags mirror ASCII, and are read as that.
pub(crate) fn spell_out(run: &str) -> String {
    let untag = |c: char| {
        let ascii = u8::try_from(u32::from(c).checked_sub(0xe0000)?).ok()?;
        (b' '..=b'~').contains(&ascii).then_some(char::from(ascii))
    };
    let characters: Vec<char> = run.chars().collect();
    let is_alike = |a: &char, b: &char| a == b || (untag(*a).is_some() && untag(*b).is_some());
    let mut parts = Vec::new();
    for group in characters.chunk_by(is_alike) {
        let tags: String = group.iter().filter_map(|c| untag(*c)).collect();
        let code = u32::from(group[0]);
        parts.push(match group.len() {
            _ if !tags.is_empty() => format!("invisible “{tags}”"),
            1 => format!("U+{code:04X}"),
            count => format!("U+{code:04X} ×{count}"),
        });
    }
    parts.join(" ")
}

/// One line, with an escape for each character that a reviewer could not see, or that a terminal
/// may have no picture for.
pub fn reveal(line: &str) -> String {
    if line.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return line.to_owned();
    }
    let mut shown = String::new();
    let mut runs = invisible_runs(line).into_iter().peekable();
    for (at, c) in line.char_indices() {
        runs.next_if(|run| run.end <= at);
        let is_in_run = runs.peek().is_some_and(|run| run.contains(&at));
        if c == '\r' || c == '\n' {
            shown.extend(c.escape_default());
        } else if is_in_run || is_unprintable(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Such as an unusual space, or a code point that has no character.
fn is_unprintable(c: char) -> bool {
    let is_part_of_a_letter = matches!(c, '\u{300}'..='\u{1dff}' | '\u{fe0f}' | '\u{200d}');
    !is_part_of_a_letter && c.escape_debug().to_string().starts_with("\\u")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reviewer_sees_each_character_that_has_no_shape() {
        for (line, expected) in [
            ("a\u{3164}b\u{115f}c\u{34f}", r"a\u{3164}b\u{115f}c\u{34f}"),
            ("é\u{fe0f}\u{200d}\u{fe0f}", r"é\u{fe0f}\u{200d}\u{fe0f}"),
            ("cr\rx\ny\u{e000}", r"cr\rx\ny\u{e000}"),
            (
                "❤\u{fe0f}\u{200d}🔥\te\u{301}",
                "❤\u{fe0f}\u{200d}🔥\te\u{301}",
            ),
        ] {
            assert_eq!(reveal(line), expected);
        }
    }

    #[test]
    fn invisible_characters_are_spelled_out_and_emoji_are_not() {
        for (text, expected) in [
            ("a\u{200b}\u{200b}\u{202e}b", "U+200B ×2 U+202E"),
            ("a\u{e0068}\u{e0069}", "invisible “hi”"),
            ("a\u{200d}b\u{1b}", "U+200D,U+001B"),
            ("😀\u{fe00}\u{fe01}😀\u{fe02}", "U+FE00 U+FE01,U+FE02"),
            ("❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3}\t\n", ""),
        ] {
            let runs = invisible_runs(text).into_iter();
            let spelled: Vec<_> = runs.map(|run| spell_out(&text[run])).collect();
            assert_eq!(spelled.join(","), expected);
        }
    }
}
