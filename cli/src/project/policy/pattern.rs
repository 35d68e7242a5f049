//! Some skills, or some of their releases: `scratch-*`, `pdf@<1.2`.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use skillpkg_index_format::{Name, Range, Version};

use crate::system::words::{fold, matches_wildcards};

/// A name in which `*` stands for any text, and perhaps a range. It prints as it was written.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct SkillPattern {
    text: String,
    name: String,
    range: Option<Range>,
}

impl SkillPattern {
    /// A pre-release counts as the version that it leads up to, so that none slips past a range.
    pub(crate) fn matches(&self, name: &str, version: &Version) -> bool {
        let (major, minor, patch) = version.numbers();
        let is_in = |range: &Range| {
            range.matches(version) || range.matches(&Version::new(major, minor, patch))
        };
        matches_wildcards(&self.name, &fold(&name.to_lowercase()))
            && self.range.as_ref().is_none_or(is_in)
    }
}

impl FromStr for SkillPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not like `pdf`, `scratch-*` or `pdf@<1.2`");
        let (name, range) = match text.split_once('@') {
            Some((name, range)) => (name, Some(range.parse().map_err(|_| invalid())?)),
            None => (text, None),
        };
        let name = name.trim();
        if name.replace('*', "x").parse::<Name>().is_err() {
            return Err(invalid());
        }
        Ok(Self {
            text: text.to_owned(),
            name: fold(name),
            range,
        })
    }
}

impl TryFrom<String> for SkillPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for SkillPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names_and_every_version_in_its_range() {
        for (pattern, name, version, expected) in [
            ("pdf", "pdf", "1.0.0", true),
            ("pdf", "pdf-tools", "1.0.0", false),
            ("scratch-*", "scratch_notes", "1.0.0", true),
            ("scratch-*", "my-scratch-notes", "1.0.0", false),
            ("*-draft-*", "a-draft-b", "1.0.0", true),
            ("a*a", "a", "1.0.0", false),
            ("*", "pdf", "1.0.0-rc.1", true),
            ("pdf@<1.2", "pdf", "1.1.9", true),
            ("pdf@<1.2", "pdf", "1.1.0-rc.1", true),
            ("pdf@<1.2", "pdf", "1.2.0", false),
            ("pdf@0.1.0", "pdf", "0.1.1", false),
        ] {
            let parsed: SkillPattern = pattern.parse().unwrap();
            let found = parsed.matches(name, &version.parse().unwrap());
            assert_eq!(found, expected, "{pattern} {name} {version}");
        }
    }

    #[test]
    fn a_pattern_that_could_match_nothing_is_refused() {
        for text in ["", "PDF", "pdf <1.2", "pdf@old", "acme/pdf", "scratch-?"] {
            assert!(text.parse::<SkillPattern>().is_err(), "{text}");
        }
    }
}
