//! Skill names.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use crate::path::is_windows_device;
use crate::value::{InvalidValue, serde_as_text};

/// A skill's name: 1 to 64 of `a-z 0-9 - _`, starting and ending with a letter or digit.
///
/// `a_b` and `a-b` compare equal, and each keeps its spelling when printed.
#[derive(Debug, Clone)]
pub struct Name(String);

impl Name {
    /// The name as its author spelled it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The spelling that all equal names share, with `_` written `-`.
    pub fn folded(&self) -> String {
        self.0.replace('_', "-")
    }

    fn folded_bytes(&self) -> impl Iterator<Item = u8> {
        self.0
            .bytes()
            .map(|byte| if byte == b'_' { b'-' } else { byte })
    }
}

impl FromStr for Name {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let reason = if !text
            .bytes()
            .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
        {
            "use only a-z, 0-9, `-` and `_`"
        } else if !(1..=64).contains(&text.len()) {
            "use 1 to 64 characters"
        } else if text.starts_with(['-', '_']) || text.ends_with(['-', '_']) {
            "start and end with a letter or digit"
        } else if is_windows_device(text) {
            "Windows reserves it for a device"
        } else {
            return Ok(Self(text.to_owned()));
        };
        Err(InvalidValue::new("name", text, reason))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded_bytes().cmp(other.folded_bytes())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded().hash(state);
    }
}

serde_as_text!(Name);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_portable_names_are_valid() {
        for good in [
            "a",
            "erc-8004",
            "hello_world",
            "3d",
            "console",
            &"a".repeat(64),
        ] {
            assert!(good.parse::<Name>().is_ok(), "{good}");
        }
        for bad in [
            "",
            "Pdf",
            "a b",
            "-a",
            "a_",
            "a.b",
            "con",
            "lpt1",
            "周报",
            &"a".repeat(65),
        ] {
            assert!(bad.parse::<Name>().is_err(), "{bad}");
        }
    }

    #[test]
    fn underscore_and_hyphen_are_one_name_with_two_spellings() {
        let (a, b): (Name, Name) = ("a_b".parse().unwrap(), "a-b".parse().unwrap());
        assert_eq!(a, b);
        assert_eq!(a.to_string(), "a_b");
    }
}
