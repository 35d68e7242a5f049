//! Spotting private keys and tokens before they are published for good.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// Each shape starts with a literal, so that the search runs at the speed of memory.
const SHAPES: [(&str, &str); 10] = [
    (
        "a private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\s|\\n|[A-Za-z-]+: .*)*[A-Za-z0-9+/]{60}",
    ),
    (
        "a GitHub token",
        r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{60}",
    ),
    ("a GitLab token", r"glpat-[A-Za-z0-9_-]{20}"),
    ("an AWS access key", r"A[KS]IA[A-Z2-7]{16}\b"),
    ("a Slack token", r"xox[abpr]-[0-9]{10,13}-[A-Za-z0-9-]{20,}"),
    ("an Anthropic key", r"sk-ant-[A-Za-z0-9_-]{60}"),
    (
        "an OpenAI key",
        r"sk-proj-[A-Za-z0-9_-]{60}|T3BlbkFJ[A-Za-z0-9]{20}",
    ),
    ("a Google API key", r"AIza[A-Za-z0-9_-]{35}\b"),
    ("a Stripe key", r"[sr]k_live_[A-Za-z0-9]{24}"),
    (
        "an npm or PyPI token",
        r"npm_[A-Za-z0-9]{36}\b|pypi-AgE[A-Za-z0-9_-]{50}",
    ),
];

static ANY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let groups: Vec<_> = SHAPES
        .iter()
        .map(|(_, shape)| format!("({shape})"))
        .collect();
    RegexBuilder::new(&groups.join("|"))
        .unicode(false)
        .build()
        .ok()
});

/// The line and kind of each secret in a file. The secret itself goes no further.
pub(crate) fn find(bytes: &[u8]) -> Vec<(usize, &'static str)> {
    let Some(any) = &*ANY else { return Vec::new() };
    let real = |found: regex::bytes::Captures| {
        let (whole, group) = (
            found.get(0)?,
            found.iter().skip(1).position(|group| group.is_some())?,
        );
        let text = String::from_utf8_lossy(whole.as_bytes()).to_lowercase();
        let sample = ["example", "xxxx", "your", "12345", "abcdef"]
            .iter()
            .any(|word| text.contains(word));
        // In the middle of a word it is more likely a stretch of base64.
        let inside = bytes[..whole.start()]
            .last()
            .is_some_and(|b| b.is_ascii_alphanumeric() || b"+/".contains(b));
        if sample
            || (inside && matches!(group, 3 | 7))
            || text.bytes().collect::<BTreeSet<_>>().len() < 11
        {
            return None;
        }
        Some((
            bytes[..whole.start()]
                .iter()
                .filter(|byte| **byte == b'\n')
                .count()
                + 1,
            SHAPES[group].0,
        ))
    };
    any.captures_iter(bytes).filter_map(real).take(20).collect()
}
