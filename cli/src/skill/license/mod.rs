//! Which licence a skill has, as an SPDX expression. Nothing is guessed: a policy relies on it.

mod texts;

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::frontmatter::Frontmatter;
use spdx::{Expression, ParseMode};

use crate::system::text::decode;

/// The licence files of one folder, by their names.
pub(crate) type LicenseFiles = BTreeMap<String, Vec<u8>>;

/// Old ids such as `GPL-3.0` have one meaning. Words such as "BSD" do not, and are not read.
const MODE: ParseMode = ParseMode {
    allow_deprecated: true,
    allow_postfix_plus_on_gpl: true,
    ..ParseMode::STRICT
};

/// Whether a file's name is like `LICENSE`, `LICENCE.md`, `LICENSE-MIT`, `COPYING` or
/// `LICENSES/MIT.txt`.
pub(crate) fn is_license_file(name: &str) -> bool {
    if name.starts_with("LICENSES/") {
        return true;
    }
    let name = name.to_lowercase();
    let stem = [".md", ".txt", ".rst"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix));
    let stem = stem.unwrap_or(&name);
    let has_other_suffix = stem
        .rsplit_once('.')
        .is_some_and(|(_, suffix)| !suffix.starts_with(|c: char| c.is_ascii_digit()));
    let first_word = stem.split('-').next().unwrap_or_default();
    ["license", "licence", "copying", "unlicense"].contains(&first_word)
        && !has_other_suffix
        && !name.contains('/')
}

/// What a frontmatter says of the licence. A list or a table says something, though not in words
/// that can be read, so it gives empty text.
pub(crate) fn stated(head: &Frontmatter) -> Option<&str> {
    let is_about_it = |key: &&String| ["license", "licence"].contains(&key.to_lowercase().as_str());
    head.license.as_deref().or_else(|| {
        let key = head.keys.iter().find(is_about_it)?;
        Some(head.values.get(key).map_or("", String::as_str))
    })
}

/// Whether `files` may be the text of the licence that these words name. They are not if they are
/// known to have only other licences.
pub(crate) fn may_be_text_of(words: &str, files: &LicenseFiles) -> bool {
    let Some(named) = parse(words) else {
        return false;
    };
    let Some(found) = identify(None, files).and_then(|it| parse(&it)) else {
        return true;
    };
    let mut found = found.requirements();
    found.any(|found| named.requirements().any(|named| named.req == found.req))
}

/// Reads an SPDX expression, or one licence's id or full name however it is spaced or capitalised.
pub(crate) fn parse(text: &str) -> Option<Expression> {
    let text = with_current_ids(text);
    if let Ok(expression) = Expression::parse_mode(&text, MODE) {
        return Some(expression);
    }
    let wanted = simplified(&text);
    let mut current = spdx::identifiers::LICENSES
        .iter()
        .filter(|it| it.flags & spdx::flags::IS_DEPRECATED == 0);
    let found =
        current.find(|it| simplified(it.name) == wanted || simplified(it.full_name) == wanted)?;
    Expression::parse(found.name).ok()
}

/// `GPL-3.0` is the old id of `GPL-3.0-only`.
fn with_current_ids(text: &str) -> String {
    let mut current = String::new();
    for piece in text.trim().split_inclusive([' ', '(', ')']) {
        let word = piece.trim_end_matches([' ', '(', ')']);
        let is_old = spdx::license_id(word).is_some_and(|id| id.is_gnu() && id.is_deprecated());
        match spdx::gnu_license_id(word.trim_end_matches('+'), word.ends_with('+')) {
            Some(id) if is_old => current += &piece.replacen(word, id.name, 1),
            _ => current += piece,
        }
    }
    current
}

/// The same for "Apache-2.0" and "Apache License, Version 2.0".
fn simplified(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let words = name.split([' ', '-', ',']);
    words
        .filter(|word| !["", "the", "license", "licence", "version"].contains(word))
        .map(str::to_owned)
        .collect()
}

/// `stated` is the frontmatter's `license`. `files` are the skill's own licence files, or for lack
/// of any its repository's.
///
/// | the frontmatter | the licence |
/// |---|---|
/// | names a licence | that one |
/// | has none, or points to one of the files | those of all the files, if each is known |
/// | says anything else | unknown |
pub(crate) fn identify(stated: Option<&str>, files: &LicenseFiles) -> Option<String> {
    if let Some(words) = stated {
        if let Some(expression) = parse(words) {
            return Some(expression.to_string());
        }
        if !files.keys().any(|name| words.contains(name)) {
            return None;
        }
    }
    let mut ids = BTreeSet::new();
    for bytes in files.values() {
        ids.insert(texts::identify(&decode(bytes))?);
    }
    if ids.is_empty() {
        return None;
    }
    Some(Vec::from_iter(ids).join(" AND "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_licence_is_read_only_where_it_has_one_meaning() {
        for (text, expected) in [
            ("MIT", Some("MIT")),
            (" mit license ", Some("MIT")),
            ("Apache 2.0", Some("Apache-2.0")),
            ("Apache License, Version 2.0", Some("Apache-2.0")),
            ("(MIT OR GPL-3.0)", Some("(MIT OR GPL-3.0-only)")),
            ("GPL-2.0+", Some("GPL-2.0-or-later")),
            ("LicenseRef-Acme", Some("LicenseRef-Acme")),
            ("BSD", None),
            ("GPL", None),
            ("MIT, but not for sale", None),
            ("Proprietary", None),
            ("License", None),
            ("", None),
        ] {
            let found = parse(text).map(|it| it.to_string());
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn files_count_unless_the_frontmatter_says_otherwise() {
        let text = |id| spdx::license_id(id).unwrap().text().as_bytes().to_vec();
        let mut files = LicenseFiles::from([("LICENSE.txt".to_owned(), text("MIT"))]);
        for (stated, expected) in [
            (None, Some("MIT")),
            (Some("Complete terms in LICENSE.txt"), Some("MIT")),
            (Some("ISC"), Some("ISC")),
            (Some("Proprietary"), None),
        ] {
            assert_eq!(identify(stated, &files).as_deref(), expected);
        }
        files.insert("COPYING".to_owned(), text("MPL-2.0"));
        assert_eq!(identify(None, &files).unwrap(), "MIT AND MPL-2.0");
        files.insert("LICENSE-ACME".to_owned(), b"Ask us first.".to_vec());
        assert_eq!(identify(None, &files), None);
    }

    #[test]
    fn licence_files_are_known_by_name() {
        for name in ["LICENSE", "licence.md", "LICENSE-Apache-2.0", "COPYING"] {
            assert!(is_license_file(name), "{name}");
        }
        for name in [
            "license.py",
            "license-check.sh",
            "licenses.md",
            "license-a/b",
        ] {
            assert!(!is_license_file(name), "{name}");
        }
    }
}
