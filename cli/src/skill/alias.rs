//! Giving a skill another name, so that an agent takes it for another skill.
//!
//! Lockfiles pin the result, so the bytes that this writes must never change.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Name;
use skillpkg_index_format::frontmatter::{Frontmatter, Quirk};

use super::compare::lines::lines;
use super::compare::merge::BYTE_ORDER_MARK;
use super::errors::CannotRename;
use super::file_set::{self, FileSet};

/// What its author calls a skill that is installed under an alias.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum AuthorsName {
    Valid(Name),
    /// Only a skill from a source can have such a name.
    Other(String),
}

impl AuthorsName {
    pub(crate) fn valid(&self) -> Option<&Name> {
        match self {
            Self::Valid(name) => Some(name),
            Self::Other(_) => None,
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Valid(name) => name.as_str(),
            Self::Other(text) => text,
        }
    }
}

/// The name under which a registry has the skill that is installed as `name`.
pub(crate) fn published_name<'a>(name: &'a Name, alias_of: Option<&'a AuthorsName>) -> &'a Name {
    alias_of.and_then(AuthorsName::valid).unwrap_or(name)
}

impl From<String> for AuthorsName {
    fn from(text: String) -> Self {
        text.parse().map_or(Self::Other(text), Self::Valid)
    }
}

impl From<AuthorsName> for String {
    fn from(name: AuthorsName) -> Self {
        name.as_str().to_owned()
    }
}

impl fmt::Display for AuthorsName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Writes `name` into the frontmatter. A skill with no `SKILL.md` is known by its folder.
pub(crate) fn rename(files: &mut FileSet, name: &Name) -> Result<(), CannotRename> {
    if let Some(file) = file_set::markdown_entry(files).and_then(|entry| files.get_mut(&entry)) {
        let renamed = renamed(&file.bytes, name).ok_or_else(|| CannotRename(name.clone()))?;
        file.bytes = renamed.into();
    }
    Ok(())
}

fn renamed(entry: &[u8], name: &Name) -> Option<Vec<u8>> {
    let old = Frontmatter::parse(entry).ok()?;
    let has_crlf = lines(entry).first().is_some_and(|it| it.ends_with(b"\r\n"));
    let end = if has_crlf { "\r\n" } else { "\n" };
    let line = format!("name: {}{end}", as_yaml(name));
    let renamed = if old.quirks.contains(&Quirk::Missing) {
        let top = old.body_offset..old.body_offset;
        spliced(entry, top, format!("---{end}{line}---{end}").as_bytes())
    } else {
        spliced(entry, name_lines(entry)?, line.as_bytes())
    };
    let new = Frontmatter::parse(&renamed).ok()?;
    let keys = |head: &Frontmatter| head.keys.iter().filter(|key| *key != "name").count();
    let is_only_renamed = new.name.as_deref() == Some(name.as_str())
        && (&new.description, keys(&new)) == (&old.description, keys(&old));
    is_only_renamed.then_some(renamed)
}

/// An `edited` entry file of an alias, with the name that it had in the `original`.
pub(crate) fn with_original_name(edited: &[u8], original: &[u8]) -> Vec<u8> {
    let Some(alias) = name_lines(edited) else {
        return edited.to_vec();
    };
    if let Some(own) = name_lines(original) {
        return spliced(edited, alias, &original[own]);
    }
    // The alias has brought the frontmatter, which goes unless the user has added to it.
    let edited = spliced(edited, alias, b"");
    match Frontmatter::parse(&edited) {
        Ok(head) if head.yaml.is_empty() => {
            let after_mark = edited.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&edited);
            spliced(
                &edited,
                edited.len() - after_mark.len()..head.body_offset,
                b"",
            )
        }
        _ => edited,
    }
}

/// The bytes of the key `name` and its value, or the empty place where that would go. It is `None`
/// if there is no frontmatter.
fn name_lines(entry: &[u8]) -> Option<Range<usize>> {
    let head = Frontmatter::parse(entry).ok()?;
    let is_absent = |quirk: &Quirk| {
        matches!(
            quirk,
            Quirk::Missing | Quirk::Unclosed | Quirk::PastHead | Quirk::BareCr
        )
    };
    if head.quirks.iter().any(is_absent) {
        return None;
    }
    let lines = lines(&entry[..head.body_offset]);
    let top = head.yaml_line - 1;
    let offset = |index: usize| lines[..index].iter().map(|line| line.len()).sum::<usize>();
    let Some(first) = (top..lines.len()).find(|index| is_name_key(lines[*index])) else {
        return Some(offset(top)..offset(top));
    };
    let following = lines[first + 1..].iter();
    let more = following.take_while(|line| line.starts_with(b" ")).count();
    Some(offset(first)..offset(first + 1 + more))
}

fn is_name_key(line: &[u8]) -> bool {
    let key = line.split(|byte| *byte == b':').next().unwrap_or_default();
    matches!(key.trim_ascii_end(), b"name" | b"\"name\"" | b"'name'")
}

/// A name that YAML could take for a number, a date, a boolean or nothing is quoted.
fn as_yaml(name: &Name) -> String {
    let words = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let name = name.as_str();
    if name.starts_with(|c: char| c.is_ascii_digit()) || words.contains(&name) {
        return format!("\"{name}\"");
    }
    name.to_owned()
}

fn spliced(bytes: &[u8], range: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&bytes[..range.start], new, &bytes[range.end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renamed_to(name: &str, entry: &str) -> Option<String> {
        let bytes = renamed(entry.as_bytes(), &name.parse().unwrap())?;
        Some(String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn only_the_name_changes_and_it_can_be_put_back() {
        for (entry, expected) in [
            (
                "---\na: 1\nname: PDF # x\nb:\n  name: y\n---\nname: z",
                "---\na: 1\nname: new\nb:\n  name: y\n---\nname: z",
            ),
            (
                "\u{feff}---\r\n'name' : >\r\n  a\r\n  b\r\n---\r\n",
                "\u{feff}---\r\nname: new\r\n---\r\n",
            ),
            (
                "\n---\ndescription: a: b\n---\n",
                "\n---\nname: new\ndescription: a: b\n---\n",
            ),
            ("# Title\n", "---\nname: new\n---\n# Title\n"),
            ("\u{feff}Text", "\u{feff}---\nname: new\n---\nText"),
        ] {
            assert_eq!(renamed_to("new", entry).unwrap(), expected);
            assert_eq!(
                with_original_name(expected.as_bytes(), entry.as_bytes()),
                entry.as_bytes()
            );
        }
        assert_eq!(renamed_to("1e3", "").unwrap(), "---\nname: \"1e3\"\n---\n");
    }

    #[test]
    fn frontmatter_in_which_the_name_cannot_be_told_apart_is_refused() {
        for entry in ["---\nname: a\n", "---\n{name: a, description: b}\n---\n"] {
            assert_eq!(renamed_to("new", entry), None, "{entry}");
        }
    }
}
