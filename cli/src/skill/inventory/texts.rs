//! A skill's files as text for a person to read.

use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_registry::text::{decode, is_utf16};

use crate::skill::compare::merge::is_binary;

/// A larger file is not read.
pub(crate) const TEXT_BYTES: usize = 4 << 20;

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
    /// A file that an agent `takes_for_text` cannot hide behind a NUL.
    pub(super) fn of(bytes: &[u8], takes_for_text: bool) -> Self {
        let is_utf16 = is_utf16(bytes);
        if is_binary(bytes) && !is_utf16 && !takes_for_text {
            return Self::Binary;
        }
        if bytes.len() > TEXT_BYTES {
            return Self::TooLarge;
        }
        let decoded = decode(bytes);
        // Among other line ends, a bare CR is a way to hide text, so it stays to be seen.
        let line_end = if decoded.text.contains('\n') {
            "\r\n"
        } else {
            "\r"
        };
        Self::Text(Text {
            text: decoded.text.replace(line_end, "\n"),
            is_utf16,
            has_errors: decoded.has_errors,
        })
    }
}

pub(crate) fn is_markdown(path: &str) -> bool {
    let path = path.to_lowercase();
    path.ends_with(".md") || path.ends_with(".markdown")
}

/// A Markdown file up to the end of its frontmatter, and the rest.
pub(crate) fn split_frontmatter(markdown: &str) -> (&str, &str) {
    let end = Frontmatter::parse(markdown.as_bytes()).map_or(0, |head| head.body_offset);
    markdown.split_at_checked(end).unwrap_or(("", markdown))
}
