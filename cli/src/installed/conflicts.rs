//! `.skillpkg/conflicts/<name>/`: the marked copies of a skill's conflicting files, for the user to
//! settle.
//!
//! Nothing of the merge itself is kept. `update --continue` merges again, and where it meets a
//! conflict between the very same two sides it takes the user's file.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fs_err as fs;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, Name, Range, SkillPath};
use skillpkg_registry::disk;

use super::backup::{Backup, Extent};
use crate::project::lockfile::{self, Pin};
use crate::project::manifest::{Manifest, Requirement};
use crate::project::{Context, Scope};
use crate::skill::compare::TEXT_BYTES;
use crate::skill::compare::conflict::{FileConflict, Settlement, Sides};
use crate::system::copy::{discard, is_folder, is_occupied};
use crate::system::paths::with_slashes;
use crate::system::text::{MAX_BYTES, read_bytes};
use crate::system::{Result, platform};

const FOLDER: &str = "conflicts";
const RECORD: &str = "record.json";

/// The change that a conflict has stopped.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoppedChange {
    /// The content that was locked at the time.
    pub from: Option<Digest>,
    #[serde(with = "lockfile::as_text")]
    pub to: Pin,
    /// What the manifest asked for at the time.
    pub entry: Vec<String>,
    /// The range that the command would have written into the manifest.
    pub range: Option<Range>,
}

impl StoppedChange {
    /// The values in a skill's entry that choose its release.
    pub(crate) fn entry_in(manifest: &Manifest, name: &Name) -> Vec<String> {
        let mut values = Vec::new();
        match manifest.skills.get(name) {
            Some(Requirement::Release { range, registry }) => {
                values.push(range.to_string());
                values.extend(registry.clone());
            }
            Some(Requirement::Source(source)) => {
                values.extend(source.keys().iter().map(|(_, value)| value.to_string()));
            }
            None => {}
        }
        values
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    change: StoppedChange,
    files: Vec<MarkedFile>,
    /// The digest of each file as it was written. Any other file there is the user's work.
    written: BTreeSet<Digest>,
}

#[derive(Serialize, Deserialize)]
struct MarkedFile {
    /// Such as `edits`, or `edits-2` for a second conflict in a file of that path.
    folder: Name,
    file: SkillPath,
    sides: Digest,
}

/// Where the user is to settle a conflict.
#[derive(Debug, Clone)]
pub(crate) struct MarkedCopy {
    pub path: PathBuf,
    /// Whether it was there already.
    pub is_old: bool,
}

/// One skill's conflicts.
pub(crate) struct Conflicts {
    scope: Scope,
    record: Record,
    /// The digests of the user's files that have gone into a merge.
    used: Mutex<BTreeSet<Digest>>,
}

impl Conflicts {
    /// The skills that have a folder of conflicts.
    pub(crate) fn names(scope: &Scope) -> Vec<Name> {
        let entries = std::fs::read_dir(scope.private.join(FOLDER));
        let names = entries.into_iter().flatten().flatten();
        names
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .collect()
    }

    /// `None` if there is no record that can be read.
    pub(crate) fn load(scope: &Scope, name: &Name) -> Option<Self> {
        let path = path_of(scope, name, RECORD).ok()?;
        let record: Record = serde_json::from_slice(&read_bytes(&path, MAX_BYTES).ok()?).ok()?;
        (record.change.to.name == *name).then(|| Self::new(scope, record))
    }

    fn new(scope: &Scope, record: Record) -> Self {
        Self {
            scope: scope.clone(),
            record,
            used: Mutex::default(),
        }
    }

    /// Goes on with the conflicts that there are, if they are with the same release. Otherwise they
    /// are cleared away, which may take a backup.
    pub(crate) fn begin(context: Context, change: StoppedChange) -> Result<(Self, Option<Backup>)> {
        let name = &change.to.name;
        let old = Self::load(context.scope, name);
        match old {
            Some(mut old) if old.change().to.tree == change.to.tree => {
                old.record.change = change;
                Ok((old, None))
            }
            _ => {
                let backup = Self::clear(context, name, old.as_ref())?;
                let record = Record {
                    change,
                    files: Vec::new(),
                    written: BTreeSet::new(),
                };
                Ok((Self::new(context.scope, record), backup))
            }
        }
    }

    pub(crate) fn change(&self) -> &StoppedChange {
        &self.record.change
    }

    fn path(&self, inside: impl AsRef<Path>) -> Result<PathBuf> {
        path_of(&self.scope, &self.change().to.name, inside)
    }

    /// The marked copy of this very conflict, if one has been written.
    fn find(&self, file: &Path, sides: &Sides) -> Result<Option<PathBuf>> {
        let (file, sides) = (with_slashes(file), sides.digest());
        let mut files = self.record.files.iter();
        let found = files.find(|it| it.file.as_str() == file && it.sides == sides);
        let path = |it: &MarkedFile| self.path(Path::new(it.folder.as_str()).join(&file));
        found.map(path).transpose()
    }

