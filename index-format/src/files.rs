//! A skill's contents, and the `tree` digest that stands for them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::{Digest, SkillPath};

/// One file of a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRecord {
    /// The digest of its bytes.
    pub sha256: Digest,
    /// Whether it is unpacked with permission to run.
    pub executable: bool,
}

/// All files of a skill, sorted by path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FileList(BTreeMap<SkillPath, FileRecord>);

impl FileList {
    /// SHA-256 over one line a file, `<sha256>  <path>\n`. Modes are left out, so that Windows
    /// gets the same digest.
    pub fn tree(&self) -> Digest {
        let mut lines = String::with_capacity(self.len() * 100);
        for (path, file) in self.iter() {
            // Writing to a string cannot fail.
            writeln!(lines, "{}  {path}", file.sha256).ok();
        }
        Digest::of(lines)
    }
}

impl Deref for FileList {
    type Target = BTreeMap<SkillPath, FileRecord>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl FromIterator<(SkillPath, FileRecord)> for FileList {
    fn from_iter<I: IntoIterator<Item = (SkillPath, FileRecord)>>(files: I) -> Self {
        Self(files.into_iter().collect())
    }
}
