//! One release's section of a `CHANGELOG.md`.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};
use skillpkg_index_format::Version;

/// The text under the first heading that is about `version`, up to the next heading that is as
/// high or is about another release.
///
/// A lower heading is about a release if it starts with a version, or with the same words as the
/// first one. `### Python 3.8 is dropped` does neither.
pub(crate) fn section(changelog: &str, version: &Version) -> Option<String> {
    let mut headings = Parser::new(changelog)
        .into_offset_iter()
        .filter_map(|(event, span)| {
            let Event::Start(Tag::Heading { level, .. }) = event else {
                return None;
            };
            Some(Heading::new(changelog, level, span))
        });
    let own = headings.find(|heading| heading.version.as_ref() == Some(version))?;
    let next = headings.find(|heading| {
        let is_worded_as_release = heading.lead.is_empty() || heading.lead == own.lead;
        heading.level <= own.level || (heading.version.is_some() && is_worded_as_release)
    });
    let end = next.map_or(changelog.len(), |next| next.span.start);
    Some(changelog.get(own.span.end..end)?.to_owned())
}

/// Such as `## [1.2.0](link) - 2026-01-31` or `## pdf v1.2`.
struct Heading<'a> {
    level: HeadingLevel,
    span: Range<usize>,
    /// The first that it has.
    version: Option<Version>,
    /// The words before that.
    lead: Vec<&'a str>,
}

impl<'a> Heading<'a> {
    fn new(changelog: &'a str, level: HeadingLevel, span: Range<usize>) -> Self {
        let text = &changelog[span.clone()];
        let mut heading = Self {
            level,
            span,
            version: None,
            lead: Vec::new(),
        };
        for word in text.split(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c)) {
            if word.contains('.')
                && let Ok(version) = Version::lenient(word)
            {
                heading.version = Some(version);
                break;
            }
            if word.contains(char::is_alphabetic) {
                heading.lead.push(word);
            }
        }
        heading
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_is_found_in_each_common_style() {
        for changelog in [
            "# Changes\n## 1.2.10\nno\n## 1.2.0\nyes\n## 1.1.0\nno\n",
            "## [Unreleased]\nno\n## [1.2.0] - 2026-01-31\r\n\r\nyes\r\n## Older\nno",
            "# [1.2.0](https://example.com/v1.1.0...v1.2.0)\nyes\n## 1.1.1\nno\n",
            "# pdf 1.2.0\nyes\n## pdf 1.1.1\nno\n",
            "v1.2\n----\nyes\n\nv1.1\n----\nno\n",
            "## 1.2.0-rc.1\nno\n```\n## 1.2.0\n```\n## pdf 1.2.0:\nyes",
        ] {
            let found = section(changelog, &Version::new(1, 2, 0));
            assert_eq!(found.unwrap().trim(), "yes", "{changelog}");
        }
    }

    #[test]
    fn a_lower_heading_may_name_the_version_of_something_else() {
        let notes = "### Python 3.8 is dropped\nUse 3.9.\n";
        let changelog = format!("## 1.1.0\n{notes}## 1.0.0\n");
        assert_eq!(section(&changelog, &Version::new(1, 1, 0)).unwrap(), notes);
    }

    #[test]
    fn a_section_keeps_its_own_headings() {
        let changelog = "## 1.0.0\n### Added\n- a\n## 0.9.0\n";
        let of = |major| section(changelog, &Version::new(major, 0, 0));
        assert_eq!(of(1).unwrap(), "### Added\n- a\n");
        assert_eq!(of(2), None);
    }
}