    /// Writes a marked copy into a folder named after `label`, unless there is one.
    pub(crate) fn mark(
        &mut self,
        label: &str,
        conflict: &FileConflict,
    ) -> Result<Option<MarkedCopy>> {
        let (Some(sides), Ok(file)) = (&conflict.sides, with_slashes(&conflict.file).parse())
        else {
            return Ok(None);
        };
        let path = match self.find(&conflict.file, sides)? {
            Some(path) if is_occupied(&path) || means_deletion(&path, sides) => {
                return Ok(Some(MarkedCopy { path, is_old: true }));
            }
            Some(path) => path,
            None => self.add(label, file, sides)?,
        };
        self.write(&path, &sides.marked())?;
        if sides.is_binary() {
            for (extension, side) in [("yours", &sides.ours), ("new", &sides.theirs)] {
                if let Some(bytes) = side {
                    self.write(&path.with_added_extension(extension), bytes)?;
                }
            }
        }
        Ok(Some(MarkedCopy {
            path,
            is_old: false,
        }))
    }

    /// Takes the first free place for a file.
    fn add(&mut self, label: &str, file: SkillPath, sides: &Sides) -> Result<PathBuf> {
        let mut folder = label.to_owned();
        for number in 2.. {
            let is_taken = |it: &MarkedFile| it.folder.as_str() == folder && it.file == file;
            if !self.record.files.iter().any(is_taken) {
                break;
            }
            folder = format!("{label}-{number}");
        }
        let path = self.path(Path::new(&folder).join(file.as_str()))?;
        self.record.files.push(MarkedFile {
            folder: folder.parse().expect("a label and a number make a name"),
            file,
            sides: sides.digest(),
        });
        Ok(path)
    }

    fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let top = self.path("")?;
        fs::create_dir_all(&top)?;
        // The user may have kept others out of the file that this is made from.
        platform::make_private(&top)?;
        self.record.written.insert(Digest::of(bytes));
        Ok(disk::replace(path, bytes)?)
    }

    pub(crate) fn save(&self) -> Result<()> {
        let json = serde_json::to_vec_pretty(&self.record)?;
        Ok(disk::replace(&self.path(RECORD)?, &json)?)
    }

    /// What the user has decided on for this very conflict, if they have.
    pub(crate) fn settlement(&self, conflict: &FileConflict) -> Result<Option<Settlement>> {
        let Some(sides) = &conflict.sides else {
            return Ok(None);
        };
        let Some(path) = self.find(&conflict.file, sides)? else {
            return Ok(None);
        };
        if !is_occupied(&path) {
            return Ok(means_deletion(&path, sides).then_some(Settlement::Deleted));
        }
        let bytes = read_bytes(&path, TEXT_BYTES)?;
        let Some(settled) = sides.settled_by(&bytes) else {
            return Ok(None);
        };
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        used.insert(Digest::of(&bytes));
        Ok(Some(Settlement::Contents(settled)))
    }

    /// Deletes the folder of a skill's conflicts, after a backup if it holds work of the user's that
    /// has gone into no merge.
    pub(crate) fn clear(
        context: Context,
        name: &Name,
        known: Option<&Self>,
    ) -> Result<Option<Backup>> {
        let top = path_of(context.scope, name, "")?;
        if !is_folder(&top) {
            return Ok(None);
        }
        let mut harmless = BTreeSet::new();
        if let Some(Self { record, used, .. }) = known {
            harmless = &record.written | &used.lock().unwrap_or_else(PoisonError::into_inner);
        }
        let mut backup = None;
        if holds_other_files(&top, &harmless)? {
            backup = Some(Backup::save(context.machine, &top, &top, Extent::Whole)?);
        }
        // Without the record, no file that is missing is taken for a decision.
        disk::remove(&top.join(RECORD))?;
        discard(&top)?;
        std::fs::remove_dir(top.with_file_name("")).ok();
        Ok(backup)
    }
}

fn path_of(scope: &Scope, name: &Name, inside: impl AsRef<Path>) -> Result<PathBuf> {
    let path = Path::new(FOLDER).join(name.folded()).join(inside);
    Ok(scope.private_path(PathBuf::from_iter(&path))?)
}

/// Deleting a marked file settles only a conflict in which one side has deleted it. Deleting its
/// whole folder is no decision.
fn means_deletion(missing: &Path, sides: &Sides) -> bool {
    sides.has_deletion() && missing.parent().is_some_and(is_folder)
}

fn holds_other_files(top: &Path, harmless: &BTreeSet<Digest>) -> io::Result<bool> {
    for entry in ignore::WalkBuilder::new(top)
        .standard_filters(false)
        .build()
    {
        let path = entry.map_err(io::Error::other)?.into_path();
        if is_folder(&path) || path == top.join(RECORD) {
            continue;
        }
        let bytes = read_bytes(&path, TEXT_BYTES);
        if !bytes.is_ok_and(|bytes| harmless.contains(&Digest::of(bytes))) {
            return Ok(true);
        }
    }
    Ok(false)
}
