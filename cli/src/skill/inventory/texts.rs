//! A skill's files as text for a person to read.

use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_registry::text::{decode, is_utf16};

use crate::skill::compare::merge::is_binary;
use crate::skill::invisible::invisible_runs;

/// A larger file is not read. A line, or a run of invisible characters, takes far more room on a
/// page than in a file.
const SHOWN_BYTES: usize = 4 << 20;
const SHOWN_LINES: usize = 100_000;

pub(crate) fn text_limit() -> String {
    format!("{} MiB or {SHOWN_LINES} lines", SHOWN_BYTES >> 20)
}

pub(crate) fn is_too_large(text: &str) -> bool {
    text.len() > SHOWN_BYTES || text.lines().count() + invisible_runs(text).len() > SHOWN_LINES
}

pub(crate) enum Content {
    Text(Text),
    Binary,
    TooLarge,
}

pub(crate) struct Text {
    /// With LF line ends.
    pub text: String,
    pub is_utf16: bool,
    /// Whether some bytes were not valid, and became U+FFFD.
    pub has_errors: bool,
}

impl Content {
    /// A NUL does not make a file binary if its name or its other bytes say that it is text.
    pub(super) fn of(bytes: &[u8], is_named_as_text: bool) -> Self {
        let is_utf16 = is_utf16(bytes);
        if is_binary(bytes) && !is_utf16 && !is_named_as_text && str::from_utf8(bytes).is_err() {
            return Self::Binary;
        }
        if bytes.len() > SHOWN_BYTES {
            return Self::TooLarge;
        }
        let decoded = decode(bytes);
        // Among other line ends, a bare CR is a way to hide text, so it stays to be seen.
        let line_end = if decoded.text.contains('\n') {
            "\r\n"
        } else {
            "\r"
        };
        let text = decoded.text.replace(line_end, "\n");
        if is_too_large(&text) {
            return Self::TooLarge;
        }
        Self::Text(Text {
            text,
            is_utf16,
            has_errors: decoded.has_errors,
        })
    }
}

/// A Markdown file up to the end of its frontmatter, and the rest.
pub(crate) fn split_frontmatter(markdown: &str) -> (&str, &str) {
    let end = Frontmatter::parse(markdown.as_bytes()).map_or(0, |head| head.body_offset);
    markdown.split_at_checked(end).unwrap_or(("", markdown))
}
