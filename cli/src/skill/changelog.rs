//! One release's section of a `CHANGELOG.md`.

use pulldown_cmark::{Event, Parser, Tag};
use skillpkg_index_format::Version;

/// The text under the first heading that is about `version`, up to the next heading that is as
/// high or is about another version.
pub(crate) fn section(changelog: &str, version: &Version) -> Option<String> {
    let mut found = None;
    let mut end = changelog.len();
    for (event, span) in Parser::new(changelog).into_offset_iter() {
        let Event::Start(Tag::Heading { level, .. }) = event else {
            continue;
        };
        let about = version_in(&changelog[span.clone()]);
        match found {
            None if about.as_ref() == Some(version) => found = Some((level, span.end)),
            Some((own_level, _)) if level <= own_level || about.is_some() => {
                end = span.start;
                break;
            }
            _ => {}
        }
    }
    let (_, start) = found?;
    Some(changelog.get(start..end)?.to_owned())
}

/// The first version in a heading such as `## [1.2.0](link) - 2026-01-31` or `## pdf v1.2`.
fn version_in(heading: &str) -> Option<Version> {
    let words = heading.split(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c));
    words
        .filter(|word| word.contains('.'))
        .find_map(|word| Version::lenient(word).ok())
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
            "v1.2\n----\nyes\n\nv1.1\n----\nno\n",
            "## 1.2.0-rc.1\nno\n```\n## 1.2.0\n```\n## pdf 1.2.0:\nyes",
        ] {
            let found = section(changelog, &Version::new(1, 2, 0));
            assert_eq!(found.unwrap().trim(), "yes", "{changelog}");
        }
    }

    #[test]
    fn a_section_keeps_its_own_headings() {
        let changelog = "## 1.0.0\n### Added\n- a\n## 0.9.0\n";
        let of = |major| section(changelog, &Version::new(major, 0, 0));
        assert_eq!(of(1).unwrap(), "### Added\n- a\n");
        assert_eq!(of(2), None);
    }
}
