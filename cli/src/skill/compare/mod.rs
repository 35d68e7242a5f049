//! What differs between two sets of a skill's files.

mod highlights;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use skillpkg_index_format::Name;
use skillpkg_registry::VerifiedArchive;

pub use highlights::Highlight;

use crate::system::Result;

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

impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        })
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct File {
    pub bytes: Vec<u8>,
    pub executable: bool,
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

    pub(crate) fn unpack(label: String, archive: &VerifiedArchive) -> Result<Self> {
        let mut archive = archive.open()?;
        let mut files = BTreeMap::new();
        for (path, record) in archive.files()?.iter() {
            let file = File {
                bytes: archive.read(path.as_str())?.unwrap_or_default(),
                executable: record.executable,
            };
            files.insert(path.to_string(), file);
        }
        Ok(Self { label, files })
    }
}

/// A path at which the two sides differ.
struct ChangedFile<'a> {
    path: &'a str,
    old: Option<&'a File>,
    new: Option<&'a File>,
    /// These are empty for a missing file, and `None` for a binary one.
    old_text: Option<String>,
    new_text: Option<String>,
}

impl ChangedFile<'_> {
    fn change(&self) -> FileChange {
        match (self.old, self.new) {
            (None, _) => FileChange::Added,
            (_, None) => FileChange::Removed,
            _ => FileChange::Changed,
        }
    }

    fn patch(&self) -> Option<String> {
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(format!("a/{}", self.path));
        options.set_modified_filename(format!("b/{}", self.path));
        let patch = options.create_patch(self.old_text.as_ref()?, self.new_text.as_ref()?);
        Some(patch.to_string())
    }
}

/// A file as text, with each byte that is not UTF-8 spelled out, so that no change is hidden.
fn text_of(file: Option<&File>) -> Option<String> {
    let bytes = file.map_or(&[][..], |file| &file.bytes);
    if bytes.contains(&0) {
        return None;
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text += &chunk.invalid().escape_ascii().to_string();
    }
    Some(text)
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
