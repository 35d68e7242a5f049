//! What differs between two sets of a skill's files.

pub(crate) mod conflict;
mod highlights;
pub(crate) mod lines;
pub(crate) mod merge;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use skillpkg_index_format::{Name, limits};

pub use highlights::Highlight;

use super::file_set::{File, FileSet};

/// The largest file that is compared, merged or searched. No release can have a larger one.
pub(crate) const TEXT_BYTES: u64 = limits::UNPACKED_BYTES;

#[derive(Serialize)]
pub struct Difference {
    pub name: Name,
    pub from: String,
    pub to: String,
    /// What a reviewer should see first.
    pub highlights: Vec<Highlight>,
    pub files: Vec<FileDifference>,
}

#[derive(Serialize)]
pub struct FileDifference {
    pub path: String,
    pub change: FileChange,
    /// A unified diff, or `None` for a binary file.
    pub patch: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileChange {
    Added,
    Removed,
    Changed,
}

impl FileChange {
    /// For a file that differs.
    pub(crate) fn between<T>(old: Option<T>, new: Option<T>) -> Self {
        match (old, new) {
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        })
    }
}

/// One side of a comparison.
#[derive(Clone)]
pub(crate) struct Side {
    /// What to call it, such as its version.
    pub label: String,
    pub files: BTreeMap<String, File>,
}

impl Side {
    /// The side of a skill that does not exist.
    pub(crate) fn nothing() -> Self {
        Self {
            label: "nothing".to_owned(),
            files: BTreeMap::new(),
        }
    }

    pub(crate) fn new(label: String, files: FileSet) -> Self {
        let files = files
            .into_iter()
            .map(|(path, file)| (path.to_string(), file));
        Self {
            label,
            files: files.collect(),
        }
    }
}

/// A path at which the two sides differ.
struct ChangedFile<'a> {
    path: &'a str,
    old: Option<&'a File>,
    new: Option<&'a File>,
    /// These are empty for a missing file, and `None` for a binary one.
    old_text: Option<Cow<'a, str>>,
    new_text: Option<Cow<'a, str>>,
}

impl ChangedFile<'_> {
    fn change(&self) -> FileChange {
        FileChange::between(self.old, self.new)
    }

    fn patch(&self) -> Option<String> {
        let (old, new) = (self.old_text.as_ref()?, self.new_text.as_ref()?);
        Some(lines::patch(self.path, old, new))
    }
}

/// A file as text, with each byte that is not UTF-8 spelled out, so that no change is hidden.
fn text_of(file: Option<&File>) -> Option<Cow<'_, str>> {
    let bytes = file.map_or(&[][..], |file| &file.bytes);
    if merge::is_binary(bytes) {
        return None;
    }
    if let Ok(text) = str::from_utf8(bytes) {
        return Some(text.into());
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text += &chunk.invalid().escape_ascii().to_string();
    }
    Some(text.into())
}

pub(crate) fn compare(name: &Name, old: &Side, new: &Side) -> Difference {
    let mut highlights = Vec::new();
    let mut files = Vec::new();
    let paths: BTreeSet<&String> = old.files.keys().chain(new.files.keys()).collect();
    for path in paths {
        let (old, new) = (old.files.get(path), new.files.get(path));
        if old == new {
            continue;
        }
        let file = ChangedFile {
            path,
            old,
            new,
            old_text: text_of(old),
            new_text: text_of(new),
        };
        highlights.extend(highlights::of_file(&file));
        files.push(FileDifference {
            path: path.clone(),
            change: file.change(),
            patch: file.patch(),
        });
    }
    highlights.extend(highlights::of_needs(old, new));
    highlights.sort_by_key(|highlight| !highlight.is_new());
    Difference {
        name: name.clone(),
        from: old.label.clone(),
        to: new.label.clone(),
        highlights,
        files,
    }
}
