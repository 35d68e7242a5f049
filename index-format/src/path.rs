//! Paths of files inside a skill.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use crate::limits;
use crate::value::{InvalidValue, serde_as_text};

/// The file in an installed folder that says skillpkg put it there. No archive may hold one.
pub const RECEIPT_FILE: &str = ".skillpkg.json";

/// A relative, `/`-separated, NFC path that can be created on Linux, macOS and Windows and
/// cannot leave the folder that it is joined to. Paths sort by their bytes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SkillPath(String);

impl SkillPath {
    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub(crate) fn is_windows_device(component: &str) -> bool {
    let stem = component.split('.').next().unwrap_or_default().trim_end();
    match stem.split_at_checked(3) {
        Some((word, "")) => ["con", "prn", "aux", "nul"]
            .iter()
            .any(|w| word.eq_ignore_ascii_case(w)),
        Some((word, "1" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9" | "¹" | "²" | "³")) => {
            word.eq_ignore_ascii_case("com") || word.eq_ignore_ascii_case("lpt")
        }
        _ => false,
    }
}

/// Whether some file system opens `.git` by this name: HFS+ ignores some code points, and NTFS
/// has short names.
fn is_git_folder(component: &str) -> bool {
    let seen = component
        .chars()
        .filter(|c| !is_ignored_by_hfs(*c))
        .map(|c| c.to_ascii_lowercase());
    seen.clone().eq(".git".chars()) || seen.eq("git~1".chars())
}

fn is_ignored_by_hfs(character: char) -> bool {
    matches!(
        character,
        '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}'
    )
}

fn problem_with(component: &str) -> Option<&'static str> {
    Some(match component {
        "" => "it is absolute or has an empty part",
        "." | ".." => "it has a `.` or `..` part",
        _ if component.contains(char::is_control) => "it has a control character",
        _ if component.contains(['<', '>', ':', '"', '\\', '|', '?', '*']) => {
            "Windows forbids < > : \" \\ | ? and * in names"
        }
        _ if component.ends_with(['.', ' ']) => {
            "Windows forbids a name that ends in a dot or space"
        }
        _ if is_windows_device(component) => "Windows reserves that name for a device",
        _ if is_git_folder(component) => "it has a `.git` part",
        _ if component.eq_ignore_ascii_case(RECEIPT_FILE) => {
            "skillpkg reserves that name for its own file"
        }
        _ => return None,
    })
}

impl FromStr for SkillPath {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let path: String = if text.is_ascii() {
            text.to_owned()
        } else {
            text.nfc().collect()
        };
        if path.len() > limits::PATH_BYTES {
            let reason = format!("it is over the limit of {} bytes", limits::PATH_BYTES);
            return Err(InvalidValue::new("path", text, reason));
        }
        match path.split('/').find_map(problem_with) {
            Some(reason) => Err(InvalidValue::new("path", text, reason)),
            None => Ok(Self(path)),
        }
    }
}

impl fmt::Display for SkillPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Borrow<str> for SkillPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

serde_as_text!(SkillPath);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_escape_or_break_a_system_are_refused() {
        for bad in [
            "",
            "/a",
            "a//b",
            "../a",
            "a/./b",
            "a\\b",
            "C:/a",
            "a?",
            "a.",
            "a /b",
            "aux.txt",
            "x/COM1",
            ".git/config",
            "x/.GIT",
            ".g\u{200c}it/x",
            "GIT~1/x",
            ".skillpkg.json",
            "a\nb",
        ] {
            assert!(bad.parse::<SkillPath>().is_err(), "{bad:?}");
        }
        for good in [
            ".env.example",
            ".github/x.yml",
            "auxiliary.md",
            "说明/读我.md",
            "a b/c",
        ] {
            assert!(good.parse::<SkillPath>().is_ok(), "{good}");
        }
    }

    #[test]
    fn decomposed_names_are_composed() {
        assert_eq!(
            "e\u{301}.md".parse::<SkillPath>().unwrap().as_str(),
            "\u{e9}.md"
        );
    }
}
