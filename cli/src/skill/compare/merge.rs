//! Merging texts as people save them.

use std::borrow::Cow;

use super::lines;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0)
}

/// The three-way merge, unless it conflicts or a side is binary.
pub(crate) fn merge_text(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if [base, ours, theirs].into_iter().any(is_binary) {
        return None;
    }
    // An editor on Windows may have added a byte order mark or changed the end of every line, which
    // is no edit of those lines.
    if let Some(ours) = ours.strip_prefix(BYTE_ORDER_MARK)
        && ![base, ours, theirs]
            .iter()
            .any(|it| it.starts_with(BYTE_ORDER_MARK))
    {
        return Some([BYTE_ORDER_MARK, &merge_text(base, ours, theirs)?].concat());
    }
    if !base.contains(&b'\r') && !theirs.contains(&b'\r') && has_only_crlf(ours) {
        return lines::merge(&with_crlf(base), ours, &with_crlf(theirs));
    }
    lines::merge(base, ours, theirs)
}

/// `edited` without the byte order mark and the CRLF line ends that an editor has given it, if
/// `original` has none.
pub(crate) fn saved_like<'a>(original: &[u8], mut edited: &'a [u8]) -> Cow<'a, [u8]> {
    if is_binary(original) || is_binary(edited) {
        return edited.into();
    }
    if !original.starts_with(BYTE_ORDER_MARK) {
        edited = edited.strip_prefix(BYTE_ORDER_MARK).unwrap_or(edited);
    }
    if original.contains(&b'\r') || !has_only_crlf(edited) {
        return edited.into();
    }
    let mut converted = Vec::new();
    for line in lines::lines(edited) {
        match line.strip_suffix(b"\r\n") {
            Some(text) => converted.extend([text, b"\n"]),
            None => converted.push(line),
        }
    }
    converted.concat().into()
}

fn has_only_crlf(text: &[u8]) -> bool {
    let count = |end: &str| memchr::memmem::find_iter(text, end).count();
    text.contains(&b'\n') && count("\n") == count("\r\n")
}

fn with_crlf(text: &[u8]) -> Vec<u8> {
    let lines: Vec<&[u8]> = text.split(|byte| *byte == b'\n').collect();
    lines.join(&b"\r\n"[..])
}
