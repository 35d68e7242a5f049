//! Merging sets of files, and texts as people save them.

use std::borrow::Cow;
use std::sync::Arc;

use skillpkg_index_format::SkillPath;

use super::conflict::{ConflictKind, FileConflict, Settlement, Sides};
use super::lines;
use crate::skill::file_set::{self, File, FileSet};

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0)
}

/// The result of a three-way merge of whole skills.
pub(crate) struct MergedFiles {
    /// Where there is a conflict it has our file, or else theirs.
    pub files: FileSet,
    pub conflicts: Vec<(SkillPath, FileConflict)>,
}

impl MergedFiles {
    /// Makes the changes from `base` to `ours` in `theirs`.
    pub(crate) fn of(base: &FileSet, ours: &FileSet, theirs: &FileSet) -> Self {
        let mut merged = Self {
            files: theirs.clone(),
            conflicts: Vec::new(),
        };
        for path in file_set::differing(base, ours) {
            merged.add(path, base.get(path), ours.get(path), theirs.get(path));
        }
        merged
    }

    fn add(
        &mut self,
        path: &SkillPath,
        base: Option<&File>,
        ours: Option<&File>,
        theirs: Option<&File>,
    ) {
        let mode = |file: Option<&File>| file.map(|file| file.executable);
        let executable = if mode(ours) == mode(base) {
            mode(theirs).or(mode(ours))
        } else {
            mode(ours).or(mode(theirs))
        };
        let [base, ours, theirs] = [base, ours, theirs].map(|it| Some(it?.bytes.to_vec()));
        let sides = Sides { base, ours, theirs };
        let bytes = merge_file(&sides).unwrap_or_else(|kind| {
            let bytes = sides.ours.clone().or(sides.theirs.clone());
            let conflict = FileConflict {
                file: path.as_str().into(),
                kind,
                sides: Some(Arc::new(sides)),
            };
            self.conflicts.push((path.clone(), conflict));
            bytes
        });
        match bytes {
            Some(bytes) => self
                .files
                .insert(path.clone(), File::new(bytes, executable == Some(true))),
            None => self.files.remove(path),
        };
    }

    /// Puts what the user has decided on in place of a file that conflicts.
    pub(crate) fn settle(&mut self, path: &SkillPath, settlement: Settlement) {
        match (settlement, self.files.get_mut(path)) {
            (Settlement::Contents(bytes), Some(file)) => file.bytes = bytes.into(),
            _ => {
                self.files.remove(path);
            }
        }
    }
}

/// The merged contents, which are `None` if the file is deleted.
fn merge_file(Sides { base, ours, theirs }: &Sides) -> Result<Option<Vec<u8>>, ConflictKind> {
    if ours == base {
        return Ok(theirs.clone());
    }
    if theirs == base || theirs == ours {
        return Ok(ours.clone());
    }
    match (base, ours, theirs) {
        (None, _, _) => Err(ConflictKind::BothAdded),
        (_, None, _) => Err(ConflictKind::DeletedHere),
        (_, _, None) => Err(ConflictKind::DeletedInRelease),
        (Some(base), Some(ours), Some(theirs)) => match merge_text(base, ours, theirs) {
            None => Err(ConflictKind::BothEdited),
            merged => Ok(merged),
        },
    }
}

/// The three-way merge, unless it conflicts or a side is binary.
pub(crate) fn merge_text(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if [base, ours, theirs].into_iter().any(is_binary) {
        return None;
    }
    // An editor on Windows may have added a byte order mark or changed the end of every line, which
    // is no edit of those lines.
    if let Some(ours) = ours.strip_prefix(BYTE_ORDER_MARK)
        && ![base, ours, theirs]
            .iter()
            .any(|it| it.starts_with(BYTE_ORDER_MARK))
    {
        return Some([BYTE_ORDER_MARK, &merge_text(base, ours, theirs)?].concat());
    }
    if !base.contains(&b'\r') && !theirs.contains(&b'\r') && has_only_crlf(ours) {
        return lines::merge(&with_crlf(base), ours, &with_crlf(theirs));
    }
    lines::merge(base, ours, theirs)
}

/// `edited` without the byte order mark and the CRLF line ends that an editor has given it, if
/// `original` has none.
pub(crate) fn saved_like<'a>(original: &[u8], mut edited: &'a [u8]) -> Cow<'a, [u8]> {
    if is_binary(original) || is_binary(edited) {
        return edited.into();
    }
    if !original.starts_with(BYTE_ORDER_MARK) {
        edited = edited.strip_prefix(BYTE_ORDER_MARK).unwrap_or(edited);
    }
    if original.contains(&b'\r') || !has_only_crlf(edited) {
        return edited.into();
    }
    let mut converted = Vec::new();
    for line in lines::lines(edited) {
        match line.strip_suffix(b"\r\n") {
            Some(text) => converted.extend([text, b"\n"]),
            None => converted.push(line),
        }
    }
    converted.concat().into()
}

fn has_only_crlf(text: &[u8]) -> bool {
    let count = |end: &str| memchr::memmem::find_iter(text, end).count();
    text.contains(&b'\n') && count("\n") == count("\r\n")
}

fn with_crlf(text: &[u8]) -> Vec<u8> {
    let lines: Vec<&[u8]> = text.split(|byte| *byte == b'\n').collect();
    lines.join(&b"\r\n"[..])
}
