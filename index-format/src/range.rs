//! Version ranges, with npm's meanings.
//!
//! The `semver` crate follows Cargo, where `1.2.3` means `^1.2.3` and comparators need commas.
//! Each range is therefore respelled before that crate reads it.

use std::fmt;
use std::str::FromStr;

use semver::VersionReq;

use crate::Version;
use crate::value::{InvalidValue, serde_as_text};

/// A set of versions: `1.2.0` is exact, `1.2` is `1.2.x`, `*` and `latest` are any, and `^1.2`,
/// `~1.2`, `>=1 <2`, `1 - 2` and `1 || 3` mean what they do in npm.
///
/// It prints as it was written, and two ranges are equal when their text is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Range {
    text: String,
    alternatives: Vec<VersionReq>,
}

impl Range {
    /// `*`.
    pub fn any() -> Self {
        Self {
            text: "*".to_owned(),
            alternatives: vec![VersionReq::STAR],
        }
    }

    /// `^version`: it, and later versions that promise not to break it.
    pub fn compatible_with(version: &Version) -> Self {
        let semver::Version {
            major,
            minor,
            patch,
            ref pre,
            ..
        } = version.0;
        let caret = semver::Comparator {
            op: semver::Op::Caret,
            major,
            minor: Some(minor),
            patch: Some(patch),
            pre: pre.clone(),
        };
        Self {
            text: caret.to_string(),
            alternatives: vec![VersionReq {
                comparators: vec![caret],
            }],
        }
    }

    /// Whether `version` is in the range. A pre-release is only if the range names one of the
    /// same major, minor and patch.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives
            .iter()
            .any(|alternative| alternative.matches(&version.0))
    }

    /// Whether the range sets no bound.
    pub fn is_any(&self) -> bool {
        self.alternatives.contains(&VersionReq::STAR)
    }
}

/// Respells one alternative in Cargo's syntax.
fn respell(alternative: &str) -> String {
    let words: Vec<&str> = alternative
        .split([' ', ','])
        .filter(|word| !word.is_empty())
        .collect();
    let bare = |word: &str| word.trim_start_matches(['v', 'V']).to_owned();
    match words[..] {
        ["*" | "x" | "X" | "latest"] => return "*".to_owned(),
        [low, "-", high] => return format!(">={}, <={}", bare(low), bare(high)),
        _ => {}
    }
    let mut comparators = Vec::new();
    let mut operator = String::new();
    for word in words {
        let version = word.trim_start_matches(['<', '>', '=', '^', '~']);
        operator.push_str(&word[..word.len() - version.len()]);
        if !version.is_empty() {
            let spelled = if operator.is_empty() { "=" } else { &operator };
            comparators.push(format!("{spelled}{}", bare(version)));
            operator.clear();
        }
    }
    // An operator with no version is kept, so that the range is refused.
    if !operator.is_empty() {
        comparators.push(operator);
    }
    comparators.join(", ")
}

impl FromStr for Range {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = text.trim_matches(' ');
        let alternatives = text.split("||").map(|part| respell(part).parse());
        match alternatives.collect() {
            Ok(alternatives) => Ok(Self {
                text: text.to_owned(),
                alternatives,
            }),
            Err(_) => Err(InvalidValue::new(
                "version range",
                text,
                "write it like 1.2.0, 1.2, ^1.2, ~1.2, \">=1 <2\" or *",
            )),
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

serde_as_text!(Range);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_mean_what_they_do_in_npm() {
        let versions = ["0.9.0", "1.2.0", "1.2.5", "1.3.0", "2.0.0-rc.1", "2.0.0"];
        for (range, expected) in [
            ("1.2.0", "1.2.0"),
            ("v1.2.0", "1.2.0"),
            ("1.2", "1.2.0 1.2.5"),
            ("1.2.x", "1.2.0 1.2.5"),
            ("~1.2", "1.2.0 1.2.5"),
            ("^v1.2", "1.2.0 1.2.5 1.3.0"),
            (">=1, <2", "1.2.0 1.2.5 1.3.0"),
            (">= 1 < 2", "1.2.0 1.2.5 1.3.0"),
            ("1.2.5 - 1", "1.2.5 1.3.0"),
            ("0.9 || 2", "0.9.0 2.0.0"),
            ("latest", "0.9.0 1.2.0 1.2.5 1.3.0 2.0.0"),
            ("^2.0.0-rc.1", "2.0.0-rc.1 2.0.0"),
        ] {
            let parsed: Range = range.parse().unwrap();
            let found: Vec<_> = versions
                .into_iter()
                .filter(|v| parsed.matches(&v.parse().unwrap()))
                .collect();
            assert_eq!(found.join(" "), expected, "{range}");
        }
    }

    #[test]
    fn malformed_ranges_are_refused() {
        for bad in ["", "^", "1 >", "one", "1 ||", "1\n2", "1.2.3.4"] {
            assert!(bad.parse::<Range>().is_err(), "{bad}");
        }
    }
}
