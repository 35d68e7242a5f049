//! Applying a patch, and checking that what comes of it is still a skill.

use memchr::memmem;
use skillpkg_index_format::{SkillPath, archive};
use skillpkg_registry::checkout::blob_id;

use super::PatchFault;
use super::parse::{Change, Hunk, Section};
use crate::skill::file_set::{self, File, FileSet};
use crate::skill::leave_out;

pub(super) fn apply(sections: &[Section], published: &FileSet) -> Result<FileSet, PatchFault> {
    let mut files = published.clone();
    for section in sections {
        let Some(path) = section.old.as_ref().or(section.new.as_ref()) else {
            continue;
        };
        let mut old = File::new(Vec::new(), false);
        if section.old.is_some() {
            old = files
                .remove(path)
                .ok_or_else(|| PatchFault::NoSuchFile(path.clone()))?;
        }
        let bytes = match &section.change {
            Change::Text(hunks) => apply_hunks(hunks, path, &old.bytes)?,
            Change::Binary { old_id, .. }
                if section.old.is_some() && *old_id != blob_id(&old.bytes) =>
            {
                return Err(PatchFault::OtherContents(path.clone()));
            }
            Change::Binary { bytes, .. } => bytes.clone(),
        };
        match &section.new {
            Some(new) if files.contains_key(new) => {
                return Err(PatchFault::FileExists(new.clone()));
            }
            Some(new) => {
                let executable = section.executable.unwrap_or(old.executable);
                files.insert(new.clone(), File::new(bytes, executable));
            }
            None if bytes.is_empty() => {}
            None => return Err(PatchFault::OtherContents(path.clone())),
        }
    }
    Ok(files)
}

fn apply_hunks(hunks: &[Hunk], path: &SkillPath, old: &[u8]) -> Result<Vec<u8>, PatchFault> {
    let mut line_starts = vec![0];
    line_starts.extend(memchr::memchr_iter(b'\n', old).map(|end| end + 1));
    let mut new = Vec::new();
    let mut done = 0;
    for hunk in hunks {
        let Some(start) = find(hunk, old, done, &line_starts) else {
            let (file, line) = (path.clone(), hunk.line);
            return Err(PatchFault::Mismatch { file, line });
        };
        new.extend(&old[done..start]);
        new.extend(hunk.new.as_bytes());
        done = start + hunk.old.len();
    }
    new.extend(&old[done..]);
    Ok(new)
}

/// Where a hunk's old lines start, from the byte `done` on: at the line that it names, or else at
/// the only place that has them. A merge of two patches leaves numbers that are off.
fn find(hunk: &Hunk, text: &[u8], done: usize, line_starts: &[usize]) -> Option<usize> {
    let lines = hunk.old.as_bytes();
    let is_open = |side: &str| !side.is_empty() && !side.ends_with('\n');
    let must_end_file = is_open(&hunk.old) || is_open(&hunk.new);
    let fits = |start: &usize| {
        *start >= done
            && line_starts.binary_search(start).is_ok()
            && text[*start..].starts_with(lines)
            && (!must_end_file || start + lines.len() == text.len())
    };
    if let Some(start) = line_starts.get(hunk.start).copied().filter(fits) {
        return Some(start);
    }
    let found = memmem::find_iter(&text[done..], lines).map(|offset| done + offset);
    match found.filter(fits).take(2).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Fails unless `patched` could have been published in place of `published`.
pub(super) fn check(published: &FileSet, patched: &FileSet) -> Result<(), PatchFault> {
    let mut added = patched.keys().filter(|path| !published.contains_key(*path));
    if let Some(path) = added.find(|path| is_left_out(path)) {
        return Err(PatchFault::AddsLeftOutFile(path.clone()));
    }
    let sizes = patched
        .iter()
        .map(|(path, file)| (path, file.bytes.len() as u64));
    if let Some(problem) = archive::check(&Vec::from_iter(sizes)).pop() {
        return Err(PatchFault::BreaksRule(problem));
    }
    let old = file_set::frontmatter(published).unwrap_or_default();
    let new = file_set::frontmatter(patched).map_err(PatchFault::BreaksFrontmatter)?;
    if old.name.is_some() && old.name != new.name {
        return Err(PatchFault::ChangesName);
    }
    // The resolver has gone by what was published.
    if (old.dependencies, old.bundle) != (new.dependencies, new.bundle) {
        return Err(PatchFault::ChangesDependencies);
    }
    Ok(())
}

/// It goes by lower case, since on many disks `.ENV` is `.env`.
fn is_left_out(path: &SkillPath) -> bool {
    let is_named_so = |name: &str, is_folder| {
        leave_out::by_name(name, is_folder)
            .or(leave_out::by_name(&name.to_lowercase(), is_folder))
            .is_some()
    };
    let mut parts = path.as_str().rsplit('/');
    let file = parts.next().unwrap_or_default();
    let makes_venv = file == leave_out::VENV_MARKER && file != path.as_str();
    makes_venv || is_named_so(file, false) || parts.any(|folder| is_named_so(folder, true))
}
