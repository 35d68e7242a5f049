//! How old a release must be.

use std::fmt;
use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// A length of time such as `3d`. It prints as it was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Age {
    text: String,
    pub(crate) duration: SignedDuration,
}

impl FromStr for Age {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = if text == "0" {
            Ok(SignedDuration::ZERO)
        } else {
            let days = SpanRelativeTo::days_are_24_hours();
            text.parse().and_then(|span: Span| span.to_duration(days))
        };
        match duration {
            Ok(duration) if !duration.is_negative() => Ok(Self {
                text: text.to_owned(),
                duration,
            }),
            _ => Err(format!(
                "`{text}` is not an age: write it like 30m, 12h, 3d or 2w"
            )),
        }
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Age {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}
