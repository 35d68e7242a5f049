//! The notes that go into a release's line.

use skillpkg_index_format::{IndexFile, Version};

use super::candidate::{Candidate, Provenance};
use crate::ops::errors::{PublishError, PublishWarning};
use crate::system::{Diagnostics, Result};

/// Every client downloads every line of the index.
const CHARACTERS: usize = 4096;

pub(super) fn check_length(typed: &str) -> Result<(), PublishError> {
    if typed.trim().chars().count() > CHARACTERS {
        return Err(PublishError::LongNotes { limit: CHARACTERS });
    }
    Ok(())
}

/// `None` for notes that say nothing.
pub(super) fn tidy(text: &str) -> Option<String> {
    let text = text.trim().replace("\r\n", "\n");
    if text.is_empty() {
        return None;
    }
    let lines = text.split(['\n', '\r']).map(str::trim_end);
    Some(Vec::from_iter(lines).join("\n"))
}

/// What the skill's author wrote for the release that gets `version`.
pub(super) fn of_author(
    skill: &Candidate,
    index: &IndexFile,
    version: &Version,
    diagnostics: &mut Diagnostics,
) -> Result<Option<String>> {
    let Some(mut notes) = skill.authors_notes(version)?.as_deref().and_then(tidy) else {
        return Ok(None);
    };
    let is_long = notes.chars().count() > CHARACTERS;
    if is_long {
        notes = notes.chars().take(CHARACTERS - 1).chain(['…']).collect();
    }
    // A mirror that only changes its patch releases the author's version a second time.
    let is_repeated = index
        .latest()
        .is_some_and(|last| last.notes.as_ref() == Some(&notes));
    if is_repeated && matches!(skill.from, Provenance::Locked(_)) {
        return Ok(None);
    }
    if is_long {
        let (name, limit) = (skill.name.clone(), CHARACTERS);
        diagnostics.note(PublishWarning::LongChangelog { name, limit });
    }
    Ok(Some(notes))
}
