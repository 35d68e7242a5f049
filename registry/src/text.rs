//! Turning bytes into text.

use std::borrow::Cow;

/// The text of a file, without its byte order mark.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    /// Whether the file starts with a byte order mark.
    pub has_bom: bool,
    /// Whether some bytes were not valid, and became U+FFFD.
    pub has_errors: bool,
}

/// Reads UTF-8, or UTF-16 where a byte order mark says so, as PowerShell's `>` writes it.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    Decoded {
        text,
        has_bom: encoding_rs::Encoding::for_bom(bytes).is_some(),
        has_errors,
    }
}

/// Reads only UTF-8, as git reads its own files.
pub fn decode_utf8(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0
}

/// Whether a byte order mark says that a file is UTF-16.
pub fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some_and(|(found, _)| found != encoding_rs::UTF_8)
}
