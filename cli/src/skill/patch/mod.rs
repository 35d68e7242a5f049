//! A team's changes to a skill, in the format of `git diff --binary`.
//!
//! A patch is applied in memory, to paths that are valid in a skill, so it can reach nothing else.

mod apply;
mod binary;
mod errors;
mod parse;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Digest;

pub(crate) use errors::PatchFault;

use super::file_set::FileSet;

/// The largest patch. A receipt holds the patch, and has a limit of its own.
pub(crate) const PATCH_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) struct Patch {
    pub digest: Digest,
    text: Arc<str>,
}

impl Patch {
    /// Reads a patch file. It gives the same patch if git or an editor has given it CRLF line ends.
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, PatchFault> {
        let decoded = skillpkg_registry::text::decode(bytes);
        if decoded.has_errors {
            return Err(PatchFault::NotText);
        }
        let mut text = decoded.text.into_owned();
        let first_header = text
            .split('\n')
            .find(|line| line.starts_with("diff --git "));
        if first_header.is_some_and(|line| line.ends_with('\r')) {
            text = text.replace("\r\n", "\n");
        }
        parse::parse(&text)?;
        Ok(text.into())
    }

    /// The patch from `old` to `new`, or `None` if they are the same. It keeps any description that
    /// is at the top of the `previous` one.
    pub(crate) fn between(
        old: &FileSet,
        new: &FileSet,
        previous: Option<&Self>,
    ) -> Result<Option<Self>, PatchFault> {
        if old == new {
            return Ok(None);
        }
        let description = previous.map_or("", |it| parse::description(&it.text));
        let text = description.to_owned() + &write::write(old, new);
        if text.len() as u64 > PATCH_BYTES {
            return Err(PatchFault::TooLarge);
        }
        apply::check(old, new)?;
        Ok(Some(text.into()))
    }

    pub(crate) fn apply(&self, published: &FileSet) -> Result<FileSet, PatchFault> {
        let patched = apply::apply(&parse::parse(&self.text)?, published)?;
        apply::check(published, &patched)?;
        Ok(patched)
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}

impl From<String> for Patch {
    fn from(text: String) -> Self {
        Self {
            digest: Digest::of(&text),
            text: text.into(),
        }
    }
}

impl From<Patch> for String {
    fn from(patch: Patch) -> Self {
        patch.text.to_string()
    }
}
