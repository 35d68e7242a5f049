//! What the checked text values have in common.

/// Text that is not a valid name, version, range, digest, path or key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a valid {what}: {reason}")]
pub struct InvalidValue {
    what: &'static str,
    text: String,
    reason: String,
}

impl InvalidValue {
    pub(crate) fn new(what: &'static str, text: &str, reason: impl ToString) -> Self {
        Self {
            what,
            text: text.chars().take(300).collect(),
            reason: reason.to_string(),
        }
    }
}

/// Serialises a type through its `Display` and `FromStr`, so a file cannot hold an unchecked one.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;
