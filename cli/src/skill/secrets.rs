//! Spotting private keys and tokens before they are published.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};
use skillpkg_registry::text::is_utf16;

use super::lines::LineCounter;
use crate::system::text::decode;

/// A real secret is random, so it has at least this many different characters.
const MIN_DISTINCT_CHARACTERS: usize = 11;

const PLACEHOLDER_WORDS: [&str; 5] = ["example", "xxxx", "your", "12345", "abcdef"];

struct Shape {
    kind: &'static str,
    /// It starts with a literal, so that the search runs at the speed of memory.
    pattern: &'static str,
    /// Whether a stretch of base64 may look like it by chance.
    occurs_in_base64: bool,
}

impl Shape {
    const fn new(kind: &'static str, pattern: &'static str) -> Self {
        Self {
            kind,
            pattern,
            occurs_in_base64: false,
        }
    }

    const fn also_in_base64(self) -> Self {
        Self {
            occurs_in_base64: true,
            ..self
        }
    }
}

const SHAPES: [Shape; 10] = [
    // A header's value ends before the next `-----`, so that no search runs on through other keys.
    Shape::new(
        "a private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\s|\\n|[A-Za-z-]+: (?:-{0,4}[^\n-])*)*[A-Za-z0-9+/]{60}",
    ),
    Shape::new(
        "a GitHub token",
        r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{60}",
    ),
    Shape::new("a GitLab token", r"glpat-[A-Za-z0-9_-]{20}"),
    Shape::new("an AWS access key", r"A[KS]IA[A-Z2-7]{16}\b").also_in_base64(),
    Shape::new("a Slack token", r"xox[abpr]-[0-9]{10,13}-[A-Za-z0-9-]{20,}"),
    Shape::new("an Anthropic key", r"sk-ant-[A-Za-z0-9_-]{60}"),
    Shape::new(
        "an OpenAI key",
        r"sk-proj-[A-Za-z0-9_-]{60}|T3BlbkFJ[A-Za-z0-9]{20}",
    ),
    Shape::new("a Google API key", r"AIza[A-Za-z0-9_-]{35}\b").also_in_base64(),
    Shape::new("a Stripe key", r"[sr]k_live_[A-Za-z0-9]{24}"),
    Shape::new(
        "an npm or PyPI token",
        r"npm_[A-Za-z0-9]{36}\b|pypi-AgE[A-Za-z0-9_-]{50}",
    ),
];

/// One group for each of [`SHAPES`].
static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let groups = SHAPES.map(|shape| format!("({})", shape.pattern));
    RegexBuilder::new(&groups.join("|"))
        .unicode(false)
        .build()
        .expect("the patterns are constants")
});

/// Where a secret is. Its text goes no further than this file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Secret {
    pub line: usize,
    /// Such as "a GitHub token".
    pub kind: &'static str,
}

/// A UTF-16 file is searched as it is too, since another program may have added plain text to it.
pub(crate) fn find(file: &[u8]) -> Vec<Secret> {
    let mut secrets = find_in_bytes(file);
    if is_utf16(file) {
        secrets.extend(find_in_bytes(decode(file).as_bytes()));
    }
    secrets
}

fn find_in_bytes(file: &[u8]) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut lines = LineCounter::new(file);
    for found in ANY_SHAPE.captures_iter(file) {
        if let Some(kind) = real_secret(file, &found) {
            let line = lines.line_at(found.get_match().start());
            secrets.push(Secret { line, kind });
        }
    }
    secrets
}

/// The kind of secret that was found, unless it only looks like one.
fn real_secret(file: &[u8], found: &Captures) -> Option<&'static str> {
    let whole = found.get_match();
    let group = found.iter().skip(1).position(|group| group.is_some())?;
    let shape = SHAPES.get(group)?;
    let before = &file[..whole.start()];
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    if shape.occurs_in_base64 && before.last().is_some_and(is_base64) {
        return None;
    }
    if is_placeholder(whole.as_bytes()) {
        return None;
    }
    Some(shape.kind)
}

fn is_placeholder(token: &[u8]) -> bool {
    let text = String::from_utf8_lossy(token).to_lowercase();
    let distinct: BTreeSet<u8> = text.bytes().collect();
    distinct.len() < MIN_DISTINCT_CHARACTERS
        || PLACEHOLDER_WORDS.iter().any(|word| text.contains(word))
}
